// A key presses the button that names it, so keys and taps can never differ.
import { h } from "./dom.js";

const SHOWN = { Backspace: "⌫", Enter: "↵", "Control+z": "Ctrl Z" };
const WHILE_TYPING = ["?", "Control+z"];

/** A button with shortcuts, of which it shows the first. */
export function keyed(selector, keys, properties, ...children) {
  const shortcuts = keys.length ? { "aria-keyshortcuts": keys.join(" ") } : {};
  const hint = keys.length > 0 && h("kbd", { "aria-hidden": true }, SHOWN[keys[0]] ?? keys[0].toUpperCase());
  return h(`button.${selector}`, { type: "button", ...shortcuts, ...properties }, hint, h("span", children));
}

function nameOf({ key, code, ctrlKey, metaKey, shiftKey }) {
  if (ctrlKey || metaKey) return `Control+${key}`;
  // On a French keyboard, the row of digits types other signs.
  if (/^Digit/.test(code) && !shiftKey) return code.at(-1);
  return key.length === 1 ? key.toLowerCase() : key;
}

addEventListener("keydown", (event) => {
  if (!event.key || event.altKey || event.isComposing || document.querySelector("dialog[open]")) return;
  const [key, { target }] = [nameOf(event), event];
  if (key === "Enter" && event.repeat && !target.matches("textarea")) return event.preventDefault();
  if (key === "Enter" && target.matches("a, summary, button:not([aria-pressed])")) return;
  if (target.matches("input:not([type=range]), textarea")) {
    if (!target.closest(".choices") || !WHILE_TYPING.includes(key)) return;
  }
  const button = document.querySelector(`[aria-keyshortcuts~="${CSS.escape(key)}"]`);
  if (!button) return;
  event.preventDefault();
  if (!event.repeat) button.click();
});
