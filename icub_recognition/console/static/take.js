// Starting and stopping a take, its progress, and the sides that it has covered.
import { tellError } from "./changes.js";
import { $, counted, element, onSubmit, setText } from "./dom.js";
import { api, on } from "./robot.js";
import { choose, chosenTrack, isChoiceLost } from "./stage.js";
import { pictureOf } from "./views.js";

const LOST = "The chosen object is lost. Please choose it again.";

let sidesShown = 0;

function describe({ take, sides, objects }) {
  if (take) {
    const facts = [counted(take.views, "view"), sides && counted(sides, "side"), take.hint && `please ${take.hint}`];
    return `Learning ${take.label}: ${facts.filter(Boolean).join(" · ")}`;
  }
  if (isChoiceLost) return LOST;
  if (chosenTrack) return "Type the name of the chosen object, and press Enter.";
  if (objects.length > 1) return "The dashed object is taught, unless you click another or drag a box around it.";
  return "Show an object, type its name and press Enter. Or click any object, or drop photos of it here.";
}

async function showSides(count) {
  sidesShown = count;
  const views = count ? await api("sides") : [];
  if (sidesShown === count) $("sides").replaceChildren(...views.map((view) => element("li", {}, pictureOf(view))));
}

on("state", (state) => {
  document.querySelector("progress").value = state.take?.progress ?? 0;
  setText($("take-text"), describe(state));
  if (state.sides !== sidesShown) showSides(state.sides).catch(() => {});
});

onSubmit($("teach"), async (form) => {
  if (isChoiceLost) return tellError(new Error(LOST));
  const fields = { label: form.label.value, category: form.category.value, track_id: chosenTrack };
  const answer = await api("teach", fields).catch(tellError); // the robot says how it went
  if (chosenTrack && chosenTrack === fields.track_id) choose(0);
  if (answer?.success && form.label.value === fields.label) form.reset();
});
$("stop").onclick = () => api("say", { text: "stop" }).catch(tellError);
