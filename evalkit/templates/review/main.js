// The views, the keys, and the start.
let view = "review";
let isDrawDue = false;
let isPointerDown = false;

function draw() {
  const focused = document.activeElement;
  const wasInDocument = byId("document").contains(focused);
  isDrawDue = false;
  byId("progress").textContent = `${docs.filter(isChecked).length.toLocaleString("en")} of ${docs.length.toLocaleString("en")} checked`;
  if (view === "review") {
    drawDocument(shown[at]);
    drawList();
  }
  if (view === "look") drawLook();
  if (view === "sample") drawSample();
  if (!focused.isConnected) (byId(focused.id) ?? (wasInDocument ? byId("document") : null))?.focus();
}

// A field changes as it loses the focus. Drawing waits until the click or the Tab that took the focus has landed.
function drawSoon() {
  isDrawDue = true;
  setTimeout(drawIfDue);
}

function drawIfDue() {
  if (isDrawDue && !isPointerDown) draw();
}

function show(name) {
  view = name;
  for (const button of document.querySelectorAll("[data-view]")) {
    button.setAttribute("aria-pressed", button.dataset.view === name);
    byId(button.dataset.view).hidden = button.dataset.view !== name;
  }
  draw();
}

const actions = {
  j: () => open(at + 1),
  k: () => open(at - 1),
  c: check,
  u: uncheck,
  t: () => byId("text").focus(),
  d: download,
};

function press(event) {
  drawIfDue();
  if (event.key === "Escape") return byId("document").focus();
  if (event.target.matches("input, select") || event.ctrlKey || event.metaKey || event.altKey) return;
  const doc = view === "review" && shown[at];
  if (doc && Object.hasOwn(actions, event.key)) actions[event.key](doc);
  else if (!doc || !kind.press(doc, event.key)) return;
  event.preventDefault();
}

const keys = [["j", "next"], ["k", "previous"], ["c", "all is right"], ["u", "uncheck"], ...kind.keys, ["Esc", "leave a field"], ["d", "download"]];
byId("keys").append("Keys: ", ...keys.flatMap(([key, what]) => [el("kbd", {}, key), ` ${what}. `]));
byId("attribute").append(...kind.attributes.map((name) => el("option", {}, name)));
byId("attribute").parentElement.hidden = kind.attributes.length < 2;
byId("below-name").textContent = `A ${kind.certainty}`;
byId("below").parentElement.hidden = !kind.certainty;
byId("filters").addEventListener("input", () => { filter(); draw(); });
byId("download").addEventListener("click", download);
for (const button of document.querySelectorAll("[data-view]")) button.addEventListener("click", () => show(button.dataset.view));
addEventListener("keydown", press);
addEventListener("pointerdown", () => { isPointerDown = true; });
for (const type of ["pointerup", "pointercancel"]) addEventListener(type, () => { isPointerDown = false; setTimeout(drawIfDue); });

filter();
const lastOpen = recall("open");
at = Math.max(shown.findIndex((doc) => doc.position === lastOpen), 0);
show("review");
