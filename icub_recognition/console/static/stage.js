// The live picture, and choosing an object in it.
import { announce, tellError } from "./changes.js";
import { $, element, showList } from "./dom.js";
import { api, on, repeat } from "./robot.js";

const CHOICE_DELAY = 1000; // ms until the robot's state shows a click

export let chosenTrack = 0;
export let isChoiceLost = false; // while an object that was passed over might be taught instead
let passedOver = [];
let choiceSentAt = -Infinity;
let pictureSize = [640, 480];
let pressedAt = null;

// The robot keeps the choice, so that typed and spoken lessons follow it too.
export function choose(track) {
  chosenTrack = track;
  isChoiceLost = false;
  choiceSentAt = performance.now();
  api("choose", { track_id: track }).catch(tellError);
}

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
  showList($("targets"), objects, ({ track }) => element("button", { track }), ({ track }) => track);
  objects.forEach(({ track, box, label }, index) => {
    const button = $("targets").children[index];
    button.ariaLabel = `Choose ${label || "the unknown object"}`;
    button.ariaPressed = String(track === chosenTrack);
    button.style.zIndex = 1000 - Math.round(Math.sqrt(box[2] * box[3]) / 10); // small ones on top
    button.className = index === 0 && objects.length > 1 && !chosenTrack ? "foremost" : "";
    place(button, box);
  });
}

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

// A click on a marked object chooses it. Any other click, or a dragged box, asks the tracker.
$("stage").onclick = async (event) => {
  const box = event.detail ? draggedBox(event) : [0, 0, 0, 0]; // a key press has no place
  const { track } = event.target;
  pressedAt = null;
  $("dragged").hidden = true;
  if (event.pointerType !== "touch") $("teach").label.focus(); // a phone's keyboard would hide the picture
  if (track && !box[2]) return choose(track === chosenTrack ? 0 : track);
  if ($("picture").hidden || $("stage").ariaBusy) return;
  $("stage").ariaBusy = "true";
  await announce("Cutting the object out", () => api("point", { box }).then((found) => (choose(found), "")));
  $("stage").ariaBusy = null;
};

on("state", ({ objects, size, chosen }) => {
  const tracks = objects.map(({ track }) => track);
  if (performance.now() - choiceSentAt > CHOICE_DELAY) {
    chosenTrack = tracks.includes(chosen) ? chosen : 0;
    isChoiceLost = Boolean(chosen) && !chosenTrack && tracks.some((track) => passedOver.includes(track));
  }
  if (tracks.includes(chosenTrack)) passedOver = tracks;
  pictureSize = size;
  showTargets(objects);
});
on("lost", () => showTargets([]));
repeat(async () => showPicture(await api("picture")), 40, () => showPicture(null));
