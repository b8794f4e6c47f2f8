// The part of the form for a new session in which entities get their names and directives.

import { ApiError } from "../kit/api.js";
import { h } from "../kit/dom.js";
import { button, card, field, icon, iconButton } from "../kit/parts.js";

const controlsOf = (row) => ({ name: row.querySelector("input"), directive: row.querySelector("textarea") });
const valuesOf = (row) => ({ name: controlsOf(row).name.value.trim(), directive: controlsOf(row).directive.value });

/** `written` gives every row as it stands, and `entities` those to send. `onRemove` is told when a row goes. */
export function entityRows(initial, onRemove) {
  function entityRow({ name, directive } = {}) {
    const remove = () => {
      const neighbour = row.previousElementSibling ?? row.nextElementSibling;
      if (!neighbour) return;
      row.remove();
      controlsOf(neighbour).name.focus();
      onRemove();
    };
    const hint = "What it is trying to do. The others cannot read this.";
    const row = h(
      "div.entity-row",
      field("Entity name", h("input", { value: name, placeholder: "Ada" })),
      field("Directive", h("textarea", { rows: 2, placeholder: hint }, directive)),
      iconButton("close", "Remove this entity", remove),
    );
    return row;
  }

  const rows = h("div.stack", initial.map(entityRow));
  const add = () => controlsOf(rows.appendChild(entityRow())).name.focus();

  function entities() {
    const used = [...rows.children].filter((row) => valuesOf(row).name || valuesOf(row).directive.trim());
    if (!used.length || used.some((row) => !valuesOf(row).name)) throw new ApiError(400, "Give each entity a name.");
    for (const row of rows.children) {
      for (const [key, control] of Object.entries(controlsOf(row))) {
        control.dataset.path = `entities[${used.indexOf(row)}].${key}`;
      }
    }
    return used.map(valuesOf);
  }

  return {
    element: card("Entities", rows, h("div.row", button([icon("plus"), "Add an entity"], add))),
    written: () => [...rows.children].map(valuesOf),
    entities,
  };
}
