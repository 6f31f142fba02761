// The files that go with the next message: chosen, pasted or dropped.

import { tell } from "./dialogs.js";
import { byId, on } from "./dom.js";

const list = byId("attached");
const chooser = byId("chooser");
const limits = list.dataset;
let files = [];

export const attached = () => files;
export const limitsText = limits.refusal;

export function setAttached(wanted) {
  files = wanted;
  list.replaceChildren(...files.map(chip));
}

function chip(file, position) {
  const item = byId("file-chip").content.firstElementChild.cloneNode(true);
  item.querySelector(".name").textContent = file.name;
  item.querySelector(".muted").textContent = sizeOf(file);
  const remove = item.querySelector("button");
  remove.dataset.detach = position;
  remove.ariaLabel = `${remove.title}: ${file.name}`;
  return item;
}

function sizeOf({ size }) {
  const [amount, unit] = size >= 2 ** 20 ? [size / 2 ** 20, "MiB"] : size >= 1024 ? [size / 1024, "KiB"] : [size, "B"];
  return `${amount.toLocaleString(document.documentElement.lang, { maximumFractionDigits: 1 })} ${unit}`;
}

// Those that fit are taken, and the others are named.
function attach(offered) {
  const [taken, left] = [[...files], []];
  for (const file of offered) {
    const bytes = taken.reduce((sum, each) => sum + each.size, file.size);
    (taken.length < limits.mostFiles && bytes <= limits.mostBytes ? taken : left).push(file);
  }
  setAttached(taken);
  const names = left.map((file) => file.name).join(", ");
  tell(left.length ? { refused: true, text: `${limits.leftOut.replace("%s", () => names)} ${limitsText}` } : {});
  byId("message").focus();
}

on("click", "#attach", () => chooser.click());
chooser.addEventListener("change", () => {
  attach(chooser.files);
  chooser.value = "";
});

on("click", "[data-detach]", (button) => {
  setAttached(files.toSpliced(button.dataset.detach, 1));
  byId("message").focus();
});

byId("message").addEventListener("paste", (event) => {
  const pasted = event.clipboardData;
  // Word processors and spreadsheets put a picture of the selection beside its text.
  if (!pasted.files.length || (pasted.types.includes("text/html") && pasted.getData("text/plain").trim())) return;
  event.preventDefault();
  attach(pasted.files);
});

// Anywhere on the page, or the browser would leave it to show the file.
for (const type of ["dragover", "dragleave", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    byId("composer").classList.toggle("dropping", type === "dragover");
    if (type === "drop") attach(event.dataTransfer.files);
  });
}
