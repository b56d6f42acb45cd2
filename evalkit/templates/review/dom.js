// The page's data, and what builds its elements. Strings only ever become text nodes.
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const textOf = (doc) => doc.cells[data.textAt];
const folded = (words) => words.trim().split(/\s+/).join(" ");
const comparable = (words) => words.normalize().toLowerCase();
const spaced = (name) => name.replaceAll("_", " ");
const percent = (share) => `${Math.round(100 * share)}%`;
const say = (message) => { byId("message").textContent = message; };

function el(tag, attributes, ...children) {
  const isDrawn = ["svg", "rect", "polygon", "line", "text"].includes(tag);
  const node = isDrawn ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child !== null));
  return node;
}

const onEnter = (action) => (event) => { if (event.key === "Enter") action(event.target.value); };

// A letter with its accents composed or not, and any apostrophe for another: she cannot see which the text has.
function patternOf(letter) {
  if ("'‘’".includes(letter)) return "['‘’]";
  const forms = new Set([letter, letter.normalize("NFD")]);
  return `(?:${[...forms].map((form) => form.replace(/[.*+?^$(){}|[\]\\]/g, "\\$&")).join("|")})`;
}

// Every place where these words stand in the text, in any case and with any spacing.
function placesOf(words, text, gap = "\\s+") {
  const pattern = folded(words).normalize().split(" ").map((word) => Array.from(word, patternOf).join("")).join(gap) + "(?!\\p{M})";
  const isLetter = (at) => /[\p{L}\p{M}\p{N}]/u.test(text[at] ?? "");
  return Array.from(text.matchAll(new RegExp(pattern, "giu")), (match) => {
    const end = match.index + match[0].length;
    return { start: match.index, end, isWhole: !isLetter(match.index - 1) && !isLetter(end) };
  });
}

// The text, cut at each end of each mark, since marks may overlap. It takes a caret, and no edits.
function markedText(text, marks) {
  const cuts = [...new Set([0, text.length, ...marks.flatMap((mark) => [mark.start, mark.end])])].sort((a, b) => a - b);
  const pieces = cuts.slice(1).map((end, n) => {
    const words = text.slice(cuts[n], end);
    const over = marks.filter((mark) => mark.start <= cuts[n] && end <= mark.end);
    const labels = over.filter((mark) => mark.end === end && mark.label).map((mark) => mark.label);
    const look = over.every((mark) => mark.accepted) ? "accepted" : null;
    return over.length ? el("mark", { class: look, "data-label": labels.join(", ") || null }, words) : words;
  });
  return el("div", {
    id: "text", class: "text", contenteditable: "true", inputmode: "none", spellcheck: "false", role: "textbox", dir: "auto",
    "aria-label": "The text", "aria-readonly": "true", "aria-multiline": "true",
    onbeforeinput: (event) => event.preventDefault(),
  }, pieces);
}

// The words that are selected in the text, without the space around them.
function selectedSpan() {
  const box = byId("text");
  const range = getSelection().rangeCount ? getSelection().getRangeAt(0) : null;
  if (!range || !box.contains(range.commonAncestorContainer) || !range.toString().trim()) return null;
  const before = new Range();
  before.setStart(box, 0);
  before.setEnd(range.startContainer, range.startOffset);
  const words = range.toString();
  const start = before.toString().length + words.length - words.trimStart().length;
  return { start, end: start + words.trim().length };
}
