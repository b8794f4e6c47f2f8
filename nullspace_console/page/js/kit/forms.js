// Forms that keep what was typed, and say why, when the worker refuses them.

import { h } from "./dom.js";
import { capital } from "./format.js";
import { button } from "./parts.js";

/** The field that a path in the request leads to: one that lists it in `data-path`, or is named after a part of it. */
function fieldAt(element, path) {
  const fields = [...element.elements].filter((each) => each.matches(":enabled"));
  const leadsTo = (own) => `${path}.`.startsWith(`${own}.`);
  const named = (part) => fields.find(({ name }) => name === part);
  return (
    fields.find(({ dataset }) => dataset.path?.split(" ").some(leadsTo)) ?? path.match(/\w+/g)?.map(named).find(Boolean)
  );
}

/** The worker names a wrong value by its path. The reader knows it by its label. */
function explain(element, message) {
  const [, path, cause] = /^([\w.[\]]+): (.*)$/s.exec(message) ?? [];
  const field = path && fieldAt(element, path);
  if (!field) return path ? message : capital(message);
  field.focus();
  return `${field.ariaLabel ?? field.labels[0].firstChild.textContent}: ${cause}`;
}

/** `content` gets the element in which a refusal is shown. `submit` gets the named fields' values. */
export function form(selector, submit, content) {
  const refusal = h("p.refusal", { role: "alert" });
  const onsubmit = async (event) => {
    event.preventDefault();
    if (element.ariaBusy) return;
    [element.ariaBusy, refusal.textContent] = ["true", ""];
    try {
      await submit(Object.fromEntries(new FormData(element)));
    } catch (error) {
      if (error.status === undefined) throw error;
      refusal.textContent = explain(element, error.message);
    } finally {
      element.ariaBusy = null;
    }
  };
  const element = h(selector, { onsubmit, autocomplete: "off" }, content(refusal));
  return element;
}

export function dialog(title, content) {
  const element = h("dialog", { "aria-label": title, onclose: () => element.remove() }, h("h2", title));
  element.append(content(() => element.close()));
  document.body.append(element);
  element.showModal();
}

/** Asks in a dialog, which closes once `submit` has succeeded. */
export function ask({ title, text, fields, verb, danger = false, submit }) {
  dialog(title, (close) =>
    form(
      "form.stack",
      (values) => submit(values).then(close),
      (refusal) => [
        text && h("p.muted", text),
        fields,
        refusal,
        h("div.row.end", button("Cancel", close), h("button", { class: danger ? "danger" : "primary" }, verb)),
      ],
    ),
  );
}
