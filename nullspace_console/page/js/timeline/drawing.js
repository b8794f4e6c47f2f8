// Draws lanes. All the marks of one kind in a lane share a path, so thousands of turns cost a few elements.

import { timeTicks } from "../kit/chart.js";
import { h, svg } from "../kit/dom.js";
import { tickTime } from "../kit/format.js";
import { kindOf } from "./lanes.js";

const circle = (x, r) => `M${x - r} 0a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;
const MARKS = {
  idled: (x, r) => circle(x, r * 0.6),
  spoke: circle,
  acted: (x, r) => `M${x - r * 0.85} ${-r * 0.85}h${r * 1.7}v${r * 1.7}h${-r * 1.7}z`,
  rejected: (x, r) => `M${x} ${-r * 1.15}l${r * 1.1} ${r * 2}h${-r * 2.2}z`,
  failed: (x, r) => `M${x - r * 0.8} ${-r * 0.8}l${r * 1.6} ${r * 1.6}m0 ${-r * 1.6}l${-r * 1.6} ${r * 1.6}`,
};
const wakeMark = (from, to) => `M${from - 3.5} -13h7l-3.5 6zM${from} -7V0H${to}`;

const paths = (groups, draw) =>
  [...groups].map(([kind, items]) => svg("path", { key: kind, class: kind, d: items.map(draw).join("") }));

const ticksOf = (span, { left, right }) => timeTicks(span.from, span.to, (right - left) / 100);

/** The parts of some absences that are in view and in the past. */
const partsInView = (session, absences, span) =>
  absences
    .map(({ from, to, kind }) => ({ kind, from: Math.max(from, span.from), to: Math.min(to, span.to, session.now) }))
    .filter(({ from, to }) => to > from);

function lane(session, each, { layout, span, selected }) {
  const x = layout.x(span);
  const last = session.summary.finished ? Math.min(span.to, session.now) : span.to;
  const inside = (t) => t >= span.from && t <= span.to;
  const overlapping = ({ from, to }) => to >= span.from && from <= span.to;
  const px = (t) => Math.round(10 * x(Math.min(Math.max(t, span.from), last))) / 10;
  const bar = ({ from, to }) => `M${px(from)} 0H${px(to)}`;
  const caption = ({ from, to }, text) =>
    px(to) - px(from) > 14 + 6.5 * text.length && svg("text.note", { x: (px(from) + px(to)) / 2, y: -9 }, text);
  const turns = each.turns.filter(({ t }) => inside(t));
  const crowded = turns.length * 9 > px(span.to) - px(span.from);
  const [sleeps, absences] = [each.sleeps.filter(overlapping), partsInView(session, each.absences, span)];
  const runs = each.runs
    .map((run) => ({ from: run.started, to: run.ended ?? session.now, result: run.result ?? "running" }))
    .filter(overlapping);
  const wakeups = each.wakeups.filter(({ t, due }) => overlapping({ from: t, to: due }));
  const chosen = turns.find(({ number }) => number === selected);
  return [
    svg("text.lane-name", layout.name, layout.fit(each.name)),
    svg(
      "g",
      paths(
        Map.groupBy(sleeps, ({ backOff }) => `sleep level-${Math.min(Math.round(Math.log2(backOff)), 4)}`),
        bar,
      ),
    ),
    svg("path.absence", { d: absences.map(bar).join("") }),
    svg("path.wake", {
      d: wakeups
        .map(({ t, due }) => (crowded || !inside(t) ? bar({ from: t, to: due }) : wakeMark(px(t), px(due))))
        .join(""),
    }),
    svg("path.busy", {
      d: turns
        .filter(({ t, ended }) => ended > t)
        .map(({ t, ended }) => bar({ from: t, to: ended }))
        .join(""),
    }),
    svg(
      "g",
      paths(
        Map.groupBy(runs, ({ result }) => `run ${result}`),
        bar,
      ),
    ),
    svg(
      "g",
      paths(
        Map.groupBy(turns, (turn) => `mark ${kindOf(turn)}`),
        (turn) => MARKS[kindOf(turn)](px(turn.t), crowded ? 2.5 : 5.5),
      ),
    ),
    svg(
      "g",
      sleeps.map((s) => s.backOff > 1 && caption(s, `×${s.backOff}`)),
      absences.map((a) => caption(a, a.kind)),
      runs.map((r) => caption(r, r.result)),
    ),
    chosen && svg("circle.chosen", { cx: px(chosen.t), r: 10 }),
  ];
}

/** A stretch for which the whole session was paused or stopped. */
function band({ from, to, kind }, x, height) {
  const [left, width, text] = [x(from), x(to) - x(from), `session ${kind}`];
  return svg(
    "g.break",
    svg("rect", { x: left, width, height }),
    width > 14 + 6.5 * text.length && svg("text.note", { x: left + width / 2, y: 12 }, text),
  );
}

export function axis(span, layout) {
  const x = layout.x(span);
  const tick = (t) => svg("text.tick", { x: x(t), y: 19, "text-anchor": "middle" }, tickTime(t));
  const size = { width: layout.width, height: 28, viewBox: `0 0 ${layout.width} 28` };
  return svg("svg.axis", { ...size, "aria-hidden": "true" }, ticksOf(span, layout).map(tick));
}

/** `unread` is the time from which there was too much history to fetch, if any. */
export function drawLanes(session, { lanes, breaks }, { span, layout, selected, unread }) {
  const { width, step } = layout;
  const [x, height] = [layout.x(span), lanes.length * step];
  const present = session.live && session.now >= span.from && session.now <= span.to;
  const veil = unread !== null && Math.max(x(unread), layout.left);
  return svg(
    "svg.lanes",
    { width, height, viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" },
    svg("path.grid", {
      d: ticksOf(span, layout)
        .map((t) => `M${x(t)} 0V${height}`)
        .join(""),
    }),
    svg("path.grid", { d: lanes.map((_, index) => `M0 ${(index + 1) * step - 0.5}H${width}`).join("") }),
    svg(
      "g",
      partsInView(session, breaks, span).map((each) => band(each, x, height)),
    ),
    lanes.map((each, index) =>
      svg(
        "g.lane",
        { key: each.name, class: session.color(each.name), transform: `translate(0 ${index * step + layout.line})` },
        lane(session, each, { layout, span, selected }),
      ),
    ),
    present && svg("path.now", { d: `M${x(session.now)} 0V${height}` }),
    veil && svg("rect.veil", { x: veil, width: Math.max(layout.right - veil, 0), height }),
  );
}

export function legend() {
  const sample = (text, kind, d) =>
    h(
      "span.row.sample",
      svg(
        "svg.lanes.person",
        { viewBox: "-10 -13 20 22", width: 20, height: 22, "aria-hidden": "true" },
        svg("path", { class: kind, d }),
      ),
      text,
    );
  const labels = { spoke: "Spoke", acted: "Acted", idled: "Waited", rejected: "Rejected", failed: "Failed" };
  return h(
    "div.legend",
    Object.entries(labels).map(([kind, text]) => sample(text, `mark ${kind}`, MARKS[kind](0, 5))),
    sample("Back-off", "sleep level-3", "M-9 0H9"),
    sample("Wake-up", "wake", wakeMark(-5, 9)),
    sample("Dormant or paused", "absence", "M-9 0H9"),
    sample("Session paused", "break", "M-9 -9h18v18h-18z"),
  );
}
