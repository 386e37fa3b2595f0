// One question at a time, for voting, review and audit. It takes one answer to each.
import { choices } from "./choices.js";
import { fill, h, sleep } from "./dom.js";
import { keyed } from "./keys.js";
import { showTask } from "./task.js";

/** No one has read a new question this soon: a press is the end of a double tap. */
const SECONDS_TO_READ = 0.3;

export class Asker {
  element = h("div.asker", { tabIndex: -1, role: "region", "aria-label": "The question" });
  #status = h("span.note.said", { role: "status" });
  #body = h("div.body");
  #controls = h("div");
  #buttons = h("span.actions");
  #turn = 0;

  constructor() {
    this.element.append(
      this.#body,
      h("div.answers", this.#controls, h("div.aside", this.#buttons, this.#status)),
    );
  }

  /** Say what was just saved. */
  tell(text) {
    this.#status.textContent = text;
  }

  /** Take no answer until something else is shown. */
  hold() {
    this.element.ariaBusy = true;
    return ++this.#turn;
  }

  /** Each action is an async function, which goes on to show what comes next. */
  async ask(task, { answer, skip, undo, before, heading, focus = true }) {
    const { element, ready } = showTask(task);
    const controls = choices(task, (label, event) => this.#act(event, () => answer(label)), before);
    this.#show(h("div.card", heading, element), controls, skip, undo);
    const turn = this.hold();
    const input = matchMedia("(pointer: fine)").matches && controls.querySelector("input");
    if (focus) (input || this.element).focus({ preventScroll: true });
    if (focus && this.element.getBoundingClientRect().top < 0) this.element.scrollIntoView();
    await Promise.all([ready, sleep(SECONDS_TO_READ)]);
    if (turn === this.#turn) this.element.ariaBusy = false;
  }

  /** Show a message in place of a question. */
  rest(message, { undo } = {}) {
    const hadFocus = this.element.contains(document.activeElement);
    this.#show(message, null, null, undo);
    this.#turn++;
    if (hadFocus) this.element.focus({ preventScroll: true });
    this.element.ariaBusy = false;
  }

  #show(body, controls, skip, undo) {
    const undoKeys = controls?.querySelector("input") ? ["Control+z"] : ["Backspace", "Control+z"];
    const action = (keys, run, text) =>
      keyed("button", keys, { onclick: (event) => this.#act(event, run) }, text);
    fill(this.#body, body);
    fill(this.#controls, controls);
    fill(
      this.#buttons,
      skip && action(["?"], skip, "Don't know"),
      undo && action(undoKeys, undo, "Take back"),
    );
  }

  async #act(event, action) {
    if (this.element.ariaBusy === "true" || event.detail > 1) return;
    const [turn, pressed] = [this.hold(), event.currentTarget];
    pressed.classList.add("sending");
    try {
      await action();
    } finally {
      pressed.classList.remove("sending");
      if (turn === this.#turn) this.element.ariaBusy = false;
    }
  }
}
