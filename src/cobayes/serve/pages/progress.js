// The owner's first view: how far the campaign is, and whether to go on.
import { get, send } from "./api.js";
import { h, keep, once, update } from "./dom.js";
import { errorHistory, errorRange } from "./errors.js";
import { bars, card, counted, number, primary, prose } from "./parts.js";
import { ranking } from "./ranking.js";

const [MOST_LABELS, MOST_RANKS] = [10, 100];

export default async function progress(view, me, signal) {
  const live = h("div.flow");
  view.append(live, instructions(me));
  await keep(async () => {
    const state = await get("api/progress", signal);
    const ranks = state.kind === "preference" && state.votes > 0;
    update(live, overview(state, ranks && (await get(`api/ranking?limit=${MOST_RANKS}`, signal))));
  }, signal);
}

function overview(state, ranks) {
  const { items, votes, settled, error, lines, fit } = state;
  const failure =
    fit.error && banner("warning", "The last fit failed", prose(fit.error), " The votes are safe.");
  if (!votes && !state.known && !error) {
    const invite = h("a", { href: "#people", "data-key": "invite" }, "invite people");
    return [
      h("h1", `${counted(items, "item")} to vote on`),
      failure,
      banner(
        "start",
        "No votes yet",
        "Write the instructions below, then ",
        invite,
        " and send each their link.",
      ),
    ];
  }
  const tile = (value, name) => h("div.card", h("b", number(value)), h("small", name));
  const history = errorHistory(state.history);
  return [
    h(
      "div",
      h(
        "h1",
        settled === null
          ? `${counted(votes, "vote")} on ${counted(items, "item")}`
          : `${number(settled)} of ${counted(items, "item")} settled`,
      ),
      h(
        "span.note",
        settled !== null && "A settled label is at least 95% sure. ",
        fit.behind ? `The figures lack the last ${counted(fit.behind, "answer")}.` : "Up to date.",
      ),
    ),
    failure,
    state.advice &&
      banner(
        state.advice.stop ? "stop" : "go",
        state.advice.stop ? "You can stop" : "Keep going",
        prose(state.advice.text),
      ),
    h(
      "div.tiles",
      tile(votes, "votes"),
      state.arrived !== votes && tile(state.arrived, "cast here"),
      tile(state.voted_items, "items with a vote"),
      state.kind !== "preference" && tile(state.known, "known answers"),
    ),
    ranks?.length > 0 && ranking(ranks, items),
    error &&
      h(
        "div.pair",
        card(
          "Errors",
          errorRange(error),
          h("a", { href: "#audit", "data-key": "audit" }, "Narrow the range with an audit"),
        ),
        history && card("Errors as the votes came in", history),
      ),
    h(
      "div.pair",
      labelCounts(state),
      lines.length > 0 &&
        card(
          "The last fit",
          h(
            "dl.facts",
            lines.map(([name, text]) => h("div", h("dt", name), h("dd", prose(text)))),
          ),
        ),
    ),
  ];
}

const banner = (tone, title, ...text) => h(`div.card.banner.${tone}`, h("h2", title), h("p", text));

function labelCounts({ labels, items: total }) {
  const common = new Set(labels.toSorted((a, b) => b.items - a.items).slice(0, MOST_LABELS));
  const rows = labels
    .filter((each) => common.has(each))
    .map(({ label, items }) => [label, items / total, number(items)]);
  return (
    labels.length > 0 &&
    card(common.size < labels.length ? "The commonest labels" : "Labels given", bars(rows))
  );
}

function instructions(me) {
  const status = h("span.note", { role: "status" });
  const text = h("textarea", {
    rows: 4,
    value: me.instructions,
    dir: "auto",
    "aria-label": "Instructions",
    placeholder: "What should voters look for? They see this beside every question.",
    oninput: () => (status.textContent = "Not saved yet."),
    onchange: () => text.form.requestSubmit(),
  });
  const onsubmit = once(async () => {
    await send("PUT", "api/instructions", { text: text.value });
    status.textContent = "Saved. Voters see it with their next question.";
  });
  return card(
    "Instructions",
    h("form", { onsubmit }, text, h("div.actions", primary("Save"), status)),
  );
}
