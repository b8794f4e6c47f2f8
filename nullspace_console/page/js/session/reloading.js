// For views that ask the worker for one answer and draw it.

import { h, show } from "../kit/dom.js";
import { capital } from "../kit/format.js";
import { background } from "../kit/notices.js";
import { coalesced, every } from "../kit/pacing.js";

// Calls and answers are not in the log, so no stream says when one arrives.
const LOOK_EVERY_MS = 3000;

/**
 * Gives a view's `update`. It calls `load` with what `wanted` gives, if that or the session has changed. A refusal
 * is shown in `element`, in place of what it held. With `besideLog`, an unfinished session is also read at intervals.
 */
export function reloading(session, signal, { element, wanted = () => ({}), load, besideLog = false, restMs = 0 }) {
  let loaded = null;
  const update = coalesced(
    background(async () => {
      const params = wanted();
      const key = JSON.stringify([params, session.summary.seq, session.summary.answers]);
      if (key === loaded) return;
      try {
        await load(params);
      } catch (error) {
        if (error.status !== 400 && error.status !== 404) throw error;
        show(element, h("p.muted", capital(error.message)));
      }
      loaded = key;
    }),
    restMs,
  );
  if (besideLog) {
    every(LOOK_EVERY_MS, signal, () => {
      if (session.summary.finished) return;
      loaded = null;
      update();
    });
  }
  return update;
}
