// The naming game: how many players said each name, round by round, and what each said last.

import { chart, seriesColor, wholeTicks } from "../kit/chart.js";
import { h, show } from "../kit/dom.js";
import { number } from "../kit/format.js";
import { shortList } from "../kit/short-list.js";

const MOST_PLAYERS = 200;

export function naming(_session, signal, redraw) {
  const lines = chart({
    label: "Players per name, by round",
    signal,
    height: 260,
    xLabel: (round) => `round ${round}`,
    xTicks: wholeTicks,
  });
  const [latest, cut] = [h("div.stack"), shortList(MOST_PLAYERS, redraw)];

  function draw({ players, state }) {
    const rounds = Object.keys(state.tallies).map(Number);
    const tallies = Object.values(state.tallies).map((tally) => new Map(Object.entries(tally)));
    const colors = new Map(state.names.map((name, index) => [name, seriesColor(index)]));
    const line = (name) => ({ name, color: colors.get(name), values: tallies.map((tally) => tally.get(name) ?? 0) });
    lines.element.hidden = !rounds.length;
    lines.plot(
      rounds,
      state.names.map(line).filter(({ values }) => values.some(Boolean)),
    );

    const met = new Map(Object.entries(state.recent[state.round] ?? {}));
    const chip = (player) => {
      const [said] = met.get(player) ?? ["–"];
      return h(
        "span.chip",
        { key: player, class: colors.get(said) ?? "person" },
        h("b", said),
        h("bdi", player),
        state.committed.includes(player) && h("small", "committed"),
      );
    };
    const { shown, note } = cut(players);
    show(
      latest,
      rounds[0] > 1 && h("p.muted", `These are the latest ${number(rounds.length)} rounds. Step back for others.`),
      h("h3.label", state.round ? `What each said in round ${number(state.round)}` : "No round has been played yet"),
      h("div.row.wrap", shown.map(chip)),
      note,
    );
  }

  return { element: h("div.stack.loose", lines.element, latest), draw };
}
