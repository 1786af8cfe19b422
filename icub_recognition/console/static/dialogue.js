// The conversation, which is the same in every tab.
import { tellError } from "./changes.js";
import { $, element, onSubmit } from "./dom.js";
import { api, on } from "./robot.js";

const MOST_LINES = 200;

on("state", ({ lines }) => {
  for (const { speaker, text } of lines) {
    $("lines").append(element("li", { className: speaker, dir: "auto" }, text));
    if ($("lines").children.length > MOST_LINES) $("lines").firstChild.remove();
    $("lines").scrollTop = $("lines").scrollHeight;
  }
});

onSubmit($("say"), (form) => {
  const text = form.text.value;
  form.reset();
  api("say", { text }).catch((error) => {
    form.text.value ||= text;
    tellError(error);
  });
});
