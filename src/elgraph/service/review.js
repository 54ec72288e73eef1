// Reviewing: each choice is stored as a label, and the next mention comes up.

const NIL = { reference: null, is_name: true };
const NO_NAME = { reference: null, is_name: false };
let isCorpus = false;
let lastChosen = null;
let outcome = { text: "", failed: false };
let writes = Promise.resolve();
// The corrections made in this page, by name. The links that it shows are older.
const corrections = new Map();

const nameOf = (link) => link.doc.slice(link.start, link.end);
const choiceOf = (entity) => (entity ? { reference: entity.reference, title: entity.title, is_name: true } : NIL);
const answerOf = (link) => corrections.get(nameOf(link)) ?? choiceOf(link.entity);
const inWords = ({ title, is_name }) => title ?? (is_name ? "NIL" : "not a name");
const forService = (choice) => choice && { reference: choice.reference, is_name: choice.is_name };
const isWaiting = (link) => link.queued && !link.choice && !corrections.has(nameOf(link));
// What C and U act on. After a choice the selection has moved on.
const subject = () => (selection?.choice ? selection : lastChosen?.choice ? lastChosen : null);

function showChoice(link) {
  const choice = link.choice ?? corrections.get(nameOf(link));
  const isSame = choice?.is_name && choice.reference === choiceOf(link.entity).reference;
  for (const node of link.pieces) node.classList.toggle("rejected", Boolean(choice) && !isSame);
  const [first] = link.pieces;
  if (first && choice) first.dataset.choice = isSame ? "✓" : `✓ ${shorten(inWords(choice), 40)}`;
  else if (first) delete first.dataset.choice;
}

function tell(text, failed = false) {
  outcome = { text, failed };
  byId("outcome")?.replaceChildren(text);
  byId("outcome")?.setAttribute("class", failed ? "failed" : "muted");
}

function goTo(link) {
  select(link.doc, link);
  if (document.activeElement !== byId("token")) focusSelection();
}

// The page changes at once and the service follows in order, so no key waits and each acts on what is shown.
function write(link, send, takeBack, message) {
  tell("Saving…");
  const written = writes.then(send).then(
    () => written === writes && !outcome.failed && tell(message),
    (error) => {
      takeBack();
      tell(`Not saved. ${error.message}`, true);
      // Closing the search would turn what is being typed into commands.
      if (!byId("search") && route.includes(link)) goTo(link);
    },
  );
  writes = written;
}

function label(link, choice, message) {
  const [{ doc, start, end }, before] = [link, link.choice];
  const set = (value) => {
    link.choice = value;
    showChoice(link);
  };
  set(choice);
  const send = () => ask("review/label", { id: doc.id, text: doc.text, start, end, choice: forService(choice) });
  write(link, send, () => set(before), message);
}

function correct(link, choice, message) {
  const [name, before] = [nameOf(link), corrections.get(nameOf(link))];
  const set = (value) => {
    if (value) corrections.set(name, value);
    else corrections.delete(name);
    route.filter((other) => nameOf(other) === name).forEach(showChoice);
  };
  set(choice);
  write(link, () => ask("review/correction", { name, choice: forService(choice) }), () => set(before), message);
}

function nextWaiting(link) {
  return route.slice(route.indexOf(link)).find(isWaiting) ?? route.find(isWaiting);
}

function choose(link, choice) {
  const isLast = !route.some((other) => other !== link && isWaiting(other));
  const ending = isCorpus ? " Press M for more." : " That was the last one.";
  label(link, choice, `Saved: “${nameOf(link)}” is ${inWords(choice)}.${isLast ? ending : ""}`);
  lastChosen = link;
  goTo(nextWaiting(link) ?? link);
}

function makeLasting(link) {
  correct(link, link.choice, `From now on “${nameOf(link)}” is ${inWords(link.choice)} in every text.`);
  link.isLasting = true;
  goTo(selection.choice || isWaiting(selection) ? selection : (nextWaiting(selection) ?? selection));
}

function undo(link) {
  if (link.isLasting && corrections.has(nameOf(link))) {
    correct(link, null, `The correction of “${nameOf(link)}” is gone. Its label stays.`);
  } else {
    label(link, null, `The label of “${nameOf(link)}” is gone.`);
  }
  link.isLasting = false;
  goTo(link);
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
    a: ["Accept", () => choose(link, answerOf(link))],
    s: ["Search", () => openSearch(link)],
    n: ["NIL", () => choose(link, NIL)],
    x: ["Not a name", () => choose(link, NO_NAME)],
    ...(chosen && {
      u: [`Undo ${named}`, () => undo(chosen)],
      c: [`${named} is always ${shorten(inWords(chosen.choice), 30)}`, () => makeLasting(chosen)],
    }),
    ...(isCorpus && { m: ["More of the corpus", reviewCorpus] }),
  };
}

const picks = (link) =>
  link.candidates
    .slice(0, 9)
    .map(({ entity }) => [shorten(distinctTitle(link, entity), 30), () => choose(link, choiceOf(entity))]);

extraSections.push((doc, link) => {
  const button = (key, [words, onclick]) =>
    html("button", { id: `key-${key}`, onclick }, html("kbd", {}, key.toUpperCase()), " ", html("bdi", {}, words));
  const left = `${route.filter(isWaiting).length.toLocaleString("en")} left${isCorpus ? " in this batch" : ""}`;
  const question = corrections.has(nameOf(link)) ? `Your correction makes this ${inWords(answerOf(link))}` : "Is this right?";
  const state = link.choice ? `You chose ${inWords(link.choice)}` : question;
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
  const typed = byId("text").value;
  const loadAfresh = async (signal) => {
    await writes;
    if (outcome.failed) byId("problem").value = outcome.text;
    tell("");
    lastChosen = null;
    corrections.clear();
    return load(signal, typed);
  };
  const isShown = await showLoaded(loadAfresh);
  route.forEach(showChoice);
  const first = byId("least-sure").checked && route.find(isWaiting);
  if (first) select(first.doc, first);
  // If the user has typed on, their next letters are not commands.
  if (byId("text").value !== typed || document.activeElement === byId("token")) return;
  if (isShown) focusSelection();
  else byId("text").focus();
}

async function reviewCorpus() {
  if (running) return;
  [isCorpus, byId("least-sure").checked] = [true, true];
  await review((signal) => ask("review/corpus", {}, signal));
  if (!documents.length && !byId("problem").value) showEmptyPanel("Every mention in the corpus has been reviewed.");
}

byId("corpus").addEventListener("click", reviewCorpus);
byId("paste").addEventListener("submit", (event) => {
  event.preventDefault();
  if (running) return;
  isCorpus = false;
  review(async (signal, text) => [await ask("explain", { id: "Your text", text }, signal)]);
});
document.addEventListener("keydown", (event) => {
  const key = selection && !event.repeat && shortcut(event);
  const action = key && (/^[1-9]$/.test(key) ? picks(selection)[key - 1] : key.length === 1 && actions(selection)[key]);
  if (!action) return;
  event.preventDefault();
  action[1]();
});
