// The worker's token. It arrives in the link's fragment, which a browser never sends anywhere.

const tabs = new BroadcastChannel("token");

export const heldToken = () => sessionStorage.getItem("token");

/** Keeps the token that a link holds, and offers it to tabs that lack one. Says whether there was one. */
export function keepTokenOf(link) {
  const token = /#token=([^&\s]+)/.exec(link)?.[1];
  if (!token) return false;
  sessionStorage.setItem("token", token);
  tabs.postMessage({ token });
  return true;
}

/** Moves a token out of the address, and goes back to the place that was waiting for it. */
export function takeToken() {
  if (!keepTokenOf(location.hash)) return false;
  history.replaceState(null, "", sessionStorage.getItem("place") ?? "#/");
  return true;
}

/** Notes the place to come back to after signing in. Null forgets it. */
export function waitAt(place) {
  if (place) sessionStorage.setItem("place", place);
  else sessionStorage.removeItem("place");
}

export function forgetToken(refused) {
  if (heldToken() === refused) sessionStorage.removeItem("token");
}

/** A link opened in a new tab starts with empty storage, so it asks the tabs that are already signed in. */
export async function borrowToken() {
  if (heldToken()) return;
  tabs.postMessage({ wanted: true });
  await new Promise((done) => {
    tabs.addEventListener("message", done, { once: true });
    setTimeout(done, 500);
  });
}

tabs.onmessage = ({ data }) => {
  const token = heldToken();
  if (data.wanted && token) tabs.postMessage({ token });
  else if (data.token && !token) sessionStorage.setItem("token", data.token);
};
