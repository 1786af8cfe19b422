// Why each object in view got its name: the nearest taught view, and the runner-up.
import { $, element, showList } from "./dom.js";
import { on } from "./robot.js";
import { enlargeable } from "./views.js";

const PAUSE = 1500; // ms, so that a reason can be read
let shownAt = -Infinity;

// The marks keep a right-to-left name from drawing its neighbours into its own direction.
const isolated = (name) => `\u2068${name}\u2069`;

function reasonFor({ label, confidence, candidates }) {
  const [best, runnerUp] = candidates.map(isolated);
  if (!best) return "Unknown: nothing has been taught yet.";
  const chance = `${Math.round(100 * confidence)}%`;
  const verdict = label ? `${isolated(label)}, ${chance} sure.` : `Unknown. It is most like ${best}, but only ${chance} sure.`;
  return `${verdict}${runnerUp ? ` Runner-up: ${runnerUp}.` : ""}`;
}

const row = ([view, text]) => element("li", {}, view ? enlargeable(view) : "", element("span", {}, text));

on("state", ({ objects }) => {
  if (!$("why").open || performance.now() - shownAt < PAUSE) return;
  shownAt = performance.now();
  const fromLeft = objects.toSorted((one, other) => one.box[0] - other.box[0]);
  const reasons = fromLeft.map((one) => [one.nearest_view, reasonFor(one), one.track]);
  showList($("reasons"), reasons.length ? reasons : [[0, "No object is in view."]], row);
});
