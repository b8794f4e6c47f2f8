// What was said and what happened, as it happens.

import { h } from "../kit/dom.js";
import { clock } from "../kit/format.js";
import { badge, button, empty } from "../kit/parts.js";
import { adjust, linkTo, route } from "../kit/route.js";
import { feed } from "../session/feed.js";
import { rowFilters, timeField, turnLink } from "../session/filters.js";
import { actionText, eventText, moveText } from "../session/wording.js";
import { composer } from "./composer.js";

function message(session, row, reply) {
  const hearers = row.to.map((name, index) => [index > 0 && ", ", session.name(name)]);
  return h(
    "article.message",
    row.turn === null && { tabindex: -1, "data-stop": true },
    h("time", clock(row.t)),
    session.avatar(row.sender),
    h(
      "div",
      h(
        "header",
        session.name(row.sender),
        h("span.muted", "to ", hearers.length ? hearers : row.audience ? "those in earshot" : "everyone"),
        h("small", `#${row.id}`, row.reply_to !== null && `, answering #${row.reply_to}`),
        h(
          "span.row.push.quiet",
          session.live && button("Reply", () => reply(row), { class: "link", tabindex: -1, "data-key-within": "r" }),
          turnLink(row.turn),
        ),
      ),
      h("p.text", { dir: "auto" }, row.text),
    ),
  );
}

const line = (row, kind, ...content) =>
  h(
    "div.line",
    { "data-kind": kind },
    h("time", clock(row.t)),
    h("span.dot"),
    h("div", h("p", content), h("span.push.quiet", turnLink(row.turn))),
  );

function entry(session, rows, reply) {
  const spokenFor = rows.some((row) => ["messages", "artifacts", "moves"].includes(row.table));
  return rows.map((row) => {
    if (row.table === "messages") return message(session, row, reply);
    if (row.table === "events") return line(row, row.kind, eventText(row));
    if (row.table === "turns") {
      const verdict = row.status !== "executed" && [badge(row.status), " "];
      return !spokenFor && line(row, row.status, session.name(row.entity), " ", verdict, actionText(row));
    }
    if (row.table === "moves") return line(row, "executed", session.name(row.entity), " ", moveText(row));
    const href = linkTo(`session/${session.id}/artifacts`, { path: row.path, version: row.version });
    return line(
      row,
      "wrote",
      session.name(row.author),
      " wrote ",
      h("a", { href, tabindex: -1 }, row.path),
      `, version ${row.version}`,
    );
  });
}

export function transcript(session, signal) {
  const speech = composer(session, () => {
    adjust({ entity: null, q: null }); // a filter might hide what was just said
    rows.restart();
  });
  const filters = rowFilters();
  const idle = h("input", { type: "checkbox", onchange: () => adjust({ idle: idle.checked ? 1 : null }) });
  const rows = feed(session, signal, {
    label: "Transcript",
    render: (group) => entry(session, group, speech.replyTo),
    nothing: () => empty("Nothing to show", "Messages and events appear here as they happen."),
  });

  function update() {
    idle.checked = Boolean(route().params.idle);
    speech.update();
    rows.update({
      tables: "messages,turns,events,artifacts,moves",
      ...filters.read(session.members),
      quiet: idle.checked,
    });
  }

  const tools = h("div.tools", filters.controls, h("label.row", idle, "Show waits"), timeField(rows.restart));
  return { element: h("div.view", tools, rows.element, speech.element), update };
}
