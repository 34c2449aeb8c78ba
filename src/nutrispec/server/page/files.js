// Files that come in, by choice or by drop, and files that go out.

import { $, html } from "./dom.js";

const IMAGE = /\.(jpe?g|jfif|mpo|png|tiff?|webp|hei[cf]|avif|bmp)$/i;

export const isImage = (file) => file.type.startsWith("image/") || IMAGE.test(file.name);

export function onFiles(receive) {
  for (const input of [$("files"), $("camera")]) {
    input.addEventListener("change", () => {
      if (input.files.length) receive([...input.files]);
      input.value = "";
    });
  }
  for (const type of ["dragover", "dragleave", "drop"]) {
    document.addEventListener(type, (event) => {
      event.preventDefault();
      document.body.classList.toggle("dragging", type === "dragover");
      if (type === "drop" && event.dataTransfer.files.length) receive([...event.dataTransfer.files]);
    });
  }
}

// The files are read here, since a browser reports one that has changed on disk as a lost connection.
export async function formOf(files, mostBytes) {
  if (files.reduce((sum, file) => sum + file.size, 0) > mostBytes) {
    throw new Error(`The server takes ${mostBytes / 1024 ** 2} MB at a time. Choose fewer or smaller files.`);
  }
  const form = new FormData();
  for (const file of files) {
    const content = await file.arrayBuffer().catch(() => {
      throw new Error(`${file.name} has changed since you chose it, or cannot be read. Choose it again.`);
    });
    form.append("files", new Blob([content]), file.name);
  }
  return form;
}

export function saveCsv(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/csv" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
