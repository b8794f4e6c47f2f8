// Starts the console, and shows the page that the address names.

import { coalesced, every } from "./kit/pacing.js";
import { route } from "./kit/route.js";
import { borrowToken, takeToken, waitAt } from "./kit/token.js";
import { sessionPage } from "./session/page.js";
import { createPage } from "./shell/create.js";
import { listenForShortcuts } from "./shell/keyboard.js";
import { listPage } from "./shell/list.js";
import { signInPage } from "./shell/sign-in.js";
import { refreshWorker, worker } from "./shell/worker.js";

const main = document.getElementById("main");
let current = null;

// A page is a function of an abort signal, which fires when the reader leaves. It gives {element, update}.
function choosePage() {
  const { page, id } = route();
  if (worker.locked) return ["sign-in", signInPage];
  if (page === "session" && /^\d+$/.test(id)) return [`session ${id}`, sessionPage];
  return page === "new" && !worker.read_only ? ["new", createPage] : ["list", listPage];
}

function openPage() {
  const [name, open] = choosePage();
  waitAt(worker.locked && location.hash);
  if (name === current?.name) return false;
  current?.leaving.abort();
  const leaving = new AbortController();
  current = { name, leaving, ...open(leaving.signal) };
  main.replaceChildren(current.element);
  (main.querySelector("[data-first]") ?? main).focus();
  return true;
}

const checkWorker = coalesced(async () => {
  const wasAway = worker.away;
  await refreshWorker();
  if (openPage() || wasAway !== worker.away) current.update();
});

addEventListener("hashchange", async () => {
  if (takeToken()) await refreshWorker();
  openPage();
  current.update();
});

if (!takeToken()) await borrowToken();
listenForShortcuts();
await checkWorker();
every(2000, null, checkWorker);
