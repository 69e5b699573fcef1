// Sends an editor's form in the background. The server never sends back a secret or a file, so their
// fields are moved from the old page into the new one, and nothing has to be typed twice.

let unsaved = false;

async function send(form, button) {
  if (await hasChangedFile(form)) return reportFailure(form, "The file has changed since you chose it. Choose it again.");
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

// A browser refuses to read a file that was saved again after it was chosen.
async function hasChangedFile(form) {
  const field = form.querySelector("[type=file]");
  try {
    await field?.files[0]?.arrayBuffer();
    return false;
  } catch {
    field.value = "";
    return true;
  }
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
  document.dispatchEvent(new Event("replaced"));
  reveal(main.querySelector("#outcome") ?? main.querySelector("[autofocus]"));
}

// The form and its preview stay. `failure` is an element or a text.
// After a new sign-in in another tab, it takes that session's proof.
function reportFailure(form, failure, proof) {
  form.inert = false;
  if (proof) form.elements.csrf.value = proof.value;
  if (!(failure instanceof Element)) {
    const textContent = failure ?? "No answer came from varstack. What you typed is still here, so try again.";
    failure = Object.assign(document.createElement("p"), { className: "notice broken", role: "alert", tabIndex: -1, textContent });
  }
  form.querySelectorAll("#failure, #outcome > [role=alert]").forEach((earlier) => earlier.remove());
  form.prepend(Object.assign(failure, { id: "failure" }));
  reveal(failure);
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
  if (!target.closest(".savebar") && target.form.elements.previewed) target.form.querySelector("[data-outdated]")?.removeAttribute("hidden");
});

// In a value of one finished line, Enter asks for the preview. Shift and Enter always break the line.
document.addEventListener("keydown", (event) => {
  const field = event.target;
  if (event.key !== "Enter" || event.shiftKey || event.isComposing || !field.matches("[data-editor] .typed textarea")) return;
  if (/\n|[[{(,]\s*$|^<</.test(field.value)) return;
  event.preventDefault();
  field.form.requestSubmit(field.form.querySelector("[value=preview]"));
});

document.addEventListener("click", ({ target }) => {
  if (target.closest(".savebar a")) unsaved = false;
});

// The back button may bring a page back just as it was left.
addEventListener("pageshow", () => document.querySelector("form[inert]")?.removeAttribute("inert"));

addEventListener("beforeunload", (event) => {
  if (unsaved) event.preventDefault();
});
