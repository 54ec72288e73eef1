// Reviewing: each choice is stored as a label, and the next mention comes up.

const NIL = { reference: null, is_name: true };
const NO_NAME = { reference: null, is_name: false };
let isCorpus = false;
let lastChosen = null;
let outcome = { text: "", failed: false };
let saving = false;

const nameOf = (link) => link.doc.slice(link.start, link.end);
const choiceOf = (entity) => (entity ? { reference: entity.reference, is_name: true } : NIL);
const inWords = ({ title, is_name }) => title ?? (is_name ? "NIL" : "not a name");
const isWaiting = (link) => link.queued && !link.choice;
// What C and U act on. After a choice the selection has moved on.
const subject = () => (selection?.choice ? selection : lastChosen?.choice ? lastChosen : null);

function showChoice(link) {
  const isAccepted = link.choice?.is_name && link.choice.reference === choiceOf(link.entity).reference;
  for (const node of link.pieces) node.classList.toggle("rejected", Boolean(link.choice) && !isAccepted);
  const [first] = link.pieces;
  if (first && link.choice) first.dataset.choice = isAccepted ? "✓" : `✓ ${shorten(inWords(link.choice), 40)}`;
  else if (first) delete first.dataset.choice;
}

// One change at a time, so that a key pressed twice cannot judge a mention that nobody has seen.
async function change(work) {
  if (saving) return;
  saving = true;
  byId("outcome")?.replaceChildren("Saving…");
  try {
    outcome = { text: await work(), failed: false };
  } catch (error) {
    outcome = { text: `Not saved. ${error.message}`, failed: true };
  }
  saving = false;
  if (selection) showPanel(selection.doc, selection);
  if (document.activeElement !== byId("token")) focusSelection();
}

async function store(link, choice) {
  const { doc, start, end } = link;
  link.choice = await ask("review/label", { id: doc.id, text: doc.text, start, end, choice });
  showChoice(link);
}

function choose(link, choice) {
  return change(async () => {
    await store(link, choice);
    lastChosen = link;
    const place = route.indexOf(link);
    const next = route.slice(place).find(isWaiting) ?? route.find(isWaiting);
    if (next && selection === link) select(next.doc, next);
    else if (!next && isCorpus) await reviewCorpus();
    return `Saved: “${nameOf(link)}” is ${inWords(link.choice)}.${next || isCorpus ? "" : " That was the last one."}`;
  });
}

function correct(link) {
  return change(async () => {
    const { reference, is_name } = link.choice;
    await ask("review/correction", { name: nameOf(link), choice: { reference, is_name } });
    for (const other of route) if (nameOf(other) === nameOf(link)) other.queued = false;
    return `From now on “${nameOf(link)}” is ${inWords(link.choice)} in every text. \`elgraph corrections\` lists and removes these.`;
  });
}

function undo(link) {
  return change(async () => {
    await store(link, null);
    if (route.includes(link)) select(link.doc, link);
    return `The label of “${nameOf(link)}” is gone.`;
  });
}

function openSearch(link) {
  const found = html("div", { id: "found" });
  const result = (entity) =>
    html(
      "button",
      { onclick: () => choose(link, choiceOf(entity)) },
      html("bdi", {}, entity.title),
      html("small", { class: "muted", dir: "auto" }, `${entity.entity_id} · ${entity.description.slice(0, 110)}`),
    );
  const search = async () => {
    const name = field.value.trim();
    const parts = await ask(`review/entities?${new URLSearchParams({ name })}`).then(
      (entities) => (entities.length ? entities.map(result) : ["Nothing has this name, title or id."]),
      (error) => [error.message],
    );
    if (name === field.value.trim()) found.replaceChildren(...parts);
  };
  const onkeydown = (event) => {
    const stops = [field, ...found.querySelectorAll("button")];
    const by = { ArrowDown: 1, ArrowUp: -1, Enter: event.target === field && 1 }[event.key];
    if (by) stops.at((stops.indexOf(event.target) + by) % stops.length).focus();
    if (event.key === "Escape") {
      box.remove();
      focusSelection();
    }
    if (by) event.preventDefault();
    event.stopPropagation();
  };
  const oninput = () => {
    found.replaceChildren();
    search();
  };
  const field = html("input", { id: "query", type: "search", maxlength: 200, "aria-label": "A name, title or id", oninput });
  const box = html("div", { id: "search", onkeydown }, field, found);
  field.value = nameOf(link).slice(0, 200);
  byId("search")?.remove();
  byId("review").append(box);
  field.select();
  field.focus();
  search();
}

// By key: the button's words, and what it does.
function actions(link) {
  const chosen = subject();
  const named = chosen && `“${shorten(nameOf(chosen), 24)}”`;
  return {
    a: ["Accept", () => choose(link, choiceOf(link.entity))],
    s: ["Search", () => openSearch(link)],
    n: ["NIL", () => choose(link, NIL)],
    x: ["Not a name", () => choose(link, NO_NAME)],
    ...(chosen && {
      u: [`Undo ${named}`, () => undo(chosen)],
      c: [`${named} is always ${shorten(inWords(chosen.choice), 30)}`, () => correct(chosen)],
    }),
  };
}

const picks = (link) =>
  link.candidates.slice(0, 9).map(({ entity }) => [shorten(entity.title, 30), () => choose(link, choiceOf(entity))]);

extraSections.push((doc, link) => {
  const button = (key, [words, onclick]) =>
    html("button", { id: `key-${key}`, onclick }, html("kbd", {}, key.toUpperCase()), " ", html("bdi", {}, words));
  const left = `${route.filter(isWaiting).length.toLocaleString("en")} left${isCorpus ? " in this batch" : ""}`;
  const state = link.choice ? `You chose ${inWords(link.choice)}` : "Is this right?";
  return html(
    "section",
    { id: "review" },
    html("h3", {}, html("bdi", {}, state), html("small", {}, left)),
    html("div", { class: "choices" }, Object.entries(actions(link)).map(([key, action]) => button(key, action))),
    html("div", { class: "choices" }, picks(link).map((action, at) => button(`${at + 1}`, action))),
    html("p", { id: "outcome", role: "status", dir: "auto", class: outcome.failed ? "failed" : "muted" }, outcome.text),
  );
});

async function review(load) {
  outcome = { text: "", failed: false };
  if (!(await showLoaded(load))) return;
  route.forEach(showChoice);
  const first = byId("least-sure").checked && route.find(isWaiting);
  if (first) select(first.doc, first);
  focusSelection();
}

async function reviewCorpus() {
  [isCorpus, byId("least-sure").checked] = [true, true];
  await review((signal) => ask("review/corpus", {}, signal));
  if (!documents.length && !byId("problem").value) showEmptyPanel("Every mention in the corpus has been reviewed.");
}

byId("corpus").addEventListener("click", reviewCorpus);
byId("paste").addEventListener("submit", (event) => {
  event.preventDefault();
  if (running) return;
  [isCorpus, lastChosen] = [false, null];
  review(async (signal) => [await ask("explain", { id: "Your text", text: byId("text").value }, signal)]);
});
document.addEventListener("keydown", (event) => {
  const key = selection && !event.repeat && shortcut(event);
  const action = key && (/^[1-9]$/.test(key) ? picks(selection)[key - 1] : key.length === 1 && actions(selection)[key]);
  if (!action) return;
  event.preventDefault();
  action[1]();
});
