// The report's drawings. Each takes what it shows, and a function to call with what the reader picks.

const TYPES = ["person", "organisation", "place", "work", "event", "product"];
const number = (count) => count.toLocaleString("en");
const tint = (type) => `var(--${TYPES.includes(type) ? type : type === "other" || !type ? "other" : "own"})`;
const largest = (values) => values.reduce((most, value) => Math.max(most, value), 1);

// Remembers the element, so that it can be lit when its subject is picked.
function showing(subject, element) {
  (subject.elements ??= []).push(element);
  return element;
}

function bar({ label, note, value, share, colour, hint = null, onclick }) {
  return html(
    "button",
    { class: "bar", "--share": share, "--tint": colour, title: hint, onclick },
    html("span", { class: "label" }, label, note && html("small", {}, note)),
    html("span", { class: "value" }, value),
  );
}

function entityBars(entities, pick, noteOf = (entity) => !entity.known && "unknown") {
  const most = largest(entities.map((entity) => entity.documents));
  return entities.map((entity) =>
    showing(
      entity,
      bar({
        label: entity.name,
        note: noteOf(entity),
        value: number(entity.documents),
        share: entity.documents / most,
        colour: tint(entity.type),
        hint: `${counted(entity.documents, "document")}, ${counted(entity.mentions, "mention")}`,
        onclick: () => pick(entity),
      }),
    ),
  );
}

function timesChance(pair) {
  const times = pair.passages / pair.expected;
  return `${times < 10 ? times.toFixed(1) : number(Number(times.toPrecision(2)))}×`;
}

function pairBars(pairs, pick, labelOf = (pair) => `${pair.first.name} + ${pair.second.name}`) {
  const most = largest(pairs.map((pair) => pair.score));
  return pairs.map((pair) =>
    showing(
      pair,
      bar({
        label: labelOf(pair),
        note: `${counted(pair.passages, "passage")}, ${timesChance(pair)} chance`,
        value: number(Math.round(pair.score)),
        share: pair.score / most,
        colour: "var(--focus)",
        onclick: () => pick(pair),
      }),
    ),
  );
}

const AXIS_LABELS = 7;
const isOrdered = (counts) => counts.per !== "value";

// A column for each bucket or, where buckets have no order, a bar.
function bucketChart(counts, values, colour, pick, limit = Infinity) {
  const most = largest(values);
  const marks = counts.buckets.map((bucket, place) => {
    const [share, hint] = [values[place] / most, `${bucket.value}: ${counted(values[place], "document")}`];
    const onclick = () => pick(bucket);
    const column = { "--share": share, title: hint, "aria-label": hint, onclick };
    return isOrdered(counts)
      ? html("button", column)
      : bar({ label: bucket.value, value: number(values[place]), share, colour, hint, onclick });
  });
  marks.forEach((mark, place) => showing(counts.buckets[place], mark));
  if (!isOrdered(counts)) {
    const least = Math.max(1, values.toSorted((a, b) => b - a)[limit - 1] ?? 1);
    return html("div", { class: "bars" }, marks.filter((_, place) => values[place] >= least).slice(0, limit));
  }
  return html(
    "figure",
    { class: "columns", "--tint": colour },
    html("span", { class: "scale" }, number(most)),
    html("div", { class: marks.length > 60 ? "plot dense" : "plot" }, marks),
    axis(counts),
  );
}

// The style sheet shows the ticks where there is room, and else the two ends.
function axis({ buckets }) {
  const label = (bucket) => html("span", {}, bucket.value);
  const ends = html("div", { class: "ends" }, [...new Set([buckets[0], buckets.at(-1)])].map(label));
  const step = Math.ceil(buckets.length / AXIS_LABELS);
  const ticks = buckets.map((bucket, place) =>
    html("div", {}, place % step === Math.floor(step / 2) && label(bucket)),
  );
  return html("figcaption", {}, ends, html("div", { class: "ticks" }, ticks));
}

// A row for each entity, darker where more of its documents are.
function heatMap(counts, field, entities, pick) {
  const rows = entities.map((entity) => {
    const most = largest(entity.series[field]);
    const cells = entity.series[field].map((documents, place) =>
      html("i", {
        "--share": documents / most,
        title: `${counts.buckets[place].value}: ${counted(documents, "document")}`,
      }),
    );
    const row = { class: "heat", "--tint": tint(entity.type), onclick: () => pick(entity) };
    const label = html("span", { class: "label" }, entity.name);
    return showing(
      entity,
      html("button", row, label, html("span", { class: cells.length > 60 ? "dense" : "" }, cells)),
    );
  });
  return html("div", { class: "heat-map" }, rows);
}

const LABEL_FONT = "12px system-ui, sans-serif";
const LABEL_HEIGHT = 16;

function clipped(name, length) {
  const letters = Array.from(name.length > length ? name.replace(/ \(.*\)$/, "") : name);
  return letters.length > length
    ? `${letters
        .slice(0, length - 1)
        .join("")
        .trim()}…`
    : letters.join("");
}

function drawNetwork(ties, width, pick) {
  const ruler = Object.assign(document.createElement("canvas").getContext("2d"), { font: LABEL_FONT });
  const nodes = [...new Set(ties.flatMap((tie) => [tie.first, tie.second]))];
  const most = largest(nodes.map((node) => node.documents));
  const strongest = largest(ties.map((tie) => tie.score));
  for (const node of nodes) {
    node.label = clipped(node.name, width < 500 ? 20 : 28);
    node.radius = 5 + 13 * Math.sqrt(node.documents / most);
    node.width = Math.max(2 * node.radius, ruler.measureText(node.label).width) + 12;
    node.height = 2 * node.radius + LABEL_HEIGHT + 6;
  }
  const height = layOut(nodes, ties, width);
  const pickable = (subject, label, kind) => ({
    class: kind,
    role: "button",
    "aria-label": label,
    onclick: () => pick(subject),
    onkeydown: (event) => event.key === "Enter" && pick(subject),
  });
  const edges = ties.map((tie) => {
    const { first, second } = tie;
    const d = `M${first.x} ${first.y - LABEL_HEIGHT / 2}L${second.x} ${second.y - LABEL_HEIGHT / 2}`;
    const label = `${first.name} + ${second.name}`;
    const attributes = { ...pickable(tie, label, "tie"), "--share": Math.sqrt(tie.score / strongest) };
    const parts = [svg("title", {}, label), svg("path", { d }), svg("path", { d, class: "reach" })];
    return showing(tie, svg("g", attributes, parts));
  });
  const dots = nodes.map((node) => {
    const kind = node.known ? "node" : "node unknown";
    const place = { transform: `translate(${node.x} ${node.y - LABEL_HEIGHT / 2})`, "--tint": tint(node.type) };
    const parts = [
      svg("title", {}, `${node.name}: ${counted(node.documents, "document")}`),
      svg("circle", { r: node.radius }),
      svg("text", { y: node.radius + LABEL_HEIGHT - 3 }, node.label),
    ];
    return showing(node, svg("g", { ...pickable(node, node.name, kind), ...place, tabindex: 0 }, parts));
  });
  const types = [...new Set(nodes.map((node) => node.type))];
  const key = (kind, colour, label) => html("span", { class: kind, "--tint": colour }, label);
  return [
    svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "group", "aria-label": "The network" }, edges, dots),
    html(
      "p",
      { class: "legend" },
      types.map((type) => key("known", tint(type), type ?? "untyped")),
      nodes.some((node) => !node.known) && key("unknown", "var(--muted)", "unknown name"),
    ),
  ];
}
