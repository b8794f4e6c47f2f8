// The town: its places, who is at each, and who is on the way.

import { h, show, svg } from "../kit/dom.js";
import { shortName } from "../kit/format.js";

const [WIDTH, HEIGHT, PLACE_RADIUS] = [500, 320, 44];
const [MOST_ROWS, ROW_HEIGHT, COLUMN_WIDTH] = [5, 16, 52];

function layout(places) {
  const scale = (axis, size) => {
    const values = Object.values(places).map((position) => position[axis]);
    const [least, most] = [Math.min(...values), Math.max(...values)];
    return (value) => (size * (value - (least + most) / 2)) / (most - least || 1);
  };
  const [x, y] = [scale(0, WIDTH), scale(1, -HEIGHT)];
  return new Map(Object.entries(places).map(([name, position]) => [name, [x(position[0]), y(position[1])]]));
}

/** Those who share a spot stand in columns around it, so that their names stay apart. */
function inColumns([x, y], names, name) {
  const index = names.indexOf(name);
  const [columns, rows] = [Math.ceil(names.length / MOST_ROWS), Math.min(names.length, MOST_ROWS)];
  const [column, row] = [Math.floor(index / MOST_ROWS), index % MOST_ROWS];
  return [x + COLUMN_WIDTH * (column - columns / 2) + 10, y + ROW_HEIGHT * (row - (rows - 1) / 2)];
}

export function town(session) {
  const element = h("div.stack");

  function draw({ players, state }) {
    const at = layout(state.places);
    const place = ([name, [x, y]]) =>
      svg(
        "g.place",
        { key: `place ${name}` },
        svg("circle", { cx: x, cy: y, r: PLACE_RADIUS }),
        svg("text", { x, y: y - PLACE_RADIUS - 8, "text-anchor": "middle" }, shortName(name, 24)),
      );
    const ends = (name) =>
      state.at[name] === null
        ? [at.get(state.walking[name].from), at.get(state.walking[name].to)]
        : [at.get(state.at[name]), at.get(state.at[name])];
    const spot = (name) => ends(name)[0].map((value, axis) => (value + ends(name)[1][axis]) / 2);
    const together = Map.groupBy(players, (name) => String(spot(name)));
    const person = (name) => {
      const [x, y] = inColumns(spot(name), together.get(String(spot(name))), name);
      return svg(
        "g.node",
        { key: `person ${name}`, class: session.color(name) },
        svg("title", `${name}: ${state.at[name] ?? `walking to the ${state.walking[name].to}`}`),
        svg("circle", { cx: x, cy: y, r: 6 }),
        svg("text", { x: x + 8, y: y + 4 }, shortName(name, 16)),
      );
    };
    const walks = Object.keys(state.walking ?? {}).map((name) => `M${ends(name).join("L")}`);
    const guests = Object.keys(state.guests ?? {});
    show(
      element,
      svg(
        "svg.network",
        { viewBox: "-340 -240 680 480", role: "img", "aria-label": "Who is where" },
        svg("path.ties", { d: walks.join("") }),
        [...at].map(place),
        players.map(person),
      ),
      guests.length > 0 &&
        h("p.muted", `${state.party_is_on ? "The party is on" : "The party is over"}. Guests: ${guests.join(", ")}.`),
    );
  }

  return { element, draw };
}
