// Joins the event stream to the page.

import "./adding.js";
import "./editor.js";
import "./menus.js";
import "./sidebar.js";
import { here } from "./api.js";
import { catchUp } from "./composer.js";
import { byId, morph, on } from "./dom.js";
import { follow } from "./live.js";
import { refresh } from "./panel.js";
import { showRequests } from "./requests.js";
import { showMessages } from "./thread.js";

let lastStamp = null;
let lastRunning = null;
let wasScrolled = false;

function apply({ parts, messages, requests, stamp }) {
  if (messages) showMessages(messages);
  if (requests) showRequests(requests);
  for (const [id, html] of Object.entries(parts)) morph(byId(id), html);
  if (stamp && (stamp !== lastStamp || messages)) refresh();
  lastStamp = stamp ?? lastStamp;
  const waits = document.querySelector(".request.open, #card .needs-you, #conversations .waits");
  document.title = `${waits ? "● " : ""}${byId("title").textContent} · taskcard`;
  showFold();
  showRunningWork();
  if (stamp) catchUp();
}

function showFold() {
  byId("fold")?.setAttribute("aria-expanded", !byId("card").classList.contains("folded"));
}

// A long card scrolls along with the work, or to what waits for a person, but never from under someone who is using it.
function showRunningWork(wasResized = false) {
  const running = byId("card").querySelector(".row.calls") ?? byId("card").querySelector(".row:is([data-state=in_progress], [data-state=paused])");
  const current = running && `${running.dataset.key} ${running.dataset.state}`;
  if (current !== lastRunning) wasScrolled = false;
  if (running && (current !== lastRunning || (wasResized && !wasScrolled)) && !byId("card").matches(":hover, :focus-within")) {
    running.scrollIntoView({ block: "nearest" });
  }
  lastRunning = current;
}

new ResizeObserver(() => showRunningWork(true)).observe(byId("card"));
for (const type of ["wheel", "pointerdown"]) byId("card").addEventListener(type, () => (wasScrolled = true), { passive: true });

on("click", "#fold", () => {
  byId("card").classList.toggle("folded");
  showFold();
});

history.replaceState(null, "", here);
follow(apply);
