// The form of the service's front page.

async function explain(text) {
  const response = await fetch("explain", {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify({ id: "Your text", text }),
  }).catch(() => Promise.reject(new Error("The service does not answer.")));
  if (response.status === 413) throw new Error("The text is too long for one request.");
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.detail);
  return answer;
}

byId("paste").addEventListener("submit", async (event) => {
  event.preventDefault();
  if (byId("link").disabled) return;
  byId("link").disabled = true;
  byId("problem").value = "";
  try {
    showDocuments([await explain(byId("text").value)]);
  } catch (error) {
    byId("problem").value = error.message;
  }
  byId("link").disabled = false;
});

byId("text").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("paste").requestSubmit();
});
