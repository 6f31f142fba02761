// Editing one task. No update touches the form, and saving sends only what the person changed.

import { get, post } from "./api.js";
import { open, tell } from "./dialogs.js";
import { byId, on } from "./dom.js";

on("click", "[data-edit]", async (button) => {
  const reply = await get(`editor?${button.dataset.edit}`);
  if (reply.refused) tell(reply);
  else open("editor", reply.html);
});

on("submit", "#editor form", async (form, event) => {
  event.preventDefault();
  const changes = {};
  for (const field of form.elements) {
    if (field.type === "checkbox" && field.checked !== field.defaultChecked) {
      (changes[field.checked ? "add_blocked_by" : "remove_blocked_by"] ??= []).push(Number(field.value));
    } else if (field.name && field.value !== field.defaultValue) {
      changes[field.name] = field.value;
    }
  }
  const which = { list: form.dataset.list, task: Number(form.dataset.task) };
  const reply = Object.keys(changes).length ? await post("edit", { ...which, ...changes }) : {};
  if (!reply.refused && form.isConnected) byId("editor").close();
  tell(reply);
});
