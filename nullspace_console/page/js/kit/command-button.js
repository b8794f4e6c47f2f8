// A button that sends a command. It often turns into its opposite, so one gesture must never count twice.

import { reported } from "./notices.js";
import { button } from "./parts.js";

const busy = new WeakSet();

export function commandButton(label, work, props = {}) {
  const onclick = reported(async ({ currentTarget: element, detail: clicks }) => {
    if (clicks > 1 || busy.has(element)) return;
    busy.add(element);
    await work().finally(() => busy.delete(element));
  });
  const onkeydown = (event) => void (event.repeat && event.key === "Enter" && event.preventDefault());
  return button(label, onclick, { onkeydown, ...props });
}
