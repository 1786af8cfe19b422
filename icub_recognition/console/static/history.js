// The memory's history. Undo names its change, so that a stale page takes back nothing else.
import { change, tellError } from "./changes.js";
import { $, element, showList, singleClick } from "./dom.js";
import { historyLength, on, refreshMemory } from "./robot.js";

export const undo = ({ id, description }) => change(`Taking back ${description}`, "undo", { change_id: id });
const redo = ({ id, description }) => change(`Repeating ${description}`, "redo", { change_id: id });

function row(entry) {
  const when = element("time", { className: "quiet" }, new Date(1000 * entry.time).toLocaleString());
  const made = element("li", { className: entry.undone ? "undone" : "" }, when, element("span", {}, entry.description));
  if (entry.undone || entry.isLast) {
    const [action, word] = entry.undone ? [redo, "Redo"] : [undo, "Undo"];
    const onclick = singleClick(() => action(entry));
    made.append(element("button", { onclick, ariaLabel: `${word} ${entry.description}` }, word));
  }
  return made;
}

on("memory", ({ history, last_change }) => {
  showList($("changes"), history.map((entry) => ({ ...entry, isLast: entry.id === last_change })), row);
  $("history").hidden = !history.length;
  $("more-changes").hidden = history.length < historyLength;
  // After many undos, the next one to take back is further down.
  if (last_change && !history.some(({ id }) => id === last_change) && history.length === historyLength) showMore();
});

const showMore = () => refreshMemory(2 * historyLength).catch(tellError);
$("more-changes").onclick = showMore;
