"use strict";

// The pages work without this script. It adds copying, filtering as one types, the
// parts that are slow to make, and a refresh that does not disturb the reader.

const refreshEvery = 5000;
const giveUpAfter = 20000;
const typingPause = 200;

const byId = (id) => document.getElementById(id);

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

// replace makes a part of the page like its fresh version by changing as little as it
// can, so that focus, selection, scrolling and what the reader has folded all survive.
function replace(part, fresh) {
  const focused = document.activeElement;
  const known = new Map([...part.querySelectorAll("[id]")].map((element) => [element.id, element]));
  updateChildren(part, fresh, known);
  // An element loses the focus when it is moved, as a card is when its finding fires.
  if (focused.isConnected && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

function update(node, fresh, known) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.data !== fresh.data) node.data = fresh.data;
    return;
  }
  if (node.isEqualNode(fresh)) return;
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue;
    if (value === null) node.removeAttribute(name);
    else node.setAttribute(name, value);
  }
  // A part that is fetched by itself keeps what it has until its own answer comes.
  if (fresh.dataset.from && node.hasChildNodes()) return;
  updateChildren(node, fresh, known);
}

// Children are paired by id where they have one, wherever they were, and otherwise in order.
function updateChildren(parent, fresh, known) {
  const unnamed = Map.groupBy([...parent.childNodes].filter((child) => !child.id), (child) => child.nodeName);
  const children = [...fresh.childNodes].map((child) => {
    const kept = child.id ? known.get(child.id) : unnamed.get(child.nodeName)?.shift();
    const node = kept ?? child.cloneNode(false);
    update(node, child, known);
    return node;
  });
  const wanted = new Set(children);
  for (const child of [...parent.childNodes]) {
    if (!wanted.has(child)) child.remove();
  }
  let next = parent.firstChild;
  for (const child of children) {
    if (child === next) next = next.nextSibling;
    else parent.insertBefore(child, next);
  }
}

async function fetchPage(address) {
  const response = await fetch(address, { signal: AbortSignal.timeout(giveUpAfter) });
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  // A proxy's error or login page is no answer.
  if (!response.ok || !page.getElementById("status")) throw new Error(response.statusText);
  return page;
}

let lastAnswer = new Date();
let lastAsked = 0;

async function refreshStatus() {
  const asked = ++lastAsked;
  const query = location.search;
  try {
    const page = await fetchPage(location.pathname + query);
    // The reader has changed the filter since, or a newer answer is on its way.
    if (asked !== lastAsked || query !== location.search) return;
    replace(byId("status"), page.getElementById("status"));
    showFilter("select");
    document.title = page.title;
    lastAnswer = new Date();
    byId("offline").hidden = true;
  } catch {
    document.title = "Not answering · Holdpoint";
    byId("last-answer").textContent = `${lastAnswer.toISOString().slice(0, 19).replace("T", " ")} UTC`;
    byId("offline").hidden = false;
  }
}

// refreshPart fetches the nodes or the plan, if the status page came without them.
async function refreshPart(id) {
  const from = byId(id)?.dataset.from;
  if (!from || document.hidden) return;
  const fresh = await fetchPage(from).then((page) => page.getElementById(id), () => null);
  if (byId(id)?.dataset.from !== from) return;
  if (fresh) {
    replace(byId(id), fresh);
  } else if (byId("offline").hidden) {
    // With no alarm over the page, the old answers would pass for current ones.
    byId(id).replaceChildren(byId(id).querySelector("h2"), "Holdpoint did not answer. Trying again.");
  }
}

// repeat rests for longer after slow work, so that an open tab cannot keep the exporter busy.
async function repeat(work) {
  const started = performance.now();
  await work();
  const rest = Math.min(4 * (performance.now() - started), 6 * refreshEvery);
  setTimeout(repeat, Math.max(refreshEvery, rest), work);
}

// showFilter sets some of the toolbar's fields from the address.
function showFilter(fields) {
  for (const field of document.querySelectorAll(`#toolbar :is(${fields})`)) {
    field.value = new URLSearchParams(location.search).get(field.name) ?? "";
  }
}

let typing;

function filter({ target }) {
  if (target.form?.id !== "toolbar") return;
  // A new search is not meant to stay within the finding that a link led to.
  if (target.name === "q" && !new URLSearchParams(location.search).has("q") && target.form.elements.workload) {
    for (const menu of document.querySelectorAll("#filter-workload, #filter-reason, #filter-namespace")) menu.value = "";
  }
  const fields = [...new FormData(target.form)].filter(([, value]) => value !== "");
  const address = new URL(location.pathname, location.href);
  address.search = new URLSearchParams(fields);
  history.replaceState(null, "", address);
  clearTimeout(typing);
  typing = setTimeout(async () => {
    await refreshStatus();
    if (byId("toolbar").getBoundingClientRect().top > innerHeight / 2) byId("findings").scrollIntoView();
  }, typingPause);
}

// remember keeps the reader's place in the history, by what they clicked on. The
// findings may have changed when they come back, so a distance from the top would not do.
function remember(link) {
  const within = link.closest("[id]");
  if (!within) return;
  const open = [...document.querySelectorAll("details[id]")].map((details) => [details.id, details.open]);
  const scrolled = [...document.querySelectorAll(".overview .panel")].map((panel) => [panel.id, panel.scrollTop]);
  // The browser would scroll back before the cards are open again.
  history.scrollRestoration = "manual";
  history.replaceState({ open, scrolled, within: within.id, href: link.getAttribute("href"), top: link.getBoundingClientRect().top }, "");
}

// recall puts a part of the page back as it was.
function recall(part, place) {
  const find = (id) => (part.contains(byId(id)) ? byId(id) : null);
  for (const [id, open] of place.open) find(id)?.toggleAttribute("open", open);
  for (const [id, top] of place.scrolled) find(id)?.scrollTo(0, top);
  const link = [...(find(place.within)?.querySelectorAll("a") ?? [])].find((a) => a.getAttribute("href") === place.href);
  if (!link) return;
  link.focus({ preventScroll: true });
  scrollBy(0, link.getBoundingClientRect().top - place.top);
}

document.documentElement.classList.add("scripted");

addEventListener("click", ({ target }) => {
  if (target.closest("#status a")) remember(target.closest("a"));
  if (target.matches("[data-copy]")) copy(target);
  if (target.matches("[data-unfold]")) {
    for (const card of document.querySelectorAll(".card")) card.open = target.dataset.unfold === "true";
  }
});

if (byId("status")) {
  addEventListener("input", filter);
  addEventListener("submit", (event) => event.target.id === "toolbar" && event.preventDefault());
  addEventListener("popstate", () => {
    showFilter("input, select");
    refreshStatus();
  });
  addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target.matches("input") || !byId("filter")) return;
    event.preventDefault();
    byId("filter").focus();
  });
  setTimeout(repeat, refreshEvery, refreshStatus);
  const place = performance.getEntriesByType("navigation")[0]?.type === "back_forward" ? history.state : null;
  for (const id of ["nodes", "plan"]) {
    refreshPart(id).then(() => {
      if (place && byId(id)) recall(byId(id), place);
      setTimeout(repeat, refreshEvery, () => refreshPart(id));
    });
  }
  addEventListener("pageshow", () => showFilter("input, select"));
  if (place) addEventListener("load", () => recall(document.body, place));
  else document.querySelector(".filtered")?.scrollIntoView();
}
