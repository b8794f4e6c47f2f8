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
import { studyPage } from "./study/page.js";

const main = document.getElementById("main");
let current = null;
let isArriving = !location.hash.startsWith("#/");

// A page is a function of an abort signal, which fires when the reader leaves. It gives {element, update}.
function choosePage() {
  const { page, id } = route();
  if (worker.locked) return ["sign-in", signInPage];
  if (page === "session" && /^\d+$/.test(id)) return [`session ${id}`, sessionPage];
  if (page === "study") return ["study", studyPage];
  return page === "new" && !worker.read_only ? ["new", createPage] : ["list", listPage];
}

/** A reader who arrives at a sweep, and names no place in it, starts at its study. */
function arrive() {
  if (!isArriving || worker.locked || worker.store === undefined) return;
  isArriving = false;
  if (worker.is_study && !route().path) history.replaceState(null, "", "#/study");
}

function openPage() {
  arrive();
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
