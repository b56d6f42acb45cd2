// How right the unchecked documents are, from a random sample of them.
const SAMPLE_SIZE = 30;
let sample = recall("sample");
const sampled = () => (sample?.positions ?? []).map((position) => data.documents[position]);

function takeSample() {
  const pool = docs.filter((doc) => stateOf(doc) === "unchecked");
  const drawn = pool.map((doc) => [Math.random(), doc.position]).sort(([a], [b]) => a - b).slice(0, SAMPLE_SIZE);
  sample = { positions: drawn.map(([, position]) => position), pool: pool.length };
  remember("sample", sample);
  showSample();
}

function showSample() {
  for (const id of ["attribute", "below", "search"]) byId(id).value = "";
  byId("state").value = "sample";
  filter();
  show("review");
  open(Math.max(shown.findIndex((doc) => !isChecked(doc)), 0));
}

// Wilson's 95% interval for the mean of the documents' shares. A document's answers are not independent, so the
// effective size is what their spread warrants: from the number of documents to the number of answers.
function estimate(judged) {
  const shares = judged.map((answers) => answers.filter(Boolean).length / answers.length);
  const count = shares.length;
  const share = shares.reduce((a, b) => a + b) / count;
  const variance = shares.reduce((sum, one) => sum + (one - share) ** 2, 0) / Math.max(count - 1, 1) / count;
  const size = variance ? Math.min(Math.max((share * (1 - share)) / variance, count), judged.flat().length) : count;
  const z = 2.045; // Student's t at 29 degrees of freedom
  const centre = (share + z ** 2 / (2 * size)) / (1 + z ** 2 / size);
  const reach = (z * Math.sqrt((share * (1 - share)) / size + z ** 2 / (4 * size ** 2))) / (1 + z ** 2 / size);
  return `${percent(share)} (95% interval: ${percent(Math.max(centre - reach, 0))} to ${percent(Math.min(centre + reach, 1))})`;
}

function verdict() {
  const drawn = sampled();
  const left = drawn.filter((doc) => !isChecked(doc)).length;
  if (left) return [el("p", {}, `${left} of the ${drawn.length} drawn documents are still to be checked.`), el("button", { onclick: showSample }, "Go on checking")];
  const judged = drawn.map((doc) => kind.judge(doc, answerOf(doc)));
  const since = sample.pool - drawn.length - docs.filter((doc) => stateOf(doc) === "unchecked").length;
  return [
    el("p", { id: "figure" }, el("strong", {}, estimate(judged)), ` of the ${kind.rightMeans}.`),
    kind.attributes.length > 1 ? el("p", {}, `${estimate(judged.map((answers) => [answers.every(Boolean)]))} of the documents were wholly right.`) : null,
    el("p", { class: "soft" }, `From ${drawn.length} documents, drawn at random from the ${sample.pool} that were unchecked then.`),
    since > 0 ? el("p", { class: "warning" }, `You have worked on ${since} others since. For a figure on what is unchecked now, draw again.`) : null,
  ].filter(Boolean);
}

function drawSample() {
  const isDone = sampled().every(isChecked);
  const canDraw = isDone && docs.some((doc) => stateOf(doc) === "unchecked");
  byId("sample").replaceChildren(
    el("h2", {}, "How right are the documents that you have not checked?"),
    el("p", {}, "The review begins with the hardest documents, so they say little about the rest. When you are ready to stop, check a random sample for a figure that you can cite."),
    ...(sample ? verdict() : []),
    ...(canDraw ? [el("p", {}, el("button", { id: "take", class: "main", onclick: takeSample }, "Draw a random sample"))] : []));
}
