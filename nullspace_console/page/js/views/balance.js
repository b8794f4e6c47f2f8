// Money over time: what is left, what was spent and by whom, the caps, and the latest transfers.

import { chart, seriesColor, timeTicks } from "../kit/chart.js";
import { h, show } from "../kit/dom.js";
import { clock, count, credits, number, tickTime } from "../kit/format.js";
import { background } from "../kit/notices.js";
import { coalesced } from "../kit/pacing.js";
import { card, facts, meter, table } from "../kit/parts.js";
import { shortList } from "../kit/short-list.js";
import { accountName } from "../session/wording.js";

const [MOST_ACCOUNTS, MOST_SPENDERS, MOST_TRANSFERS, REST_MS] = [6, 20, 12, 700];

function accounts(session, points) {
  const own = session.summary.entities
    .map(({ name }) => name)
    .filter((name) => `entity:${name}` in points.at(-1).accounts);
  const held = (point, name) => point.accounts[`entity:${name}`] ?? 0;
  const line = (name) => ({
    name,
    own: true,
    color: session.color(name),
    values: points.map((point) => held(point, name)),
  });
  return [
    { name: "Compute", color: "accent", values: points.map((point) => point.compute) },
    { name: "Treasury", color: "person", values: points.map((point) => point.treasury) },
    ...own.slice(0, MOST_ACCOUNTS).map(line),
  ].filter(({ values }, index) => index !== 1 || values.some(Boolean));
}

function accountsNote({ entities }, drawn) {
  const own = entities.filter(({ balance }) => balance !== null).length;
  const text = `${number(drawn)} of ${number(own)} own accounts are drawn. The table below has what each holds now.`;
  return own > MOST_ACCOUNTS && h("p.muted", text);
}

/** The same lines as the report draws. */
function spending(session, points, { spenders, other_spenders: others }) {
  const colors = new Set(spenders.map((name) => session.color(name)));
  const line = (name, index) => ({
    name,
    color: colors.size === spenders.length ? session.color(name) : seriesColor(index),
    values: points.map((point) => point.spent_by[name]),
  });
  const rest = { name: count(others, "other"), color: "person", values: points.map((point) => point.spent_by_others) };
  return [...spenders.map(line), ...(others ? [rest] : [])];
}

function members(session, cut) {
  const ranked = session.members.sort((a, b) => b.spent - a.spent);
  const haveAccounts = ranked.some(({ balance }) => balance != null);
  const cells = ({ name, spent, balance }) => [
    session.name(name),
    meter(spent / (ranked[0].spent || 1), session.color(name)),
    number(spent),
    ...(haveAccounts ? [balance != null && number(balance)] : []),
  ];
  const { shown, note } = cut(ranked);
  const rows = shown.map((each) => ({ key: each.name, cells: cells(each) }));
  return [table(["Member", "", "#Spent", "#Holds"].slice(0, haveAccounts ? 4 : 3), rows), note];
}

function terms({ caps, control }) {
  const cap = (amount) => (amount === null ? h("span.muted", "No cap") : credits(amount));
  return facts([
    ["Session", cap(caps.session)],
    ["Each member", cap(caps.entity)],
    ["Any 60 minutes", cap(caps.hour)],
    ["Control", control === "entity" ? "Entities may buy compute from the treasury" : "Only the operator adds compute"],
  ]);
}

function transfers(rows) {
  const cells = (row) => [clock(row.t), accountName(row.from), accountName(row.to), row.purpose, number(row.amount)];
  return table(
    ["Time", "From", "To", "For", "#Credits"],
    rows
      .slice(-MOST_TRANSFERS)
      .reverse()
      .map((row) => ({ cells: cells(row) })),
  );
}

export function balance(session, signal) {
  const overTime = (label, height) =>
    chart({ label, signal, height, xLabel: tickTime, xTicks: timeTicks, stepped: true });
  const [left, spent] = [overTime("Balances over time", 220), overTime("Spending over time", 130)];
  const [spentBy, leftNote, rest] = [overTime("Spending by member", 200), h("div"), h("div.stack.loose")];
  const cut = shortList(MOST_SPENDERS, drawTables);
  let [seq, history, ledger] = [null, { points: [] }, null];

  function tick() {
    const { points } = history;
    if (!points.length) return;
    const all = [...points, { ...points.at(-1), t: Math.max(session.now, points.at(-1).t) }];
    const times = all.map((point) => point.t);
    const [balances, shares] = [accounts(session, all), spending(session, all, history)];
    left.plot(times, balances);
    show(leftNote, accountsNote(session.summary, balances.filter(({ own }) => own).length));
    spent.plot(times, [{ name: "Spent", color: "warn", values: all.map((point) => point.spent) }]);
    spentBy.element.hidden = shares.length < 2;
    spentBy.plot(times, shares);
  }

  function drawTables() {
    show(
      rest,
      h("div.pair", card("Spent by", members(session, cut)), card("Caps", terms(session.summary))),
      card("Latest transfers", h("div.scroll-x", transfers(ledger.rows))),
    );
  }

  const update = coalesced(
    background(async () => {
      if (seq === session.summary.seq) return;
      const asked = session.summary.seq;
      [history, ledger] = await Promise.all([
        session.get("balances", {}, signal),
        session.get("rows", { tables: "ledger", limit: MOST_TRANSFERS }, signal),
      ]);
      seq = asked;
      tick();
      drawTables();
    }),
    REST_MS,
  );

  const charts = [card("What is left", left.element, leftNote), card("What was spent", spent.element, spentBy.element)];
  return { element: h("div.sheet", charts, rest), update, tick };
}
