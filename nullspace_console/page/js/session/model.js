// One session as its views see it: its latest summary, its clock, and calls to its part of the API.

import { get, listen, send } from "../kit/api.js";
import { COLORS } from "../kit/chart.js";
import { h } from "../kit/dom.js";
import { clock, duration } from "../kit/format.js";
import { toast } from "../kit/notices.js";
import { COMMAND_WITHIN_MS, worker } from "../shell/worker.js";

export class Session {
  summary = null;
  #colors = new Map();
  #askedMs = 0;
  #fetchedMs = 0;
  #stream = null;

  constructor(id, signal, onChange) {
    Object.assign(this, { id, signal, onChange, path: `sessions/~${id}` });
    document.addEventListener("visibilitychange", () => document.hidden && this.#stream?.abort(), { signal });
  }

  async refresh() {
    const askedMs = performance.now();
    const summary = await get(this.path, {}, this.signal);
    if (askedMs < this.#askedMs) return; // a later answer has overtaken this one
    [this.summary, this.#askedMs, this.#fetchedMs] = [summary, askedMs, performance.now()];
    this.#colors = new Map(this.members.map(({ name }, index) => [name, `c${index % COLORS}`]));
    this.#follow();
  }

  // The stream only says when to look again, as when a finished session is deleted.
  // A hidden tab gives it up: browsers allow six connections to a host.
  #follow() {
    if (this.#stream || document.hidden) return;
    this.#stream = new AbortController();
    const signal = AbortSignal.any([this.signal, this.#stream.signal]);
    const release = () => (this.#stream = null);
    listen(`${this.path}/stream`, { after: this.summary.seq, tables: "events" }, signal, this.onChange).then(
      release,
      release,
    );
  }

  get following() {
    return this.#stream !== null;
  }

  get members() {
    return [...this.summary.entities, ...this.summary.residents];
  }

  /** Whether its clock is running. A run in virtual time has no present. */
  get live() {
    return this.summary.started_at !== null && !this.summary.finished && !worker.read_only;
  }

  get now() {
    if (!this.live) return this.summary.t;
    const knownMs = worker.away ? worker.heardMs : performance.now();
    return this.summary.now + Math.max(knownMs - this.#fetchedMs, 0) / 1000;
  }

  holdsLease(resident) {
    return resident.lease_until !== null && resident.lease_until > this.now;
  }

  /** A time to come, counted down if the clock is running. */
  due(t) {
    if (!this.live || worker.away) return `at ${clock(t)}`;
    return t > this.now ? `in ${duration(Math.ceil(t - this.now))}` : "now";
  }

  get(part, params, signal = this.signal) {
    return get(`${this.path}/${part}`, params, signal);
  }

  /** Says whether it has been carried out. One that a repeat would double needs the `send` of a `sender`. */
  async command(command, confirmation, sendBy = send) {
    const sending = sendBy("POST", `${this.path}/commands`, command, { withinMs: COMMAND_WITHIN_MS });
    const { status } = await sending.finally(() => void this.onChange());
    if (status === "queued") toast("Saved. The session’s worker has yet to carry it out.", "warn");
    else if (confirmation) toast(confirmation);
    return status === "done";
  }

  color(name) {
    return this.#colors.get(name) ?? "person";
  }

  name(name) {
    return h("bdi.name", { class: this.color(name) }, name);
  }

  avatar(name) {
    return h("span.avatar", { class: this.color(name), "aria-hidden": "true" }, [...name][0].toUpperCase());
  }
}
