// Calls to the worker. The token arrives in the link's fragment, which a browser never sends anywhere.

export class ApiError extends Error {
  /** `status` is 0 if the worker gave no answer. */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** Moves a token from the address into this tab's storage. Says whether there was one. */
export function takeToken() {
  const token = /^#token=([^&]+)/.exec(location.hash)?.[1];
  if (!token) return false;
  keepToken(token);
  history.replaceState(null, "", "#/");
  return true;
}

const tabs = new BroadcastChannel("token");
const keepToken = (token) => sessionStorage.setItem("token", token);

tabs.onmessage = ({ data }) => {
  const token = sessionStorage.getItem("token");
  if (data.wanted && token) tabs.postMessage({ token });
  else if (data.token && !token) keepToken(data.token);
};

/** A link opened in a new tab starts with empty storage, so it asks the tabs that are already signed in. */
export async function borrowToken() {
  if (sessionStorage.getItem("token")) return;
  tabs.postMessage({ wanted: true });
  await new Promise((done) => {
    tabs.addEventListener("message", done, { once: true });
    setTimeout(done, 500);
  });
}

export function queryOf(params) {
  const text = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value != null && value !== "")));
  return text && `?${text}`;
}

async function request(path, { headers, ...options }) {
  const authorization = `Bearer ${sessionStorage.getItem("token") ?? ""}`;
  const response = await fetch(`api/${path}`, { ...options, headers: { ...headers, authorization } }).catch((error) => {
    throw error.name === "AbortError" ? error : new ApiError(0, "The worker does not answer.");
  });
  if (response.ok) return response;
  const body = await response.json().catch(() => null);
  throw new ApiError(response.status, body?.error?.message ?? `The worker answered ${response.status}.`);
}

export const get = async (path, params = {}, signal = null) =>
  (await request(path + queryOf(params), { signal })).json();

// A write that got no answer may have been carried out, so trying it again must reuse its key.
const unanswered = new Map();

export async function send(method, path, data) {
  const body = JSON.stringify(data);
  const write = `${method} ${path} ${body}`;
  const key = unanswered.get(write) ?? crypto.getRandomValues(new Uint32Array(4)).join("-");
  unanswered.set(write, key);
  try {
    const headers = { "content-type": "application/json", "idempotency-key": key };
    const answer = await (await request(path, { method, body, headers })).json();
    unanswered.delete(write);
    return answer;
  } catch (error) {
    if (error.status >= 400 && error.status < 500) unanswered.delete(write);
    throw error;
  }
}

/** Calls `onEvent` whenever an event stream carries an event. Returns when the stream ends. */
export async function listen(path, params, signal, onEvent) {
  const response = await request(path + queryOf(params), { signal });
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    if (!/^(:.*\n+)+$/.test(chunk.value)) onEvent();
  }
}
