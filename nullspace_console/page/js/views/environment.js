// The session's world, now or after any turn. Each shipped environment has a drawing; any other is shown as data.

import { data } from "../kit/data.js";
import { h, show } from "../kit/dom.js";
import { capital, number, words } from "../kit/format.js";
import { background } from "../kit/notices.js";
import { coalesced } from "../kit/pacing.js";
import { card, facts, iconButton, meter, stepButton, table } from "../kit/parts.js";
import { adjust, route } from "../kit/route.js";
import { shortList } from "../kit/short-list.js";
import { dilemma } from "../worlds/dilemma.js";
import { feed } from "../worlds/feed.js";
import { fishery } from "../worlds/fishery.js";
import { maze } from "../worlds/maze.js";
import { naming } from "../worlds/naming.js";
import { network } from "../worlds/network.js";
import { story } from "../worlds/story.js";
import { town } from "../worlds/town.js";
import { werewolf } from "../worlds/werewolf.js";

const MOST_SCORES = 30;

// A drawing is a function of the session, an abort signal, and a `redraw` that it may call. It gives its `element`,
// and `draw(world, turn)`.
const DRAWINGS = new Map(
  Object.entries({
    feed,
    fishery,
    maze,
    naming_game: naming,
    network,
    prisoners_dilemma: dilemma,
    story,
    town,
    werewolf,
  }),
);

function general() {
  const element = h("div.scroll-x");
  return { element, draw: ({ state }) => show(element, data(state)) };
}

function standings(session, { scores, measures, options, ended }, cut, isOver) {
  const ranked = Object.entries(scores).sort(([, a], [, b]) => b - a);
  const cells = ([name, score]) => [
    session.name(name),
    meter(score / Math.max(ranked[0][1], 1), session.color(name)),
    number(score),
  ];
  const { shown, note } = cut(ranked);
  const unended = isOver ? "Still open when the session ended" : "Under way";
  const measured = Object.entries(measures).map(([name, value]) => [capital(words(name)), number(value)]);
  return [
    ranked.some(([, score]) => score) &&
      card(
        "Scores",
        table(
          ["Player", "", "#Score"],
          shown.map((each) => ({ key: each[0], cells: cells(each) })),
        ),
        note,
      ),
    card(
      "Outcome",
      facts([["Game", ended ? capital(words(ended)) : unended], ...measured]),
      Object.keys(options ?? {}).length > 0 && h("details.fold", h("summary", "Options"), data(options)),
    ),
  ];
}

export function environment(session, signal) {
  const { name } = session.summary.environment;
  const drawing = (DRAWINGS.get(name) ?? general)(session, signal, () => draw());
  const scores = shortList(MOST_SCORES, () => draw());
  const [position, below] = [h("div.row"), h("div.pair")];
  const slider = h("input.grow", {
    type: "range",
    min: 0,
    "aria-label": "After turn",
    oninput: () => scrub(),
    onchange: () => adjust({ after }),
  });
  // While the slider is dragged, the address lags behind: browsers limit how often it may change.
  let [after, addressed] = [null, undefined];

  function scrub() {
    after = slider.value === slider.max ? null : slider.valueAsNumber;
    draw();
  }

  /** Null is the latest turn, which goes on following the session. */
  function goTo(turn) {
    after = turn === null || turn >= session.summary.turns ? null : Math.max(turn, 0);
    adjust({ after });
    draw();
  }

  const step = (by) => goTo((after ?? session.summary.turns) + by);

  const draw = coalesced(
    background(async () => {
      const { turns } = session.summary;
      const turn = after;
      [slider.max, slider.value] = [turns, turn ?? turns];
      show(
        position,
        h("span.muted.position", `Turn ${number(turn ?? turns)} of ${number(turns)}`),
        iconButton("left", "Step back", () => step(-1), { off: (turn ?? turns) === 0, shortcut: "[" }),
        iconButton("right", "Step forward", () => step(1), { off: turn === null, shortcut: "]" }),
        stepButton("Latest", () => goTo(null), turn === null),
      );
      const world = turn === null ? session.summary.environment : await session.get("environment", { turn }, signal);
      await drawing.draw(world, turn ?? turns);
      show(below, standings(session, world, scores, turn === null && session.summary.finished));
    }),
  );

  function update() {
    const written = route().params.after;
    if (written !== addressed) after = /^\d+$/.test(written) ? Math.min(Number(written), session.summary.turns) : null;
    addressed = written;
    draw();
  }

  const sheet = h(
    "div.sheet",
    card(name === "prisoners_dilemma" ? "Prisoner’s dilemma" : capital(words(name)), drawing.element),
    below,
  );
  return { element: h("div.view", h("div.tools", slider, position), sheet), update };
}
