// A key presses the button that names it, so keys and taps can never differ.
import { h } from "./dom.js";

const SHOWN = {
  Backspace: "⌫",
  Enter: "↵",
  "Control+z": "Ctrl Z",
  ArrowLeft: "←",
  ArrowRight: "→",
};
/** These also work in an answer's box, while it is empty. */
const BEFORE_TYPING = ["?", "Control+z", "ArrowLeft", "ArrowRight"];

/** A button with shortcuts, of which it shows the first. */
export function keyed(selector, keys, properties, ...children) {
  const shortcuts = keys.length ? { "aria-keyshortcuts": keys.join(" ") } : {};
  const hint =
    keys.length > 0 && h("kbd", { "aria-hidden": true }, SHOWN[keys[0]] ?? keys[0].toUpperCase());
  return h(
    `button.${selector}`,
    { type: "button", ...shortcuts, ...properties },
    hint,
    h("span", children),
  );
}

function nameOf({ key, code, ctrlKey, metaKey, shiftKey }) {
  if (ctrlKey || metaKey) return `Control+${key}`;
  // On a French keyboard, the row of digits types other signs.
  if (/^Digit/.test(code) && !shiftKey) return code.at(-1);
  return key.length === 1 ? key.toLowerCase() : key;
}

addEventListener("keydown", (event) => {
  if (!event.key || event.altKey || event.isComposing || document.querySelector("dialog[open]"))
    return;
  const [key, { target }] = [nameOf(event), event];
  if (key === "Enter" && event.repeat && !target.matches("textarea")) return event.preventDefault();
  if (key === "Enter" && target.matches("a, summary, button:not([aria-pressed])")) return;
  const isFree = target.closest(".choices") && !target.value && BEFORE_TYPING.includes(key);
  if (target.matches("input, textarea") && !isFree) return;
  const button = document.querySelector(`[aria-keyshortcuts~="${CSS.escape(key)}"]`);
  if (!button) return;
  event.preventDefault();
  if (!event.repeat) button.click();
});
