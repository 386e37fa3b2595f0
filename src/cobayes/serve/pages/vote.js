// The voter's page.
import { deliver, path, send } from "./api.js";
import { Asker } from "./asker.js";
import { inWords } from "./choices.js";
import { h, sleep, update } from "./dom.js";
import { counted, empty, meter, number } from "./parts.js";

/** Why there is no question, and the seconds after which to ask again. */
const RESTS = {
  wait: ["One moment", "The next question is on its way.", 2],
  done: ["That is all for now", "Thank you. If more questions come, they will appear here.", 10],
  quota: ["You have finished your share", "Thank you. Your answers are saved.", 10],
  paused: [
    "Your voting is paused",
    "Your answers are saved. This page goes on when the owner resumes it.",
    5,
  ],
};

export default async function vote(view, me, signal) {
  const asker = new Asker();
  const [progress, text] = [h("div.own"), h("div.text", { dir: "auto" })];
  const open = me.answered === 0 || matchMedia("(min-width: 60rem)").matches;
  const instructions = h("details.card", { open }, h("summary", "Instructions"), text);
  view.append(
    h("h1.unseen", "Vote"),
    h("div.columns", h("aside", progress, instructions), asker.element),
  );
  let latest, resting;

  function show(reply) {
    signal.throwIfAborted();
    const { question, reason, me, label } = (latest = reply);
    const undo =
      me.last &&
      !me.paused &&
      (() => write("DELETE", me.last, undefined, "Taken back. Answer it again."));
    update(progress, ownProgress(me));
    update(text, me.instructions);
    instructions.hidden = !me.instructions;
    if (question) {
      const answer = (label) =>
        write("PUT", question.id, { label }, `Saved: ${inWords(question, label)}`);
      asker.ask(question, { answer, skip: () => answer(null), undo, before: label });
    } else {
      const [title, explanation, seconds] = RESTS[reason];
      if (resting !== `${reason} ${me.last}`) asker.rest(empty(title, explanation), { undo });
      sleep(seconds, signal).then(() => latest === reply && next());
    }
    resting = !question && `${reason} ${me.last}`;
  }

  async function write(method, id, body, said) {
    let reply;
    try {
      reply = await deliver(method, path`api/me/answers/${id}`, body);
    } catch (error) {
      asker.tell("Not saved.");
      if ([403, 404, 409].includes(error.status)) await next();
      throw error;
    }
    asker.tell(said);
    show(reply);
  }

  async function next() {
    show(await send("POST", "api/me/next", undefined, { signal }));
  }

  await next();
}

function ownProgress({ answered, skipped, quota }) {
  return [
    h(
      "p",
      h("b", number(answered)),
      quota ? ` of ${number(quota)} answered` : " answered",
      skipped > 0 && h("small", ` · ${counted(skipped, "question")} passed`),
    ),
    quota > 0 && meter(answered / quota),
  ];
}
