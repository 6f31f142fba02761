// Editing one task. What is typed stays a draft until it is saved or discarded, and only that is sent.
// A text field's `defaultValue` is the text that the person started from, and `data-seen` its fingerprint.

import { giveBack } from "./adding.js";
import { get, here, post } from "./api.js";
import { boxesOf, showChoices } from "./blockers.js";
import { open, tell } from "./dialogs.js";
import { byId, on, parse } from "./dom.js";
import { openPanel } from "./panel.js";
import { keep, kept } from "./storage.js";

const dialog = byId("editor");
const drafts = new Map(); // also here, for a browser that allows no storage
const textsOf = (form) => [...form.querySelectorAll("[data-seen]")];
const conflictOf = (field) => field.form.querySelector(`.conflict[data-field=${field.name}]`);
const taskOf = (form) => `list=${form.dataset.list}&task=${form.dataset.task}`;
const formFor = (task) => [...dialog.querySelectorAll("form")].find((form) => taskOf(form) === task);
const draftOf = (task) => drafts.get(task) ?? kept(`edit ${task} ${here}`);

function setDraft(task, draft) {
  drafts.set(task, draft);
  keep(`edit ${task} ${here}`, draft);
  markDrafts();
}

function markDrafts() {
  for (const pencil of document.querySelectorAll("[data-edit]")) {
    const isUnsaved = Boolean(draftOf(pencil.dataset.edit));
    pencil.classList.toggle("unsaved", isUnsaved);
    if (isUnsaved) pencil.title = pencil.closest("[data-unsaved]").dataset.unsaved;
  }
}

function remember(form) {
  const texts = textsOf(form)
    .filter((field) => field.value !== field.defaultValue || "sent" in field.dataset)
    .map(({ name, value, defaultValue, dataset: { seen, sent } }) => ({ name, value, defaultValue, seen, sent }));
  const ticks = boxesOf(form)
    .filter((box) => box.checked !== box.defaultChecked || "sent" in box.dataset)
    .map((box) => [box.value, box.checked]);
  const draft = texts.length || ticks.length ? { texts, ticks } : null;
  setDraft(taskOf(form), draft);
  const discard = form.querySelector("[data-discard]");
  discard.textContent = draft ? discard.dataset.changed : discard.dataset.clean;
  // So that a reload comes back to it.
  history.replaceState(draft && dialog.open ? { editing: taskOf(form) } : null, "");
  return draft;
}

// Lays the draft over the task as it is now. A field that both have changed shows both versions.
function merge(form, html) {
  const fresh = parse(html).querySelector("form");
  const { texts = [], ticks = [] } = draftOf(taskOf(form)) ?? {};
  for (const field of textsOf(form)) {
    const theirs = fresh.elements[field.name];
    const { value = theirs.value, defaultValue, seen, sent } = texts.find(({ name }) => name === field.name) ?? {};
    const isOwn = [value, sent].some((text) => text?.trim() === theirs.value.trim());
    const clashes = !isOwn && seen !== theirs.dataset.seen;
    const shown = isOwn && value === sent ? theirs.value : value;
    field.defaultValue = clashes ? defaultValue : theirs.value;
    if (field.value !== shown) field.value = shown;
    field.dataset.seen = clashes ? seen : theirs.dataset.seen;
    if (sent === undefined || isOwn || clashes) delete field.dataset.sent;
    else field.dataset.sent = sent;
    showConflict(field, clashes ? theirs : null);
  }
  const [chosen, focused] = [new Map(ticks), boxesOf(form).find((box) => box === document.activeElement)];
  for (const box of boxesOf(fresh)) box.checked = chosen.get(box.value) ?? box.checked;
  form.querySelector(".choices").replaceWith(fresh.querySelector(".choices"));
  showChoices(form).then(() => boxesOf(form).find((box) => box.value === focused?.value)?.focus());
  remember(form);
}

function showConflict(field, theirs) {
  const conflict = conflictOf(field);
  conflict.hidden = !theirs;
  if (!theirs) return field.removeAttribute("aria-describedby");
  field.setAttribute("aria-describedby", `conflict-${field.name}`);
  conflict.querySelector(".theirs").textContent = theirs.value;
  conflict.dataset.theirs = theirs.dataset.seen;
}

async function edit(task) {
  const reply = await get(`editor?${task}`);
  if (!reply.refused) {
    open("editor", reply.html);
    return merge(formFor(task), reply.html);
  }
  tell(reply);
  if (reply.status !== 404 && reply.status !== 422) return;
  // The task is gone, so what was typed can only become a new one.
  const typed = Object.fromEntries((draftOf(task)?.texts ?? []).map(({ name, value }) => [name, value]));
  giveBack({ text: typed.subject, description: typed.description });
  setDraft(task, null);
}

const contentOf = (draft) => JSON.stringify([draft?.texts.map(({ name, value }) => [name, value]), draft?.ticks]);

async function save(submitted) {
  const task = taskOf(submitted);
  const [form, draft] = [formFor(task) ?? submitted, draftOf(task)];
  if (!draft) return formFor(task) && dialog.close();
  const ticked = (wanted) => draft.ticks.filter(([, checked]) => checked === wanted).map(([id]) => Number(id));
  const body = { list: form.dataset.list, task: Number(form.dataset.task), seen: {} };
  for (const { name, value, seen } of draft.texts) {
    [body[name], body.seen[name]] = [value, Number(seen)];
    form.elements[name].dataset.sent = value; // so that one's own change is never taken for someone else's
  }
  for (const box of boxesOf(form)) if (box.checked !== box.defaultChecked) box.dataset.sent = "";
  remember(form);
  const reply = await post("edit", { ...body, add_blocked_by: ticked(true), remove_blocked_by: ticked(false) });
  if (!draftOf(task)) return tell(reply);
  if (!reply.refused && contentOf(draftOf(task)) === contentOf(draft)) {
    setDraft(task, null);
    if (formFor(task)) dialog.close();
    return tell(reply);
  }
  const now = reply.status ? await get(`editor?${task}`) : reply;
  const shown = dialog.open && draftOf(task) && formFor(task);
  if (!shown) return tell(reply.refused ? { ...reply, text: `${reply.text} ${form.dataset.kept}` } : reply);
  if (reply.refused && reply.status) {
    for (const field of shown.querySelectorAll("[data-sent]")) delete field.dataset.sent;
    remember(shown);
  }
  if (!now.refused) merge(shown, now.html);
  explain(shown, reply);
}

function explain(form, reply) {
  const clash = textsOf(form).find((field) => !conflictOf(field).hidden);
  if (clash) {
    tell({ text: form.dataset.conflict, refused: true });
    clash.focus();
    return conflictOf(clash).scrollIntoView({ block: "nearest" });
  }
  tell(reply.refused ? reply : { text: form.dataset.typedOn });
  const field = textsOf(form).find(({ name }) => name === reply.field);
  field?.setAttribute("aria-invalid", true);
  field?.focus();
}

on("click", "[data-edit]", (pencil) => edit(pencil.dataset.edit));

on("input", "#editor form", (form, event) => {
  event.target.removeAttribute("aria-invalid");
  remember(form);
});

// In order, so that a second save starts from what the first has stored.
let queue = Promise.resolve();

on("submit", "#editor form", (form, event) => {
  event.preventDefault();
  form.ariaBusy = true;
  queue = queue.then(() => save(form)).finally(() => (form.ariaBusy = null));
});

on("keydown", "#editor textarea", (field, event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) field.form.requestSubmit();
});

on("click", "[data-keep]", (button) => {
  const conflict = button.closest(".conflict");
  const field = button.form.elements[conflict.dataset.field];
  const [mine, theirs] = [field.value, conflict.querySelector(".theirs").textContent];
  field.defaultValue = theirs;
  field.dataset.seen = conflict.dataset.theirs;
  field.value = { mine, theirs, both: [theirs, mine].filter(Boolean).join("\n\n") }[button.dataset.keep];
  showConflict(field, null);
  remember(field.form);
  const next = field.form.querySelector(".conflict:not([hidden]) button");
  (next ?? field).focus();
  if (!next) tell({});
});

on("click", "[data-discard]", (button) => {
  setDraft(taskOf(button.form), null);
  dialog.close();
});

dialog.addEventListener("close", () => {
  const form = dialog.querySelector("form");
  if (dialog.open) return;
  history.replaceState(null, "");
  if (draftOf(taskOf(form)) && !form.ariaBusy) tell({ text: form.dataset.kept });
});

byId("panel-tasks").addEventListener("drawn", markDrafts);

if (history.state?.editing) {
  openPanel();
  edit(history.state.editing);
}
