// Labels and sentences are users' text: they reach the page only as text nodes and attributes.
const $ = (id) => document.getElementById(id);
const MOST_CARDS = 60;
const IDLE = "Show an object, type its name and press Enter. To choose among several, click one.";

let chosenTrack = 0;
let lastLine = 0;
let memory = null;
let edited = null;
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

function showTargets(objects, [width, height]) {
  const old = new Map([...$("targets").children].map((button) => [button.track, button]));
  for (const { track, box, name } of objects) {
    // A button lives as long as its track, so that it keeps the keyboard's focus.
    const button = old.get(track) ?? $("targets").appendChild(element("button", { track }));
    old.delete(track);
    button.ariaLabel = `Choose ${name}`;
    button.ariaPressed = String(track === chosenTrack);
    ["left", "top", "width", "height"].forEach((side, i) => {
      button.style[side] = `${(100 * box[i]) / (i % 2 ? height : width)}%`;
    });
  }
  old.forEach((button) => button.remove());
}

$("targets").onclick = ({ target }) => {
  chosenTrack = target.track === chosenTrack ? 0 : target.track;
  $("teach").label.focus();
};

// The take, the dialogue and the stream's health

function showHealth(health) {
  setText("health", health.summary);
  $("health").className = health.problem ? "bad" : "";
  $("problem").hidden = !health.problem;
  setText("problem", health.problem);
}

async function refreshState() {
  const { objects, size, take, lines, health } = await api("state", { after: lastLine });
  showTargets(objects, size);
  showHealth(health);
  $("stop").disabled = !take;
  document.querySelector("progress").value = take?.progress ?? 0;
  const hint = take?.hint ? ` · please ${take.hint}` : "";
  setText("take-text", take ? `Learning ${take.label}: ${counted(take.views, "view")}${hint}` : IDLE);
  for (const { number, speaker, text } of lines) {
    addLine(speaker, text);
    lastLine = number;
  }
  if (lines.length) refreshMemory().catch(() => {});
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
  if (chosenTrack === fields.track_id) chosenTrack = 0;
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
  }
}

function showButtons(id, objects, button) {
  const focused = $(id).querySelector(":focus")?.known.label;
  const buttons = objects.slice(0, MOST_CARDS).map((known) => Object.assign(button(known), { known }));
  $(id).replaceChildren(...buttons.map((one) => element("li", {}, one)));
  buttons.find((one) => one.known.label === focused)?.focus();
}

function showMemory() {
  if (!memory) return;
  const wanted = $("filter").value.toLowerCase();
  const matches = (known) => `${known.label} ${known.category}`.toLowerCase().includes(wanted);
  const matching = memory.objects.filter(matches);
  showButtons("objects", matching, card);
  const hidden = matching.length - MOST_CARDS;
  const note = hidden > 0 ? `${hidden} more; filter to find them.` : "";
  setText("objects-note", memory.objects.length ? note : "Nothing has been taught yet.");
  $("forgotten-part").hidden = !memory.forgotten.length;
  showButtons("forgotten", memory.forgotten.filter(matches), ({ label }) => {
    const onclick = () => api("restore", { label }).then(refreshMemory).catch(showError);
    return element("button", { onclick }, `Restore ${label}`);
  });
}

function card(known) {
  const image = element("img", { alt: "" });
  const key = JSON.stringify(known);
  if (!covers.has(key)) covers.set(key, api("views", { label: known.label, limit: 1 }));
  covers.get(key).then(([view]) => (image.src = source(view)), () => covers.delete(key));
  const facts = [known.category, counted(known.views, "view")].filter(Boolean).join(" · ");
  const parts = [image, element("strong", {}, known.label), element("span", { className: "quiet" }, facts)];
  return element("button", { onclick: () => edit(known.label) }, ...parts);
}

$("filter").oninput = showMemory;

// One object's editor

const showEditError = (error) => setText("editor-note", error.message);

function edit(label) {
  edited = $("rename").label.value = label;
  setText("editor-title", label);
  setText("editor-note", "");
  $("views").replaceChildren();
  $("editor").showModal();
  loadViews().catch(showEditError);
}

async function loadViews() {
  const [label, offset, limit] = [edited, $("views").children.length, 60];
  const views = await api("views", { label, offset, limit });
  if (label !== edited || offset < $("views").children.length) return; // a late answer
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
  if ($("views").querySelectorAll("li:not([aria-busy])").length === 1) {
    throw new Error("This is its last view; forget the object instead.");
  }
  item.ariaBusy = "true";
  await api("delete_view", { view_id: view.id }).finally(() => (item.ariaBusy = null));
  // If the user has moved on meanwhile, their next Enter must not delete another view.
  if (item.contains(document.activeElement)) (item.nextSibling ?? item.previousSibling).lastChild.focus();
  item.remove();
  await refreshMemory();
}

async function change(call, fields) {
  const label = edited;
  await api(call, { label, ...fields });
  if (label === edited) $("editor").close();
  await refreshMemory();
}

onSubmit("rename", (form) => change("rename", { new_label: form.label.value }), showEditError);
$("forget").onclick = () => {
  if (confirm(`Forget ${edited}? It can be restored until it is purged.`)) change("forget").catch(showEditError);
};
$("more-views").onclick = () => loadViews().catch(showEditError);

repeat(async () => showPicture(await api("picture")), 40);
repeat(refreshState, 150, () => {
  lastLine = 0;
  showHealth({ summary: "Not connected", problem: "The console does not answer. Are the nodes running?" });
});
repeat(refreshMemory, 3000);
