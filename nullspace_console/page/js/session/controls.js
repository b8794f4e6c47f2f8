// The operator's commands, as buttons and dialogs.

import { h } from "../kit/dom.js";
import { ask } from "../kit/forms.js";
import { reported } from "../kit/notices.js";
import { button, field, options } from "../kit/parts.js";

const AMOUNT_HINT = "Whole credits, or dollars such as $2.50. A dollar is a million credits.";
const DONE = { pause: "paused", resume: "resumed", start: "started", stop: "stopped" };
const CAPS = [
  ["session", "For the session, in all"],
  ["entity", "For any one entity or resident, in all"],
  ["hour", "For the session, in any 60 minutes"],
];

// A target is a member's name, or true for the whole session.
const titleOf = (session, target) => (target === true ? session.summary.name : target);
const order = (session, verb, target) =>
  session.command({ [verb]: target }, `${titleOf(session, target)} is ${DONE[verb]}`);
const orderButton = (session, label, target) =>
  button(
    label,
    reported(() => order(session, label.toLowerCase(), target)),
  );

function stopButton(session, target) {
  const text = "Work under way is cancelled. Everything is kept, and nothing but your Start undoes a stop.";
  const submit = () => order(session, "stop", target);
  return button("Stop", () =>
    ask({ title: `Stop ${titleOf(session, target)}?`, text, verb: "Stop", danger: true, submit }),
  );
}

/** The buttons that make sense for a session or an entity in this state. */
export function switches(session, target, state) {
  if (state === "LEFT") return [];
  if (state === "STOPPED") return [orderButton(session, "Start", target)];
  const held = state === "PAUSED" || state === "SUSPENDED";
  return [orderButton(session, held ? "Resume" : "Pause", target), stopButton(session, target)];
}

export function residentSwitches(session, { name, status }) {
  const halted = status === "stopped" || status === "blocked";
  return [halted && orderButton(session, "Start", name), status !== "stopped" && stopButton(session, name)];
}

export function askFunds(session, owner = null) {
  const own = session.summary.entities
    .filter(({ balance }) => balance !== null)
    .map(({ name }) => [`entity:${name}`, `${name}’s own account`]);
  const accounts = options([["compute", "Compute"], ["treasury", "Treasury"], ...own], owner && `entity:${owner}`);
  const command = (account, amount) => {
    if (account === "treasury") return { add_treasury: amount };
    return { add_compute: account === "compute" ? amount : { amount, to: account.slice("entity:".length) } };
  };
  ask({
    title: "Add funds",
    text: "Compute pays for turns. Dormant entities wake as soon as it arrives.",
    fields: [
      field("Amount", h("input", { name: "amount", required: true }), AMOUNT_HINT),
      field("Account", h("select", { name: "account" }, accounts)),
    ],
    verb: "Add",
    submit: ({ account, amount }) => session.command(command(account, amount), "Funds added"),
  });
}

export function askResolution(session, { name, unfinished }) {
  const outcomes = options([
    ["", "Choose…"],
    ["sent", "It arrived"],
    ["lost", "It did not arrive"],
  ]);
  ask({
    title: "Resolve the publication",
    text: `Check with the receiver first. If it did not arrive, ${name} may send it again.`,
    fields: field("Outcome", h("select", { name: "outcome", required: true }, outcomes)),
    verb: "Record",
    submit: ({ outcome }) =>
      session.command({ resolve: { resident: name, key: unfinished.key, sent: outcome === "sent" } }, "Recorded"),
  });
}

export function askCaps(session) {
  ask({
    title: "Set caps",
    text: `The most that may be charged. ${AMOUNT_HINT}`,
    fields: CAPS.map(([name, label]) =>
      field(label, h("input", { name, value: session.summary.caps[name], placeholder: "No cap" })),
    ),
    verb: "Save",
    submit: (values) =>
      session.command(
        { set_caps: Object.fromEntries(Object.entries(values).filter(([, cap]) => cap.trim())) },
        "Caps saved",
      ),
  });
}
