// The side panel: why one mention got its answer.

const SCORES = {
  Score: "the probability that this candidate is right",
  Prior: "its share of the links that use this name",
  Context: "how well the words around the mention fit it",
  Coherence: "its mean relatedness to the entities chosen nearby",
};
const GROUPS = {
  name: "How often and how well it fits the name",
  popularity: "How much the wiki links to it",
  "nearby words": "Its keywords, and the wording",
  topic: "How near the text's topic is to its own",
  type: "Whether it has the type that the text suggests",
  "related entities": "Its ties to the text's other entities",
};
// Each makes a section for under the answer. The service's page adds one.
const extraSections = [];
const DRAWINGS = { Mention: drawMention, Passage: drawPassage };
let drawing = "Mention";

function showPanel(doc, link, focus = link.entity ?? link.candidates[0]?.entity) {
  const panel = byId("panel");
  const pressed = panel.contains(document.activeElement) && document.activeElement.id;
  const attention = link.candidates.find(({ entity }) => entity === focus)?.attention;
  const parts = [
    heading(doc, link),
    ...extraSections.map((section) => section(doc, link)),
    overlaps(doc, link),
    link.candidates.length && candidateTable(doc, link, focus),
    link.candidates.length && scoreKey(),
    contributionSection(doc, link, focus),
    focus && about(focus),
    focus && drawingSection(doc, link, focus),
    attention?.length && attentionSection(doc, link, attention),
  ];
  panel.replaceChildren(...parts.filter(Boolean));
  // Redrawing must not lose a keyboard user's place.
  if (pressed) byId(pressed)?.focus({ preventScroll: true });
}

function showEmptyPanel(message) {
  byId("panel").replaceChildren(html("p", { class: "empty" }, message));
}

function heading(doc, link) {
  const stepButton = (id, sign, by) =>
    html("button", { id, "aria-label": `${id} mention`, onclick: () => step(by) }, sign);
  const place = `${route.indexOf(link) + 1} / ${route.length}`;
  const verdict = link.entity ? "that this is right" : "that none of the likely candidates is right";
  return html(
    "section",
    { class: link.entity ? "answer" : "answer nil" },
    html("nav", {}, stepButton("previous", "‹", -1), place, stepButton("next", "›", 1)),
    html(
      "h2",
      {},
      html("bdi", { id: "name" }, doc.slice(link.start, link.end)),
      html("span", { class: "muted" }, " → "),
      html("bdi", { id: "answer" }, link.entity?.title ?? "NIL"),
    ),
    html("p", { class: "muted" }, html("b", {}, percent(link.confidence)), ` confidence ${verdict}`),
    html("p", { id: "identity", class: "muted" }, link.type && `${link.type} · `, html("bdi", {}, link.entity_id)),
    html("p", { id: "reason", dir: "auto" }, link.reason ?? (link.corrected && "Your correction decided this.")),
  );
}

function overlaps(doc, link) {
  const others = doc.links.filter((other) => other !== link && other.start < link.end && link.start < other.end);
  const button = (other) =>
    html("button", { dir: "auto", onclick: () => select(doc, other) }, shorten(doc.slice(other.start, other.end), 40));
  return others.length && html("p", { id: "overlaps" }, "Overlaps", others.slice(0, 20).map(button));
}

// Your own entities may share a title.
function distinctTitle(link, entity) {
  const isShared = link.candidates.some((other) => other.entity !== entity && other.entity.title === entity.title);
  return isShared && entity.reference ? `${entity.title} (${entity.reference})` : entity.title;
}

function candidateTable(doc, link, focus) {
  const cell = (score) =>
    score === null
      ? html("td", { class: "muted", title: "Ruled out before this was computed" }, "–")
      : html("td", { class: "score", "--strength": score }, (Math.round(100 * score) / 100).toFixed(2));
  const row = ({ entity, scores }, rank) =>
    html(
      "tr",
      {
        class: `${entity === link.entity ? "winner" : "loser"}${entity === focus ? " focus" : ""}`,
        onclick: () => showPanel(doc, link, entity),
      },
      html("th", { scope: "row" }, html("button", { id: `candidate-${rank}` }, html("bdi", {}, distinctTitle(link, entity)))),
      scores.map(cell),
    );
  const columns = Object.keys(SCORES).map((name) => html("th", {}, name));
  return html(
    "table",
    {},
    html("thead", {}, html("tr", {}, html("th", {}, "Candidate"), columns)),
    html("tbody", {}, link.candidates.map(row)),
  );
}

function scoreKey() {
  const entry = ([name, meaning]) => [html("b", {}, name), `: ${meaning}. `];
  return html("p", { id: "score-key", class: "muted" }, Object.entries(SCORES).flatMap(entry));
}

function contributionSection(doc, link, focus) {
  const rank = link.candidates.findIndex(({ entity }) => entity === focus);
  const shares = link.candidates[rank]?.contributions;
  if (!shares?.length) return null;
  const widest = Math.max(1, ...shares.map(Math.abs));
  const signed = (share) => `${share <= -0.005 ? "−" : "+"}${Math.abs(share).toFixed(2)}`;
  const row = (share, at) =>
    html(
      "div",
      { class: share < 0 ? "share against" : "share", "--strength": Math.abs(share) / widest },
      html("span", {}, html("b", {}, doc.groups[at]), html("small", { class: "muted" }, GROUPS[doc.groups[at]])),
      html("span", { class: "bar" }),
      html("span", { class: "amount" }, signed(share)),
    );
  const lead = shares.reduce((sum, share) => sum + share);
  const rival = rank ? " against the best candidate" : " against the runner-up";
  const total = html("small", {}, `${signed(lead)} in all, in log odds`);
  const title = html("h3", {}, html("bdi", {}, focus.title), rival, total);
  return html("section", { id: "contributions" }, title, shares.map(row));
}

function about({ description, url, qid }) {
  // A user's own entity may have any URL. Only web addresses can be clicked.
  const address = /^https?:\/\//i.test(url)
    ? html("a", { href: url, target: "_blank", rel: "noopener noreferrer" }, url)
    : url && html("bdi", {}, url);
  return html(
    "section",
    { id: "about" },
    description && html("p", { dir: "auto" }, description),
    html("p", { class: "muted" }, address, address && qid && " · ", qid),
  );
}

function attentionSection(doc, link, attention) {
  // Weights often lie close together, so the shades span their range, and the heading states it.
  const [lightest, heaviest] = [Math.min, Math.max].map((pick) => pick(...attention.map((word) => word[2])));
  const shade = (weight) => (heaviest > lightest ? (weight - lightest) / (heaviest - lightest) : 0.5);
  const words = attention.filter(([start, end]) => end <= link.start || start >= link.end);
  const marks = [...words, [link.start, link.end, null]].sort((a, b) => a[0] - b[0]);
  const passage = html("p", { id: "attention", dir: "auto" });
  let position = marks[0][0];
  for (const [start, end, weight] of marks) {
    if (start < position) continue;
    const text = doc.slice(start, end);
    passage.append(
      shorten(doc.slice(position, start), 200),
      weight === null
        ? html("b", {}, text)
        : html("mark", { "--strength": shade(weight), title: `Weight ${weight.toFixed(3)}` }, text),
    );
    position = end;
  }
  const range = `weights ${lightest.toFixed(3)} to ${heaviest.toFixed(3)}`;
  const summary = html("summary", { class: "muted" }, `Where the Bi-LSTM looked (${range}), which need not be what decided`);
  return html("details", {}, summary, passage);
}

function drawingSection(doc, link, focus) {
  const tab = (name) => {
    const onclick = () => {
      drawing = name;
      showPanel(doc, link, focus);
    };
    return html("button", { id: `draw-${name.toLowerCase()}`, "aria-pressed": name === drawing, onclick }, name);
  };
  return html(
    "section",
    { id: "subgraph" },
    html("nav", {}, Object.keys(DRAWINGS).map(tab)),
    html("h3", {}, "Subgraph"),
    DRAWINGS[drawing](doc, link, focus),
  );
}

