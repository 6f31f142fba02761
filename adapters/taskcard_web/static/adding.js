// The panel's Add form. It is emptied at once, so that the next task can be typed while one is on its way.

import { here, newKey, send } from "./api.js";
import { tell } from "./dialogs.js";
import { byId, likeChatBox, on, setText } from "./dom.js";
import { seek } from "./panel.js";
import { keep, kept } from "./storage.js";

const form = byId("add");
const list = byId("adding");
const { text, description } = form.elements;
const boxes = [text, description];
const TYPED = `add ${here}`;
const UNCONFIRMED = `adding ${here}`;
const entries = new WeakMap();
let queue = Promise.resolve();

// Until the server has answered, an entry is stored with its key, so that a retry cannot add it twice.
const others = (entry) => (kept(UNCONFIRMED) ?? []).filter(({ key }) => key !== entry.key);

function show(entry) {
  const row = byId("adding-row").content.firstElementChild.cloneNode(true);
  row.querySelector("span").textContent = entry.text;
  entries.set(row, entry);
  list.append(row);
  return row;
}

function remove(row) {
  const left = others(entries.get(row));
  keep(UNCONFIRMED, left.length ? left : null);
  if (row.contains(document.activeElement)) text.focus();
  row.remove();
}

function add(row) {
  row.ariaBusy = true;
  queue = queue.then(async () => {
    const { key, ...body } = entries.get(row);
    const reply = await send(`add${here}`, body, key);
    row.ariaBusy = null;
    tell(reply);
    if (!reply.status) return;
    if (reply.refused) giveBack(body, reply);
    else seek(reply.task);
    remove(row);
  });
}

export function giveBack(body, { field, line } = {}) {
  for (const box of boxes) setText(box, [body[box.name], box.value].filter(Boolean).join("\n"));
  if (!field) return;
  const box = field === "description" ? description : text;
  box.setAttribute("aria-invalid", true);
  // Not from under someone who has typed on.
  if (text.value !== body.text) return;
  if (line) {
    const lines = text.value.split("\n");
    const end = lines.slice(0, line).join("\n").length;
    text.blur(); // a browser scrolls to the caret when the box gets the focus
    text.setSelectionRange(end, end);
  }
  box.focus();
}

const typed = kept(TYPED) ?? {};
for (const box of boxes) {
  likeChatBox(box);
  box.value = typed[box.name] ?? "";
  box.addEventListener("input", () => {
    box.removeAttribute("aria-invalid");
    keep(TYPED, text.value || description.value ? { text: text.value, description: description.value } : null);
  });
}
(kept(UNCONFIRMED) ?? []).forEach(show);

form.addEventListener("submit", (event) => {
  event.preventDefault();
  text.focus();
  if (!text.value.trim()) return;
  const entry = { key: newKey(), text: text.value, description: description.value };
  keep(UNCONFIRMED, [...others(entry), entry]);
  for (const box of boxes) setText(box, "");
  add(show(entry));
});

on("click", "#adding button", (button) => {
  const row = button.closest("li");
  text.focus();
  if ("retry" in button.dataset) add(row);
  else remove(row);
});
