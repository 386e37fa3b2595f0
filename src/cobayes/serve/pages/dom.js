// Building the page. Strings only ever become text nodes, so users' text stays text.

/** `h("p.note", {hidden: true}, "text", node)`. Properties are optional; false and null are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style") for (const pair of Object.entries(value)) element.style.setProperty(...pair);
    else if (name.includes("-") || name === "role") element.setAttribute(name, value);
    else element[name] = value;
  }
  element.append(...flat(children));
  return element;
}

const flat = (children) => children.flat(Infinity).filter((child) => child != null && child !== false);

export const fill = (element, ...children) => element.replaceChildren(...flat(children));

/** `fill` for live data: leaves what has not changed alone, and the focus on the same `data-key`. */
export function update(element, ...children) {
  const next = element.cloneNode();
  fill(next, children);
  if (next.isEqualNode(element)) return;
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  element.replaceChildren(...next.childNodes);
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

/** Resolves after a while, or rejects when the view is left. */
export function sleep(seconds, signal) {
  return new Promise((resolve, reject) =>
    setTimeout(() => (signal?.aborted ? reject(signal.reason) : resolve()), 1000 * seconds),
  );
}

/** Run `action` now and every two seconds, while the page is in view. */
export async function keep(action, signal) {
  await action();
  for (;;) {
    await sleep(2, signal);
    if (!document.hidden) await action().catch(reportError);
  }
}

/** A handler that ignores a second press while the first is at work. */
export function once(action) {
  let busy = false;
  return async (event) => {
    event.preventDefault();
    if (busy) return;
    const { currentTarget } = event;
    currentTarget.ariaBusy = busy = true;
    try {
      await action(event);
    } finally {
      currentTarget.ariaBusy = busy = false;
    }
  };
}
