// Werewolf: the players in a circle with their roles, who is out, and the votes cast so far.

import { h, show, svg } from "../kit/dom.js";
import { shortName } from "../kit/format.js";

const RADIUS = 170;

export function werewolf(session) {
  const element = h("div.stack");

  function draw({ players, state }) {
    const seat = (name) => {
      const angle = (2 * Math.PI * players.indexOf(name)) / players.length;
      return [RADIUS * Math.sin(angle), -RADIUS * Math.cos(angle)];
    };
    const out = new Map(state.out.map((each) => [each.name, `${each.how}, round ${each.round}`]));
    const votes = Object.entries(state.votes);
    const player = (name) => {
      const [x, y] = seat(name);
      const label = (dy, text) => svg("text", { x, y: y + dy, "text-anchor": "middle" }, text);
      return svg(
        "g.node",
        { key: name, class: session.color(name), opacity: out.has(name) ? 0.55 : 1 },
        svg("title", name),
        svg("circle", { cx: x, cy: y, r: out.has(name) ? 6 : 14 }),
        label(-22, shortName(name, 20)),
        label(32, state.roles[name]),
        out.has(name) && label(47, out.get(name)),
      );
    };
    show(
      element,
      svg(
        "svg.network",
        { viewBox: "-340 -240 680 480", role: "img", "aria-label": "The players and their roles" },
        svg("path.ties", { d: votes.map(([from, to]) => `M${seat(from).join(" ")}L${seat(to).join(" ")}`).join("") }),
        players.map(player),
      ),
      h("p.muted", votes.map(([from, to]) => `${from} chooses ${to}.`).join(" ") || "No vote is open."),
    );
  }

  return { element, draw };
}
