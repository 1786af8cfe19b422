// Each part of the page wires itself up, and follows the events of robot.js.
import "./dialogue.js";
import "./files.js";
import "./findings.js";
import "./health.js";
import "./history.js";
import "./objects.js";
import "./reasons.js";
import "./take.js";
import { followRobot } from "./robot.js";

followRobot();
