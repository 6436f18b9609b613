// The page's steps: key, text or file, progress, review, download.
// The server keeps no file: the page holds it, and sends it again to have it filled.
"use strict";

const STEPS = ["unlock", "start", "working", "review"];

let info, editor, file;
let rows = [];
let unsaved = false;

function showStep(step) {
  for (const id of STEPS) byId(id).hidden = id !== step;
  byId("navigation").hidden = step === "unlock";
  byId("new").hidden = step !== "review";
  byId("title").textContent = step === "working" || step === "review" ? file.name : "Review";
  tell("");
  ({ unlock: byId("key"), start: byId("pasted"), working: byId("cancel") })[step]?.focus();
}

function tell(message, tone = "bad") {
  Object.assign(byId("alert"), { textContent: message, className: `notice ${tone}` });
}

async function connect() {
  try {
    info = await (await call("info")).json();
  } catch (error) {
    showStep("unlock");
    if (error.status !== 401 || sessionStorage.apiKey) tell(error.message);
    return;
  }
  byId("languages").textContent = `${languagePair(info)} · ${info.model}`;
  Object.assign(byId("pasted"), writing(info.source));
  editor = new SegmentEditor(byId("segments"), info, () => {
    unsaved = true;
    drawTally();
  });
  setUpCorrections(info);
  showStep("start");
}

async function translateFile(chosen) {
  file = chosen;
  const cancel = new AbortController();
  byId("cancel").onclick = () => cancel.abort();
  byId("progress").removeAttribute("value");
  byId("progress-label").textContent = "Reading";
  showStep("working");
  try {
    // A copy, since the file on disk may change or move before the download.
    file = new File([await chosen.arrayBuffer()], chosen.name);
    rows = await fetchRows(cancel.signal);
  } catch (error) {
    showStep("start");
    const lost = error instanceof TypeError; // how a browser reports a broken stream
    if (!cancel.signal.aborted) tell(lost ? "The connection to the server was lost." : error.message);
    return;
  }
  if (!rows.length) {
    showStep("start");
    tell(`${file.name} has nothing left to translate or review.`, "doubtful");
    return;
  }
  showStep("review");
  editor.show(rows);
  editor.focus(0);
  drawTally();
}

async function fetchRows(signal) {
  const response = await call("files/translate", { method: "POST", body: formOf({ file }), signal });
  for await (const { done, total, error, rows } of jsonLines(response)) {
    if (error) throw new Error(error);
    if (rows) return rows;
    Object.assign(byId("progress"), { max: total || 1, value: done });
    byId("progress-label").textContent = `Translated ${done} of ${total} segments`;
  }
  throw new Error("The server stopped before it had finished.");
}

function drawTally() {
  const accepted = rows.filter((row) => row.accepted).length;
  const edited = rows.filter((row) => row.draft !== undefined).length;
  byId("tally").textContent =
    `${accepted} of ${rows.length} accepted` + (edited ? `, ${edited} edited but not accepted` : "");
}

async function download() {
  const targets = rows.map(({ number, accepted, draft, translation }) => ({
    number,
    text: draft ?? translation.text,
    score: translation.score,
    reused: translation.reused,
    edited: Boolean(accepted) || draft !== undefined,
    needs_review: translation.needs_review || draft !== undefined,
  }));
  try {
    const body = formOf({ file, targets: new Blob([JSON.stringify(targets)]) });
    const response = await call("files/render", { method: "POST", body });
    await save(response, file.name.replace(/\.pot$/i, ".po").replace(/(\.[^.]*)?$/, `.${info.target}$1`));
    unsaved = false;
    tell(JSON.parse(response.headers.get("Mutatis-Notices")).join("\n"), "doubtful");
  } catch (error) {
    tell(`Not downloaded: ${error.message}`);
  }
}

byId("unlock").onsubmit = (event) => {
  event.preventDefault();
  sessionStorage.apiKey = byId("key").value.trim();
  connect();
};
byId("start").onsubmit = (event) => {
  event.preventDefault();
  translateFile(new File([byId("pasted").value], "text.txt"));
};
byId("pasted").onkeydown = (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) byId("start").requestSubmit();
};
byId("file").onchange = async ({ target }) => {
  if (target.files.length) await translateFile(target.files[0]);
  target.value = "";
};
byId("download").onclick = download;
byId("new").onclick = () => {
  if (unsaved && !confirm("You have not downloaded your changes. Leave this file?")) return;
  unsaved = false;
  showStep("start");
};

// Left alone, the browser would open a dropped file in place of this page.
for (const type of ["dragover", "drop"]) {
  addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    if (type === "drop" && !byId("start").hidden) translateFile(event.dataTransfer.files[0]);
  });
}
addEventListener("keydown", (event) => {
  if (event.key !== "s" || !(event.ctrlKey || event.metaKey) || byId("review").hidden) return;
  event.preventDefault();
  download();
});
addEventListener("beforeunload", (event) => unsaved && event.preventDefault());

connect();
