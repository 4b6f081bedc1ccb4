// Conveniences for the provider form: presets, searching the model list, and a listed model's figures.

const form = document.getElementById("provider-form");
const FIGURES = ["context_size", "input_price", "output_price"];
const typedByHand = new Set();

const field = (name) => form.elements[name];
const listed = () => [...form.querySelectorAll(".setup-models button")];
const clear = (id) => document.getElementById(id).replaceChildren();

function showHint() {
  for (const hint of form.querySelectorAll("[data-for]")) {
    hint.hidden = hint.dataset.for !== field("provider").value;
  }
}

function applyPreset() {
  const preset = field("provider").selectedOptions[0].dataset;
  field("base_url").value = preset.url;
  field("small_model").checked = "local" in preset;
  clear("listing");
  showHint();
  takeFigures();
}

// One model's figures must not stay behind when another is named.
function takeFigures() {
  const model = listed().find((button) => button.value === field("model").value.trim());
  for (const name of FIGURES.filter((name) => !typedByHand.has(name))) {
    field(name).value = model?.dataset[name] ?? "";
  }
}

function search() {
  const words = field("model").value.toLowerCase().split(/\s+/);
  for (const button of listed()) {
    const text = `${button.value} ${button.dataset.name}`.toLowerCase();
    button.parentElement.hidden = !words.every((word) => text.includes(word));
  }
}

function pick(button) {
  field("model").value = button.value;
  field("model").dispatchEvent(new Event("input", { bubbles: true }));
}

function onInput({ target }) {
  clear("report");
  if (FIGURES.includes(target.name)) typedByHand.add(target.name);
  if (target.name === "provider") applyPreset();
  if (target.name === "base_url") clear("listing");
  if (target.name === "model") {
    search();
    takeFigures();
  }
}

function sayUnanswered({ detail }) {
  const notice = document.createElement("p");
  notice.className = "notice error";
  notice.textContent = "storyarc itself did not answer. Check that it is still running, and try again.";
  detail.target.replaceChildren(notice);
}

if (form) {
  showHint();
  form.addEventListener("input", onInput);
  form.addEventListener("htmx:beforeRequest", ({ detail }) => detail.target.replaceChildren());
  form.addEventListener("htmx:sendError", sayUnanswered);
  form.addEventListener("htmx:responseError", sayUnanswered);
  form.addEventListener("click", ({ target }) => {
    const button = target.closest(".setup-models button");
    if (button) pick(button);
  });
}
