// Labels and sentences are users' text: they reach the page only as text nodes and attributes.
export const $ = (id) => document.getElementById(id);

export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text; // or a screen reader says it again
}

// Keeps the nodes of the items that have not changed, and with them the focus and their pictures.
export function showList(list, items, render, keyOf = JSON.stringify) {
  const keys = items.map((item) => keyOf(item));
  const kept = new Map();
  for (const node of [...list.children]) {
    if (keys.includes(node.key)) kept.set(node.key, node);
    else node.remove();
  }
  items.forEach((item, index) => {
    const node = kept.get(keys[index]) ?? Object.assign(render(item), { key: keys[index] });
    if (list.children[index] !== node) list.insertBefore(node, list.children[index] ?? null);
  });
}

// The second click of a double click may land on whatever has moved under the pointer.
export const singleClick = (action) => (event) => event.detail < 2 && action(event);

export function onSubmit(form, action) {
  form.onsubmit = (event) => {
    event.preventDefault();
    action(form);
  };
}
