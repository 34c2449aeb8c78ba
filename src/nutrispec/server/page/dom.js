// Elements are only ever made here, and strings only ever become text, so a file name cannot become markup.

export const $ = (id) => document.getElementById(id);

// Children may be nested lists, and those that are false or empty are left out.
export function fill(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter(Boolean));
  return node;
}

function made(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== false) node.setAttribute(name, value === true ? "" : value);
  }
  return fill(node, children);
}

// An attribute whose value is a function listens for the event of that name.
export const html = (tag, attributes, ...children) => made(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  made(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const button = (text, click, attributes = {}) => html("button", { type: "button", click, ...attributes }, text);

export const chips = (...buttons) => html("div", { class: "chips" }, buttons);

export const quiet = (text) => text && html("p", { class: "quiet" }, text);

// The tone is good, wary, bad or plain.
export const badge = (text, tone) => html("span", { class: `badge ${tone}` }, text);

export const notice = (tone, text, ...more) => html("div", { class: `notice ${tone}` }, html("p", {}, text), more);

// An error, with a way to try again where that could help.
export const failure = (error, retry) => notice("bad", error.message, error.passing && button("Try again", retry));
