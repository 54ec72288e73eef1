// The form of the service's front page, and its calls to the service.

const WELCOME = "Link a text, then pick a name to see why it got its answer, and to accept or change that.";
let running = null; // the AbortController of what is being linked

async function ask(path, body, signal) {
  const headers = { "Content-Type": "application/json" };
  const token = byId("token").value.trim().replace(/[^!-~]/g, "?");
  if (token) headers.Authorization = `Bearer ${token}`;
  const options = body === undefined ? {} : { method: "POST", headers, body: JSON.stringify(body) };
  // Under the page's own policy, a browser may send no origin.
  const response = await fetch(path, { ...options, signal, referrerPolicy: "same-origin" }).catch(() =>
    Promise.reject(new Error("The service does not answer. Is `elgraph serve` still running?")),
  );
  if (response.ok) return response.json();
  if (response.status === 401) {
    byId("token").hidden = false;
    byId("token").focus();
    throw new Error("Enter the service's token under the text, and try again.");
  }
  const detail = (await response.json().catch(() => null))?.detail;
  if (typeof detail === "string") throw new Error(detail.replace(/ The driver says:.*/s, ""));
  if (response.status === 413) throw new Error("The text is too long for one request.");
  throw new Error(`The service failed, with status ${response.status}. Its log says why.`);
}

function showBusy(isBusy) {
  for (const id of ["link", "corpus"]) byId(id).disabled = isBusy;
  for (const id of ["working", "cancel"]) byId(id).hidden = !isBusy;
  byId("elapsed").value = "";
}

// Replaces the documents by those that `load` gives. Returns whether it did.
async function showLoaded(load) {
  running = new AbortController();
  const started = Date.now();
  const clock = setInterval(() => (byId("elapsed").value = `${Math.round((Date.now() - started) / 1000)} s`), 1000);
  byId("problem").value = "";
  showBusy(true);
  showDocuments([]);
  showEmptyPanel("Linking…");
  try {
    showDocuments(await load(running.signal));
    byId(route.length ? "legend" : "documents").scrollIntoView();
    return true;
  } catch (error) {
    byId("problem").value = running.signal.aborted ? "Cancelled." : error.message;
    showEmptyPanel(WELCOME);
    return false;
  } finally {
    clearInterval(clock);
    running = null;
    showBusy(false);
  }
}

byId("cancel").addEventListener("click", () => running?.abort());
document.addEventListener("keydown", (event) => event.key === "Escape" && running?.abort());
byId("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("paste").requestSubmit();
});
// Enter would link the text again, and the review would lose its place.
byId("token").addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault();
  focusSelection();
});

showEmptyPanel(WELCOME);
ask("health").then(
  ({ wiki, entities }) => (byId("wiki").textContent = `This is ${wiki}, with ${entities.toLocaleString("en")} entities.`),
  (error) => (byId("problem").value = error.message),
);

