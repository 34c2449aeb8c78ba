// Elements are only ever made here, and strings only ever become text, so a file name cannot become markup.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.flat().filter(Boolean));
  return node;
}

export const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export function chip(text, action) {
  const button = html("button", { type: "button" }, text);
  button.addEventListener("click", action);
  return button;
}
