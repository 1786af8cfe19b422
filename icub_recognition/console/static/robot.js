// Calls to the console node, and the events "state", "lost" and "memory".
const RETRY = 1000; // ms
const listeners = { state: [], lost: [], memory: [] };
const emit = (name, value) => listeners[name].forEach((listener) => listener(value));

export const on = (name, listener) => listeners[name].push(listener);
export let memory = { objects: [], backgrounds: [], forgotten: [], history: [], last_change: 0 };
export let historyLength = 20;
let lastLine = 0;
let memoryVersion = null;
let memoryRequests = 0;

export async function api(call, fields = {}) {
  const headers = { "Content-Type": "application/json" };
  const response = await fetch(`/api/${call}`, { method: "POST", headers, body: JSON.stringify(fields) }).catch(() => {
    throw new Error("The console does not answer. The history will show whether anything was changed.");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response.headers.get("Content-Type") === "application/json" ? response.json() : response.blob();
}

// A hidden tab asks for nothing, and catches up when it is shown.
export async function repeat(step, pause, onError = () => {}) {
  for (;;) {
    let wait = RETRY / 4;
    if (!document.hidden) wait = await step().then(() => pause, (error) => (onError(error), RETRY));
    await new Promise((wake) => setTimeout(wake, wait));
  }
}

export async function refreshMemory(changes = historyLength) {
  historyLength = changes;
  const request = ++memoryRequests;
  const fresh = await api("objects", { limit: changes });
  if (request !== memoryRequests) return; // a newer answer is on its way
  memory = fresh;
  emit("memory", memory);
}

async function refreshState() {
  const state = await api("state", { after: lastLine });
  lastLine = state.lines.at(-1)?.number ?? lastLine;
  emit("state", state);
  if (state.memory_version !== memoryVersion) {
    memoryVersion = state.memory_version;
    refreshMemory().catch(() => (memoryVersion = null));
  }
}

export function followRobot() {
  repeat(refreshState, 150, () => emit("lost"));
}
