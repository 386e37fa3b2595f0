// The controls for each kind of answer. Each calls `answer` with the label and the event.
import { h } from "./dom.js";
import { keyed } from "./keys.js";
import { field, number } from "./parts.js";

const DIGITS = [..."1234567890"];
const PREFERENCES = {
  left: ["A is better", "a", "ArrowLeft"],
  tie: ["Tie", "t"],
  right: ["B is better", "b", "ArrowRight"],
};

/** A label as its button had it. */
export function inWords({ kind }, label) {
  if (label === null) return "don't know";
  if (kind === "tags") return label.join(", ") || "no tag";
  return kind === "preference" ? PREFERENCES[label][0] : String(label);
}

/** `before` is an answer that was taken back. */
export function choices(task, answer, before) {
  const [prompt, controls] = {
    class: [wording(task), one],
    rating: ["Rate it", one],
    tags: ["Choose all that apply", several],
    number: ["Rate it", amount],
    preference: ["Which is better?", preference],
  }[task.kind];
  return h(
    `div.choices.of-${task.kind}`,
    { role: "group", "aria-label": prompt },
    h("p.prompt", { "aria-hidden": true }, prompt),
    controls(task, answer, before),
  );
}

/** Review and audit take an item's tags one at a time. */
function wording({ statement, content, options }) {
  const tag = options.join() === "no,yes" && content.find(({ name }) => name === "tag");
  return tag ? `Does “${tag.value}” apply?` : statement ? "Judge this statement" : "Choose one";
}

/** A key for each option, or null if they are better typed. A digit never means another number. */
function keysOf(options) {
  const own = options.map((option) => option.toLowerCase());
  if (own.every((key) => /^[a-z\d]$/.test(key)) && new Set(own).size === own.length) return own;
  const misleads = options.some(
    (option, place) => /^-?\d+(\D|$)/.test(option) && parseFloat(option) !== place + 1,
  );
  return misleads || options.length > DIGITS.length ? null : DIGITS;
}

function optionButtons(options, properties, whenDone) {
  const keys = keysOf(options);
  const buttons = options.map((option, place) =>
    keyed(
      "choice",
      keys ? [keys[place]] : [],
      { value: option, dir: "auto", ...properties(option) },
      option,
    ),
  );
  return [!keys && finder(buttons, whenDone), h("div.options", buttons)];
}

/** Typing narrows the options, and Enter takes the one that is marked. */
function finder(buttons, whenDone) {
  let best;
  function narrow() {
    const text = input.value.trim().toLowerCase();
    const name = (button) => button.value.toLowerCase();
    for (const button of buttons) button.hidden = !name(button).includes(text);
    const tests = [
      (each) => name(each) === text,
      (each) => name(each).startsWith(text),
      (each) => !each.hidden,
    ];
    best = text && tests.map((test) => buttons.find(test)).find(Boolean);
    for (const button of buttons) button.classList.toggle("marked", button === best);
  }
  function onsubmit(event) {
    event.preventDefault();
    if (!input.value) return whenDone?.(event);
    if (!best) return;
    best.click();
    input.value = "";
    narrow();
  }
  const input = h("input", { type: "search", autocomplete: "off", oninput: narrow });
  return h("form", { onsubmit }, field("Type, then Enter", input));
}

function one({ options }, answer) {
  return optionButtons(options, (option) => ({ onclick: (event) => answer(option, event) }));
}

function several({ options }, answer, before) {
  const chosen = new Set(before);
  const caption = () => (chosen.size ? `Done, with ${chosen.size}` : "None of these");
  const finish = (event) =>
    answer(
      options.filter((option) => chosen.has(option)),
      event,
    );
  const done = keyed("button.primary", ["Enter"], { onclick: finish }, caption());
  const toggle = (option) => ({
    "aria-pressed": chosen.has(option),
    onclick({ currentTarget }) {
      if (!chosen.delete(option)) chosen.add(option);
      currentTarget.ariaPressed = chosen.has(option);
      done.lastChild.textContent = caption();
    },
  });
  return [optionButtons(options, toggle, finish), done];
}

function amount({ range }, answer, before) {
  const ends = range && { min: range[0], max: range[1] };
  const input = h("input", {
    type: "number",
    step: "any",
    required: true,
    value: before ?? "",
    ...ends,
  });
  const step = range && 10 ** Math.floor(Math.log10((range[1] - range[0]) / 20));
  const slider =
    range && h("input", { type: "range", "aria-label": "Slide to a number", ...ends, step });
  for (const type of ["input", "pointerup"])
    slider?.addEventListener(type, () => (input.value = slider.value));
  input.addEventListener("input", () => slider && (slider.value = input.value));
  function onsubmit(event) {
    event.preventDefault();
    answer(input.valueAsNumber, event);
  }
  return h(
    "form",
    { onsubmit },
    field(range ? `From ${number(range[0])} to ${number(range[1])}` : "A number", input),
    slider,
    keyed("button.primary", ["Enter"], { type: "submit" }, "Done"),
  );
}

function preference({ options }, answer) {
  return h(
    "div.options",
    options.map((option) => {
      const [caption, ...keys] = PREFERENCES[option];
      return keyed(
        "choice",
        keys,
        { value: option, onclick: (event) => answer(option, event) },
        caption,
      );
    }),
  );
}
