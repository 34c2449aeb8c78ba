// Requests to the server. An error is `passing` if the same request may succeed later.

import { askForToken, token } from "./token.js";

const PATIENCE = 20_000; // ms with no progress
const PATIENCE_FOR_FILES = 900_000; // once they have arrived; the first photo waits for the encoder's download
const UNREACHED = "The server did not answer. Check the connection, and that the server is running.";
const STALLED = "The connection stalled.";

export const passing = (message) => Object.assign(new Error(message), { passing: true });

// Unlike fetch, XMLHttpRequest tells a slow upload from one that has stopped.
function exchange(url, body, signal) {
  return new Promise((resolve, reject) => {
    const request = new XMLHttpRequest();
    const hasFiles = body instanceof FormData;
    let timer;
    const stop = (error) => {
      reject(error);
      request.abort();
    };
    const allow = (time) => {
      clearTimeout(timer);
      timer = setTimeout(() => stop(passing(STALLED)), time);
    };
    signal?.throwIfAborted();
    signal?.addEventListener("abort", () => stop(signal.reason));
    request.open(body ? "POST" : "GET", url);
    request.responseType = "json";
    if (token) request.setRequestHeader("Authorization", `Bearer ${token}`);
    if (body && !hasFiles) request.setRequestHeader("Content-Type", "application/json");
    request.upload.onprogress = request.onprogress = () => allow(PATIENCE);
    request.upload.onload = () => allow(hasFiles ? PATIENCE_FOR_FILES : PATIENCE);
    request.onload = () => resolve(request);
    request.onerror = () => reject(passing(UNREACHED));
    request.onloadend = () => clearTimeout(timer);
    allow(PATIENCE);
    request.send(hasFiles ? body : JSON.stringify(body));
  });
}

// `body` is a form, or a value to send as JSON. A request that is refused for its token waits for another.
export async function call(path, { query = {}, body, signal } = {}) {
  for (;;) {
    const used = token;
    const { status, response } = await exchange(`${path}?${new URLSearchParams(query)}`, body, signal);
    if (status === 200 && response) return response;
    if (status !== 401) {
      const error = new Error(response?.detail ?? `The server answered ${status}.`);
      throw Object.assign(error, {
        passing: status === 408 || status >= 500,
        suggestedModel: response?.suggested_model,
      });
    }
    if (used === token) await askForToken();
  }
}

// Gives a signal for each new request, and aborts the one before: a slow answer never replaces a later one.
export function turns() {
  let controller;
  return () => {
    controller?.abort();
    controller = new AbortController();
    return controller.signal;
  };
}
