// Comforts for reading: filtering as you type, and the keyboard. Every page works without them.

const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

// `control` is a search field, or a form of the fields `q` and `show`.
function filter(control) {
  const scope = document.querySelector(control.dataset.filter);
  const text = control.elements ? control.elements.q.value : control.value;
  const kind = control.elements?.show.value;
  const words = text.toLowerCase().split(/\s+/).filter(Boolean);
  for (const item of scope.querySelectorAll("[data-search]:not([data-search=''])")) {
    const ofKind = !kind || item.dataset.kinds.split(" ").includes(kind);
    item.hidden = !(ofKind && words.every((word) => item.dataset.search.includes(word)));
  }
  const showsAny = (part) => part.querySelector("[data-search]:not([hidden])") !== null;
  scope.querySelectorAll("[data-group]").forEach((group) => (group.hidden = !showsAny(group)));
  scope.querySelector("[data-none]")?.toggleAttribute("hidden", showsAny(scope));
  if (control.elements) history.replaceState(null, "", addressOf(control));
}

function addressOf(form) {
  const filled = [...new FormData(form)].filter(([, value]) => value);
  return filled.length ? `?${new URLSearchParams(filled)}` : location.pathname;
}

// The matrix is one stop for Tab, and the arrow keys move inside it.
function steerMatrix(matrix) {
  const links = [...matrix.querySelectorAll("a")];
  let current = matrix.querySelector("tbody tr:not([hidden]) a") ?? links[0];
  links.forEach((link) => (link.tabIndex = link === current ? 0 : -1));
  matrix.addEventListener("focusin", ({ target }) => {
    current.tabIndex = -1;
    (current = target).tabIndex = 0;
  });
  document.addEventListener("input", () => {
    current.tabIndex = -1;
    (current = matrix.querySelector("tbody tr:not([hidden]) a") ?? current).tabIndex = 0;
  });
  matrix.addEventListener("keydown", (event) => {
    if (!(event.key in STEPS) || event.altKey || event.metaKey) return;
    event.preventDefault();
    nextLink(matrix, event.target.closest("th, td"), STEPS[event.key])?.focus();
  });
}

function nextLink(matrix, from, [down, right]) {
  let [row, column] = [from.parentElement.rowIndex, from.cellIndex];
  for (;;) {
    const cell = matrix.rows[(row += down)]?.cells[(column += right)];
    if (!cell) return null;
    if (!cell.parentElement.hidden && cell.querySelector("a")) return cell.querySelector("a");
  }
}

function unfoldTarget() {
  const fold = document.querySelector(":target")?.closest("details");
  if (!fold) return;
  fold.open = true;
  fold.scrollIntoView();
}

document.addEventListener("input", ({ target }) => {
  const control = target.closest("[data-filter]");
  if (control) filter(control);
});

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-filter], [data-tidy]")) return;
  event.preventDefault();
  if (form.matches("[data-tidy]")) location.assign(addressOf(form));
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && event.target.matches("input[data-filter]")) event.preventDefault();
  const search = document.querySelector("main input[type=search]") ?? document.querySelector("input[type=search]");
  if (event.key === "/" && search && !event.target.matches("input, textarea, select")) {
    event.preventDefault();
    search.focus();
  }
});

document.querySelectorAll("#matrix").forEach(steerMatrix);
addEventListener("hashchange", unfoldTarget);
unfoldTarget();
