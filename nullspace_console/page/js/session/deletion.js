// Deleting a session, which cannot be undone.

import { send } from "../kit/api.js";
import { ask } from "../kit/forms.js";
import { toast } from "../kit/notices.js";
import { linkTo } from "../kit/route.js";

const WARNING =
  "Its work is cancelled, and its history, prompts and replies are erased for good. " +
  "What it spent still counts against the spending cap, and its forks keep their copies.";

export function askDeletion(session) {
  const { name } = session.summary;
  async function submit() {
    const answer = await send("DELETE", session.path).catch((error) => {
      if (error.status !== 404) throw error; // or else someone, perhaps an earlier try, has deleted it
    });
    if (answer?.erased === false) toast(`${name} is deleted. Its text is erased once a long read has ended.`, "warn");
    else toast(`${name} is deleted`);
    location.replace(linkTo(""));
  }
  ask({ title: `Delete ${name}?`, text: WARNING, verb: "Delete", danger: true, submit });
}
