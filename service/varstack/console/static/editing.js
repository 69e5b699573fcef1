// Sends an editor's form in the background. The server never sends back a secret or a file, so their
// fields are moved from the old page into the new one, and nothing has to be typed twice.

let unsaved = false;

async function send(form, button) {
  const data = new FormData(form, button);
  const body = form.enctype === "multipart/form-data" ? data : new URLSearchParams(data);
  // What was typed from here on would not be in the page that comes back.
  form.inert = true;
  const response = await fetch(location.href, { method: "POST", body });
  if (response.redirected) {
    unsaved = false;
    location.assign(response.url);
    return;
  }
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  if (page.querySelector("[data-editor], [data-saved]")) replacePage(form, page);
  else reportFailure(form, page.querySelector("#outcome"), page.querySelector("[name=csrf]"));
}

function replacePage(form, page) {
  unsaved &&= !page.querySelector("[data-saved]");
  const main = document.adoptNode(page.querySelector("main"));
  for (const field of main.querySelectorAll("[data-withheld]")) {
    const typed = form.elements[field.name];
    if (!typed?.value) continue;
    field.closest(".entry, .card").querySelector("[data-retype]")?.remove();
    field.replaceWith(typed);
  }
  document.querySelector("main").replaceWith(main);
  reveal(main.querySelector("#outcome") ?? main.querySelector("[autofocus]"));
}

// The form stays as it is. After a new sign-in in another tab, it takes that session's proof.
function reportFailure(form, outcome, proof) {
  form.inert = false;
  if (proof) form.elements.csrf.value = proof.value;
  if (!outcome) {
    outcome = Object.assign(document.createElement("p"), { id: "outcome", className: "notice broken", role: "alert", tabIndex: -1 });
    outcome.textContent = "No answer came from varstack. What you typed is still here, so try again.";
  }
  form.querySelector("#outcome")?.remove();
  form.prepend(outcome);
  reveal(outcome);
}

function reveal(element) {
  element?.focus({ preventScroll: true });
  element?.scrollIntoView({ block: "nearest" });
}

// Shows the declaration of a name as soon as it is typed into a new row.
function describe(name) {
  const row = name.closest(".entry");
  const declared = [...name.list.options].find((option) => option.value === name.value.trim())?.dataset;
  row.querySelector("[data-type]").textContent = declared?.type ?? "";
  row.querySelector("[data-about]").textContent = declared?.about ?? "";
  const value = row.querySelector("[name^='text:']");
  value.placeholder = declared?.hint ?? "";
  value.classList.toggle("masked", declared?.secret !== undefined);
}

document.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.matches("[data-editor]")) return;
  event.preventDefault();
  send(form, event.submitter).catch(() => reportFailure(form));
});

document.addEventListener("input", ({ target }) => {
  if (!target.name || !target.closest("[data-editor]")) return;
  unsaved = true;
  target.closest(".entry")?.classList.add("edited");
  if (target.matches("[list=declared]")) describe(target);
});

document.addEventListener("click", ({ target }) => {
  if (target.closest(".savebar a")) unsaved = false;
});

// The back button may bring a page back just as it was left.
addEventListener("pageshow", () => document.querySelector("form[inert]")?.removeAttribute("inert"));

addEventListener("beforeunload", (event) => {
  if (unsaved) event.preventDefault();
});
