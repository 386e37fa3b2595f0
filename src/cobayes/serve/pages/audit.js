// The audit: items drawn at random, settled without seeing the model's label.
import { deliver, get, path, send } from "./api.js";
import { Asker } from "./asker.js";
import { inWords } from "./choices.js";
import { h, keep, once, update } from "./dom.js";
import { errorRange } from "./errors.js";
import { card, field, meter, number, primary } from "./parts.js";

const ENOUGH = 25;

export default async function audit(view, me, signal) {
  const [asker, gauge] = [new Asker(), h("div.flow")];
  view.append(
    h("h1", "Audit"),
    h(
      "p",
      "Settle items that were drawn at random. The model's label and the votes are hidden, so your answers measure it.",
    ),
    h("div.columns", asker.element, h("aside", gauge)),
  );
  let first, latest;

  function measure(state) {
    const { answered, left, error, behind } = (latest = state);
    first ??= error;
    const moved = first && error && (first.low !== error.low || first.high !== error.high);
    update(
      gauge,
      h(
        "div.own",
        h("p", h("b", number(answered)), ` answered, ${number(left)} to go`),
        meter(answered / (answered + left || 1)),
      ),
      error &&
        card(
          "Errors",
          errorRange(error, moved ? first : null),
          h(
            "p.note",
            behind ? "Updating…" : "Up to date.",
            error.sample > 0 &&
              error.sample < ENOUGH &&
              " The first few answers give a wide range, which then narrows.",
          ),
        ),
    );
  }

  function show(state) {
    signal.throwIfAborted();
    measure(state);
    const { question, last } = state;
    const undo = last && (() => write("DELETE", last, undefined, "Taken back. Answer it again."));
    const answer = (label) =>
      write("PUT", question.id, { label }, `Saved: ${inWords(question, label)}`);
    if (question) asker.ask(question, { answer, undo });
    else asker.rest(drawing(state), { undo });
  }

  async function write(method, id, body, said) {
    const state = await deliver(method, path`api/audit/${id}`, body);
    asker.tell(said);
    show(state);
  }

  function drawing({ answered }) {
    const size = h("input", { type: "number", min: 1, value: answered ? 50 : 100, required: true });
    const onsubmit = once(async () =>
      show(await send("POST", "api/audit", { n: size.valueAsNumber }, { slow: true })),
    );
    return card(
      answered ? "All that were drawn are answered" : "Draw the items",
      h(
        "p",
        `${ENOUGH} answers already help. You can stop at any point, but not pass over an item: that would bias the result.`,
      ),
      h(
        "form.actions",
        { onsubmit },
        field("Items", size),
        primary(answered ? "Draw more" : "Start the audit"),
      ),
    );
  }

  show(await get("api/audit", signal));
  await keep(async () => {
    const seen = latest;
    const state = seen.behind && (await get("api/audit", signal));
    if (state && seen === latest) measure(state);
  }, signal);
}
