// What is known of the worker, and the bar that shows it on every page.

import { dropReads, get, send } from "../kit/api.js";
import { commandButton } from "../kit/command-button.js";
import { h, show } from "../kit/dom.js";
import { capital, dollars } from "../kit/format.js";
import { toast } from "../kit/notices.js";
import { icon, iconButton } from "../kit/parts.js";
import { showShortcuts } from "./keyboard.js";
import { switchTheme } from "./theme.js";

// Longer than the worker takes to find that its store does not answer.
const ANSWER_WITHIN_MS = 6000;
export const COMMAND_WITHIN_MS = 20_000;

/** While it is `away`, the page shows what it knew when it last heard from it, at `heardMs`. */
export const worker = { locked: false, away: false, heardMs: null, read_only: true, sessions: {} };

function troubleText(error) {
  const heard = worker.heardMs !== null && new Date(Date.now() - performance.now() + worker.heardMs);
  const age = heard ? ` What you see is from ${heard.toLocaleTimeString()}.` : "";
  return `${capital(error.message).replace(/\.?$/, ".")}${age} Trying again…`;
}

export async function refreshWorker() {
  let trouble = null;
  try {
    const signal = AbortSignal.timeout(ANSWER_WITHIN_MS);
    const [answer] = await Promise.all([get("worker", {}, signal), get("health", {}, signal)]);
    Object.assign(worker, answer, { locked: false, heardMs: performance.now() });
  } catch (error) {
    if (error.status === 401) worker.locked = true;
    else trouble = troubleText(error);
  }
  if (trouble || worker.away) dropReads();
  worker.away = trouble !== null;
  document.body.classList.toggle("away", worker.away);
  show(document.getElementById("trouble"), trouble);
  drawBar();
}

async function switchPaid(on) {
  worker.paid = await send("PUT", "paid", { on }, { withinMs: COMMAND_WITHIN_MS });
  toast(`Paid execution is ${worker.paid.on ? "on" : "off"}`);
  drawBar();
}

function paidSwitch({ on, allowed, cap, spent }) {
  if (!allowed)
    return h("span.muted.optional", { title: "Start the worker with --max-spend to allow it" }, "Paid execution off");
  const label = [
    h("span.track"),
    h("span", "Paid", h("span.optional", " execution")),
    h("span.muted.optional", `${dollars(spent)} of ${dollars(cap)}`),
  ];
  const props = { key: "paid", class: "switch", role: "switch", "aria-checked": String(on) };
  return commandButton(label, () => switchPaid(!on), props);
}

function drawBar() {
  const known = !worker.locked && worker.store !== undefined;
  const steering = known && !worker.read_only;
  show(
    document.getElementById("top"),
    h("a.brand", { href: "#/", "aria-keyshortcuts": "s" }, h("img", { src: "page/icon.svg", alt: "" }), "Nullspace"),
    known && h("span.store.optional", worker.store),
    known && worker.read_only && h("span.badge", "Read-only"),
    h(
      "div.row.push",
      steering && paidSwitch(worker.paid),
      h("span.optional", iconButton("keys", "Keyboard shortcuts", showShortcuts, { shortcut: "?" })),
      iconButton("theme", "Switch between light and dark", switchTheme, { shortcut: "t" }),
      steering &&
        h(
          "a.button",
          { href: "#/new", "aria-label": "New session", "aria-keyshortcuts": "n" },
          icon("plus"),
          h("span.optional", "New session"),
        ),
    ),
  );
}
