// What can be done from a turn without changing its session: see as its entity did, ask a question, or fork.

import { sender } from "../kit/api.js";
import { h, show } from "../kit/dom.js";
import { number } from "../kit/format.js";
import { ask, dialog, form } from "../kit/forms.js";
import { toast } from "../kit/notices.js";
import { button, field, options } from "../kit/parts.js";
import { linkTo } from "../kit/route.js";
import { worker } from "../shell/worker.js";
import { answerEntry } from "./answer-entry.js";

const MODEL_WITHIN_MS = 600_000;
const FORM_HINT = "Blank for words. Or number, a scale such as 1..7, or choices such as yes, no.";
const FORK_HINT = "A new session shares the history up to the end of this turn’s cycle, and runs on in virtual time.";
const PAID_HINT = "Calls to a model count against this worker’s spending cap.";

const entityOptions = (session, chosen) =>
  options(
    session.summary.entities.map(({ name }) => [name, name]),
    chosen,
  );

function answerForm(text) {
  const scale = /^(-?\d+)\s*(?:\.\.|-)\s*(-?\d+)$/.exec(text);
  if (scale) return { min: Number(scale[1]), max: Number(scale[2]) };
  return ["", "text", "number"].includes(text) ? text || "text" : text.split(",").map((choice) => choice.trim());
}

function askQuestion(session, turn) {
  const [writes, result] = [sender(), h("div", { role: "status" })];
  async function submit({ entity, question, answer }) {
    const body = { entity, ask: question, answer: answerForm(answer.trim()) };
    show(result, h("p.muted", "Waiting for the answer. If you close this, it will be under Answers."));
    try {
      const path = `${session.path}/turns/${turn.number}/questions`;
      show(result, answerEntry(session, await writes.send("POST", path, body, { withinMs: MODEL_WITHIN_MS })));
    } catch (error) {
      show(result);
      throw error;
    } finally {
      session.onChange();
    }
  }
  dialog(`Ask after turn ${number(turn.number)}`, (close) =>
    form("form.stack", submit, (refusal) => [
      h("p.muted", `The entity answers as it stood then, and will not remember being asked. ${PAID_HINT}`),
      field("Entity", h("select", { name: "entity" }, entityOptions(session, turn.entity))),
      field("Question", h("textarea", { name: "question", "data-path": "ask", required: true, autofocus: true })),
      field("Form of the answer", h("input", { name: "answer" }), FORM_HINT),
      refusal,
      result,
      h("div.row.end", button("Close", close), h("button.primary", "Ask")),
    ]),
  );
}

function askFork(session, turn) {
  const [writes, { forever }] = [sender(), session.summary.until];
  async function submit({ name, say, entity, directive, cycles }) {
    const body = {
      ...(name.trim() && { name: name.trim() }),
      ...(say.trim() && { say }),
      ...(directive.trim() && { directives: { [entity]: directive } }),
      ...(cycles && { cycles: Number(cycles) }),
    };
    const fork = await writes.send("POST", `${session.path}/turns/${turn.number}/forks`, body);
    toast(`${fork.name} was forked from ${session.summary.name}`);
    location.hash = linkTo(`session/${fork.id}/transcript`);
  }
  const cycles = { name: "cycles", type: "number", min: 1, required: forever, value: forever && 10 };
  ask({
    title: `Fork after cycle ${number(turn.cycle)}`,
    text: `${FORK_HINT} ${PAID_HINT}`,
    fields: [
      field("Name", h("input", { name: "name", placeholder: `${session.summary.name}-fork…` })),
      field("Say to everyone", h("input", { name: "say" })),
      field("New directive", h("input", { name: "directive" })),
      field("Whose directive", h("select", { name: "entity" }, entityOptions(session, turn.entity))),
      field("Most cycles to run", h("input", { ...cycles, placeholder: "To the scenario’s end" })),
    ],
    verb: "Fork",
    submit,
  });
}

export function turnActions(session, turn) {
  const href = linkTo(`session/${session.id}/observation`, { entity: turn.entity, at: turn.number });
  return h(
    "div.row.wrap",
    h("a.button", { href }, "What it could see"),
    !worker.read_only && [
      button("Ask…", () => askQuestion(session, turn)),
      button("Fork…", () => askFork(session, turn)),
    ],
  );
}
