// A session's calls to models: what they add up to, and each with its cost and latency.

import { h, show } from "../kit/dom.js";
import { capital, clock, count, dollars, duration, number } from "../kit/format.js";
import { card, iconButton, stat, table } from "../kit/parts.js";
import { adjust, route } from "../kit/route.js";
import { turnLink } from "../session/filters.js";
import { reloading } from "../session/reloading.js";

const [PAGE_CALLS, TOTALS_REST_MS] = [50, 3000];
const TONES = { answered: "good", truncated: "warn", refused: "warn", interrupted: "warn", failed: "bad" };

const latency = (seconds) => (seconds === null ? "–" : duration(Math.max(seconds, 0.001)));

function total(use) {
  const failures = use.failed > 0 && `of which ${number(use.failed)} unanswered`;
  const maybe = use.maybe_billed > 0 && `+ up to ${dollars(use.maybe_billed)} unanswered`;
  const slow = use.p95_latency !== null && `95% within ${latency(use.p95_latency)}`;
  return card(
    h("span.text", use.model),
    h(
      "dl.stats",
      stat("Calls", number(use.calls), failures),
      stat("Cost", dollars(use.cost), maybe),
      stat("Tokens", `${number(use.input_tokens)} in, ${number(use.output_tokens)} out`),
      stat("Median latency", latency(use.median_latency), slow),
    ),
  );
}

function purpose(call) {
  if (call.question) return h("span.text", `${capital(call.purpose)}: ${call.question}`);
  return call.purpose === "turn" ? turnLink(call.number) : `${capital(call.purpose)} ${number(call.number)}`;
}

function cells(session, call, manyModels) {
  const unanswered = call.status === "failed" || call.status === "interrupted";
  // A call is stored as interrupted before it is sent, in case the worker dies.
  const status = call.status === "interrupted" && !session.summary.finished ? "under way or interrupted" : call.status;
  return [
    h("time", clock(call.t)),
    [session.name(call.caller), manyModels && h("small.text", call.model)],
    purpose(call),
    [
      h("span.badge", { class: TONES[call.status] }, capital(status)),
      call.status === "failed" && h("small.text", call.error),
    ],
    call.input_tokens !== null && `${number(call.input_tokens)} in, ${number(call.output_tokens)} out`,
    `${unanswered && call.cost ? "up to " : ""}${dollars(call.cost)}`,
    latency(call.latency),
  ];
}

export function calls(session, signal) {
  const [totals, list, paging] = [h("div.stack.loose"), h("section.card.calls"), h("div.row.push")];
  const sheet = h("div.sheet", { tabindex: 0, role: "region", "aria-label": "Calls" }, totals, list);

  async function loadTotals() {
    const { models } = await session.get("models", {}, signal);
    show(totals, models.map(total));
  }

  async function loadPage(cursor) {
    const page = await session.get("rows", { tables: "calls", limit: PAGE_CALLS, ...cursor }, signal);
    const manyModels = new Set(page.rows.map((call) => call.model)).size > 1;
    const headings = ["Time", "Caller", "For", "Outcome", "#Tokens", "#Cost", "#Latency"];
    const rows = page.rows.toReversed().map((call) => ({ key: call.seq, cells: cells(session, call, manyModels) }));
    show(list, rows.length ? table(headings, rows) : h("p.muted", "No call has been sent."));
    const newer = () => adjust({ before: page.after + PAGE_CALLS + 1 });
    const span = rows.length > 0 && `Calls ${number(page.rows[0].seq)} to ${number(page.after)}, the latest first`;
    show(
      paging,
      h("span.muted", span || count(0, "call")),
      iconButton("left", "Later calls", newer, { off: !page.more }),
      iconButton("right", "Earlier calls", () => adjust({ before: page.before }), { off: page.before === null }),
    );
  }

  const wanted = () => ({ before: route().params.before });
  const updates = [
    reloading(session, signal, { element: list, wanted, load: loadPage, besideLog: true }),
    reloading(session, signal, { element: totals, load: loadTotals, besideLog: true, restMs: TOTALS_REST_MS }),
  ];
  return { element: h("div.view", h("div.tools", paging), sheet), update: () => updates.forEach((each) => each()) };
}
