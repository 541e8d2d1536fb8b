"use strict";

// The pages are complete without this script. It adds copying, filtering, and a
// refresh that does not disturb the reader.

const refreshEvery = 5000;
const giveUpAfter = 20000;

const byId = (id) => document.getElementById(id);
const cards = () => document.querySelectorAll(".card");

async function copy(button) {
  const code = button.parentElement.querySelector("code");
  let copied = true;
  try {
    await navigator.clipboard.writeText(code.textContent.trimEnd());
  } catch {
    // There is no clipboard API over plain HTTP, except on localhost.
    getSelection().selectAllChildren(code);
    copied = document.execCommand("copy");
  }
  button.textContent = copied ? "Copied" : "Selected";
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

function filter() {
  const words = (byId("filter")?.value ?? "").toLowerCase().split(/\s+/).filter(Boolean);
  for (const card of cards()) {
    const text = words.length ? `${card.textContent} ${card.dataset.nodes}`.toLowerCase() : "";
    card.hidden = !words.every((word) => text.includes(word));
  }
  for (const group of document.querySelectorAll(".group")) {
    group.hidden = !group.querySelector(".card:not([hidden])");
  }
  byId("no-match")?.toggleAttribute("hidden", !!document.querySelector(".card:not([hidden])"));
}

function reveal(hash) {
  const card = byId(decodeURIComponent(hash.slice(1)));
  if (!card?.matches(".card")) return;
  byId("filter").value = "";
  filter();
  card.open = true;
  card.scrollIntoView();
}

// update makes a node like its fresh version by changing as little as it can, so
// that focus, selection, scrolling and what the reader has folded all survive.
function update(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return;
  }
  if (node.isEqualNode(fresh)) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || name === "hidden" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  updateChildren(node, fresh);
}

// Children are paired by id where they have one, and otherwise in order.
function updateChildren(parent, fresh) {
  const key = (node) => `${node.nodeName}#${node.id ?? ""}`;
  const unused = new Map();
  for (const child of parent.childNodes) {
    if (!unused.has(key(child))) unused.set(key(child), []);
    unused.get(key(child)).push(child);
  }
  const children = [...fresh.childNodes].map((child) => {
    const kept = unused.get(key(child))?.shift();
    if (kept) update(kept, child);
    return kept ?? child;
  });
  for (const child of [...unused.values()].flat()) child.remove();
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

async function refresh() {
  try {
    const response = await fetch(location.pathname, { signal: AbortSignal.timeout(giveUpAfter) });
    const page = new DOMParser().parseFromString(await response.text(), "text/html");
    const status = page.getElementById("status");
    // A proxy's error or login page is no answer.
    if (!response.ok || !status) throw new Error(response.statusText);
    update(byId("status"), status);
    filter();
    document.title = page.title;
    byId("offline").hidden = true;
  } catch {
    document.title = "Not answering · Holdpoint";
    byId("offline").hidden = false;
  }
  setTimeout(refresh, refreshEvery);
}

document.documentElement.classList.add("scripted");

addEventListener("click", ({ target }) => {
  if (target.matches("[data-copy]")) copy(target);
  if (target.matches("a[href^='#']")) reveal(target.hash);
  const reason = target.closest("[data-filter]")?.dataset.filter;
  if (reason) {
    byId("filter").value = byId("filter").value === reason ? "" : reason;
    filter();
  }
  if (target.matches("[data-unfold]")) {
    for (const card of cards()) card.open = !card.hidden && target.dataset.unfold === "true";
  }
});

if (byId("status")) {
  addEventListener("input", filter);
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input") || !byId("filter")) return;
    event.preventDefault();
    byId("filter").focus();
  });
  setTimeout(refresh, refreshEvery);
  reveal(location.hash);
}
