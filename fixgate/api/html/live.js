// Keeps the page up to date in place, so that what the reader has opened, selected or typed stays as it is.
"use strict";

const byId = (id) => document.getElementById(id);
const offered = (root) => root.querySelector("[data-offered]")?.dataset.offered;
const isTyped = (field) => field.value.trim() && (field.value !== field.defaultValue || "typed" in field.dataset);
let read = offered(document);

function morph(node, fresh) {
  if (node.nodeType !== Node.ELEMENT_NODE) {
    if (node.nodeValue !== fresh.nodeValue) node.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of new Set([...node.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (name === "open" || value === node.getAttribute(name)) continue;
    value === null ? node.removeAttribute(name) : node.setAttribute(name, value);
  }
  if (!node.hasAttribute("data-kept")) morphChildren(node, fresh);
}

function morphChildren(node, fresh) {
  let next = node.firstChild;
  for (const child of [...fresh.childNodes]) {
    let kept = next;
    while (child.id && kept && kept.id !== child.id) kept = kept.nextSibling;
    if (!kept || kept.nodeName !== child.nodeName || kept.id !== child.id) {
      node.insertBefore(child, next);
      continue;
    }
    removeBetween(next, kept);
    next = kept.nextSibling;
    morph(kept, child);
  }
  removeBetween(next, null);
}

function removeBetween(first, end) {
  for (let node = first, next; node !== end; node = next) {
    next = node.nextSibling;
    node.remove();
  }
}

async function load(address) {
  const reply = await fetch(address, { signal: AbortSignal.timeout(30000) });
  if (!reply.ok) throw new Error(reply.status);
  return new DOMParser().parseFromString(await reply.text(), "text/html");
}

// An answer is bound to a digest, so another candidate never slips under the buttons unannounced.
function show(fresh) {
  // A verified candidate is on the page a moment before it is offered.
  const digest = fresh.getElementById("candidate")?.dataset.digest;
  const replaced = Boolean(read && digest && digest !== read);
  byId("replaced").hidden = !replaced;
  if (replaced) return;
  read = offered(fresh) ?? read;
  document.title = fresh.title;
  const typed = [...document.querySelectorAll("#live textarea")].filter(isTyped);
  morph(byId("live"), fresh.getElementById("live"));
  for (const field of typed.filter((each) => !each.isConnected)) {
    byId("unsent").append(Object.assign(document.createElement("pre"), { textContent: field.value }));
    byId("unsent").hidden = false;
  }
}

async function update() {
  const { page, progress, version } = byId("live").dataset;
  if (!byId("replaced").hidden) return;
  const latest = progress && (await load(progress)).getElementById("progress");
  latest && latest.dataset.version === version ? morph(byId("progress"), latest) : show(await load(page));
}

async function poll() {
  let trouble = "";
  try {
    if (!document.hidden) await update();
  } catch (error) {
    const known = { 401: "You are signed out; reload the page to sign in.", 404: "This thread has been deleted." };
    trouble = known[error.message] ?? "The server does not answer, so this page may be out of date. Trying again.";
  }
  byId("trouble").textContent = trouble;
  byId("trouble").hidden = !trouble;
  setTimeout(poll, 1000 * byId("live").dataset.seconds);
}

if (byId("live")) {
  // A field follows its markup until it is written to. What came back from a refused answer counts as typed.
  for (const field of document.querySelectorAll("[data-typed]")) field.value += "";
  setTimeout(poll, 1000 * byId("live").dataset.seconds);
  byId("show-new").addEventListener("click", async () => {
    const fresh = await load(byId("live").dataset.page);
    read = undefined;
    show(fresh);
    scrollTo(0, 0);
  });
}
// A link to a line keeps its place through signing in.
if (byId("sign-in")) byId("sign-in").action += location.hash;
