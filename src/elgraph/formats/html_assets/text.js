// The documents with their mentions marked, and which mention is selected.

const BLOCK_CHARACTERS = 3000;
const UNSURE = 0.5;
const mentionOf = new WeakMap();
let documents = [];
let selection = null;

// Replaces the entity numbers of `view_data` by objects.
function unpack({ id, text, entities, links, relations }) {
  for (const entity of entities) entity.related = new Map();
  for (const [a, b, relatedness] of relations) {
    entities[a].related.set(entities[b], relatedness);
    entities[b].related.set(entities[a], relatedness);
  }
  // Offsets count code points, but JavaScript strings count UTF-16 units.
  const characters = /[\ud800-\udfff]/.test(text) ? Array.from(text) : text;
  return {
    id,
    characters,
    slice: (start, end) => (characters === text ? text.slice(start, end) : characters.slice(start, end).join("")),
    links: links.map((link, number) => ({
      ...link,
      number,
      entity: entities[link.entity] ?? null,
      candidates: link.candidates.map(([entity, scores, attention]) => ({ entity: entities[entity], scores, attention })),
      pieces: [],
    })),
  };
}

// A stretch of text that lies in the same mentions throughout. A click selects the shortest of them.
function piece(doc, start, end, covering) {
  const link = covering.reduce((a, b) => (b.end - b.start < a.end - a.start ? b : a));
  const node = html("span", { class: "mention", role: "button", tabindex: 0 }, doc.slice(start, end));
  node.title = `${link.entity?.title ?? "NIL"} (${link.type ? `${link.type}, ` : ""}${percent(link.confidence)})`;
  node.classList.toggle("nil", !link.entity);
  node.classList.toggle("unsure", link.confidence < UNSURE);
  node.classList.toggle("nested", covering.length > 1);
  if (end === link.end && link.entity && link.entity.title !== doc.slice(link.start, link.end)) {
    node.dataset.title = shorten(link.entity.title, 40);
  }
  mentionOf.set(node, [doc, link]);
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
  return article;
}

function select(doc, link, focus) {
  for (const node of selection?.link.pieces ?? []) node.classList.remove("selected");
  for (const node of link.pieces) node.classList.add("selected");
  if (selection) link.pieces[0]?.scrollIntoView({ block: "nearest" });
  selection = { doc, link };
  byId("jump").selectedIndex = documents.indexOf(doc);
  showPanel(doc, link, focus);
}

// Moves to the next or previous mention, across documents.
function step(by) {
  if (!selection) return;
  const link = selection.doc.links[selection.link.number + by];
  if (link) return select(selection.doc, link);
  const linked = documents.filter((doc) => doc.links.length);
  const doc = linked.at((linked.indexOf(selection.doc) + by) % linked.length);
  select(doc, doc.links.at(by > 0 ? 0 : -1));
}

function showDocuments(data) {
  documents = data.map(unpack);
  selection = null;
  byId("documents").replaceChildren();
  byId("jump").replaceChildren();
  for (const doc of documents) {
    doc.article = byId("documents").appendChild(renderDocument(doc));
    byId("jump").append(html("option", {}, shorten(doc.id, 50)));
  }
  byId("jump").hidden = documents.length < 2;
  const links = documents.flatMap((doc) => doc.links);
  const nil = links.filter((link) => !link.entity).length;
  const counts = [counted(documents.length, "document"), counted(links.length, "mention"), `${nil} NIL`];
  byId("summary").textContent = documents.length ? counts.join(" · ") : "";
  const first = documents.find((doc) => doc.links.length);
  if (first) select(first, first.links[0]);
  else byId("panel").replaceChildren(html("p", { class: "empty" }, "No mentions to explain."));
}

function selectTarget(event) {
  if (!mentionOf.has(event.target)) return;
  event.preventDefault();
  select(...mentionOf.get(event.target));
}

byId("documents").addEventListener("click", selectTarget);
byId("jump").addEventListener("change", (event) => {
  const doc = documents[event.target.selectedIndex];
  if (doc.links.length) select(doc, doc.links[0]);
  doc.article.scrollIntoView();
});
document.addEventListener("keydown", (event) => {
  if (event.target.matches("textarea, select") || event.altKey || event.ctrlKey || event.metaKey) return;
  if (event.key === "Enter" || event.key === " ") selectTarget(event);
  if (event.key === "ArrowRight") step(1);
  if (event.key === "ArrowLeft") step(-1);
});
showDocuments(JSON.parse(byId("data").textContent));

