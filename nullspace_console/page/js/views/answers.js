// One question's answers: their course over time, and each of them with its reasoning.

import { chart, seriesColor, wholeTicks } from "../kit/chart.js";
import { h, show } from "../kit/dom.js";
import { capital, clip, clock, count, number } from "../kit/format.js";
import { card, iconButton, options } from "../kit/parts.js";
import { adjust, route } from "../kit/route.js";
import { answerEntry } from "../session/answer-entry.js";
import { reloading } from "../session/reloading.js";

const [PAGE_ANSWERS, MOST_CHARTS] = [100, 6];

function formText({ kind, choices, min, max }) {
  if (kind === "choice") return `One of ${choices.join(", ")}`;
  return kind === "scale" ? `From ${min} to ${max}` : kind === "text" ? "In words" : "A number";
}

function heading({ question, moments, respondents, missing }) {
  const facts = [
    formText(question),
    question.correct !== null && `the right answer is ${question.correct}`,
    count(respondents.length, question.judges.length ? "judge" : "respondent"),
    `asked at ${count(moments.length, "moment")}`,
    missing > 0 && `${count(missing, "answer")} missing`,
  ];
  return [h("h2.text", { dir: "auto" }, question.ask), h("p.muted.text", facts.filter(Boolean).join(" · "))];
}

function courseTitle({ measure, is_share }, question) {
  const choice = measure.slice(question.name.length + 1);
  if (!is_share) return "Mean answer";
  return choice === "correct" ? "Per cent who were right" : `Per cent who answered ${choice.replace(/^answer_/, "")}`;
}

function select(label, name) {
  const cleared = name === "question" ? { entity: null, when: null, skip: null } : { skip: null };
  const onchange = () => adjust({ ...cleared, [name]: element.value });
  const element = h("select", { "aria-label": label, onchange });
  function offer(pairs, chosen) {
    show(element, options(pairs));
    element.value = chosen ?? "";
  }
  return { element, offer };
}

export function answers(session, signal) {
  const [which, who, when] = [select("Question", "question"), select("Whose", "entity"), select("When", "when")];
  const [head, figures, list] = [h("div.stack"), h("div.courses"), h("div.stack.loose")];
  const paging = h("div.row.push");
  const charts = [];
  let moments = [];

  function addChart() {
    const title = h("h3.label");
    const xLabel = (index) => moments[index] ?? "";
    const drawn = chart({ label: "Answers over time", signal, xLabel, xTicks: wholeTicks, height: 180 });
    charts.push({ title, plot: drawn.plot, element: h("div.stack", title, drawn.element) });
    return charts.at(-1);
  }

  function drawCourses({ courses, question }) {
    const shown = moments.length > 1 ? courses.slice(0, MOST_CHARTS) : [];
    const drawn = shown.map((_, index) => charts[index] ?? addChart());
    const note = shown.length > 0 && courses.length > shown.length;
    const parts = drawn.map(({ element }) => element);
    if (note) parts.push(h("p.muted", `${shown.length} of ${number(courses.length)} choices are drawn.`));
    if (parts.length !== figures.childElementCount) figures.replaceChildren(...parts);
    figures.hidden = !parts.length;
    shown.forEach((course, index) => {
      const scaled = (mean) => (mean !== null && course.is_share ? 100 * mean : mean);
      const line = ({ name, means }, at) => ({ name, color: seriesColor(at), values: means.map(scaled) });
      show(drawn[index].title, courseTitle(course, question));
      const range = course.is_share ? [0, 100] : question.kind === "scale" ? [question.min, question.max] : null;
      drawn[index].plot([...moments.keys()], course.lines.map(line), range);
    });
  }

  function drawList({ answers, total }, offset) {
    const moment = ([name, rows]) =>
      card(
        [capital(name), " ", h("small", `at ${clock(rows[0].t)}`)],
        rows.map((row) => answerEntry(session, row)),
      );
    show(list, answers.length ? [...Map.groupBy(answers, (row) => row.when)].map(moment) : h("p.muted", "No answers."));
    const span = answers.length ? `${number(offset + 1)} to ${number(offset + answers.length)}` : "None";
    const skip = (by) => () => adjust({ skip: Math.max(offset + by, 0) || null });
    show(
      paging,
      h("span.muted", `${span} of ${count(total, "answer")}`),
      iconButton("left", "Earlier answers", skip(-PAGE_ANSWERS), { off: offset === 0 }),
      iconButton("right", "Later answers", skip(PAGE_ANSWERS), { off: offset + PAGE_ANSWERS >= total }),
    );
  }

  function wanted() {
    const { question, entity, when, skip } = route().params;
    return { question, entity, when, offset: Number(skip) || 0, limit: PAGE_ANSWERS };
  }

  async function load(params) {
    const offered = session.summary.questions.map(({ name, ask }) => [name, clip(ask, 60)]);
    which.offer(offered, params.question ?? offered[0][0]);
    const found = await session.get("answers", params, signal).catch((error) => {
      summary.hidden ||= error.status === 404;
      throw error;
    });
    summary.hidden = false;
    ({ moments } = found);
    who.offer([["", "Everyone"], ...found.respondents.map((name) => [name, name])], params.entity);
    when.offer([["", "Every moment"], ...moments.map((name) => [name, capital(name)])], params.when);
    show(head, heading(found));
    drawCourses(found);
    drawList(found, params.offset);
  }

  const summary = h("section.card", { hidden: true }, head, figures);
  const sheet = h("div.sheet", { tabindex: 0, role: "region", "aria-label": "Answers" }, summary, list);
  return {
    element: h("div.view", h("div.tools", which.element, who.element, when.element, paging), sheet),
    update: reloading(session, signal, { element: list, wanted, load, besideLog: true }),
  };
}
