// The task panel and a sub-agent's card. While open, each is fetched again whenever a list changes.

import { get, here } from "./api.js";
import { drawArrows } from "./arrows.js";
import { open, tell } from "./dialogs.js";
import { byId, morph, on } from "./dom.js";

const PAUSE_MS = 150;
const tasks = byId("panel-tasks");
const filter = byId("filter");
const form = byId("add");
let page = 0;
let sought = null;
let subagent = null;
let running = false;
let again = false;
let hasJustOpened = false;

// One request at a time, so that an old answer never lands on a newer one.
export async function refresh() {
  again = true;
  if (running) return;
  running = true;
  try {
    while (again) {
      again = false;
      if (byId("subagent").open) await loadSubagent();
      if (byId("panel").open) await loadTasks();
      await new Promise((resume) => setTimeout(resume, PAUSE_MS));
    }
  } finally {
    running = false;
  }
}

async function loadTasks() {
  const asked = { page, sought };
  const query = new URLSearchParams({ q: filter.value, page, ...(sought && { around: sought }) });
  const reply = await get(`panel${here}&${query}`);
  if (reply.refused) return tell(reply);
  morph(tasks, reply.html);
  tasks.dispatchEvent(new Event("drawn"));
  drawArrows();
  // With nothing to filter, what is typed is meant as a task.
  const isEmpty = tasks.querySelector("[data-key=empty]");
  if (hasJustOpened && isEmpty && !filter.value && document.activeElement === filter) form.elements.text.focus();
  hasJustOpened = false;
  if (asked.page !== page || asked.sought !== sought) return;
  page = Number(tasks.querySelector("[data-page]")?.dataset.page ?? 0);
  if (sought) reveal(tasks.querySelector(`.task[data-key="${sought}"]`));
  sought = null;
}

function reveal(task) {
  if (!task) return;
  task.scrollIntoView({ block: "nearest" });
  if (tasks.contains(document.activeElement)) task.focus();
  task.animate({ backgroundColor: ["var(--accent-soft)", "transparent"] }, 1500);
}

export function seek(id) {
  filter.value = "";
  sought = id;
  refresh();
}

export function openPanel(what) {
  open("panel");
  hasJustOpened = true;
  // Text that was put back while they were hidden has not yet given them their height.
  for (const box of form.querySelectorAll("textarea")) if (box.value) box.dispatchEvent(new Event("input"));
  // On a touch screen, a focused field would bring up a keyboard that hides the list.
  (what === "add" ? form.elements.text : matchMedia("(pointer: fine)").matches ? filter : tasks).focus();
  refresh();
}

async function loadSubagent() {
  const reply = await get(`subagent?list=${subagent}`);
  if (!reply.refused) morph(byId("subagent"), reply.html);
  else if (reply.status === 404) byId("subagent").close();
}

on("click", "[data-open]", (element) => openPanel(element.dataset.open));
on("click", "[data-go]", (link) => seek(link.dataset.go));

on("click", "[data-show-all]", () => seek(null));

on("click", "[data-turn]", (button) => {
  page = Number(button.dataset.turn);
  byId("panel").querySelector(".body").scrollTop = 0;
  refresh();
});

on("click", "[data-subagent]", async (button) => {
  subagent = button.dataset.subagent;
  const reply = await get(`subagent?list=${subagent}`);
  if (reply.refused) return tell(reply);
  open("subagent", reply.html);
  refresh();
});

filter.addEventListener("input", () => {
  page = 0;
  byId("panel").querySelector(".body").scrollTop = 0;
  refresh();
});

// `disabled` would take the focus from a button, such as Next on the last page.
addEventListener("click", (event) => event.target.closest?.("button[aria-disabled=true]") && event.stopPropagation(), true);
