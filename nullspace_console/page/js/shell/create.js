// The form that creates a session, from names and directives or from a scenario.

import { ApiError, send } from "../kit/api.js";
import { h, show } from "../kit/dom.js";
import { form } from "../kit/forms.js";
import { button, card, field, icon, iconButton, options, segmented } from "../kit/parts.js";
import { linkTo } from "../kit/route.js";
import { worker } from "./worker.js";

const MODES = [
  ["names", "Names and directives"],
  ["scenario", "Scenario"],
];
const CONTROL = [
  ["creator", "Only I add compute"],
  ["entity", "Entities may buy it"],
];

const filled = (values) =>
  Object.fromEntries(Object.entries(values).filter(([, value]) => value !== "" && value != null));

function entityRow() {
  const remove = () => {
    const neighbour = row.previousElementSibling ?? row.nextElementSibling;
    if (!neighbour) return;
    row.remove();
    neighbour.querySelector("input").focus();
  };
  const row = h(
    "div.entity-row",
    field("Entity name", h("input", { placeholder: "Ada" })),
    field(
      "Directive",
      h("textarea", { rows: 2, placeholder: "What it is trying to do. The others cannot read this." }),
    ),
    iconButton("close", "Remove this entity", remove),
  );
  return row;
}

function namesPart() {
  const rows = h("div.stack", entityRow(), entityRow());
  const add = () => rows.appendChild(entityRow()).querySelector("input").focus();
  const modelHint = worker.default_model
    ? `Left empty, it is ${worker.default_model}.`
    : "Without a model, entities only wait.";
  const element = h(
    "fieldset.stack",
    card("Entities", rows, h("div.row", button([icon("plus"), "Add an entity"], add))),
    card(
      "Mind and money",
      h(
        "div.fields",
        field(
          "Model",
          h("input", {
            name: "model",
            placeholder: worker.default_model ?? "PROVIDER/NAME, as in openai/NAME",
          }),
          modelHint,
        ),
        field("Control", h("select", { name: "control" }, options(CONTROL)), "Entities buy compute from the treasury."),
        field(
          "Compute",
          h("input", { name: "compute", placeholder: "$1" }),
          "Pays for turns. Credits, or dollars such as $2.50.",
        ),
        field(
          "Treasury",
          h("input", { name: "treasury", placeholder: "0" }),
          "Money that is not compute until it is bought.",
        ),
      ),
    ),
  );
  const body = ({ model, control, compute, treasury }) => {
    const written = [...rows.children].map((row) => ({
      name: row.querySelector("input").value.trim(),
      directive: row.querySelector("textarea").value,
    }));
    const entities = written.filter(({ name, directive }) => name || directive.trim());
    if (!entities.length || entities.some(({ name }) => !name)) throw new ApiError(400, "Give each entity a name.");
    return { entities, control, model: model.trim(), compute: compute.trim(), treasury: treasury.trim() };
  };
  return { element, body };
}

function scenarioPart() {
  const text = h("textarea.code", { name: "scenario", rows: 18, required: true, spellcheck: "false", wrap: "off" });
  const onchange = ({ target }) =>
    (text.value = worker.scenarios.find(({ name }) => name === target.value)?.text ?? text.value);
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
  const [parts, modes] = [{ names: namesPart(), scenario: scenarioPart() }, h("div.row")];
  let mode;
  const choose = (chosen) => {
    mode = chosen;
    for (const [name, { element }] of Object.entries(parts)) element.hidden = element.disabled = name !== mode;
    show(modes, segmented("Create from", MODES, mode, choose));
  };
  const create = async (values) => {
    const { sessions } = await send(
      "POST",
      "sessions",
      filled({ name: values.name.trim(), ...parts[mode].body(values) }),
    );
    location.hash = linkTo(sessions.length === 1 ? `session/${sessions[0].id}` : "");
  };
  choose("names");
  const element = form("form.column.narrow", create, (refusal) => [
    h("h1", "New session"),
    field("Session name", h("input", { name: "name", "data-first": true, placeholder: "Optional" })),
    modes,
    parts.names.element,
    parts.scenario.element,
    h(
      "div.stack.closing",
      refusal,
      h("div.row.end", h("a.button", { href: "#/" }, "Cancel"), h("button.primary", "Create session")),
    ),
  ]);
  return { element: h("div.page", element), update() {} };
}
