// Axes, and a chart of values over time that can be read by pointer or by arrow keys.

import { h, show, svg } from "./dom.js";
import { brief, number } from "./format.js";

const TIME_STEPS = [1, 2, 5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10800, 21600, 43200, 86400];
export const COLORS = 8;
const DASHES = 3;
const MARGIN = { left: 64, right: 24, top: 10, bottom: 26 };

export const scale = (from, to, start, end) => (value) => start + ((value - from) / (to - from || 1)) * (end - start);
export const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

/** The classes of a series. Once the colours are used up, they come round again with dashes. */
export const seriesColor = (index) => `c${index % COLORS} dash${Math.floor(index / COLORS) % DASHES}`;

function roundStep(least) {
  const power = 10 ** Math.floor(Math.log10(least));
  return power * [1, 2, 5, 10].find((factor) => factor * power >= least);
}

function multiples(step, from, to) {
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.floor(to / step) - first + 1 }, (_, index) => (first + index) * step + 0);
}

export const wholeTicks = (from, to, most) => multiples(roundStep(Math.max((to - from) / most, 1)), from, to);

export function timeTicks(from, to, most) {
  const least = (to - from) / most;
  return multiples(TIME_STEPS.find((step) => step >= least) ?? 86400 * roundStep(least / 86400), from, to);
}

/** Calls `draw` when the element's width changes. */
export function onResize(element, signal, draw) {
  let width = 0;
  const observer = new ResizeObserver(() => {
    if (width !== element.clientWidth) requestAnimationFrame(draw);
    width = element.clientWidth;
  });
  observer.observe(element);
  signal.addEventListener("abort", () => observer.disconnect());
}

/**
 * `plot(xs, series, range)` draws series of {name, color, values}. A `stepped` value holds until the next point, and
 * a null is a gap. Without a `range`, the axis covers zero and all the values.
 */
export function chart({ label, signal, xLabel, xTicks, stepped = false, height = 220 }) {
  let [xs, series, range, picked, x] = [[], [], null, null, null];
  const pick = (index) => {
    picked = index === null ? null : clamp(index, 0, xs.length - 1);
    draw();
  };
  const onpointermove = (event) => {
    const at = event.clientX - element.getBoundingClientRect().left;
    pick(xs.findLastIndex((value, i) => x(stepped ? value : (value + (xs[i - 1] ?? value)) / 2) <= at));
  };
  const onkeydown = (event) => {
    const at = picked ?? xs.length - 1;
    const to = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: xs.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    pick(to);
  };
  const element = h("figure.chart", {
    tabindex: 0,
    "aria-label": label,
    onkeydown,
    onpointermove,
    onpointerleave: () => pick(null),
  });

  function draw() {
    const width = element.clientWidth;
    if (!width || !xs.length) return;
    const at = Math.min(picked ?? Infinity, xs.length - 1);
    const least = range?.[0] ?? Math.min(0, ...series.map(({ values }) => Math.min(...values)));
    const most = range?.[1] ?? Math.max(1, ...series.map(({ values }) => Math.max(...values)));
    const y = scale(least, most + (most - least) * 0.04, height - MARGIN.bottom, MARGIN.top);
    x = scale(xs[0], xs.at(-1), MARGIN.left, width - MARGIN.right);
    const segment = (value, i, values) => {
      if (value === null) return "";
      if (!i || values[i - 1] === null) return `M${x(xs[i])} ${y(value)}`;
      return stepped ? `H${x(xs[i])}V${y(value)}` : `L${x(xs[i])} ${y(value)}`;
    };
    const point = (value, i) => value !== null && svg("circle.point", { cx: x(xs[i]), cy: y(value), r: 3.5 });
    const standsAlone = (values, i) => (values[i - 1] ?? null) === null && (values[i + 1] ?? null) === null;
    const line = ({ color, values }) => {
      const d = values.map(segment).join("");
      const isFilled = series.length <= 2 && series.every((each) => !each.values.includes(null));
      const area = isFilled && svg("path.area", { d: `${d}V${y(clamp(0, least, most))}H${x(xs[0])}Z` });
      return svg(
        "g",
        { class: color },
        area,
        svg("path.line", { d }),
        values.map((value, i) => (i === at || standsAlone(values, i)) && point(value, i)),
      );
    };
    const rule = (value) => [
      svg("path.grid", { d: `M${MARGIN.left} ${y(value)}H${width - MARGIN.right}` }),
      svg("text.tick", { x: MARGIN.left - 10, y: y(value) + 4, "text-anchor": "end" }, brief(value)),
    ];
    const tick = (value) => svg("text.tick", { x: x(value), y: height - 6, "text-anchor": "middle" }, xLabel(value));
    const reading = ({ name, color, values }) =>
      h("span.key", { class: color }, h("bdi", name), h("b", values[at] === null ? "none" : number(values[at])));
    show(
      element,
      h("figcaption.legend", series.map(reading), h("span.muted.push", `at ${xLabel(xs[at])}`)),
      svg(
        "svg",
        { width, height, viewBox: `0 0 ${width} ${height}`, "aria-hidden": "true" },
        svg("g", wholeTicks(least, most, 5).map(rule), xTicks(xs[0], xs.at(-1), width / 110).map(tick)),
        picked !== null && svg("path.cursor", { d: `M${x(xs[at])} ${MARGIN.top}V${height - MARGIN.bottom}` }),
        series.map(line),
      ),
    );
  }

  onResize(element, signal, draw);
  return {
    element,
    plot(...given) {
      [xs, series, range] = given;
      draw();
    },
  };
}
