// Comforts for reading: filtering as you type, unfolding, copying and the keyboard. Every page works without them.

const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };
const TYPING_PAUSE_MS = 200;

// Filters a list that the page has whole.
function filter(field) {
  const scope = document.querySelector(field.dataset.filter);
  const words = field.value.toLowerCase().split(/\s+/).filter(Boolean);
  for (const item of scope.querySelectorAll("[data-search]:not([data-search=''])")) {
    item.hidden = !words.every((word) => item.dataset.search.includes(word));
  }
  const showsAny = (part) => part.querySelector("[data-search]:not([hidden])") !== null;
  scope.querySelectorAll("[data-group]").forEach((group) => (group.hidden = !showsAny(group)));
  scope.querySelector("[data-none]")?.toggleAttribute("hidden", showsAny(scope));
}

function addressOf(form, button) {
  const filled = [...new FormData(form, button)].filter(([, value]) => value);
  return filled.length ? `?${new URLSearchParams(filled)}` : location.pathname;
}

async function fetchPage(address) {
  const response = await fetch(address);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

// The service filters a list of which the page may have only a part. If it answers with anything else,
// such as the sign-in page, the browser goes there.
async function search(form) {
  const address = addressOf(form);
  const page = await fetchPage(address);
  if (address !== addressOf(form)) return;
  if (!page.querySelector("[data-results]")) return location.assign(address);
  for (const part of page.querySelectorAll("[data-results]")) document.getElementById(part.id).replaceWith(part);
  history.replaceState(null, "", address);
  prepare();
}

async function unfold(folded) {
  const address = folded.querySelector("a").href;
  const part = (await fetchPage(address)).getElementById(`open-${folded.dataset.folded}`);
  if (!part) return location.assign(address);
  folded.replaceWith(part);
  prepare();
}

// The matrix is one stop for Tab, and the arrow keys move inside it.
function focusStop(link) {
  for (const other of link.closest("table").querySelectorAll("a")) other.tabIndex = other === link ? 0 : -1;
}

function nextLink(from, [down, right]) {
  const matrix = from.closest("table");
  const cell = from.closest("th, td");
  const links = [...cell.querySelectorAll("a")];
  if (right && links[links.indexOf(from) + right]) return links[links.indexOf(from) + right];
  let [row, column] = [cell.parentElement.rowIndex, cell.cellIndex];
  for (;;) {
    const next = matrix.rows[(row += down)]?.cells[(column += right)];
    if (!next || next.querySelector("a")) return next?.querySelector("a");
  }
}

async function copy(button) {
  const sample = button.previousElementSibling;
  getSelection().selectAllChildren(sample);
  // A page that is not served over HTTPS has no clipboard, so the text is only selected there.
  await navigator.clipboard?.writeText(sample.textContent);
  button.textContent = navigator.clipboard ? "Copied" : "Selected";
}

function prepare() {
  document.querySelectorAll("#matrix tbody tr:first-child th a").forEach(focusStop);
  document.querySelectorAll("[data-copy]").forEach((button) => (button.hidden = false));
}

function unfoldTarget() {
  const fold = document.querySelector(":target")?.closest("details");
  if (!fold) return;
  fold.open = true;
  fold.scrollIntoView();
}

let typing;
document.addEventListener("input", ({ target }) => {
  if (target.matches("[data-filter]")) filter(target);
  const form = target.closest("[data-live]");
  if (!form) return;
  clearTimeout(typing);
  typing = setTimeout(search, TYPING_PAUSE_MS, form);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-live], [data-tidy]")) return;
  event.preventDefault();
  if (form.matches("[data-live]")) search(form);
  else location.assign(addressOf(form, event.submitter));
});

document.addEventListener("click", (event) => {
  if (event.target.matches("[data-copy]")) copy(event.target);
  if (!event.target.matches("[data-folded] > a")) return;
  event.preventDefault();
  unfold(event.target.parentElement);
});

document.addEventListener("toggle", ({ target }) => {
  const folded = target.open && target.querySelector(":scope > [data-folded]");
  if (folded) unfold(folded);
}, true);

// In the drawing of waves, a module's lines stand out under the pointer.
document.addEventListener("pointerover", ({ target }) => {
  const module = target.closest("[data-module]")?.dataset.module;
  for (const line of target.closest(".drawing")?.querySelectorAll("[data-ends]") ?? []) {
    line.classList.toggle("near", line.dataset.ends.split(" ").includes(module));
  }
});

document.addEventListener("focusin", ({ target }) => {
  if (target.matches("#matrix a")) focusStop(target);
});

document.addEventListener("keydown", (event) => {
  if (event.key in STEPS && event.target.matches("#matrix a") && !event.altKey && !event.metaKey) {
    event.preventDefault();
    nextLink(event.target, STEPS[event.key])?.focus();
  }
  if (event.key === "Enter" && event.target.matches("[data-filter]")) event.preventDefault();
  const field = document.querySelector("main input[type=search]") ?? document.querySelector("input[type=search]");
  if (event.key === "/" && field && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    field.focus();
  }
});

document.addEventListener("replaced", prepare);
addEventListener("hashchange", unfoldTarget);
prepare();
unfoldTarget();
