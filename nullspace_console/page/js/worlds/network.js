// A social network: who can hear whom, how far speech has spread, and who spoke in the chosen turn.

import { h, show, svg } from "../kit/dom.js";
import { number, shortName } from "../kit/format.js";
import { speechSpread } from "./speech-spread.js";

const [RADIUS, MOST_LABELS, MOST_LABEL_CHARS] = [200, 48, 16];
const STAGES = { spoke: "Has spoken", heard: "Has only heard", unreached: "Has heard nothing" };

function places(shape, total) {
  const columns = Math.ceil(Math.sqrt(total));
  const step = (2 * RADIUS) / Math.max(columns - 1, 1);
  const hub = shape === "star" ? 1 : 0;
  return Array.from({ length: total }, (_, index) => {
    if (shape === "grid") return [(index % columns) * step - RADIUS, Math.floor(index / columns) * step - RADIUS];
    const angle = (2 * Math.PI * (index - hub)) / (total - hub);
    return index < hub ? [0, 0] : [RADIUS * Math.sin(angle), -RADIUS * Math.cos(angle)];
  });
}

function labelPlace(shape, [x, y], r) {
  const side = shape === "grid" || Math.abs(x) < 30 ? 0 : Math.sign(x);
  return {
    x: x + side * (r + 6),
    y: side ? y + 4 : y + (y > 0 && shape !== "grid" ? r + 16 : -r - 7),
    "text-anchor": ["end", "middle", "start"][side + 1],
  };
}

export function network(session, signal) {
  const element = h("div.stack");
  const stagesAt = speechSpread(session, signal);

  async function draw({ players, state }, turnNumber) {
    const latest = turnNumber === session.summary.turns;
    const { turn, rows } = turnNumber ? await session.get(`turns/${turnNumber}`, {}, signal) : { rows: [] };
    const stageOf = await stagesAt(latest ? session.summary.seq : (turn?.seq ?? 0), players);
    const speech = rows.find((row) => row.table === "messages");

    const at = new Map(places(state.shape, players.length).map((place, index) => [players[index], place]));
    const ties = (name) =>
      state.neighbours[name].map((other) => `M${at.get(name).join(" ")}L${at.get(other).join(" ")}`).join("");
    const r = Math.min(Math.max((state.shape === "grid" ? 1000 : 400) / players.length, 1.5), 11);
    const labelled = players.length <= MOST_LABELS;
    const node = (name) => {
      const [x, y] = at.get(name);
      return svg(
        "g.node.accent",
        { key: name, class: `${stageOf(name)}${name === speech?.sender ? " speaking" : ""}` },
        svg("title", `${name} hears ${state.neighbours[name].join(", ") || "nobody"}`),
        svg("path", { d: ties(name) }),
        svg("circle", { cx: x, cy: y, r }),
        labelled && svg("text", labelPlace(state.shape, [x, y], r), shortName(name, MOST_LABEL_CHARS)),
      );
    };
    const key = ([stage, text]) =>
      h("span.key.round", { class: stage }, text, h("b", number(players.filter((p) => stageOf(p) === stage).length)));
    show(
      element,
      h("div.legend", Object.entries(STAGES).map(key), !labelled && h("span.muted.push", "Point at a dot for its name")),
      svg(
        "svg.network",
        { viewBox: "-340 -240 680 480", role: "img", "aria-label": "Who hears whom" },
        svg("path.ties", { d: players.map(ties).join("") }),
        players.map(node),
      ),
      turn && h("p.text", session.name(turn.entity), speech ? `: ${speech.text}` : " said nothing in this turn."),
    );
  }
  return { element, draw };
}
