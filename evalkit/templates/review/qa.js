// Attributes. An answer has each attribute's values; its offsets count UTF-16 units, and the table's code points.
const { questions, certainty } = data.settings;
const wordsOf = (doc, value) => folded(textOf(doc).slice(value.start, value.end));
const placesIn = (values) => JSON.stringify(values.map((value) => [value.start, value.end]).sort());

function found(doc, attribute) {
  const text = textOf(doc);
  const points = /[\ud800-\udfff]/.test(text) ? Array.from(text) : null;
  const units = (offset) => (points ? points.slice(0, offset).join("").length : offset);
  return doc.finding[attribute][0].map(([start, end, confidence]) => ({ start: units(start), end: units(end), confidence }));
}

function confidences(doc, attribute) {
  const [spans, none] = doc.finding[attribute];
  return (spans.length ? spans.map((span) => span[2]) : [none]).filter((one) => one !== null);
}

// Put typed words, or else the selected ones, among an attribute's values: at `index`, or as one more.
function put(doc, attribute, typed, index = null) {
  const values = answerOf(doc)[attribute];
  const near = index === null ? 0 : values[index].start;
  const nearest = (a, b) => b.isWhole - a.isWhole || Math.abs(a.start - near) - Math.abs(b.start - near);
  const span = typed.trim() ? placesOf(typed, textOf(doc)).sort(nearest)[0] : selectedSpan();
  if (!span) return say(typed.trim() ? `“${typed}” is not in the text. A value must be the text's own words.` : "Select words in the text, or type them.");
  const value = { start: span.start, end: span.end, confidence: null, accepted: true };
  const changed = index === null ? [...values, value] : values.with(index, value);
  setValues(doc, attribute, changed.filter((one) => one === value || placesIn([one]) !== placesIn([value])));
}

const setValues = (doc, attribute, values) => change(doc, { ...answerOf(doc), [attribute]: values });

function valueRow(doc, attribute, value, index) {
  const values = answerOf(doc)[attribute];
  const id = `${attribute}-${index}`;
  const words = wordsOf(doc, value);
  const reject = () => setValues(doc, attribute, values.toSpliced(index, 1));
  const accept = () => setValues(doc, attribute, values.with(index, { ...value, accepted: !value.accepted }));
  const edit = (event) => (event.target.value.trim() ? put(doc, attribute, event.target.value, index) : reject());
  return el("div", { class: "bar value" },
    el("input", { id: `edit-${id}`, class: "grow", value: words, "aria-label": `Value of ${attribute}`, "data-key": "e", onchange: edit }),
    value.confidence === null ? null : el("span", { class: "soft" }, `${certainty} ${value.confidence.toFixed(2)}`),
    el("button", { id: `accept-${id}`, "data-key": "a", "aria-pressed": Boolean(value.accepted), onclick: accept }, "Accept"),
    el("button", { id: `reject-${id}`, "data-key": "r", onclick: reject }, "Reject"));
}

function attributeRow(doc, attribute, number) {
  const values = answerOf(doc)[attribute];
  const hint = values.length ? "Another value" : "No value";
  const typed = el("input", { id: `type-${attribute}`, class: "grow", placeholder: hint, "aria-label": `Add to ${attribute}` });
  typed.addEventListener("keydown", onEnter((words) => put(doc, attribute, words)));
  const add = el("button", { id: `add-${attribute}`, onclick: () => put(doc, attribute, typed.value) }, "Add");
  return el("div", { class: "attribute" },
    el("h3", { title: questions[attribute] }, number < 9 ? el("kbd", {}, number + 1) : null, ` ${spaced(attribute)}`),
    el("div", {}, values.map((value, index) => valueRow(doc, attribute, value, index)), el("div", { class: "bar" }, typed, add)));
}

const kind = {
  attributes: Object.keys(questions),
  certainty,
  keys: [["t", "into the text, where Shift and the arrows select"], ["1-9", "add the selection"], ["v", "next value"], ["a", "accept"], ["r", "reject"], ["e", "edit"]],
  first: (doc) => Object.fromEntries(kind.attributes.map((name) => [name, found(doc, name)])),
  confirmed: (doc, answer) => answer,
  marks: (doc, answer, isChecked) =>
    kind.attributes.flatMap((label) => answer[label].map((value) => ({ ...value, label: spaced(label), accepted: isChecked || value.accepted }))),
  editor: (doc) => kind.attributes.map((attribute, number) => attributeRow(doc, attribute, number)),
  values: (doc, answer, attribute) => answer[attribute].map((value) => wordsOf(doc, value)),
  year: (doc) => doc.year,
  confidence: (doc, attribute) => Math.min(1, ...(attribute ? [attribute] : kind.attributes).flatMap((name) => confidences(doc, name))),

  rightMeans: "answers, one for each document and attribute, needed no correction",
  judge(doc, answer) {
    const wordsIn = (values) => JSON.stringify([...new Set(values.map((value) => wordsOf(doc, value)))].sort());
    return kind.attributes.map((name) => wordsIn(answer[name]) === wordsIn(found(doc, name)));
  },

  cells(doc, answer) {
    const points = (offset) => Array.from(textOf(doc).slice(0, offset)).length;
    const cells = {};
    for (const name of kind.attributes.filter((name) => placesIn(answer[name]) !== placesIn(found(doc, name)))) {
      cells[name] = kind.values(doc, answer, name).join(" | ");
      cells[`${name}_offsets`] = answer[name].map((value) => `[${points(value.start)}, ${points(value.end)})`).join(" | ");
      cells[`${name}_${certainty}`] = cells[`${name}_number`] = "";
    }
    return cells;
  },

  press(doc, key) {
    const row = document.activeElement.closest(".value");
    const rows = [...document.querySelectorAll(".value")];
    if (key === "v") rows[(rows.indexOf(row) + 1) % rows.length]?.querySelector("button").focus();
    else if (key === "e") row?.querySelector("input").select();
    else if (key === "a" || key === "r") row?.querySelector(`[data-key="${key}"]`).click();
    else if (/^[1-9]$/.test(key) && kind.attributes[key - 1]) put(doc, kind.attributes[key - 1], "");
    else return false;
    return true;
  },
};
