// Small helpers, and the one way in which the server's HTML enters the page.

import { tick } from "./clock.js";

export const byId = (id) => document.getElementById(id);

// Delegated, so that it also serves elements that arrive later.
export function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

export function parse(html) {
  const template = document.createElement("template");
  template.innerHTML = html;
  return template.content;
}

// Changes only what differs, so that focus, selection, scrolling and open menus survive an update.
export function morph(container, html) {
  const hadFocus = container.contains(document.activeElement);
  const wanted = parse(html);
  tick(wanted);
  morphChildren(container, wanted);
  if (hadFocus && !container.contains(document.activeElement)) {
    (container.hasChildNodes() && container.hasAttribute("tabindex") ? container : byId("message")).focus();
  }
}

const kindOf = (node) => `${node.nodeName} ${node.dataset?.key ?? ""}`;

function morphChildren(parent, wanted) {
  const unused = new Map();
  for (const node of parent.childNodes) {
    if (!unused.has(kindOf(node))) unused.set(kindOf(node), []);
    unused.get(kindOf(node)).push(node);
  }
  const pairs = [...wanted.childNodes].map((node) => [unused.get(kindOf(node))?.shift(), node]);
  for (const nodes of unused.values()) for (const node of nodes) node.remove();
  let next = parent.firstChild;
  for (const [old, node] of pairs) {
    // Moving an element would take the focus from it, so what stands in its way moves instead.
    while (old?.contains(document.activeElement) && next !== old) {
      next = next.nextSibling;
      next.previousSibling.remove();
    }
    if (old && old === next) next = next.nextSibling;
    else parent.insertBefore(old ?? node, next);
    if (old) morphNode(old, node);
  }
}

function morphNode(old, node) {
  if (!(old instanceof Element)) {
    if (old.nodeValue !== node.nodeValue) old.nodeValue = node.nodeValue;
    return;
  }
  // A control whose change is on its way shows what was asked for, until the server has answered.
  if (old.hasAttribute("data-sending")) return;
  for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  const { checked } = node;
  morphChildren(old, node);
  if (old.type === "checkbox") old.checked = checked;
}

// Enter submits, and Shift+Enter starts a new line. A touch keyboard has no Shift+Enter, so there Enter starts one.
// The box grows with its text.
export function likeChatBox(box) {
  box.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    if (matchMedia("(pointer: coarse)").matches && !event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    box.form.requestSubmit();
  });
  box.addEventListener("input", () => fit(box));
}

export function setText(box, text) {
  box.value = text;
  box.dispatchEvent(new Event("input"));
}

function fit(box) {
  box.style.height = "";
  if (box.value) box.style.height = `${box.scrollHeight + box.offsetHeight - box.clientHeight}px`;
}
