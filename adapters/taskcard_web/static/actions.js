// Buttons, ticks and status menus. Each carries the state that it asks for, so a repeat is harmless.

import { get, here, post } from "./api.js";
import { open, tell } from "./dialogs.js";
import { byId, morph, on } from "./dom.js";
import { openPanel, refresh } from "./panel.js";

export function obey(reply) {
  tell(reply);
  if (reply.screen) open("screen", reply.screen);
  else if (reply.go) location.assign(reply.go);
  else if (reply.open === "log") openLog(0);
  else if (reply.open) openPanel(reply.open);
}

async function openLog(page) {
  const reply = await get(`log${here}&page=${page}`);
  if (reply.refused) return tell(reply);
  // Turning a page leaves the focus on its button.
  if (!byId("screen").open) return open("screen", reply.html);
  morph(byId("screen"), reply.html);
  byId("screen").querySelector(".body").scrollTop = 0;
}

on("click", "[data-log]", (button) => openLog(button.dataset.log));

// In order, since two quick ticks ask for two states.
let queue = Promise.resolve();

function press(control, data) {
  if (!(control instanceof HTMLButtonElement)) control.dataset.sending = data;
  queue = queue.then(async () => {
    const reply = await post("press", { data });
    if (control.dataset.sending === data) delete control.dataset.sending;
    if (!reply.refused && !reply.screen && control.closest("#screen")) byId("screen").close();
    // With no answer there will be no update to put the control right.
    if (reply.refused && control.type === "checkbox") control.checked = control.defaultChecked;
    obey(reply);
    refresh();
  });
}

on("click", "[data-press]", (button, event) => {
  // The second click of a double click could land on Release, where Hold was a moment ago.
  if (event.detail < 2) press(button, button.dataset.press);
});
// A key that is held down would go on to press whichever button takes this one's place.
on("keydown", "[data-press]", (_, event) => event.repeat && event.key === "Enter" && event.preventDefault());
on("change", ".task [data-on]", (box) => press(box, box.checked ? box.dataset.on : box.dataset.off));
