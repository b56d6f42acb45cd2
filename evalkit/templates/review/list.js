// Which documents are shown, and the one that is open. A checked document stays in the list until it is filtered again.
const LISTED = 15;
let shown = [];
let at = 0;

function filter() {
  const [state, attribute, below, sort, search] = ["state", "attribute", "below", "sort", "search"].map((id) => byId(id).value);
  const words = comparable(search);
  const valueOf = (doc) => kind.values(doc, answerOf(doc), attribute || kind.attributes[0])[0];
  const chosen = (state === "sample" ? sampled() : docs).filter((doc) =>
    (["", "sample", stateOf(doc)].includes(state) || (state === "unchecked" && !isChecked(doc)))
    && (!attribute || valueOf(doc) !== undefined)
    && (below === "" || kind.confidence(doc, attribute) < below)
    && (!words || doc.cells.slice(0, data.hers).some((cell) => comparable(cell).includes(words))));
  const keyOf = {
    order: (doc) => doc.order,
    confidence: (doc) => kind.confidence(doc, attribute),
    value: (doc) => (valueOf(doc) ?? "\uffff").toLowerCase(),
    state: (doc) => ["started", "unchecked", "checked"].indexOf(stateOf(doc)),
    input: (doc) => doc.position,
  }[sort];
  shown = chosen.map((doc) => [keyOf(doc), doc]).sort(([a], [b]) => (a > b) - (a < b)).map(([, doc]) => doc);
  at = 0;
}

function open(position) {
  at = Math.max(0, Math.min(position, shown.length - 1));
  remember("open", shown[at]?.position ?? null);
  draw();
  byId("document").focus();
}

function check(doc) {
  if (isDrawDue) draw();
  const pending = [...byId("document").querySelectorAll("input")].find((field) => field.value !== field.defaultValue);
  if (pending) {
    say(`“${pending.value}” has not been taken. Mend it and press Enter, or undo it.`);
    return pending.focus();
  }
  change(doc, kind.confirmed(doc, answerOf(doc)), true);
  open(at + 1);
}

const uncheck = (doc) => change(doc, answerOf(doc), false);

function drawDocument(doc) {
  if (!doc) return byId("document").replaceChildren(el("p", {}, "No document fits these filters."));
  const scrolled = byId("document").dataset.position === String(doc.position) ? byId("text")?.scrollTop ?? 0 : 0;
  const hers = data.header.slice(0, data.hers).flatMap((title, n) =>
    (n === data.textAt || doc.cells[n] === "" ? [] : [el("dt", {}, title), el("dd", {}, doc.cells[n])]));
  byId("document").dataset.position = doc.position;
  byId("document").replaceChildren(...[
    el("div", { class: "bar" },
      el("h2", { class: "grow" }, doc.id),
      el("span", { id: "its-state", class: "soft" }, stateOf(doc)),
      el("button", { id: "previous", onclick: () => open(at - 1) }, "Previous"),
      el("button", { id: "next", onclick: () => open(at + 1) }, "Next"),
      isChecked(doc) ? el("button", { id: "uncheck", onclick: () => uncheck(doc) }, "Uncheck") : null,
      el("button", { id: "check", class: "main", onclick: () => check(doc) }, "All is right")),
    markedText(textOf(doc), kind.marks(doc, answerOf(doc), isChecked(doc))),
    ...kind.editor(doc),
    el("details", {}, el("summary", {}, "Your columns"), el("dl", {}, hers)),
  ].filter(Boolean));
  byId("text").scrollTop = scrolled;
}

function drawList() {
  const first = Math.max(0, Math.min(at - 5, shown.length - LISTED));
  byId("count").textContent = `${shown.length ? at + 1 : 0} of ${shown.length.toLocaleString("en")} documents`;
  byId("list").replaceChildren(...shown.slice(first, first + LISTED).map((doc, n) => el("li", {},
    el("button", { "aria-current": first + n === at, onclick: () => open(first + n) },
      el("span", {}, doc.id), el("span", { class: "soft" }, stateOf(doc))))));
}
