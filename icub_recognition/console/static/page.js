// Labels and sentences are users' text: they reach the page only as text nodes and attributes.
const $ = (id) => document.getElementById(id);
const MOST_CARDS = 60;
const CHOICE_DELAY = 1000; // ms until the robot's state shows a click
const IDLE = "Show an object, type its name and press Enter. To choose any other, click it or drag a box around it.";

let pictureSize = [640, 480];
let chosenTrack = 0;
let choiceSentAt = -Infinity;
let lastLine = 0;
let memory = null;
let memoryVersion = 0;
let edited = null; // the id of the object in the editor
const covers = new Map();

async function api(call, fields = {}) {
  const response = await fetch(`/api/${call}`, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body: JSON.stringify(fields),
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response.headers.get("Content-Type") === "image/jpeg" ? response.blob() : response.json();
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function setText(id, text) {
  if ($(id).textContent !== text) $(id).textContent = text; // or a screen reader says it again
}

async function repeat(step, pause, onError = () => {}) {
  for (;;) {
    const failed = document.hidden || (await step().catch((error) => (onError(error), true)));
    await new Promise((wake) => setTimeout(wake, failed === true ? 1000 : pause));
  }
}

const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const source = (view) => `data:image/jpeg;base64,${view.jpeg}`;

// The live picture

function showPicture(blob) {
  const previous = $("picture").src;
  $("picture").hidden = !blob;
  $("no-picture").hidden = Boolean(blob);
  if (blob) $("picture").src = URL.createObjectURL(blob);
  URL.revokeObjectURL(previous);
}

function place(marker, box) {
  ["left", "top", "width", "height"].forEach((side, i) => {
    marker.style[side] = `${(100 * box[i]) / pictureSize[i % 2]}%`;
  });
}

function showTargets(objects) {
  const old = new Map([...$("targets").children].map((button) => [button.track, button]));
  for (const { track, box, name } of objects) {
    // A button lives as long as its track, so that it keeps the keyboard's focus.
    const button = old.get(track) ?? $("targets").appendChild(element("button", { track }));
    old.delete(track);
    button.ariaLabel = `Choose ${name}`;
    button.ariaPressed = String(track === chosenTrack);
    place(button, box);
  }
  old.forEach((button) => button.remove());
}

// A click on a marked object chooses it. Any other click, or a dragged box, asks the tracker.
let pressedAt = null;

function placeOf({ clientX, clientY }) {
  const { left, top, width, height } = $("picture").getBoundingClientRect();
  const shares = [(clientX - left) / width, (clientY - top) / height];
  return shares.map((share, i) => Math.round(Math.min(Math.max(share, 0), 0.999) * pictureSize[i]));
}

function draggedBox(event) {
  const [from, to] = [pressedAt ?? placeOf(event), placeOf(event)];
  const size = to.map((end, i) => Math.abs(end - from[i]));
  const isDrag = Math.min(...size) > pictureSize[0] / 60;
  return isDrag ? [...to.map((end, i) => Math.min(end, from[i])), ...size] : [...to, 0, 0];
}

$("stage").onpointerdown = (event) => (pressedAt = placeOf(event));
$("stage").onpointerleave = () => ($("dragged").hidden = true);
$("stage").onpointermove = (event) => {
  $("dragged").hidden = !event.buttons || !pressedAt;
  if (!$("dragged").hidden) place($("dragged"), draggedBox(event));
};

$("stage").onclick = async (event) => {
  const box = event.detail ? draggedBox(event) : [0, 0, 0, 0]; // a key press has no place
  const { track } = event.target;
  pressedAt = null;
  $("dragged").hidden = true;
  $("teach").label.focus();
  if (track && !box[2]) return choose(track === chosenTrack ? 0 : track);
  if ($("picture").hidden || $("stage").ariaBusy) return;
  $("stage").ariaBusy = "true";
  await api("point", { box }).then(choose, showError);
  $("stage").ariaBusy = null;
};

// The robot keeps the choice, so that typed and spoken lessons follow it too.
function choose(track) {
  chosenTrack = track;
  choiceSentAt = performance.now();
  api("choose", { track_id: track }).catch(showError);
}

// The take, the dialogue and the stream's health

function showHealth(health) {
  setText("health", health.summary);
  $("health").className = health.problem ? "bad" : "";
  $("problem").hidden = !health.problem;
  setText("problem", health.problem);
}

async function refreshState() {
  const state = await api("state", { after: lastLine });
  const { objects, size, take, lines, health } = state;
  if (performance.now() - choiceSentAt > CHOICE_DELAY) {
    chosenTrack = objects.some(({ track }) => track === state.chosen) ? state.chosen : 0;
  }
  $("scratch").hidden = !state.is_scratch;
  pictureSize = size;
  showTargets(objects);
  showHealth(health);
  $("stop").disabled = !take;
  document.querySelector("progress").value = take?.progress ?? 0;
  const hint = take?.hint ? ` · please ${take.hint}` : "";
  const idle = $("stage").ariaBusy ? "Cutting the object out…" : IDLE;
  setText("take-text", take ? `Learning ${take.label}: ${counted(take.views, "view")}${hint}` : idle);
  for (const { number, speaker, text } of lines) {
    addLine(speaker, text);
    lastLine = number;
  }
  if (state.memory_version !== memoryVersion) {
    memoryVersion = state.memory_version;
    refreshMemory().catch(() => {});
  }
}

function addLine(speaker, text) {
  $("lines").append(element("li", { className: speaker }, text));
  if ($("lines").children.length > 200) $("lines").firstChild.remove();
  $("lines").scrollTop = $("lines").scrollHeight;
}

const showError = (error) => addLine("robot", error.message);

function onSubmit(id, action, onError = showError) {
  $(id).onsubmit = (event) => {
    event.preventDefault();
    action(event.target).catch(onError);
  };
}

onSubmit("teach", async (form) => {
  const fields = { label: form.label.value, category: form.category.value, track_id: chosenTrack };
  const { success } = await api("teach", fields); // the robot says how it went
  if (chosenTrack && chosenTrack === fields.track_id) choose(0);
  if (success && form.label.value === fields.label) form.reset();
});
onSubmit("say", async (form) => {
  const text = form.text.value;
  form.reset();
  await api("say", { text });
});
$("stop").onclick = () => api("say", { text: "stop" }).catch(showError);

// The memory

async function refreshMemory() {
  const fresh = await api("objects");
  if (JSON.stringify(fresh) !== JSON.stringify(memory)) {
    memory = fresh;
    showMemory();
    showHistory();
    showEdited();
  }
}

function showButtons(id, objects, button) {
  const focused = $(id).querySelector(":focus")?.known.id;
  const buttons = objects.slice(0, MOST_CARDS).map((known) => Object.assign(button(known), { known }));
  $(id).replaceChildren(...buttons.map((one) => element("li", {}, one)));
  buttons.find((one) => one.known.id === focused)?.focus();
}

function showMemory() {
  if (!memory) return;
  const wanted = $("filter").value.toLowerCase();
  const matches = (known) => `${known.name} ${known.category}`.toLowerCase().includes(wanted);
  const matching = memory.objects.filter(matches);
  showButtons("objects", matching, card);
  const hidden = matching.length - MOST_CARDS;
  const note = hidden > 0 ? `${hidden} more; filter to find them.` : "";
  setText("objects-note", memory.objects.length ? note : "Nothing has been taught yet.");
  $("forgotten-part").hidden = !memory.forgotten.length;
  showButtons("forgotten", memory.forgotten.filter(matches), ({ id, name }) => {
    const onclick = () => changeAndTell("restore", { object_id: id });
    return element("button", { onclick }, `Restore ${name}`);
  });
}

async function changeAndTell(call, fields) {
  const message = await api(call, fields).catch((error) => error.message);
  setText("history-note", message);
  await refreshMemory().catch(showError);
}

function showHistory() {
  const rows = memory.history.map(({ id, description, time, undone }) => {
    const when = element("time", { className: "quiet" }, new Date(1000 * time).toLocaleString());
    const row = element("li", { className: undone ? "undone" : "" }, when, element("span", {}, description));
    if (undone || id === memory.last_change) {
      const [call, word] = undone ? ["redo", "Redo"] : ["undo", "Undo"];
      // The id makes sure that a second click, or a stale page, takes back nothing else.
      const onclick = ({ detail }) => detail < 2 && changeAndTell(call, { change_id: id });
      row.append(element("button", { onclick, ariaLabel: `${word} ${description}` }, word));
    }
    return row;
  });
  $("changes").replaceChildren(...rows);
  $("history").hidden = !rows.length;
}

function card(known) {
  const image = element("img", { alt: "" });
  const key = JSON.stringify(known);
  if (!covers.has(key)) covers.set(key, api("views", { object_id: known.id, limit: 1 }));
  covers.get(key).then(([view]) => (image.src = source(view)), () => covers.delete(key));
  const facts = [known.category, counted(known.views, "view")].filter(Boolean).join(" · ");
  const parts = [image, element("strong", {}, known.name), element("span", { className: "quiet" }, facts)];
  return element("button", { onclick: () => edit(known) }, ...parts);
}

$("filter").oninput = showMemory;

// One object's editor

const showEditError = (error) => setText("editor-note", error.message);

function edit(known) {
  edited = known.id;
  $("rename").label.value = known.label;
  $("category").category.value = known.category;
  setText("editor-note", "");
  $("merge").reset();
  $("views").replaceChildren();
  $("editor").showModal();
  showEdited();
  loadViews().catch(showEditError);
}

function showEdited() {
  if (!$("editor").open) return;
  const known = memory.objects.find(({ id }) => id === edited);
  if (!known) return $("editor").close(); // it was forgotten or merged elsewhere
  setText("editor-title", known.name);
  const others = memory.objects.filter(({ id }) => id !== edited);
  const { into } = $("merge");
  const selected = into.value;
  into.replaceChildren(new Option("", ""), ...others.map(({ id, name }) => new Option(name, id)));
  into.value = selected;
  $("merge").hidden = !others.length;
}

async function loadViews() {
  const [object_id, offset, limit] = [edited, $("views").children.length, 60];
  const views = await api("views", { object_id, offset, limit });
  if (object_id !== edited || offset < $("views").children.length) return; // a late answer
  $("more-views").hidden = views.length < limit;
  for (const view of views) {
    const button = element("button", { ariaLabel: "Delete this view", className: "danger" }, "✕");
    const item = element("li", {}, element("img", { src: source(view), alt: "A view" }), button);
    button.onclick = () => deleteView(view, item).catch(showEditError);
    $("views").append(item);
  }
}

async function deleteView(view, item) {
  if (item.ariaBusy) return;
  item.ariaBusy = "true";
  await api("delete_view", { view_id: view.id }).finally(() => (item.ariaBusy = null));
  // If the user has moved on meanwhile, their next Enter must not delete another view.
  if (item.contains(document.activeElement)) (item.nextSibling ?? item.previousSibling)?.lastChild.focus();
  item.remove();
  await refreshMemory();
}

async function change(call, fields) {
  const object_id = edited;
  setText("history-note", await api(call, { object_id, ...fields }));
  if (object_id === edited) $("editor").close();
  await refreshMemory();
}

onSubmit("rename", (form) => change("rename", { new_label: form.label.value }), showEditError);
onSubmit("category", (form) => change("category", { category: form.category.value }), showEditError);
onSubmit("merge", (form) => change("merge", { into_id: Number(form.into.value) }), showEditError);
$("forget").onclick = () => {
  const question = `Forget ${$("editor-title").textContent}? It can be restored until it is purged.`;
  if (confirm(question)) change("forget").catch(showEditError);
};
$("more-views").onclick = () => loadViews().catch(showEditError);

repeat(async () => showPicture(await api("picture")), 40);
repeat(refreshState, 150, () => {
  lastLine = 0;
  showHealth({ summary: "Not connected", problem: "The console does not answer. Are the nodes running?" });
});
repeat(refreshMemory, 3000);
