// The server's token, kept for as long as this tab, and the dialog that asks for it.

import { $ } from "./dom.js";
import { inTab } from "./storage.js";

const SENDABLE = /^[!-~]+$/;
const UNSENDABLE = "A token has only plain letters, digits and signs. Look for a long dash, a curly quote or a space.";

export let token = inTab.get("token") ?? "";
let asking = null;

// Resolves once a token is typed. All requests that were refused wait for the same one.
export function askForToken() {
  if (!asking) {
    asking = {};
    asking.promise = new Promise((resolve) => (asking.resolve = resolve));
    $("token-problem").textContent = token && "That is not this server's token. It may have changed.";
    $("token").value = "";
    $("sign-in").showModal();
  }
  return asking.promise;
}

$("sign-in").addEventListener("submit", (event) => {
  event.preventDefault();
  const typed = $("token").value.trim();
  if (!SENDABLE.test(typed)) {
    $("token-problem").textContent = UNSENDABLE;
    return;
  }
  token = typed;
  inTab.set("token", token);
  asking.resolve();
  asking = null;
  $("sign-in").close();
});

// Nothing works without it, so Escape does not dismiss it.
$("sign-in").addEventListener("close", () => asking && !$("sign-in").open && $("sign-in").showModal());
