// The cards of the known objects, the backgrounds and the forgotten ones.
import { change } from "./changes.js";
import { $, counted, element, setText, showList, singleClick } from "./dom.js";
import { edit } from "./editor.js";
import { api, memory, on, repeat } from "./robot.js";
import { storedPicture } from "./views.js";

const PAGE = 60;
const limits = { objects: PAGE, backgrounds: PAGE, forgotten: PAGE };
let places = {};

const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

function matchesFilter({ name, category }) {
  const text = folded(`${name} ${category}`);
  return folded($("filter").value).split(/\s+/).every((word) => text.includes(word));
}

function card(known, title, action) {
  const facts = [known.category, counted(known.views, "view")].filter(Boolean).join(" · ");
  const words = element(
    "span",
    {},
    element("strong", { dir: "auto" }, title),
    element("small", {}, facts),
    element("small", { className: "place", objectId: known.id }),
  );
  return element("li", {}, element("button", { onclick: singleClick(action) }, storedPicture(known.cover), words));
}

const editable = (known) => card(known, known.name, () => edit(known));
const restorable = (known) =>
  card(known, `Restore ${known.name}`, () => change(`Restoring ${known.name}`, "restore", { object_id: known.id }));

function showPlaces() {
  for (const line of document.querySelectorAll(".place")) setText(line, places[line.objectId] ?? "");
}

function showCards() {
  for (const [part, limit] of Object.entries(limits)) {
    const matching = memory[part].filter(matchesFilter);
    showList($(part), matching.slice(0, limit), part === "forgotten" ? restorable : editable);
    $(part).parentNode.hidden = !matching.length;
    $(part).nextSibling.hidden = matching.length <= limit;
  }
  const noMatch = memory.objects.some(matchesFilter) ? "" : "No known object matches the filter.";
  setText($("objects-note"), memory.objects.length ? noMatch : "Nothing has been taught yet.");
  showPlaces();
}

for (const part of Object.keys(limits)) {
  $(part).nextSibling.onclick = () => {
    limits[part] += PAGE;
    showCards();
  };
}
$("filter").oninput = showCards;
on("memory", showCards);
repeat(async () => {
  places = await api("places");
  showPlaces();
}, 2000);
