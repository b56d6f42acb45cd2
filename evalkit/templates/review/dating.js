// Dates. An answer is the date that she gives: a year, a range or a day.
function yearsOf(date) {
  const [, first, last] = date.match(/^(-?\d{1,4})(?:-(\d{3,4})|-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12]\d|3[01]))?$/) ?? [];
  const years = [Number(first), Number(last ?? first)];
  return years[0] <= years[1] ? years : null;
}

function setDate(doc, typed) {
  const date = typed.replace(/\s/g, "").replace(/[–—]/, "-");
  const years = yearsOf(date);
  const { first, last } = doc.finding;
  if (date && (!years || years[0] < first - 500 || years[1] > Math.min(last + 500, new Date().getFullYear()))) {
    return say(`“${typed}” is not a date near these years. Give a year (${first}), a range (${first}-${last}) or a day (${first}-05-17).`);
  }
  change(doc, { date }, Boolean(date));
}

function plot({ first, last, curve, year, earliest, latest }) {
  const x = (at) => 20 + (360 * (at - first)) / (last - first || 1);
  const points = curve.map((height, n) => `${20 + (360 * n) / (curve.length - 1 || 1)},${80 - 0.7 * height}`);
  const ticks = [...new Set([0, 1, 2, 3, 4].map((n) => Math.round(first + (n * (last - first)) / 4)))];
  return el("svg", { class: "plot", viewBox: "0 0 400 100", role: "img", "aria-label": `How likely each year is, from ${first} to ${last}` },
    el("rect", { class: "range", x: x(earliest), width: Math.max(x(latest) - x(earliest), 2), y: 5, height: 75 }),
    el("polygon", { class: "curve", points: `20,80 ${points.join(" ")} 380,80` }),
    el("line", { x1: x(year), x2: x(year), y1: 5, y2: 80 }),
    ticks.map((tick) => el("text", { x: x(tick), y: 96, "text-anchor": "middle" }, tick)));
}

function parallels({ nearest }) {
  const items = nearest.map(([id, year, excerpt, period]) =>
    el("li", {}, `${period?.join("-") ?? year}: ${id}`, excerpt ? el("div", { class: "soft" }, excerpt) : null));
  return nearest.length ? [el("h3", {}, "The nearest dated training texts"), el("ul", {}, items)] : [];
}

const kind = {
  attributes: ["year"],
  certainty: null,
  keys: [["e", "give another date"]],
  first: (doc) => ({ date: doc.finding.checked_date }),
  confirmed: (doc, answer) => ({ date: answer.date || String(doc.finding.year) }),
  marks: (doc) => doc.finding.words.flatMap((words) => placesOf(words, textOf(doc), "[^\\p{L}\\p{N}]+").filter((place) => place.isWhole)),
  year: (doc, answer) => Math.floor((yearsOf(answer.date) ?? [doc.finding.year, doc.finding.year]).reduce((a, b) => a + b) / 2),
  values: (doc, answer) => [String(kind.year(doc, answer))],
  confidence: ({ finding }) => 1 - (finding.latest - finding.earliest) / (finding.last - finding.first + 1),
  cells: (doc, answer, isChecked) => ({ checked_date: isChecked ? answer.date : "" }),

  rightMeans: "dates lay in the model's range",
  judge({ finding }, answer) {
    const [first, last] = yearsOf(answer.date);
    return [first <= finding.latest && finding.earliest <= last];
  },

  editor(doc) {
    const { year, earliest, latest, words, is_unusual: isUnusual } = doc.finding;
    const date = el("input", { id: "date", value: answerOf(doc).date, placeholder: year, onchange: () => setDate(doc, date.value) });
    return [
      isUnusual ? el("p", { class: "warning" }, "This text is unlike all the training texts, so its date is little more than a guess.") : null,
      el("h3", {}, `${year}; four times in five, from ${earliest} to ${latest}`),
      plot(doc.finding),
      el("p", { class: "soft" }, "The curve shows how likely each year is, the band the range, and the line the year."),
      el("label", { class: "bar" }, "The right date, or range", date),
      words.length ? el("p", {}, `Words that point there: ${words.join(", ")}.`) : null,
      ...parallels(doc.finding),
    ];
  },

  press(doc, key) {
    if (key === "e") byId("date").select();
    return key === "e";
  },
};
