// The files that entities wrote, each version of them, and what a version changed.

import { changes } from "../kit/changes.js";
import { h, show } from "../kit/dom.js";
import { clock, count, number } from "../kit/format.js";
import { background } from "../kit/notices.js";
import { coalesced } from "../kit/pacing.js";
import { empty, iconButton, options, segmented, verbatim } from "../kit/parts.js";
import { adjust, linkWith, route } from "../kit/route.js";

const [LINES_AROUND, LEAST_FOLDED] = [5, 10];
const TAGS = { kept: "span", removed: "del", added: "ins" };

function fileLink(file, chosen) {
  const href = linkWith({ path: file.path, version: null });
  return h(
    "a",
    { key: file.path, href, "aria-current": file === chosen && "true", "data-stop": true },
    h("bdi", file.path.replace(/^\/room\//, "")),
    h("small", count(file.version, "version"), " · ", h("bdi", file.author)),
  );
}

function comparison(earlier, content) {
  const runs = changes(earlier, content);
  if (!runs) return empty("Too many changes to show", "Thousands of lines were moved about. Read each version as text.");
  const total = (wanted) => runs.reduce((sum, { mark, lines }) => sum + (mark === wanted ? lines.length : 0), 0);
  const text = (lines) => `${lines.join("\n")}\n`;
  const run = ({ mark, lines }) => {
    const folded = lines.length - 2 * LINES_AROUND;
    if (mark !== "kept" || folded < LEAST_FOLDED) return h(TAGS[mark], text(lines));
    const gap = h("span.gap", `${count(folded, "line")} unchanged`);
    return h("span", text(lines.slice(0, LINES_AROUND)), gap, text(lines.slice(-LINES_AROUND)));
  };
  const summary = `${count(total("added"), "line")} added, ${number(total("removed"))} removed`;
  return [h("p.muted", summary), verbatim(runs.map(run))];
}

function page(session, file, latest, earlier) {
  const go = (version) => adjust({ version: version === latest ? null : version });
  const choices = file.versions
    .toReversed()
    .map(({ version, author, t }) => [version, `Version ${version} · ${author} · ${clock(t)}`]);
  return [
    h(
      "div.row.wrap",
      h("h2.grow", h("bdi", file.path)),
      segmented(
        "Show",
        [
          ["", "Text"],
          ["1", "Changes"],
        ],
        earlier === null ? "" : "1",
        (wanted) => adjust({ changes: wanted }),
      ),
      h("select", { "aria-label": "Version", onchange: ({ target }) => go(Number(target.value)) }, options(choices)),
      iconButton("left", "Earlier version", () => go(file.version - 1), { off: file.version === 1 }),
      iconButton("right", "Later version", () => go(file.version + 1), { off: file.version >= latest }),
    ),
    h(
      "p.muted",
      "Written by ",
      session.name(file.author),
      ` at ${clock(file.t)} · ${count(file.content.length, "character")}`,
    ),
    earlier === null ? verbatim(file.content) : comparison(earlier, file.content),
  ];
}

export function artifacts(session, signal) {
  const [files, reader, element] = [h("nav.files", { "aria-label": "Files" }), h("div.stack.reader"), h("div.split")];
  let shown = null;

  const update = coalesced(
    background(async () => {
      const { artifacts: all } = session.summary;
      if (!all.length)
        return show(
          element,
          empty("No artifacts", "Files that entities write under /room/ appear here, with every version."),
        );
      if (!files.parentNode) element.replaceChildren(files, reader);
      const { path, version: written, changes: comparing } = route().params;
      const chosen = all.find((file) => file.path === path) ?? all[0];
      const version = Math.min(Number(written) || Infinity, chosen.version);
      show(
        files,
        all.map((file) => fileLink(file, chosen)),
      );
      const wanted = JSON.stringify([chosen, version, comparing]);
      if (wanted === shown) return;
      const fetchVersion = (each) => session.get("artifact", { path: chosen.path, version: each }, signal);
      const [file, earlier] = await Promise.all([
        fetchVersion(version),
        comparing && version > 1 && fetchVersion(version - 1),
      ]);
      show(reader, page(session, file, chosen.version, comparing ? (earlier.content ?? "") : null));
      reader.querySelector("select").value = version;
      shown = wanted;
    }),
  );

  return { element, update };
}
