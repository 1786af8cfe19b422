// The findings of `objects check`, each with the change that would mend it.
import { change } from "./changes.js";
import { $, element, setText, showList, singleClick } from "./dom.js";
import { edit } from "./editor.js";
import { api, memory, on } from "./robot.js";
import { enlargeable } from "./views.js";

const MOST_FINDINGS = 100;
const button = (text, action) => element("button", { onclick: singleClick(action) }, text);

function row({ kind, advice, object_id, other_id, view_id }) {
  const made = element("li", {}, view_id ? enlargeable(view_id) : "", element("span", {}, advice));
  if (kind === "duplicate") {
    made.append(button("Merge them", () => change("Merging", "merge", { object_id, into_id: other_id })));
  } else if (kind === "misfiled") {
    made.append(button("Move it", () => change("Moving the view", "move_views", { view_ids: [view_id], object_id: other_id })));
  }
  made.append(button("Open", () => edit(memory.objects.find(({ id }) => id === object_id))));
  return made;
}

async function check() {
  if (!$("check").open) return;
  setText($("check-note"), "Checking…");
  try {
    const findings = await api("issues");
    showList($("findings"), findings.slice(0, MOST_FINDINGS), row);
    const rest = findings.length > MOST_FINDINGS ? `These are the first ${MOST_FINDINGS} of ${findings.length}.` : "";
    setText($("check-note"), findings.length ? rest : "Nothing needs attention.");
  } catch (error) {
    setText($("check-note"), error.message);
  }
}

$("check").ontoggle = check;
on("memory", check);
