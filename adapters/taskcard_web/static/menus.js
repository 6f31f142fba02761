// A task's status menu. It is no <select>, which takes an arrow key as a choice, even one that Escape follows.

import { on } from "./dom.js";

const itemsOf = (menu) => [...menu.querySelectorAll("button")];

on("keydown", "[aria-haspopup=menu]", (button, event) => {
  if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
  event.preventDefault();
  button.click();
});

on("keydown", ".status-menu", (menu, event) => {
  if (event.key === "Tab") return menu.hidePopover();
  const items = itemsOf(menu);
  const at = items.indexOf(document.activeElement);
  const next = { ArrowDown: (at + 1) % items.length, ArrowUp: at - 1, Home: 0, End: -1 }[event.key];
  if (next === undefined) return;
  event.preventDefault();
  items.at(next).focus();
});

on("click", ".status-menu button", (item) => item.closest(".status-menu").hidePopover());
