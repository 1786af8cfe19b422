// Whether the nodes are running, and whether the memory is kept.
import { $, setText } from "./dom.js";
import { on } from "./robot.js";

function show({ summary, problem }) {
  setText($("health"), summary);
  $("health").className = problem ? "bad" : "";
  $("problem").hidden = !problem;
  setText($("problem"), problem);
}

on("state", ({ health, is_scratch }) => {
  show(health);
  $("scratch").hidden = !is_scratch;
});
on("lost", () => show({ summary: "Not connected", problem: "The console does not answer. Are the nodes running?" }));
