// A scrolling window on a session's rows. It holds a bounded number of them, fetches more at either end,
// and follows new ones until the reader scrolls up. It goes to the turn that the address names.

import { h, show } from "../kit/dom.js";
import { background } from "../kit/notices.js";
import { coalesced } from "../kit/pacing.js";
import { button } from "../kit/parts.js";
import { route } from "../kit/route.js";

const [PAGE_ROWS, MOST_ROWS, NEAR_PX] = [120, 480, 300];

/** `render` gets the rows of one event and gives its elements. `nothing` gives what to show when there are none. */
export function feed(session, signal, { label, render, nothing }) {
  const [list, notice] = [h("div.entries"), h("div")];
  const latest = button("Jump to latest", () => (restart(), scroller.focus()), { class: "latest", hidden: true });
  const scroller = h("div.scroller", { tabindex: 0, role: "log", "aria-label": label, onscroll }, list, notice);
  let [query, opening, before, after, more] = [null, null, null, 0, false];
  // Following is the reader's choice, not a matter of position: a banner or a taller draft moves the bottom too.
  let [following, lastTop] = [true, 0];
  let [chosenTurn, soughtSeq] = [undefined, null];

  const belowPx = () => scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
  const fetchRows = (cursor) => session.get("rows", { ...query, ...cursor, limit: PAGE_ROWS }, signal);
  const entries = (rows) =>
    [...Map.groupBy(rows, (row) => row.seq)].map(([seq, group]) =>
      h("div.entry", { "data-seq": seq, "data-turn": group[0].turn }, render(group)),
    );
  const chosenEntry = () => list.querySelector(`[data-turn="${Number(chosenTurn)}"]`);

  function onscroll() {
    if (belowPx() < 24) following = !more;
    else if (scroller.scrollTop < lastTop) following = false;
    lastTop = scroller.scrollTop;
    advance();
  }

  function keepUp() {
    if (!following) return;
    scroller.scrollTop = scroller.scrollHeight;
    lastTop = scroller.scrollTop;
  }

  function goTo(entry) {
    following = false;
    entry?.scrollIntoView({ block: "start" });
  }

  /** Keeps one entry where it is on screen while those around it come and go. */
  function holding(anchor, change) {
    const top = anchor?.getBoundingClientRect().top;
    change();
    if (anchor?.isConnected) scroller.scrollTop += anchor.getBoundingClientRect().top - top;
  }

  /** The cursor for rows from a turn on or, if there is no such turn, for the latest. */
  async function cursorAt(number) {
    try {
      const { turn } = await session.get(`turns/${encodeURIComponent(number)}`, {}, signal);
      return { after: turn.seq - 1 };
    } catch (error) {
      if (error.status === 400 || error.status === 404) return {};
      throw error;
    }
  }

  async function open() {
    const asked = opening;
    const cursor = asked.turn ? await cursorAt(asked.turn) : asked;
    const page = await fetchRows(cursor);
    if (asked !== opening) return;
    ({ before, after, more } = page);
    [opening, soughtSeq, following] = [null, cursor.after ?? null, !Object.keys(cursor).length];
    list.replaceChildren(...entries(page.rows));
    if (!following && !page.rows.length && !more) opening = {};
    lastTop = scroller.scrollTop = 0;
    keepUp();
  }

  async function older() {
    const page = await fetchRows({ before });
    if (opening) return;
    before = page.before;
    holding(list.firstChild, () => list.prepend(...entries(page.rows)));
    if (list.childElementCount <= MOST_ROWS) return;
    while (list.childElementCount > MOST_ROWS) list.lastChild.remove();
    [after, more, following] = [Number(list.lastChild.dataset.seq), true, false];
  }

  async function newer() {
    const known = session.summary.seq;
    const page = await fetchRows({ after });
    if (opening) return;
    // When rows come faster than pages of them, a follower skips ahead rather than fall behind.
    if (following && page.more) return void (opening = {});
    [after, more] = [page.more ? page.after : Math.max(page.after, known), page.more];
    holding(list.lastChild, () => {
      list.append(...entries(page.rows));
      if (list.childElementCount <= MOST_ROWS) return;
      while (list.childElementCount > MOST_ROWS) list.firstChild.remove();
      before = Number(list.firstChild.dataset.seq);
    });
    keepUp();
  }

  function nextStep() {
    if (opening) return open;
    if (belowPx() < NEAR_PX && (more || after < session.summary.seq)) return newer;
    return scroller.scrollTop < NEAR_PX && before !== null ? older : null;
  }

  const advance = coalesced(
    background(async () => {
      for (let step = nextStep(); step && scroller.clientHeight; step = nextStep()) {
        if (!list.firstChild)
          show(
            notice,
            h(
              "p.loading",
              "Reading the history… ",
              step === older && `${Math.round(100 - (100 * before) / session.summary.seq)}%`,
            ),
          );
        await step();
      }
      show(notice, !list.firstChild && nothing());
      if (soughtSeq !== null) goTo([...list.children].find(({ dataset }) => dataset.seq > soughtSeq));
      soughtSeq = null;
      list.querySelector("[aria-current]")?.removeAttribute("aria-current");
      chosenEntry()?.setAttribute("aria-current", "true");
      latest.hidden = following || (!more && belowPx() < 24);
    }),
  );

  /** Starts again at the latest rows or, given a time, at that time. */
  function restart(from) {
    opening = from === undefined ? {} : { from };
    advance();
  }

  function choose(turn) {
    chosenTurn = turn;
    if (!turn) return;
    const entry = !opening && chosenEntry();
    if (!entry) return void (opening = { turn });
    const [{ top, bottom }, frame] = [entry, scroller].map((each) => each.getBoundingClientRect());
    if (bottom <= frame.top || top >= frame.bottom) goTo(entry);
  }

  function update(wanted) {
    if (JSON.stringify(wanted) !== JSON.stringify(query)) [query, opening] = [wanted, {}];
    if (route().params.turn !== chosenTurn) choose(route().params.turn);
    advance();
  }

  const sizes = new ResizeObserver(keepUp);
  for (const element of [scroller, list]) sizes.observe(element);
  signal.addEventListener("abort", () => sizes.disconnect());

  return { element: h("div.feed", scroller, latest), update, restart };
}
