// A lane for each member, showing its turns, its back-off and what woke it.

import { clamp, onResize, scale } from "../kit/chart.js";
import { h, show } from "../kit/dom.js";
import { clock, duration, number } from "../kit/format.js";
import { background } from "../kit/notices.js";
import { coalesced } from "../kit/pacing.js";
import { iconButton, stepButton } from "../kit/parts.js";
import { adjust, route } from "../kit/route.js";
import { timeField } from "../session/filters.js";
import { actionText, wakeText } from "../session/wording.js";
import { axis, drawLanes, legend } from "../timeline/drawing.js";
import { lanesOf } from "../timeline/lanes.js";
import { layoutOf } from "../timeline/layout.js";
import { overview } from "../timeline/overview.js";
import { TimeWindow } from "../timeline/window.js";

const [REACH_PX, OVERVIEW_REST_MS] = [12, 2000];
const HINT = "Click a turn to open it. Drag to move. Arrow keys go from turn to turn.";

const nearest = (items, t) =>
  items.reduce((best, item) => (best && Math.abs(best.t - t) <= Math.abs(item.t - t) ? best : item), null);

function describe(row) {
  if (row.table === "wakeups")
    return `${clock(row.t)} · ${row.entity} was woken for ${clock(row.due)}: ${wakeText(row.cause)}`;
  const deed = row.status === "executed" ? actionText(row) : `${row.status}: ${row.reason}`;
  return `${clock(row.t)} · Turn ${number(row.number)} · ${row.entity} ${deed}`;
}

export function timeline(session, signal) {
  const view = new TimeWindow(session, signal);
  const [zooming, status, picture] = [h("div.row"), h("p.status", { role: "status" }), h("div")];
  const strip = h("div.overview", { onpointerdown: jump, onpointermove: jump });
  const board = h(
    "div.board",
    {
      tabindex: 0,
      role: "application",
      "aria-label": "Timeline",
      onkeydown,
      onpointerdown,
      onpointermove,
      onpointerup,
      onwheel,
    },
    picture,
  );
  let [lanes, breaks, points] = [[], [], []];
  let [layout, drag, hovered, revealed] = [layoutOf([], 0), null, null, null];

  const selected = () => Number(route().params.turn);
  const selectedTurn = () => view.rows.find((row) => row.table === "turns" && row.number === selected());
  const timeAt = (event, { from, to } = view.span) =>
    scale(layout.left, layout.right, from, to)(event.clientX - board.getBoundingClientRect().left);
  const move = (change) => view.seconds !== null && (change(), draw(), load());

  function draw() {
    const width = board.clientWidth;
    if (!width || view.seconds === null) return;
    const { span, unread } = view;
    layout = layoutOf(lanes, width);
    const drawn = drawLanes(session, { lanes, breaks }, { span, layout, unread, selected: selected() });
    show(picture, axis(span, layout), drawn);
    show(strip, overview(points, view.life, span, layout));
    show(
      zooming,
      iconButton("minus", "Zoom out", () => move(() => view.zoom(2)), { shortcut: "-" }),
      iconButton("plus", "Zoom in", () => move(() => view.zoom(0.5)), { shortcut: "+" }),
      stepButton(session.live ? "Follow" : "Go to end", () => move(() => view.endAt(Infinity)), view.following),
      h("span.muted", `${duration(view.seconds)} in view`),
    );
    const about = hovered ?? selectedTurn();
    show(
      status,
      about
        ? describe(about)
        : unread === null
          ? HINT
          : "There are too many turns here to draw them all. Zoom in, or move on.",
    );
  }

  const load = coalesced(
    background(async () => {
      await view.load();
      ({ lanes, breaks } = lanesOf(session.members, view.rows));
      draw();
    }),
  );

  const loadOverview = coalesced(
    background(async () => {
      if (points.at(-1)?.seq === session.summary.seq) return;
      ({ points } = await session.get("balances", {}, signal));
      draw();
    }),
    OVERVIEW_REST_MS,
  );

  /** Brings a turn that was chosen elsewhere into view. */
  const reveal = background(async () => {
    if (selected() === revealed || !selected() || view.seconds === null) return;
    revealed = selected();
    const { t, entity } = selectedTurn() ?? (await session.get(`turns/${revealed}`, {}, signal)).turn;
    picture.querySelector(`[data-key="${CSS.escape(entity)}"] .lane-name`)?.scrollIntoView({ block: "nearest" });
    if (t < view.span.from || t > view.span.to) move(() => view.centreOn(t));
  });

  function markAt(event) {
    const [y, step] = [event.clientY - picture.lastChild?.getBoundingClientRect().top, layout.step];
    const lane = lanes[Math.floor(y / step)];
    if (!lane) return null;
    // A wake-up's flag stands above the line, often right beside the turn that it caused.
    const kinds = y % step < layout.line - 6 ? [lane.wakeups, lane.turns] : [lane.turns, lane.wakeups];
    const close = (row) => row && Math.abs(row.t - timeAt(event)) < (view.seconds * REACH_PX) / board.clientWidth;
    return kinds.map((rows) => nearest(rows, timeAt(event))).find(close) ?? null;
  }

  function onpointerdown(event) {
    drag = { x: event.clientX, span: view.span, t: timeAt(event), moved: false };
    if (event.target !== board) board.setPointerCapture(event.pointerId);
  }

  function onpointermove(event) {
    if (event.buttons === 1 && drag && (drag.moved ||= Math.abs(event.clientX - drag.x) > 4)) {
      return void move(() => view.endAt(drag.span.to + drag.t - timeAt(event, drag.span)));
    }
    const mark = markAt(event);
    if (mark === hovered) return;
    hovered = mark;
    board.classList.toggle("pointing", mark?.table === "turns");
    draw();
  }

  function onpointerup(event) {
    const mark = drag?.moved === false && markAt(event);
    if (mark?.table === "turns") adjust({ turn: mark.number });
    drag = null;
  }

  function onwheel(event) {
    const sideways = Math.abs(event.deltaX) > Math.abs(event.deltaY);
    if (!event.ctrlKey && !sideways) return;
    event.preventDefault();
    if (sideways) move(() => view.endAt(view.span.to + (view.seconds * event.deltaX) / board.clientWidth));
    else move(() => view.zoom(1.01 ** clamp(event.deltaY, -40, 40), timeAt(event)));
  }

  function jump(event) {
    if (event.buttons === 1) move(() => view.centreOn(timeAt(event, view.life)));
  }

  /** Left and right go along a lane; up and down go to the nearest turn in the next lane that has one. */
  function neighbour(key) {
    const [turn, busy] = [selectedTurn(), lanes.filter((lane) => lane.turns.length)];
    if (!turn)
      return nearest(
        busy.flatMap((lane) => lane.turns),
        view.span.to,
      );
    const at = busy.findIndex((lane) => lane.name === turn.entity);
    if (key === "ArrowUp" || key === "ArrowDown")
      return nearest(busy[at + (key === "ArrowUp" ? -1 : 1)]?.turns ?? [], turn.t);
    return busy[at].turns[busy[at].turns.indexOf(turn) + (key === "ArrowLeft" ? -1 : 1)];
  }

  function onkeydown(event) {
    const ends = { Home: 0, End: Infinity, PageUp: view.span.from, PageDown: view.span.to + view.seconds };
    if (event.altKey || event.metaKey || !(event.key in ends || event.key.startsWith("Arrow"))) return;
    event.preventDefault();
    hovered = null;
    if (event.key in ends) return void (adjust({ turn: null }), move(() => view.endAt(ends[event.key])));
    const turn = neighbour(event.key);
    if (turn) adjust({ turn: turn.number });
    else if (event.key === "ArrowLeft") move(() => view.endAt(view.span.to - view.seconds / 2));
    else if (event.key === "ArrowRight") move(() => view.endAt(view.span.to + view.seconds / 2));
  }

  async function update() {
    loadOverview();
    await load();
    await reveal();
  }

  onResize(board, signal, draw);
  const tools = h(
    "div.tools",
    zooming,
    timeField((t) => move(() => view.centreOn(t))),
  );
  return { element: h("div.view", tools, strip, board, h("footer.notes", status, legend())), update, tick: draw };
}
