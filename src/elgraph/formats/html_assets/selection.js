// Which document and mention are selected, and the ways to move on.

let documents = [];
let route = []; // all mentions, in the order in which the arrow keys visit them
let current = null; // the document that the menu names
let selection = null;

// Only the selected mention is a stop for Tab, so the panel is one press away.
function mark(link) {
  for (const [each, isSelected] of [[selection, false], [link, true]]) {
    for (const node of each?.pieces ?? []) node.classList.toggle("selected", isSelected);
    if (each?.pieces.length) each.pieces[0].tabIndex = isSelected ? 0 : -1;
  }
  if (link !== selection) byId("panel").scrollTop = 0;
  selection = link;
}

function enter(doc, link, focus) {
  mark(link ?? null);
  current = doc;
  byId("jump").selectedIndex = documents.indexOf(doc);
  if (link) showPanel(doc, link, focus);
  else showEmptyPanel(NO_NAMES);
}

const enterAtFirst = (doc) => enter(doc, route.find((link) => link.doc === doc));

function select(doc, link, focus) {
  link.pieces[0]?.scrollIntoView({ block: "nearest" });
  enter(doc, link, focus);
}

const focusSelection = () => selection?.pieces[0]?.focus({ preventScroll: true });

// Moves to the next or previous mention, across documents.
function step(by) {
  if (!route.length) return;
  const later = () => route.findIndex((link) => documents.indexOf(link.doc) > documents.indexOf(current));
  const place = selection ? route.indexOf(selection) + by : Math.max(later(), 0) + Math.min(by, 0);
  const link = route.at(place % route.length);
  select(link.doc, link);
}

function planRoute() {
  route = documents.flatMap((doc) => doc.links);
  if (byId("least-sure").checked) route.sort((a, b) => a.confidence - b.confidence);
}

function showDocuments(data) {
  documents = data.map(unpack);
  [current, selection] = [null, null];
  byId("documents").replaceChildren();
  byId("jump").replaceChildren();
  for (const doc of documents) {
    doc.article = byId("documents").appendChild(renderDocument(doc));
    byId("jump").append(html("option", {}, shorten(doc.id, 50)));
  }
  planRoute();
  byId("jump").hidden = documents.length < 2;
  byId("legend").hidden = !route.length;
  const count = (test) => route.filter(test).length.toLocaleString("en");
  const counts = [counted(documents.length, "document"), counted(route.length, "mention")];
  counts.push(`${count((link) => !link.entity)} NIL`, `${count((link) => link.confidence < SURE)} under ${percent(SURE)}`);
  byId("summary").textContent = documents.length ? counts.join(" · ") : "";
  if (documents.length) enterAtFirst(route[0]?.doc ?? documents[0]);
  else showEmptyPanel("There is no text to explain.");
}

function selectTarget(event) {
  const link = mentionOf.get(event.target);
  if (!link) return;
  event.preventDefault();
  select(link.doc, link);
}

// Once its document is out of sight, the menu and the panel move to the first one that is in sight.
function followScrolling() {
  const view = document.querySelector("main").getBoundingClientRect();
  const isInSight = ({ article }) => {
    const box = article.getBoundingClientRect();
    return box.bottom > view.top + 1 && box.top < view.bottom - 1;
  };
  const doc = current && !isInSight(current) && documents.find(isInSight);
  if (doc) enterAtFirst(doc);
}

// The key that was pressed, unless it is meant for a field or for the browser.
function shortcut(event) {
  const isTyping = event.target.matches("textarea, select, input:not([type=checkbox])");
  return isTyping || event.altKey || event.ctrlKey || event.metaKey ? null : event.key.toLowerCase();
}

byId("documents").addEventListener("click", selectTarget);
document.querySelector("main").addEventListener("scroll", followScrolling, { passive: true });
byId("jump").addEventListener("change", (event) => {
  enterAtFirst(documents[event.target.selectedIndex]);
  current.article.scrollIntoView();
});
byId("least-sure").addEventListener("change", () => {
  planRoute();
  if (route.length) select(route[0].doc, route[0]);
});
document.addEventListener("keydown", (event) => {
  const key = shortcut(event);
  if (key === "enter" || key === " ") selectTarget(event);
  if (key === "l") byId("least-sure").click();
  if (key === "arrowright" || key === "arrowleft") step(key === "arrowright" ? 1 : -1);
  if (["l", "arrowright", "arrowleft"].includes(key)) focusSelection();
});
showDocuments(JSON.parse(byId("data").textContent));

