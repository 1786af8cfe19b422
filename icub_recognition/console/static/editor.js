// One object's name, category and views. It holds the object's id, and follows the memory.
import { change, tell, tellError } from "./changes.js";
import { $, element, onSubmit, setText, showList, singleClick } from "./dom.js";
import { undo } from "./history.js";
import { api, memory, on } from "./robot.js";
import { enlargeable } from "./views.js";

const PAGE = 60;
let edited = null; // as it was last shown
let mostViews = PAGE;

export function edit(known) {
  edited = known;
  mostViews = PAGE;
  $("rename").label.value = known.label;
  $("category").category.value = known.category;
  $("merge").reset();
  $("views").replaceChildren();
  tell("");
  $("editor").showModal();
  refresh();
}

function refresh() {
  if (!$("editor").open) return;
  const known = [...memory.objects, ...memory.backgrounds].find(({ id }) => id === edited.id);
  if (!known) return $("editor").close(); // it was forgotten or merged
  for (const input of [$("rename").label, $("category").category]) {
    if (input.value === edited[input.name]) input.value = known[input.name]; // unless it was typed in
  }
  edited = known;
  setText($("editor-title"), known.name);
  const others = memory.objects.filter(({ id }) => id !== known.id);
  showList($("merge").into, [{ id: "", name: "" }, ...others], ({ id, name }) => new Option(name, id), ({ id, name }) => `${id} ${name}`);
  $("merge").hidden = !others.length;
  const last = memory.history.find(({ id }) => id === memory.last_change);
  Object.assign($("editor-undo"), { hidden: !last, onclick: singleClick(() => undo(last)) });
  setText($("editor-undo"), `Undo ${last?.description}`);
  showViews(known.id).catch(tellError);
}

async function showViews(object_id) {
  const ids = await api("view_ids", { object_id });
  if (object_id !== edited.id) return; // a late answer
  showList($("views"), ids.slice(0, mostViews), viewItem);
  $("more-views").hidden = ids.length <= mostViews;
}

function viewItem(view_id) {
  const onclick = singleClick(() => change("Deleting the view", "delete_view", { view_id }));
  const button = element("button", { onclick, ariaLabel: "Delete this view", className: "danger" }, "✕");
  return element("li", {}, enlargeable(view_id), button);
}

async function changeAndClose(doing, call, fields) {
  const object_id = edited.id;
  if ((await change(doing, call, { object_id, ...fields })) && object_id === edited.id) $("editor").close();
}

onSubmit($("rename"), (form) => changeAndClose("Renaming", "rename", { new_label: form.label.value }));
onSubmit($("category"), (form) => changeAndClose("Setting the category", "category", { category: form.category.value }));
onSubmit($("merge"), (form) => changeAndClose("Merging", "merge", { into_id: Number(form.into.value) }));
$("forget").onclick = () => {
  if (confirm(`Forget ${edited.name}? It can be restored until it is purged.`)) changeAndClose("Forgetting", "forget");
};
$("more-views").onclick = () => {
  mostViews += PAGE;
  refresh();
};
on("memory", refresh);
