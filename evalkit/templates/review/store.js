// Her work: an entry in the browser's storage for each document that she has touched.
const storageKey = (name) => `evalkit:${byId("data").dataset.key}:${name}`;
let isUnsaved = false;

function recall(name) {
  try {
    return JSON.parse(localStorage.getItem(storageKey(name)));
  } catch {
    return null;
  }
}

function remember(name, value) {
  try {
    localStorage.setItem(storageKey(name), JSON.stringify(value));
  } catch {
    isUnsaved = true;
    say("This browser is not keeping your work. Download it before you leave the page.");
  }
}

data.documents.forEach((doc, position) => { doc.position = position; });
const docs = data.documents.filter((doc) => doc.finding);
for (const doc of docs) doc.work = recall(doc.position);

const answerOf = (doc) => doc.work?.answer ?? (doc.first ??= kind.first(doc));
const isChecked = (doc) => (doc.work ? doc.work.isChecked : doc.was === "yes");
const stateOf = (doc) => (isChecked(doc) ? "checked" : doc.work || doc.was === "started" ? "started" : "unchecked");

function change(doc, answer, checked = isChecked(doc)) {
  say("");
  doc.work = { answer, isChecked: checked };
  remember(doc.position, doc.work);
  drawSoon();
}

// Another tab with this page has changed something.
addEventListener("storage", () => {
  for (const doc of docs) doc.work = recall(doc.position);
  drawSoon();
});
addEventListener("beforeunload", (event) => { if (isUnsaved) event.preventDefault(); });
