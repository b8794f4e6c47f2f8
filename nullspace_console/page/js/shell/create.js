// The form that creates a session, from names and directives or from a scenario.

import { sender } from "../kit/api.js";
import { h, show } from "../kit/dom.js";
import { readDraft, writeDraft } from "../kit/drafts.js";
import { ask, form } from "../kit/forms.js";
import { card, field, options, segmented } from "../kit/parts.js";
import { linkTo } from "../kit/route.js";
import { entityRows } from "./entity-rows.js";
import { worker } from "./worker.js";

const DRAFT = "new session";
const MODES = [
  ["names", "Names and directives"],
  ["scenario", "Scenario"],
];
const CONTROL = [
  ["creator", "Only I add compute"],
  ["entity", "Entities may buy it"],
];

// It lasts as long as the draft, so that leaving the form and coming back cannot make a session twice.
const sessions = sender();

const filled = (values) =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value !== "" && value != null));

function namesPart(rows) {
  const input = (name, placeholder) => h("input", { name, placeholder });
  const modelHint = worker.default_model
    ? `Left empty, it is ${worker.default_model}.`
    : "Without a model, entities only wait.";
  const fields = h(
    "div.fields",
    field("Model", input("model", worker.default_model ?? "PROVIDER/NAME, as in openai/NAME"), modelHint),
    field("Control", h("select", { name: "control" }, options(CONTROL)), "Entities buy compute from the treasury."),
    field("Compute", input("compute", "$1"), "Pays for turns. Credits, or dollars such as $2.50."),
    field("Treasury", input("treasury", "0"), "Money that is not compute until it is bought."),
  );
  const body = ({ model, control, compute, treasury }) => ({
    entities: rows.entities(),
    control,
    model: model.trim(),
    compute: compute.trim(),
    treasury: treasury.trim(),
  });
  return { element: h("fieldset.stack", rows.element, card("Mind and money", fields)), body };
}

function scenarioPart(onReplace) {
  const text = h("textarea.code", { name: "scenario", rows: 18, required: true, spellcheck: "false", wrap: "off" });
  function onchange({ target }) {
    const example = worker.scenarios.find(({ name }) => name === target.value);
    if (!example) return;
    const submit = async () => {
      text.value = example.text;
      onReplace();
    };
    if (!text.value.trim() || worker.scenarios.some((each) => each.text === text.value)) return void submit();
    target.value = "";
    ask({ title: `Replace your text with ${example.name}?`, verb: "Replace", danger: true, submit });
  }
  const examples = options([["", "Choose an example…"], ...worker.scenarios.map(({ name }) => [name, name])]);
  const element = h(
    "fieldset",
    card(
      null,
      field("Start from", h("select", { onchange }, examples)),
      field("Scenario text", text, "YAML or JSON. Here it runs on the wall clock."),
    ),
  );
  return { element, body: ({ scenario }) => ({ scenario }) };
}

export function createPage() {
  document.title = "New session · Nullspace";
  const draft = { mode: "names", entities: [{}, {}], values: {}, ...readDraft(DRAFT) };
  const rows = entityRows(draft.entities, save);
  const [parts, modes] = [{ names: namesPart(rows), scenario: scenarioPart(save) }, h("div.row")];
  let { mode } = draft;

  function save() {
    const values = Object.fromEntries(controls.map(({ name, value }) => [name, value]));
    writeDraft(DRAFT, { mode, entities: rows.written(), values });
  }

  function choose(chosen) {
    mode = chosen;
    for (const [name, { element }] of Object.entries(parts)) element.hidden = element.disabled = name !== mode;
    show(modes, segmented("Create from", MODES, mode, choose));
    save();
  }

  async function create(values) {
    const body = filled({ name: values.name.trim(), ...parts[mode].body(values) });
    const { sessions: made } = await sessions.send("POST", "sessions", body);
    discard();
    location.hash = linkTo(made.length === 1 ? `session/${made[0].id}` : "");
  }

  function discard() {
    writeDraft(DRAFT, {});
    sessions.forget();
  }

  const element = form("form.column.narrow", create, (refusal) => [
    h("h1", "New session"),
    field("Session name", h("input", { name: "name", "data-first": true, placeholder: "Optional" })),
    modes,
    parts.names.element,
    parts.scenario.element,
    h(
      "div.stack.closing",
      refusal,
      h("div.row.end", h("a.button", { href: "#/", onclick: discard }, "Discard"), h("button.primary", "Create session")),
    ),
  ]);
  const controls = [...element.querySelectorAll("[name]")];
  for (const control of controls) control.value = draft.values[control.name] ?? control.value;
  element.oninput = save;
  choose(mode);
  return { element: h("div.page", element), update() {} };
}
