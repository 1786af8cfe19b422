// Stored views with their masks, small and at full size.
import { $, element } from "./dom.js";
import { api } from "./robot.js";

const BATCH = 60;
const RETRY = 2000; // ms
const waiting = [];

// The mask lies over the picture, and darkens all but the object.
function fill(frame, { jpeg, mask }) {
  frame.append(element("img", { src: `data:image/jpeg;base64,${jpeg}`, alt: "" }));
  if (mask) frame.append(element("img", { src: `data:image/png;base64,${mask}`, alt: "", className: "mask" }));
  return frame;
}

export const pictureOf = (view) => fill(element("span", { className: "view" }), view);

async function loadWaiting() {
  while (waiting.length) {
    const batch = waiting.splice(0, BATCH);
    const views = await api("views", { view_ids: batch.map(({ id }) => id) }).catch(() => {
      setTimeout(() => batch.filter(({ frame }) => frame.isConnected).forEach(request), RETRY);
      return [];
    });
    views.forEach((view, index) => fill(batch[index].frame, view));
  }
}

// The views of one refresh are fetched together.
const request = (entry) => waiting.push(entry) === 1 && queueMicrotask(loadWaiting);

export function storedPicture(id) {
  const frame = element("span", { className: "view" });
  request({ id, frame });
  return frame;
}

export function enlargeable(id, ariaLabel = "Enlarge this view") {
  const picture = storedPicture(id);
  const onclick = () => {
    $("large-view").replaceChildren(picture.cloneNode(true));
    $("enlarged").showModal();
  };
  return element("button", { onclick, ariaLabel, className: "bare" }, picture);
}
