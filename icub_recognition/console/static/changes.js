// Every change says that it is under way, and then how it went.
import { $, setText } from "./dom.js";
import { api, refreshMemory } from "./robot.js";

const SHOWN_FOR = 8000; // ms; an error stays until it is clicked or replaced
let timer;

export function tell(text, kind = "") {
  for (const notice of [$("notice"), $("editor-notice")]) {
    setText(notice, text);
    notice.className = kind;
    notice.onclick = () => kind === "busy" || tell("");
  }
  clearTimeout(timer);
  if (text && !kind) timer = setTimeout(() => tell(""), SHOWN_FOR);
}

export const tellError = (error) => tell(error.message, "failed");

// Resolves to whether it succeeded. `work` resolves to a sentence.
export async function announce(doing, work) {
  tell(`${doing}…`, "busy");
  try {
    tell(await work());
    return true;
  } catch (error) {
    tellError(error);
    return false;
  }
}

const underWay = new Set();

export async function change(doing, call, fields) {
  const key = JSON.stringify([call, fields]);
  if (underWay.has(key)) return false; // an impatient second press
  underWay.add(key);
  const isDone = await announce(doing, () => api(call, fields));
  await refreshMemory().catch(() => {});
  underWay.delete(key);
  return isDone;
}
