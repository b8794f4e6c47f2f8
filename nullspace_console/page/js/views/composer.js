// Speaking in a session, as a person.

import { sender } from "../kit/api.js";
import { h, show } from "../kit/dom.js";
import { readDraft, writeDraft } from "../kit/drafts.js";
import { form } from "../kit/forms.js";
import { button, icon } from "../kit/parts.js";
import { memberOptions } from "../session/filters.js";

export function composer(session, onSent) {
  const draftName = `message ${session.id} ${session.summary.started_at}`;
  const draft = { text: "", to: "", answering: null, ...readDraft(draftName) };
  const messages = sender();
  let pointing = false;

  function edit(changes) {
    writeDraft(draftName, Object.assign(draft, changes));
    update();
  }

  const quote = h("span");
  const hearer = h("select", {
    name: "to",
    "aria-label": "To",
    onpointerdown: () => (pointing = true),
    onkeydown: () => void (pointing = false),
    onchange: () => {
      edit({ to: hearer.value });
      // Were the list to keep the focus, the message's first letters would choose someone else.
      if (pointing) text.focus();
    },
  });
  const text = h(
    "textarea",
    {
      name: "text",
      rows: 1,
      required: true,
      placeholder: "Say something",
      title: "Enter sends. Shift+Enter starts a new line.",
      "aria-label": "Message",
      "aria-keyshortcuts": "/",
      oninput: () => {
        messages.forget();
        edit({ text: text.value });
      },
      onkeydown: (event) => {
        if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
        event.preventDefault();
        if (text.value.trim()) element.requestSubmit();
      },
    },
    draft.text,
  );

  function replyTo(message) {
    const fromMember = session.members.some(({ name }) => name === message?.sender);
    edit({ answering: message?.id ?? null, to: fromMember ? message.sender : draft.to });
    text.focus();
  }

  async function say({ from, to, text: said }) {
    const speech = { text: said, to: to ? [to] : [], reply_to: draft.answering, from: from.trim() || null };
    await session.command({ say: speech }, null, messages.send);
    // The reader may have gone on typing while the message was on its way.
    if (text.value.startsWith(said)) text.value = text.value.slice(said.length);
    edit({ text: text.value, answering: null });
    text.focus();
    onSent();
  }

  const speaker = h("input.short", {
    name: "from",
    value: localStorage.getItem("speaker"),
    placeholder: "operator",
    "aria-label": "Your name",
    oninput: () => localStorage.setItem("speaker", speaker.value),
  });
  const element = form("form.composer", say, (refusal) => [
    text,
    refusal,
    h(
      "div.row.wrap",
      h("span.row", h("span.muted.whole", "To"), hearer),
      h("span.row", h("span.muted.whole", "from"), speaker),
      quote,
      h("button.primary.push", "Send"),
    ),
  ]);

  function update() {
    const { to, answering } = draft;
    element.hidden = !session.live;
    show(hearer, memberOptions(session.members));
    if (hearer.value !== to) hearer.value = to;
    show(quote, answering && button([`Answering #${answering}`, icon("close")], () => replyTo(null), { class: "link" }));
  }

  return { element, update, replyTo };
}
