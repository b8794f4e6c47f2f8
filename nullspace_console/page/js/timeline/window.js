// The stretch of time that the timeline shows, and the rows that it takes to draw it.

import { clamp } from "../kit/chart.js";

const TABLES = "turns,wakeups,events,runs";
const [OPENING_ROWS_A_LANE, MOST_ROWS, LEAST_SECONDS, LEAST_LIVE_SECONDS] = [36, 5000, 1, 60];
// Zooming out stops at about this many, which with their wake-ups still fit in MOST_ROWS.
const MOST_TURNS_IN_VIEW = 1500;
// A running session keeps this share of the window for what is due next.
const FUTURE = 0.15;

export class TimeWindow {
  rows = [];
  /** The time from which rows were left unfetched because there are too many, or null. */
  unread = null;
  seconds = null;
  #end = null;
  #held = null;

  constructor(session, signal) {
    const fetchRows = (query) => session.get("rows", { tables: TABLES, ...query }, signal);
    Object.assign(this, { session, signal, fetchRows });
  }

  get following() {
    return this.#end === null;
  }

  get #latest() {
    return Math.max(this.session.now + this.seconds * (this.session.live ? FUTURE : 0.02), this.seconds * 0.98);
  }

  get span() {
    const to = this.#end ?? this.#latest;
    return { from: to - this.seconds, to };
  }

  get life() {
    return { from: Math.min(this.span.from, 0), to: Math.max(this.session.now, this.span.to) };
  }

  endAt(t) {
    this.#end = t >= this.#latest ? null : Math.max(t, this.seconds * 0.98);
  }

  centreOn(t) {
    this.endAt(t + this.seconds / 2);
  }

  /** Without a time to hold in place, a window that follows the session goes on following it. */
  zoom(factor, around = null) {
    const { from, to } = this.span;
    const pivot = around ?? (this.following ? null : (from + to) / 2);
    const { now, live, summary } = this.session;
    const whole = live ? Math.max(now * 1.3, 600) : now * 1.045;
    const most = whole * Math.min(MOST_TURNS_IN_VIEW / summary.turns, 1);
    this.seconds = clamp(this.seconds * factor, LEAST_SECONDS, Math.max(most, this.seconds));
    if (pivot !== null) this.endAt(pivot + ((to - pivot) * this.seconds) / (to - from));
  }

  async #chooseSpan() {
    const { session } = this;
    const { rows, before } = await this.fetchRows({
      limit: Math.min(OPENING_ROWS_A_LANE * session.members.length, MOST_ROWS / 3) | 0,
    });
    const history = session.now - (before === null ? 0 : (rows[0]?.t ?? rows[0]?.started ?? 0));
    this.seconds = session.live
      ? Math.max(history * 1.25, LEAST_LIVE_SECONDS)
      : Math.max(history * 1.045, LEAST_SECONDS);
  }

  async #read(held, cursor) {
    for (let more = true; more && held.rows.length < MOST_ROWS;) {
      const page = await this.fetchRows({ ...cursor, to: held.to, limit: MOST_ROWS - held.rows.length });
      held.rows.push(...page.rows);
      held.standing = page.standing;
      [more, held.more, held.after, cursor] = [page.more, page.more, page.after, { after: page.after }];
    }
  }

  /** The events that left members out of play before this time, as rows at the session's start. */
  async #earlierAbsences(t) {
    const { absences } = t ? await this.session.get("absences", { before: t }, this.signal) : { absences: [] };
    return absences.map((absence) => ({ table: "events", t: 0, ...absence }));
  }

  /** Fetches what the window needs and does not hold. Earlier turns are wanted too: their sleeps reach into it. */
  async load() {
    if (this.seconds === null) await this.#chooseSpan();
    const [{ from, to }, { seq }, { now }] = [this.span, this.session.summary, this.session];
    let held = this.#held;
    const covered =
      held && held.from <= Math.max(from, 0) && (held.to ?? Infinity) >= to && held.rows.length < MOST_ROWS;
    if (covered && held.to === null && held.seq !== seq) await this.#read(held, { after: held.after });
    else if (!covered && !(held?.more && held.asked === `${from} ${to}`)) {
      const fresh = (lead) => ({
        rows: [],
        from: Math.floor(Math.max(from - lead, 0)),
        to: to >= now ? null : Math.ceil(to + lead / 4),
        asked: `${from} ${to}`,
      });
      const longestSleep = 16 * Math.max(...this.session.summary.entities.map(({ heartbeat }) => heartbeat), 0);
      for (const lead of [Math.max(this.seconds / 2, Math.min(longestSleep, this.seconds * 8)), 0]) {
        held = fresh(lead);
        await this.#read(held, { from: held.from });
        if (!held.more) break;
      }
      held.earlier = await this.#earlierAbsences(held.from);
    }
    [this.#held, held.seq, this.rows] = [held, seq, [...held.earlier, ...held.rows, ...held.standing]];
    const last = held.rows.findLast((row) => row.t !== undefined)?.t ?? from;
    this.unread = held.more && last < to ? last : null;
  }
}
