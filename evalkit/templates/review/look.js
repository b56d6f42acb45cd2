// A first look at the whole result, with her corrections: what is found how often, over time or by a column.
const MOST_ROWS = 60;
const look = { attribute: kind.attributes[0], by: null };
const valuesOf = (doc, attribute) => kind.values(doc, answerOf(doc), attribute);
const yearOf = (doc) => kind.year(doc, answerOf(doc));
const byCount = (a, b) => b[1].length - a[1].length;

function commonest(group, attribute, count) {
  const spellings = Map.groupBy(group.flatMap((doc) => valuesOf(doc, attribute)), (value) => value.toLowerCase());
  return [...spellings].sort(byCount).slice(0, count).map(([, values]) => `${values[0]} (${values.length})`).join(", ");
}

function shareCell(count, total, words) {
  return el("td", {}, el("div", { class: "share", style: `--share: ${percent(count / total)}` }, words));
}

function foundCell(group, attribute) {
  const count = group.filter((doc) => valuesOf(doc, attribute).length).length;
  return shareCell(count, group.length, `${percent(count / group.length)} (${count})`);
}

function table(titles, rows) {
  return el("table", { style: `--others: ${titles.length - 1}` }, el("thead", {}, el("tr", {}, titles.map((title) => el("th", { scope: "col" }, title)))),
    el("tbody", {}, rows.map(([name, ...cells]) => el("tr", {}, el("th", { scope: "row" }, name), cells))));
}

// The ways to group documents: by time where there is a date, and by each of her columns.
function groupings() {
  const step = (years, suffix) => (doc) => (yearOf(doc) === null ? "" : `${Math.floor(yearOf(doc) / years) * years}${suffix}`);
  const overTime = docs.some((doc) => yearOf(doc) !== null) ? [["time, in decades", step(10, "s")], ["time, in years", step(1, "")]] : [];
  const hers = data.header.slice(0, data.hers).map((title, n) => [title, (doc) => doc.cells[n]]).toSpliced(data.textAt, 1);
  return new Map([...overTime, ...hers]);
}

function grouped(keyOf, isTime) {
  const groups = [...Map.groupBy(docs, (doc) => keyOf(doc) || "(none)")].sort(byCount);
  const rest = isTime ? [] : groups.splice(MOST_ROWS).flatMap(([, group]) => group);
  groups.sort(([a], [b]) => a.localeCompare(b, "en", { numeric: true }));
  return rest.length ? [...groups, ["(all others)", rest]] : groups;
}

function chooser(label, name, choices) {
  const choose = (event) => { look[name] = event.target.value; draw(); };
  const options = choices.map((choice) => el("option", { value: choice, selected: choice === look[name] ? "" : null }, choice));
  return el("label", {}, `${label} `, el("select", { id: `look-${name}`, onchange: choose }, options));
}

function drawLook() {
  const ways = groupings();
  look.by ??= [...ways.keys()][0];
  const groups = grouped(ways.get(look.by), look.by.startsWith("time, "));
  const largest = Math.max(...groups.map(([, group]) => group.length));
  const whole = kind.attributes.map((name) => [spaced(name), foundCell(docs, name), el("td", {}, commonest(docs, name, 8))]);
  const parts = groups.map(([name, group]) =>
    [name, shareCell(group.length, largest, group.length), foundCell(group, look.attribute), el("td", {}, commonest(group, look.attribute, 3))]);
  byId("look").replaceChildren(
    el("div", { class: "card", id: "whole" },
      el("h2", {}, `All ${docs.length.toLocaleString("en")} documents`),
      el("p", { class: "soft" }, "The model's values, with your corrections. What you have not checked may be wrong."),
      table(["Attribute", "Found in", "Most frequent"], whole)),
    el("div", { class: "card", id: "parts" },
      el("div", { class: "bar" }, chooser("Show", "attribute", kind.attributes), chooser("by", "by", [...ways.keys()])),
      table([look.by, "Documents", "Found in", "Most frequent"], parts)));
}
