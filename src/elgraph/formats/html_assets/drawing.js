// Two drawings of the candidate subgraph: around one mention, and for the passage around it.

const NEARBY_MENTIONS = 40; // as many as are linked together
const DRAWN_CANDIDATES = 8;
const PASSAGE_NAMES = 14;
const PASSAGE_CANDIDATES = 4;

function nearbyLinks(doc, link) {
  return doc.links
    .slice(Math.max(0, link.number - NEARBY_MENTIONS), link.number + NEARBY_MENTIONS + 1)
    .sort((a, b) => Math.abs(a.number - link.number) - Math.abs(b.number - link.number));
}

// The best candidates, always with the winner among them.
function drawnEntities(link, limit) {
  const entities = link.candidates.slice(0, limit).map((candidate) => candidate.entity);
  return link.entity && !entities.includes(link.entity) ? [link.entity, ...entities] : entities;
}

function edge(kind, path, strength, hint) {
  return svg("path", { class: `edge ${kind}`, d: path, "--strength": strength }, svg("title", {}, hint));
}

function relationEdge(from, to, path, active) {
  const relatedness = from.related.get(to);
  const hint = `${from.title} – ${to.title}: relatedness ${relatedness.toFixed(2)}`;
  return edge(active ? "relation active" : "relation", path, relatedness, hint);
}

function box(kind, { x, y, width }, label, onclick) {
  return svg(
    "g",
    { class: `node ${kind}`, onclick },
    svg("title", {}, label),
    svg("rect", { x, y: y - 13, width, height: 26, rx: 7 }),
    svg("text", { x: x + width / 2, y: y + 4, "text-anchor": "middle" }, fitted(label, width - 10)),
  );
}

const ruler = document.createElement("canvas").getContext("2d");
ruler.font = "11px system-ui, sans-serif";

function fitted(label, width) {
  let length = 44;
  while (length > 5 && ruler.measureText(shorten(label, length)).width > width) length -= 1;
  return shorten(label, length);
}

// Columns: the mention, its candidates, and the entities chosen nearby that are related to them.
function drawMention(doc, link, focus) {
  const candidates = drawnEntities(link, DRAWN_CANDIDATES);
  if (!candidates.includes(focus)) candidates.push(focus);
  // The ties of the selected candidate come before all others.
  const tie = (candidate, entity) => (candidate.related.has(entity) ? candidate.related.get(entity) + (candidate === focus) : 0);
  const pull = (entity) => Math.max(...candidates.map((candidate) => tie(candidate, entity)));
  const linkOf = new Map();
  for (const other of nearbyLinks(doc, link)) {
    const isNew = other.entity && !linkOf.has(other.entity) && !candidates.includes(other.entity);
    if (isNew && pull(other.entity) > 0) linkOf.set(other.entity, other);
  }
  const neighbours = [...linkOf.keys()].sort((a, b) => pull(b) - pull(a)).slice(0, 6);

  const height = 34 * Math.max(1, candidates.length, neighbours.length);
  const column = (x, width, count) => (row) => ({ x, width, y: 22 + (height * (row + 0.5)) / count });
  const origin = column(1, 84, 1)(0);
  const [middle, right] = [column(118, 164, candidates.length), column(375, 164, neighbours.length)];
  const curve = (from, to) => {
    const [start, half] = [from.x + from.width, (from.x + from.width + to.x) / 2];
    return `M${start} ${from.y}C${half} ${from.y} ${half} ${to.y} ${to.x} ${to.y}`;
  };
  const caption = (x, text) => svg("text", { class: "caption", x, y: 10, "text-anchor": "middle" }, text);

  return svg(
    "svg",
    { viewBox: `0 0 540 ${height + 24}`, role: "img", "aria-label": "The mention's subgraph" },
    caption(43, "Mention"),
    caption(200, candidates.length ? "Candidates" : "No candidates"),
    caption(457, neighbours.length ? "Chosen nearby" : "Nothing related nearby"),
    candidates.flatMap((candidate, row) => {
      const score = link.candidates.find(({ entity }) => entity === candidate)?.scores[0] ?? link.confidence;
      const kind = candidate === link.entity ? "candidate won" : "candidate";
      return [
        edge(kind, curve(origin, middle(row)), score, `${candidate.title}: score ${score.toFixed(2)}`),
        ...neighbours.map(
          (other, place) =>
            candidate.related.has(other) &&
            relationEdge(candidate, other, curve(middle(row), right(place)), candidate === focus),
        ),
      ];
    }),
    box("name", origin, doc.slice(link.start, link.end), () => select(doc, link)),
    candidates.map((candidate, row) => {
      const kind = `${candidate === link.entity ? "winner" : "loser"}${candidate === focus ? " focus" : ""}`;
      return box(kind, middle(row), candidate.title, () => showPanel(doc, link, candidate));
    }),
    neighbours.map((other, row) =>
      box("neighbour", right(row), other.title, () => select(doc, linkOf.get(other))),
    ),
  );
}

// A ring of candidates, grouped by mention. Chords join related candidates of which at least one won.
function drawPassage(doc, selected, focus) {
  const distinct = new Map();
  for (const link of nearbyLinks(doc, selected)) {
    const key = `${doc.slice(link.start, link.end)}\n${link.entity?.title}`;
    if (!distinct.has(key) && drawnEntities(link, 1).length) distinct.set(key, link);
  }
  const links = [...distinct.values()].slice(0, PASSAGE_NAMES).sort((a, b) => a.number - b.number);
  const groups = links.map((link) => drawnEntities(link, PASSAGE_CANDIDATES));
  const step = 360 / (groups.flat().length + groups.length);
  const radius = 128;
  const point = (angle, distance) =>
    [Math.cos, Math.sin].map((part) => (distance * part((angle * Math.PI) / 180)).toFixed(1)).join(" ");

  const nodes = [];
  const arcs = links.map((link, group) => {
    const first = -90 + step * (nodes.length + group + 1);
    groups[group].forEach((entity, place) => nodes.push({ link, entity, angle: first + step * place }));
    const [from, to] = [first - step * 0.4, nodes.at(-1).angle + step * 0.4];
    const path = `M${point(from, radius)}A${radius} ${radius} 0 ${+(to - from > 180)} 1 ${point(to, radius)}`;
    const kind = link === selected ? "group focus" : "group";
    return svg("path", { class: kind, d: path }, svg("title", {}, doc.slice(link.start, link.end)));
  });
  const won = (node) => node.entity === node.link.entity;
  const focused = (node) => node.link === selected && node.entity === focus;
  const chords = nodes.flatMap((a, index) =>
    nodes.slice(0, index).map((b) => {
      if (a.link === b.link || !a.entity.related.has(b.entity) || !(won(a) || won(b))) return null;
      const path = `M${point(a.angle, radius - 7)}Q0 0 ${point(b.angle, radius - 7)}`;
      const chord = relationEdge(a.entity, b.entity, path, focused(a) || focused(b));
      chord.classList.add(won(a) && won(b) ? "chosen" : "faint");
      return chord;
    }),
  );
  const dots = nodes.map((node) => {
    const side = node.angle > 90 ? -1 : 1;
    return svg(
      "g",
      {
        class: `dot ${won(node) ? "winner" : "loser"}${focused(node) ? " focus" : ""}`,
        transform: `rotate(${side < 0 ? node.angle - 180 : node.angle})`,
        onclick: () => select(doc, node.link, node.entity),
      },
      svg("title", {}, `${doc.slice(node.link.start, node.link.end)} → ${node.entity.title}`),
      svg("circle", { cx: side * radius, r: won(node) ? 5 : 3 }),
      svg(
        "text",
        { x: side * (radius + 12), y: 4, "text-anchor": side < 0 ? "end" : "start" },
        fitted(node.entity.title, 116),
      ),
    );
  });
  const attributes = { viewBox: "-270 -270 540 540", role: "img", "aria-label": "The passage's subgraph" };
  return svg("svg", attributes, arcs, chords, dots);
}

