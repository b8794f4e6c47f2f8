// A sweep as a study: one measure's means and contrasts, or the cells behind one of them.

import { get } from "../kit/api.js";
import { h, show } from "../kit/dom.js";
import { capital, count, number } from "../kit/format.js";
import { background } from "../kit/notices.js";
import { coalesced, every } from "../kit/pacing.js";
import { empty, field, options } from "../kit/parts.js";
import { adjust, route } from "../kit/route.js";
import { cellsSection, contrastsSection, meansSection } from "./sections.js";

const REFRESH_MS = 5000;

function heading({ name, cells, finished, totals, warnings, current, read_at }) {
  const age = `The store is changing. These figures are from ${new Date(read_at * 1000).toLocaleTimeString()}.`;
  return [
    h("div.row.wrap", h("h1", name), h("a.button.push", { href: "#/" }, "All sessions")),
    h("p.muted", `${count(cells, "cell")}, ${number(finished)} finished: ${totals}.`, !current && ` ${age}`),
    warnings.map((warning) => h("p.caution.text", warning)),
  ];
}

function chooser(label, parameter, pairs, chosen) {
  const onchange = (event) => adjust({ [parameter]: event.target.value });
  return field(label, h("select", { name: parameter, onchange }, options(pairs, chosen)));
}

function choosers({ measures, groups }, { measure, group = "" }) {
  const named = (names) => names.map((name) => [name, name]);
  return [
    measures.length > 0 && chooser("Measure", "measure", named(measures), measure),
    groups.length > 0 && chooser("Group", "group", [["", "Whole sessions"], ...named(groups)], group),
  ];
}

function figures(outline, query, signal) {
  if (!query.measure) return empty("No figures yet", "Only cells that have finished count.");
  if (route().params.point) return cellsSection(query, signal);
  return Promise.all([meansSection(outline, query, signal), contrastsSection(outline, query, signal)]);
}

export function studyPage(signal) {
  document.title = "Study · Nullspace";
  const [head, tools] = [h("div.stack"), h("div.row.wrap.loose")];
  const results = h("div.stack.loose", h("p.loading", "Reading the cells…"));
  const element = h("div.page.study", h("div.column", head, tools, results));
  let place = null;

  async function draw() {
    const { group, measure: wanted, point, baseline } = route().params;
    const outline = await get("study", { group }, signal);
    // A group lacks the measures that only a whole session has.
    const query = { group, measure: outline.measures.includes(wanted) ? wanted : outline.measures[0] };
    const content = await figures(outline, query, signal);
    document.title = `${outline.name} · Nullspace`;
    show(head, heading(outline));
    show(tools, choosers(outline, query));
    for (const select of tools.querySelectorAll("select")) select.value = query[select.name] ?? "";
    show(results, content);
    if (place !== `${point} ${baseline}`) element.scrollTo(0, 0);
    place = `${point} ${baseline}`;
  }

  const update = coalesced(
    background(() =>
      draw().catch((error) => {
        if (error.status !== 400) throw error;
        show(results, empty(capital(error.message), h("a", { href: "#/study" }, "Show the whole study")));
      }),
    ),
  );

  every(REFRESH_MS, signal, update);
  return { element, update };
}
