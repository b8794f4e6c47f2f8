// A study's means, its contrasts, and the cells behind one of them. The worker words every figure, as for a report.

import { get } from "../kit/api.js";
import { h } from "../kit/dom.js";
import { number } from "../kit/format.js";
import { linkWith, route } from "../kit/route.js";
import { PAGE_SIZE, pager, plottedRows } from "./rows.js";

const joined = (...parts) => parts.filter(Boolean).join(" · ");
const noteOf = ({ n, quality }) => joined(`n = ${number(n)}`, quality);

/** The page that the address names or, if that is past the end, the last. */
async function readPage(path, parameter, query, signal) {
  const read = (page) => get(path, { ...query, limit: PAGE_SIZE, offset: (page - 1) * PAGE_SIZE }, signal);
  const page = Math.max(Number.parseInt(route().params[parameter], 10) || 1, 1);
  const found = await read(page);
  const last = Math.max(Math.ceil(found.total / PAGE_SIZE), 1);
  return page > last ? [last, await read(last)] : [page, found];
}

const section = (title, paging, explanation, list) =>
  h("section.card", { key: title, "aria-label": title }, h("div.row.wrap", h("h2", title), paging), explanation, list);

const describeFigures = ({ measure }) => (row) => ({
  key: `${row.point} ${row.baseline}`,
  href: linkWith({ measure, point: row.point, baseline: row.baseline, cells: null }),
  title: row.label,
  note: noteOf(row),
  tone: "accent",
});

export async function meansSection(outline, query, signal) {
  const [page, found] = await readPage("study/summary", "means", query, signal);
  const over = outline.cases > 1 ? ` over ${number(outline.cases)} cases` : "";
  const explanation = h("p.muted", `Means${over}, with 95% confidence intervals. Choose one to see its cells.`);
  const paging = pager("means", page, found, "means");
  return section("Summary", paging, explanation, plottedRows(found, describeFigures(query)));
}

export async function contrastsSection(outline, query, signal) {
  const [page, found] = await readPage("study/contrasts", "contrasts", query, signal);
  if (!found.total) return null;
  const kind = outline.paired ? "Paired differences" : "Differences";
  const explanation = h(
    "p.muted",
    `${kind} from each axis’s first value, with 95% confidence intervals. The dashed line is no difference.`,
  );
  const paging = pager("contrasts", page, found, "contrasts");
  return section("Contrasts", paging, explanation, plottedRows(found, describeFigures(query), 0));
}

export async function cellsSection(query, signal) {
  const { point, baseline } = route().params;
  const [page, found] = await readPage("study/cells", "cells", { ...query, point, baseline }, signal);
  const { figure } = found;
  const isMean = figure.baseline === null;
  const describe = (cell) => ({
    key: cell.session,
    href: cell.id !== null && `#/session/${cell.id}`,
    title: cell.session,
    note: joined(!isMean && cell.label, cell.left_out && `Left out, as ${cell.left_out}`, cell.quality),
    tone: cell.left_out ? "person" : cell.point === figure.point ? "accent" : "c1",
  });
  const explanation = [
    h("p.text", h("b", figure.label), h("br"), joined(figure.text || "No value", noteOf(figure))),
    h("p.muted", isMean && figure.value !== null && "The dashed line is the mean. ", "Choose a cell to open it."),
  ];
  const list = plottedRows(found, describe, isMean ? figure.value : null);
  const back = linkWith({ point: null, baseline: null, cells: null });
  return [
    h("a", { href: back, "aria-keyshortcuts": "Escape" }, "← All figures"),
    section("Cells", pager("cells", page, found, "cells"), explanation, list),
  ];
}
