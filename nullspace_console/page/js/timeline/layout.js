// Where the timeline's parts go. Names stand beside their lanes if there is room for all of them, and else above.

import { scale } from "../kit/chart.js";
import { shortName } from "../kit/format.js";

const [NAME_INSET_PX, LEAST_NAMES_PX, END_PX] = [20, 132, 24];
const MOST_FOR_NAMES = 0.33; // of the width
const LEAST_NAME_CHARS = 8;

const ruler = new OffscreenCanvas(1, 1).getContext("2d");

function namesPx(members) {
  ruler.font = `600 13px ${getComputedStyle(document.body).fontFamily}`;
  const longest = members.toSorted((a, b) => b.name.length - a.name.length).slice(0, 50);
  return Math.max(LEAST_NAMES_PX, ...longest.map(({ name }) => ruler.measureText(name).width + 2 * NAME_INSET_PX));
}

function fitted(name, px) {
  let most = name.length;
  while (most > LEAST_NAME_CHARS && ruler.measureText(shortName(name, most)).width > px) most -= 2;
  return shortName(name, most);
}

/** `step` is a lane's height, and `line` is how far below its top its marks are. */
export function layoutOf(members, width) {
  const [wanted, lanes] = [namesPx(members), members.length];
  const stacked = wanted > width * MOST_FOR_NAMES;
  const roomy = lanes <= 4 ? 84 : lanes <= 7 ? 60 : lanes <= 14 ? 42 : 30;
  const step = stacked ? Math.max(roomy, 54) : roomy;
  const [left, right] = [stacked ? NAME_INSET_PX : wanted, width - END_PX];
  return {
    width,
    left,
    right,
    step,
    stacked,
    line: stacked ? step / 2 + 12 : step * 0.55,
    name: { x: NAME_INSET_PX, y: stacked ? -23 : 4 },
    fit: (name) => (stacked ? fitted(name, width - NAME_INSET_PX) : name),
    x: ({ from, to }) => scale(from, to, left, right),
  };
}
