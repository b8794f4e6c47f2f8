// A session's whole life in one strip: how busy it was, and where the lanes are looking.

import { svg } from "../kit/dom.js";

const [HEIGHT, BAR_PX] = [40, 6];

/** Turns per bar. The turns that a point adds are spread evenly over the time in which they fell. */
function activity(points, life, bars) {
  let index = 0;
  const turnsBy = (t) => {
    while (index < points.length && points[index].t <= t) index++;
    const [before, after] = [points[index - 1], points[index]];
    if (!before || !after) return before?.turns ?? 0;
    if (t <= after.since) return before.turns;
    return before.turns + ((after.turns - before.turns) * (t - after.since)) / (after.t - after.since);
  };
  const totals = Array.from({ length: bars }, (_, bar) =>
    turnsBy(life.from + ((life.to - life.from) * (bar + 1)) / bars),
  );
  return totals.map((total, bar) => total - (totals[bar - 1] ?? 0));
}

export function overview(points, life, span, layout) {
  const x = layout.x(life);
  const bars = activity(points, life, Math.max(Math.floor((layout.right - layout.left) / BAR_PX), 1));
  const most = Math.max(...bars, 1);
  const bar = (turns, index) =>
    turns > 0
      ? `M${layout.left + index * BAR_PX + 1} ${HEIGHT - 5}v${-2 - (turns / most) * (HEIGHT - 14)}h4V${HEIGHT - 5}z`
      : "";
  const [left, right] = [x(span.from), x(span.to)];
  return svg(
    "svg",
    { width: layout.width, height: HEIGHT, viewBox: `0 0 ${layout.width} ${HEIGHT}`, "aria-hidden": "true" },
    !layout.stacked && svg("text.tick", { x: layout.name.x, y: HEIGHT / 2 + 4 }, "Whole session"),
    svg("path.activity", { d: bars.map(bar).join("") }),
    svg("rect.window", { x: left - 1, y: 2, width: Math.max(right - left, 2) + 2, height: HEIGHT - 4, rx: 3 }),
  );
}
