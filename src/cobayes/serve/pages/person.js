// One person's row in the owner's table.
import { h } from "./dom.js";
import { between, cell, interval, number, percent, tag } from "./parts.js";

export function row(person, actions) {
  const {
    name,
    state,
    votes,
    answered,
    quota,
    accuracy,
    accuracy_low: low,
    accuracy_high: high,
  } = person;
  const rated = accuracy !== null && votes > 0;
  return h(
    "tr",
    h(
      "th",
      name,
      " ",
      state !== "active" && tag(state === "uninvited" ? "no link" : state, "faint"),
      " ",
      person.status === "guessing" && tag("guessing", "against"),
    ),
    cell(
      "votes",
      number(votes),
      quota &&
        h("small", answered === votes ? "" : `, ${number(answered)}`, ` of ${number(quota)}`),
    ),
    rated ? cell("right", percent(accuracy), " ", h("small", between(low, high))) : h("td"),
    h("td.fill", rated && interval(accuracy, low, high)),
    person.last_seen ? cell("seen", h("small", ago(person.last_seen))) : h("td"),
    h("td.buttons", h("div.actions", actions)),
  );
}

function ago(time) {
  const minutes = Math.floor((Date.now() / 1000 - time) / 60);
  const [size, unit] = minutes < 60 ? [1, "minute"] : minutes < 1440 ? [60, "hour"] : [1440, "day"];
  return minutes < 1
    ? "just now"
    : new Intl.RelativeTimeFormat("en").format(-Math.floor(minutes / size), unit);
}
