// The operator's commands, as buttons and dialogs.

import { sender } from "../kit/api.js";
import { commandButton } from "../kit/command-button.js";
import { h } from "../kit/dom.js";
import { words } from "../kit/format.js";
import { ask } from "../kit/forms.js";
import { toast } from "../kit/notices.js";
import { pause } from "../kit/pacing.js";
import { button, field, options, stepButton } from "../kit/parts.js";
import { stateOf, whyOfSession } from "./standing.js";
import { whyOf } from "./wording.js";

const AMOUNT_HINT = "Whole credits, or dollars such as $2.50. A dollar is a million credits.";
const CAPS = [
  ["session", "For the session, in all"],
  ["entity", "For any one entity or resident, in all"],
  ["hour", "For the session, in any 60 minutes"],
];
const SETBACKS = new Set(["blocked", "stuck", "dormant", "halted"]);
// A member that is let go meets the gate a moment later, and may be refused at once.
const SETTLE_MS = 500;

// A target is a member's name, or true for the whole session.
const titleOf = (session, target) => (target === true ? session.summary.name : target);

/** Says where the target stands now, which need not be where the command was meant to put it. */
function announce(session, target) {
  const { summary } = session;
  const member = session.members.find(({ name }) => name === target);
  const state = words(member ? (member.state ?? member.status) : stateOf(summary));
  const text = `${titleOf(session, target)} is ${state}`;
  if (SETBACKS.has(state)) toast(`${text}. ${member ? whyOf(member) : whyOfSession(summary)}`, "bad");
  else toast(text);
}

async function order(session, verb, target) {
  if (!(await session.command({ [verb]: target }))) return;
  const report = async () => {
    await session.refresh();
    announce(session, target);
  };
  // If the worker has gone away since, the banner says so.
  pause(verb === "start" || verb === "resume" ? SETTLE_MS : 0)
    .then(report)
    .catch(() => {});
}

const orderButton = (session, label, target) => commandButton(label, () => order(session, label.toLowerCase(), target));

export function stopButton(session, target) {
  const afterwards = session.live ? "nothing but your Start undoes a stop" : "the fork ends for good";
  const text = `Work under way is cancelled. Everything is kept, and ${afterwards}.`;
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

export function residentSwitches(session, resident) {
  const { name, status } = resident;
  const start = session.holdsLease(resident) ? stepButton("Start", null, true) : orderButton(session, "Start", name);
  return [(status === "stopped" || status === "blocked") && start, status !== "stopped" && stopButton(session, name)];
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
  const { send } = sender();
  ask({
    title: "Add funds",
    text: "Compute pays for turns. Dormant entities wake as soon as it arrives, and a blocked resident needs a Start.",
    fields: [
      field(
        "Amount",
        h("input", { name: "amount", required: true, "data-path": "add_compute add_treasury" }),
        AMOUNT_HINT,
      ),
      field("Account", h("select", { name: "account" }, accounts)),
    ],
    verb: "Add",
    submit: ({ account, amount }) => session.command(command(account, amount), "Funds added", send),
  });
}

export function askResolution(session, { name, unfinished, late_receipt: receipt }) {
  const arrived = ["sent", "It arrived"];
  const outcomes = options(receipt === null ? [["", "Choose…"], arrived, ["lost", "It did not arrive"]] : [arrived]);
  ask({
    title: "Resolve the publication",
    text:
      receipt === null
        ? `Check with the receiver first. If it did not arrive, ${name} may send it again.`
        : "It arrived: the audit record holds its receipt.",
    fields: field("Outcome", h("select", { name: "outcome", required: true }, outcomes)),
    verb: "Record",
    submit: ({ outcome }) =>
      session.command({ resolve: { resident: name, key: unfinished.key, sent: outcome === "sent" } }, "Recorded"),
  });
}

/** Sends only the caps that were edited, since someone else may set the others while the dialog is open. */
export function askCaps(session) {
  const { caps } = session.summary;
  async function submit(values) {
    const edited = Object.entries(values).filter(([name, cap]) => cap.trim() !== String(caps[name] ?? ""));
    if (!edited.length) return;
    const changes = Object.fromEntries(edited.map(([name, cap]) => [name, cap.trim() || "none"]));
    await session.command({ change_caps: changes }, "Caps saved");
  }
  ask({
    title: "Set caps",
    text: `The most that may be charged. ${AMOUNT_HINT}`,
    fields: CAPS.map(([name, label]) => field(label, h("input", { name, value: caps[name], placeholder: "No cap" }))),
    verb: "Save",
    submit,
  });
}
