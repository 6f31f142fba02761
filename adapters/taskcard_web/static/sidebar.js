// The sidebar: opening it on a phone, deleting a conversation, and signing out.

import { here, post } from "./api.js";
import { open, tell } from "./dialogs.js";
import { byId, on } from "./dom.js";
import { forgetAll, forgetConversation } from "./storage.js";

const menu = byId("menu");
let doomed = null;

function showSidebar(shown) {
  if (shown === document.body.classList.contains("with-sidebar")) return;
  document.body.classList.toggle("with-sidebar", shown);
  document.querySelector("main").inert = shown;
  menu.setAttribute("aria-expanded", shown);
  (shown ? byId("sidebar").querySelector("a") : menu).focus();
}

menu.addEventListener("click", () => showSidebar(true));
byId("scrim").addEventListener("click", () => showSidebar(false));
byId("side-tasks").addEventListener("click", () => showSidebar(false));
on("keydown", "#sidebar", (_, event) => event.key === "Escape" && showSidebar(false));
addEventListener("resize", () => menu.offsetParent || showSidebar(false));

on("click", "[data-forget]", (button) => {
  doomed = button.dataset.forget;
  byId("forgotten").textContent = button.previousElementSibling.textContent.trim();
  open("forget");
});

byId("forget-confirm").addEventListener("click", async () => {
  const reply = await post(`delete-conversation${doomed}`);
  if (reply.refused) return tell(reply);
  forgetConversation(doomed);
  byId("forget").close();
  if (doomed === here) location.replace("./");
});

byId("sign-out").addEventListener("click", async () => {
  const reply = await post("sign-out");
  if (reply.refused && reply.status !== 401) return tell(reply);
  forgetAll();
  sessionStorage.clear();
  location.replace("./");
});
