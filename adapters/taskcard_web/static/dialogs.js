// Dialogs, and the notices that say what an action did.

import { byId, morph, on } from "./dom.js";

const GLANCE_MS = 6000;
const UNDO_MS = 15_000;
const opened = [];
const fading = new WeakMap();

export function open(id, html) {
  const dialog = byId(id);
  if (html !== undefined) {
    dialog.replaceChildren();
    morph(dialog, html);
  }
  if (dialog.open) return dialog.querySelector("[autofocus], button").focus();
  const opener = document.activeElement;
  dialog.querySelector(".notice")?.replaceChildren();
  dialog.showModal();
  opened.push(dialog);
  dialog.addEventListener("close", () => closed(dialog, opener), { once: true });
}

function closed(dialog, opener) {
  opened.splice(opened.indexOf(dialog), 1);
  // It may hold a token, which is to be shown once.
  if (dialog.id === "screen" && !dialog.open) dialog.replaceChildren();
  if (!opener.isConnected && document.activeElement === document.body) focusMain();
}

// In the topmost dialog, since whatever lies beneath one can be neither reached nor heard.
export function tell({ text = "", refused = false, stays = refused, buttons = [] }) {
  const places = opened.filter((dialog) => dialog.open).map((dialog) => dialog.querySelector(".notice"));
  const notice = places.findLast(Boolean) ?? document.querySelector("main .notice");
  const hadFocus = notice.contains(document.activeElement);
  notice.textContent = text;
  notice.append(...buttons.map(noticeButton));
  if (hadFocus) focusMain();
  notice.classList.toggle("refused", refused);
  clearTimeout(fading.get(notice));
  if (!stays) fade(notice, buttons.length ? UNDO_MS : GLANCE_MS);
}

// For a notice that is no longer true.
export function retract(text) {
  for (const notice of document.querySelectorAll(".notice")) if (notice.textContent === text) notice.replaceChildren();
}

function noticeButton({ label, data }) {
  const button = Object.assign(document.createElement("button"), { type: "button", className: "small", textContent: label });
  button.dataset.press = data;
  return button;
}

// Never from under someone who is about to press its button.
function fade(notice, milliseconds) {
  const step = () => (notice.querySelector("button:is(:hover, :focus)") ? fade(notice, GLANCE_MS) : notice.replaceChildren());
  fading.set(notice, setTimeout(step, milliseconds));
}

function focusMain() {
  byId(byId("panel").open ? "panel-tasks" : "message").focus();
}

on("click", "[data-close]", (button) => button.closest("dialog").close());

// A dialog is itself the target only on its backdrop. The editor stays, since it holds typed text, and so does a token.
on("mousedown", "dialog", (dialog, event) => {
  if (event.target !== dialog || dialog.id === "editor" || dialog.querySelector("[data-copy]")) return;
  event.preventDefault();
  dialog.close();
});

on("click", "[data-copy]", async (button) => {
  const code = button.closest("li").querySelector("pre");
  getSelection().selectAllChildren(code);
  // Browsers offer the clipboard only over HTTPS and on localhost. Elsewhere the text is left selected.
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(code.textContent);
  button.textContent = button.dataset.copied;
});
