// The side panel: why one mention got its answer.

const SCORES = {
  Score: "The probability that this candidate is right",
  Prior: "Its share of the links that use this name",
  Context: "How well the words around the mention fit it",
  Coherence: "Its mean relatedness to the entities chosen nearby",
};
const DRAWINGS = { Mention: drawMention, Passage: drawPassage };
let drawing = "Mention";

function showPanel(doc, link, focus = link.entity ?? link.candidates[0]?.entity) {
  const panel = byId("panel");
  const pressed = panel.contains(document.activeElement) && document.activeElement.id;
  const attention = link.candidates.find(({ entity }) => entity === focus)?.attention;
  const parts = [
    heading(doc, link),
    overlaps(doc, link),
    link.candidates.length && candidateTable(doc, link, focus),
    focus && about(focus),
    attention?.length && attentionSection(doc, link, focus, attention),
    focus && drawingSection(doc, link, focus),
  ];
  panel.replaceChildren(...parts.filter(Boolean));
  // Redrawing must not lose a keyboard user's place.
  if (pressed) byId(pressed)?.focus({ preventScroll: true });
}

function heading(doc, link) {
  const stepButton = (id, sign, by) =>
    html("button", { id, "aria-label": `${id} mention`, onclick: () => step(by) }, sign);
  const place = `${link.number + 1} / ${doc.links.length}`;
  const verdict = link.entity ? "that this is right" : "that it is not in the knowledge base";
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
    link.corrected && html("p", { id: "corrected", class: "muted" }, "Your correction decided this."),
  );
}

function overlaps(doc, link) {
  const others = doc.links.filter((other) => other !== link && other.start < link.end && link.start < other.end);
  const button = (other) =>
    html("button", { dir: "auto", onclick: () => select(doc, other) }, shorten(doc.slice(other.start, other.end), 40));
  return others.length && html("p", { id: "overlaps" }, "Overlaps", others.slice(0, 20).map(button));
}

function candidateTable(doc, link, focus) {
  const cell = (score) =>
    score === null
      ? html("td", { class: "muted", title: "Ruled out before this was computed" }, "–")
      : html("td", { class: "score", "--strength": score }, score.toFixed(2));
  const row = ({ entity, scores }, rank) =>
    html(
      "tr",
      {
        class: `${entity === link.entity ? "winner" : "loser"}${entity === focus ? " focus" : ""}`,
        onclick: () => showPanel(doc, link, entity),
      },
      html("th", { scope: "row" }, html("button", { id: `candidate-${rank}` }, html("bdi", {}, entity.title))),
      scores.map(cell),
    );
  const columns = Object.entries(SCORES).map(([name, meaning]) => html("th", { title: meaning }, name));
  return html(
    "table",
    {},
    html("thead", {}, html("tr", {}, html("th", {}, "Candidate"), columns)),
    html("tbody", {}, link.candidates.map(row)),
  );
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

function attentionSection(doc, link, focus, attention) {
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
  const range = html("small", {}, `weights ${lightest.toFixed(3)} to ${heaviest.toFixed(3)}`);
  return html("section", {}, html("h3", {}, "Attention for ", html("bdi", {}, focus.title), range), passage);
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

