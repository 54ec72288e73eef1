// The report's page: its cards, and the panel of what the reader has picked.

const PLURALS = { person: "People", other: "Other", untyped: "Without a type" };
const HEAT_ROWS = 12;
const PANEL_ROWS = 5;

const report = JSON.parse(byId("data").textContent);
const { entities, pairs } = report;
for (const pair of pairs) [pair.first, pair.second] = [entities[pair.first], entities[pair.second]];
for (const counts of report.by) for (const bucket of counts.buckets) bucket.counts = counts;
const busiest = entities.toSorted((a, b) => b.documents - a.documents).slice(0, HEAT_ROWS);
const among = (all, numbers) => numbers.map((place) => all[place]);
const pairsOf = (entity) => pairs.filter((pair) => pair.first === entity || pair.second === entity);
const partner = (pair, entity) => (pair.first === entity ? pair.second : pair.first);
const heading = (type) =>
  PLURALS[type] ?? (TYPES.includes(type) ? `${type[0].toUpperCase()}${type.slice(1)}s` : type);
const byField = (counts) =>
  `By ${counts.field}${isOrdered(counts) && counts.per !== "range" ? `, per ${counts.per}` : ""}`;

function card(kind, title, note, ...content) {
  return html("section", { class: `card ${kind}` }, html("h3", {}, title, html("small", {}, note)), ...content);
}

const section = (id, title, note, ...content) =>
  html("section", { id }, html("h2", {}, title), html("p", { class: "muted" }, note), ...content);
const orElse = (rows, text) => (rows.length ? rows : html("p", { class: "muted" }, text));

function examples(subject) {
  const piece = (each) =>
    Array.isArray(each)
      ? html(each[2] ? "mark" : "span", { title: each[1] ?? "An unknown name" }, each[0])
      : each;
  return [
    html("h3", {}, "Example passages"),
    ...subject.examples.map((example) =>
      html(
        "blockquote",
        {},
        html("p", {}, example.pieces.map(piece)),
        html("footer", {}, html("b", {}, example.document), example.meta && ` · ${example.meta}`),
      ),
    ),
  ];
}

function aboutEntity(entity) {
  const isWebPage = /^https?:\/\//i.test(entity.url ?? "");
  const ties = pairsOf(entity)
    .sort((a, b) => b.score - a.score)
    .slice(0, PANEL_ROWS);
  const facts = [entity.type, counted(entity.documents, "document"), counted(entity.mentions, "mention")];
  return [
    html("h2", {}, isWebPage ? html("a", { href: entity.url, target: "_blank" }, entity.name) : entity.name),
    html(
      "p",
      { class: "muted" },
      [...facts, entity.entity_id !== entity.name && entity.entity_id].filter(Boolean).join(" · "),
    ),
    ties.length > 0 && html("h3", {}, "Goes with", html("small", {}, "score")),
    html(
      "div",
      {},
      pairBars(ties, pick, (pair) => partner(pair, entity).name),
    ),
    ...examples(entity),
    ...report.by.flatMap((counts, field) => [
      html("h3", {}, byField(counts), html("small", {}, "documents")),
      bucketChart(counts, entity.series[field], tint(entity.type), pick, PANEL_ROWS),
    ]),
  ];
}

function aboutPair(pair) {
  return [
    html("h2", {}, `${pair.first.name} + ${pair.second.name}`),
    html(
      "p",
      { class: "muted" },
      `Together in ${counted(pair.passages, "passage")} of ${counted(pair.documents, "document")}, ` +
        `which is ${timesChance(pair)} what chance would give.`,
    ),
    html("h3", {}, "Each of them", html("small", {}, "documents")),
    html("div", {}, entityBars([pair.first, pair.second], pick)),
    ...examples(pair),
  ];
}

function aboutBucket(bucket) {
  const rows = entityBars(bucket.entities, (row) => {
    const entity = entities.find((each) => each.entity_id === row.entity_id && each.name === row.name);
    if (entity) pick(entity);
  });
  return [
    html("h2", {}, `${bucket.counts.field}: ${bucket.counts.per === "week" ? "week of " : ""}${bucket.value}`),
    html(
      "p",
      { class: "muted" },
      `${counted(bucket.documents, "document")} · ${counted(bucket.mentions, "mention")}`,
    ),
    html("h3", {}, "Most mentioned", html("small", {}, "documents")),
    html("div", {}, orElse(rows, "Nothing.")),
  ];
}

let picked = null;

function light() {
  for (const element of document.querySelectorAll(".picked, .near")) element.classList.remove("picked", "near");
  const ties = picked?.first ? [picked] : pairsOf(picked).filter((pair) => network.includes(pair));
  for (const subject of ties.flatMap((pair) => [pair, pair.first, pair.second])) {
    for (const element of subject.elements ?? []) element.classList.add("near");
  }
  for (const element of picked?.elements ?? []) element.classList.add("picked");
  drawing.classList.toggle("focused", Boolean(drawing.querySelector(".picked")));
}

function show(subject) {
  const about = subject.counts ? aboutBucket : subject.first ? aboutPair : aboutEntity;
  const close = html("button", { id: "close", "aria-label": "Close", onclick: () => pick(null) }, "×");
  byId("panel").replaceChildren(close, ...about(subject).filter(Boolean));
  byId("panel").scrollTop = 0;
}

function pick(subject) {
  picked = subject === picked ? null : subject;
  if (picked) show(picked);
  document.body.classList.toggle("open", Boolean(picked));
  light();
}

function fieldSection(counts, field) {
  const left = [
    counts.other && `${counted(counts.other, "document")} with another value`,
    counts.missing && `${counted(counts.missing, "document")} without one`,
  ].filter(Boolean);
  const values = counts.buckets.map((bucket) => bucket.documents);
  return section(
    `field-${field}`,
    byField(counts),
    `Pick one to see who is mentioned in it.${left.length ? ` Not shown: ${left.join(", and ")}.` : ""}`,
    html(
      "div",
      { class: isOrdered(counts) ? "card timeline" : "card" },
      bucketChart(counts, values, "var(--link)", pick),
      isOrdered(counts) && heatMap(counts, field, busiest, pick),
    ),
  );
}

const network = among(pairs, report.network);
const drawing = html("div", {
  class: "card",
  id: "drawing",
  onclick: (event) => event.target.matches("svg") && pick(null),
});
const totals = {
  documents: report.documents,
  mentions: report.mentions,
  "known entities": report.known_entities,
  "unknown names": report.unknown_entities,
};
const unknownBars = entityBars(among(entities, report.unknown), pick, (entity) => entity.type);

document.querySelector("main").append(
  html(
    "dl",
    {},
    Object.entries(totals).map(([name, count]) =>
      html("div", {}, html("dt", {}, name), html("dd", {}, number(count))),
    ),
  ),
  section(
    "network",
    "Who goes with whom",
    "A line joins two that share passages more than by chance. Pick a name or a line to read some.",
    drawing,
  ),
  section(
    "types",
    "Most mentioned",
    "By the number of documents that name each.",
    html(
      "div",
      { class: "cards" },
      orElse(
        report.types.map(([type, listed]) =>
          card("", heading(type), "documents", entityBars(among(entities, listed), pick)),
        ),
        "No names were found.",
      ),
    ),
  ),
  html(
    "div",
    { class: "cards" },
    section(
      "pairs",
      "Together more than by chance",
      "The score grows with the evidence.",
      card("", "Pair", "score", orElse(pairBars(among(pairs, report.together), pick), "None.")),
    ),
    section(
      "unknown",
      "Recurring unknown names",
      "The knowledge base lacks these.",
      card("", "Name", "documents", orElse(unknownBars, "None.")),
    ),
  ),
  ...report.by.map(fieldSection),
);

// A narrow page has room for the first ties only.
let drawnWidth = 0;
new ResizeObserver(([{ contentRect }]) => {
  const width = Math.round(contentRect.width);
  if (width < 100 || Math.abs(width - drawnWidth) < 40) return;
  drawnWidth = width;
  const ties = network.slice(0, Math.max(24, width / 14));
  requestAnimationFrame(() => {
    drawing.replaceChildren(
      ...(ties.length ? drawNetwork(ties, width, pick) : ["No two entities go together more than by chance."]),
    );
    light();
  });
}).observe(drawing);

// On a phone the panel takes the lower half, where the reader may just have tapped.
document.querySelector("main").addEventListener("click", (event) => {
  event.target.closest(".picked")?.scrollIntoView({ block: "nearest" });
});

if (entities.length) show(busiest[0]);
