// The documents with their mentions marked.

const BLOCK_CHARACTERS = 3000;
const [UNSURE, SURE] = [0.5, 0.8];
const NO_NAMES = "No names were found in this text.";
const mentionOf = new WeakMap();

// Replaces the entity numbers of `view_data` by objects.
function unpack({ id, text, groups, entities, links, relations }) {
  for (const entity of entities) entity.related = new Map();
  for (const [a, b, relatedness] of relations) {
    entities[a].related.set(entities[b], relatedness);
    entities[b].related.set(entities[a], relatedness);
  }
  // Offsets count code points, but JavaScript strings count UTF-16 units.
  const characters = /[\ud800-\udfff]/.test(text) ? Array.from(text) : text;
  const doc = {
    id,
    text,
    groups,
    characters,
    slice: (start, end) => (characters === text ? text.slice(start, end) : characters.slice(start, end).join("")),
  };
  const candidate = ([entity, scores, attention, contributions]) => ({ entity: entities[entity], scores, attention, contributions });
  doc.links = links.map((link, number) => ({
    ...link,
    doc,
    number,
    entity: entities[link.entity] ?? null,
    candidates: link.candidates.map(candidate),
    pieces: [],
  }));
  return doc;
}

// A stretch of text that lies in the same mentions throughout. A click selects the shortest of them.
function piece(doc, start, end, covering) {
  const link = covering.reduce((a, b) => (b.end - b.start < a.end - a.start ? b : a));
  const node = html("span", { class: "mention", role: "button", tabindex: -1 }, doc.slice(start, end));
  node.title = `${link.entity?.title ?? "NIL"} (${link.type ? `${link.type}, ` : ""}${percent(link.confidence)})`;
  node.classList.toggle("nil", !link.entity);
  node.classList.add(link.confidence < UNSURE ? "unsure" : link.confidence < SURE ? "likely" : "sure");
  node.classList.toggle("nested", covering.length > 1);
  if (end === link.end && link.entity && link.entity.title !== doc.slice(link.start, link.end)) {
    node.dataset.title = shorten(link.entity.title, 40);
  }
  mentionOf.set(node, link);
  for (const other of covering) other.pieces.push(node);
  return node;
}

// The text is cut into blocks at line ends, so that the browser lays out only the visible part of a book.
function renderDocument(doc) {
  let block = html("div", { class: "text" });
  let blockStart = 0;
  const article = html("article", {}, html("h2", { dir: "auto" }, doc.id), block);
  const edges = new Set([doc.characters.length, ...doc.links.flatMap((link) => [link.start, link.end])]);
  let [start, next, covering] = [0, 0, []];
  for (const end of [...edges].sort((a, b) => a - b)) {
    while (doc.links[next]?.start < end) covering.push(doc.links[next++]);
    covering = covering.filter((link) => link.end > start);
    if (covering.length) {
      block.append(piece(doc, start, end, covering));
    } else {
      const text = doc.slice(start, end);
      const cut = start - blockStart > BLOCK_CHARACTERS ? text.lastIndexOf("\n") + 1 : 0;
      if (cut) {
        block.append(text.slice(0, cut));
        block = article.appendChild(html("div", { class: "text" }));
        blockStart = end;
      }
      block.append(text.slice(cut));
    }
    start = end;
  }
  if (!doc.links.length) article.append(html("p", { class: "no-names muted" }, NO_NAMES));
  return article;
}
