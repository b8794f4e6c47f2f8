// One answer to a question, with its reasoning or why it is missing.

import { h } from "../kit/dom.js";
import { capital } from "../kit/format.js";

export function answerEntry(session, { respondent, answer, correct, reason, reasoning }) {
  const given =
    answer === null
      ? [h("span.badge.warn", "Missing"), " ", h("span.muted.text", capital(reason ?? ""))]
      : h("b.text", { dir: "auto" }, String(answer));
  const verdict = correct ? h("span.badge.good", "Right") : correct === false && h("span.badge.bad", "Wrong");
  return h(
    "article.answer",
    { key: respondent },
    session.name(respondent),
    h(
      "div.stack",
      h("p", given, " ", verdict),
      reasoning && h("blockquote.text.muted", { dir: "auto", "aria-label": "Reasoning" }, reasoning),
    ),
  );
}
