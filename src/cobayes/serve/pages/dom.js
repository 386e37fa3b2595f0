// Building the page. Strings only ever become text nodes, so users' text stays text.

/** `h("p.note", { hidden: true }, "text", node)`. Children that are false or null are left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length) element.className = classes.join(" ");
  const properties = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(properties)) {
    if (name === "style")
      for (const pair of Object.entries(value)) element.style.setProperty(...pair);
    else if (name.includes("-") || name === "role") element.setAttribute(name, value);
    else element[name] = value;
  }
  element.append(...flat(children));
  return element;
}

const flat = (children) =>
  children.flat(Infinity).filter((child) => child != null && child !== false);

export const fill = (element, ...children) => element.replaceChildren(...flat(children));

/** `fill` for live data. What has not changed stays, so that a click or a selection is not lost. */
export function update(element, ...children) {
  const key = element.contains(document.activeElement) && document.activeElement.dataset.key;
  const next = element.cloneNode();
  fill(next, children);
  patch(element, next);
  if (key) element.querySelector(`[data-key="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

function patch(old, next) {
  if (!old.cloneNode().isEqualNode(next.cloneNode())) return old.replaceWith(next);
  const [had, wanted] = [[...old.childNodes], [...next.childNodes]];
  for (const extra of had.slice(wanted.length)) extra.remove();
  wanted.forEach((child, place) => (had[place] ? patch(had[place], child) : old.append(child)));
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
    if (busy || event.detail > 1) return;
    const { currentTarget } = event;
    currentTarget.ariaBusy = busy = true;
    try {
      await action(event);
    } finally {
      currentTarget.ariaBusy = busy = false;
    }
  };
}
