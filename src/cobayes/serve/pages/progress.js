// The owner's first view: how far the campaign is, and whether to go on.
import { get, send } from "./api.js";
import { h, keep, once, update } from "./dom.js";
import { errorHistory, errorRange } from "./errors.js";
import { bars, card, cell, counted, interval, number, primary, table } from "./parts.js";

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
  const { items, votes, settled, error, labels, lines, fit } = state;
  const title = !votes && !state.known && !settled ? `${counted(items, "item")} to vote on`
    : settled === null ? `${counted(votes, "vote")} on ${counted(items, "item")}`
    : `${number(settled)} of ${counted(items, "item")} settled`;
  const tile = (value, name) => h("div.card", h("b", number(value)), h("small", name));
  const common = labels.toSorted((a, b) => b.items - a.items).slice(0, MOST_LABELS);
  const total = labels.reduce((sum, each) => sum + each.items, 0);
  return [
    h("h1", title),
    fit.error && h("div.card.banner.warning", h("h2", "The last fit failed"), h("p", fit.error, " The votes are safe.")),
    advice(state),
    h("div.tiles",
      tile(votes, "votes"),
      tile(state.arrived, "cast here"),
      tile(state.voted_items, "items with a vote"),
      state.kind !== "preference" && tile(state.known, "known answers")),
    ranks?.length > 0 && ranking(ranks, items),
    h("div.pair",
      error && card("Errors", errorRange(error), h("p.note", error.text), errorHistory(state.history),
        h("a", { href: "#audit", "data-key": "audit" }, "Narrow the range with an audit")),
      votes > 0 && total > 0 && card(common.length < labels.length ? "The commonest labels" : "Labels given",
        bars(labels.filter((each) => common.includes(each)).map(({ label, items }) => [label, items / total, number(items)])))),
    lines.length > 0 && card("The last fit",
      h("dl.facts", lines.map(([name, text]) => h("div", h("dt", name), h("dd", text))))),
    h("p.note.freshness", fit.behind ? `The advice and the range lack the last ${counted(fit.behind, "answer")}.` : "Up to date."),
  ];
}

function advice({ advice, votes }) {
  const invite = h("a", { href: "#people", "data-key": "invite" }, "Invite people");
  if (!votes) return h("div.card.banner", h("h2", "No votes yet"), h("p", invite, ", and send each their link."));
  if (!advice) return null;
  return h(`div.card.banner${advice.stop ? ".stop" : ""}`,
    h("h2", advice.stop ? "You can stop" : "Keep going"), h("p", advice.text));
}

function ranking(rows, items) {
  const low = Math.min(...rows.map((row) => row.score_low));
  const place = (score) => (score - low) / (Math.max(...rows.map((row) => row.score_high)) - low || 1);
  return [
    table(
      [h("th", "Ranking"), h("th.n", "Score"), h("td.fill"), h("th.n", "95% range"), h("th.n", "Could rank")],
      rows.map((row) => h("tr",
        h("th", h("small", `${row.rank}. `), String(row.item)),
        cell("score", number(row.score)),
        h("td.fill", interval(place(row.score), place(row.score_low), place(row.score_high))),
        cell("range", h("small", `${number(row.score_low)} to ${number(row.score_high)}`)),
        cell("could rank", [...new Set([row.rank_low, row.rank_high])].join(" to "))))),
    rows.length === MOST_RANKS && items > MOST_RANKS && h("p.note", `The best ${MOST_RANKS}. The downloads have them all.`),
  ];
}

function instructions(me) {
  const status = h("span.note", { role: "status" });
  const text = h("textarea", {
    rows: 4, value: me.instructions, dir: "auto", "aria-label": "Instructions",
    placeholder: "What should voters look for? They see this beside every question.",
    oninput: () => (status.textContent = "Not saved yet."),
  });
  const onsubmit = once(async () => {
    await send("PUT", "api/instructions", { text: text.value });
    status.textContent = "Saved. Voters see it with their next question.";
  });
  return card("Instructions", h("form", { onsubmit }, text, h("div.actions", primary("Save"), status)));
}
