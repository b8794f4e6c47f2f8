// What a tab with no valid token shows. The address stays, so signing in leads to the place that it names.

import { ApiError } from "../kit/api.js";
import { h } from "../kit/dom.js";
import { form } from "../kit/forms.js";
import { empty } from "../kit/parts.js";
import { keepTokenOf } from "../kit/token.js";
import { refreshWorker, worker } from "./worker.js";

async function signIn({ link }) {
  if (!keepTokenOf(link)) throw new ApiError(400, "That link holds no token. Paste all of it, with its #token= part.");
  await refreshWorker();
  if (worker.locked) throw new ApiError(401, "That token is not valid here. Use the link that was printed last.");
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export function signInPage() {
  document.title = "Nullspace";
  const hint = [
    "The link that ",
    h("code", "nullspace serve"),
    " or ",
    h("code", "nullspace view"),
    " printed holds the token that this page needs.",
  ];
  const element = empty("Open the console from its link", hint);
  element.append(
    form("form.stack.sign-in", signIn, (refusal) => [
      h(
        "div.row",
        h("input.grow", { name: "link", required: true, placeholder: "Or paste it here", "aria-label": "Link" }),
        h("button.primary", "Sign in"),
      ),
      refusal,
    ]),
  );
  return { element, update() {} };
}
