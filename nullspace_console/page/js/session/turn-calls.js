// The model calls behind a turn, for the inspector. A mind of the user's own may make several.

import { h } from "../kit/dom.js";
import { capital, number } from "../kit/format.js";
import { facts, verbatim } from "../kit/parts.js";

export const section = (title, ...content) => h("section.stack", { key: title }, h("h3.label", title), ...content);

export const costLines = (costs) => costs.map((fact) => h("p", capital(fact)));

export const callFacts = ({ model, served_by: servedBy, finish }) => [
  ["Model", model],
  ["Served by", servedBy],
  ["Reply", finish && finish !== "complete" && capital(finish)],
];

export function prompt(call) {
  const part = ({ role, content }, index) =>
    h(
      "details.fold",
      { open: index === call.prompt.length - 1 },
      h("summary", capital(role), h("small", `${number(content.length)} characters`)),
      verbatim(content),
    );
  return call.prompt.map(part);
}

/** One of several calls, with all that is known of it. */
export const numberedCall = (call, index) =>
  section(
    `Call ${index + 1}`,
    facts([...callFacts(call), ["Cost", costLines(call.costs)]]),
    prompt(call),
    call.reasoning && section("Reasoning", verbatim(call.reasoning)),
    call.reply && section("Reply", verbatim(call.reply)),
  );
