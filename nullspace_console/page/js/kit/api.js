// Calls to the worker. None waits for ever: a hung worker or a cut network closes no connection.

import { forgetToken, heldToken } from "./token.js";

const PATIENCE_MS = 120_000;
// The worker breaks a stream's silence every 15 s.
const SILENCE_MS = 20_000;

export class ApiError extends Error {
  /** `status` is 0 if the worker gave no answer. */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

export function queryOf(params) {
  const text = String(new URLSearchParams(Object.entries(params).filter(([, value]) => value != null && value !== "")));
  return text && `?${text}`;
}

function unanswered(error) {
  throw error.name === "AbortError" ? error : new ApiError(0, "The worker does not answer.");
}

async function request(path, signals, { headers, ...options } = {}) {
  const token = heldToken();
  const response = await fetch(`api/${path}`, {
    ...options,
    signal: AbortSignal.any(signals.filter(Boolean)),
    headers: { ...headers, authorization: `Bearer ${token ?? ""}` },
  }).catch(unanswered);
  if (response.ok) return response;
  if (response.status === 401) forgetToken(token);
  const body = await response.json().catch(() => null);
  throw new ApiError(response.status, body?.error?.message ?? `The worker answered ${response.status}.`);
}

let reads = new AbortController();

/** Gives up on every read and stream that is under way, so that each is asked for afresh. */
export function dropReads() {
  reads.abort(new DOMException("The worker went away", "TimeoutError"));
  reads = new AbortController();
}

export async function get(path, params = {}, signal = null) {
  const response = await request(path + queryOf(params), [signal, reads.signal, AbortSignal.timeout(PATIENCE_MS)]);
  return response.json().catch(unanswered);
}

const newKey = () => crypto.getRandomValues(new Uint32Array(4)).join("-");

/** Without a `key`, each call is a new write. That suits one that sets a state, since a repeat does no harm. */
export async function send(method, path, data, { key = newKey(), withinMs = PATIENCE_MS } = {}) {
  const headers = { "content-type": "application/json", "idempotency-key": key };
  try {
    const response = await request(path, [AbortSignal.timeout(withinMs)], {
      method,
      headers,
      body: JSON.stringify(data),
    });
    return response.status === 204 ? null : await response.json().catch(unanswered);
  } catch (error) {
    if (error.status !== 0) throw error;
    throw new ApiError(0, "The worker does not answer, and may or may not have done it. Trying again is safe.");
  }
}

/**
 * Sends the writes of one form that a repeat would double, such as a deposit. One that got no answer may have been
 * carried out, so trying it again from the same form reuses its key. After `forget`, the same write is a new one.
 */
export function sender() {
  const keys = new Map();
  async function sendOnce(method, path, data, options) {
    const write = JSON.stringify([method, path, data]);
    if (!keys.has(write)) keys.set(write, newKey());
    try {
      const answer = await send(method, path, data, { ...options, key: keys.get(write) });
      keys.delete(write);
      return answer;
    } catch (error) {
      if (error.status >= 400 && error.status < 500) keys.delete(write);
      throw error;
    }
  }
  return { send: sendOnce, forget: () => keys.clear() };
}

/** Calls `onEvent` whenever an event stream carries an event. Returns or throws when it ends or falls silent. */
export async function listen(path, params, signal, onEvent) {
  const silence = new AbortController();
  const watch = () => setTimeout(() => silence.abort(), SILENCE_MS);
  let timer = watch();
  const response = await request(path + queryOf(params), [signal, reads.signal, silence.signal]);
  const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    clearTimeout(timer);
    timer = watch();
    if (!/^(:.*\n+)+$/.test(chunk.value)) onEvent();
  }
}
