// The range of the error rate, now and as it has moved.
import { h } from "./dom.js";
import { between, counted, interval, number, percent } from "./parts.js";

/** A round share just above this one, to end an axis. */
const ceiling = (share) =>
  [0.02, 0.04, 0.1, 0.2, 0.3, 0.4, 0.6, 0.8].find((end) => end >= share) ?? 1;

/** With the range that there was `before`, on the same axis. */
export function errorRange(error, before) {
  const end = ceiling(Math.max(error.high, before?.high ?? 0));
  const track = ({ expected, low, high }) => interval(expected / end, low / end, high / end);
  return [
    h(
      "p.figure",
      h("b", between(error.low, error.high)),
      " ",
      h("span", "of the labels are wrong"),
    ),
    track(error),
    before && h("div.before", track(before)),
    h(
      "span.axis",
      [0, end / 2, end].map((share) => h("span", percent(share))),
    ),
    h(
      "p.note",
      error.text.replace(/^.*? wrong, going/, "Going"),
      before && ` In grey, the range when you began: ${between(before.low, before.high)}.`,
    ),
  ];
}

export function errorHistory(history) {
  const [first, last] = [history[0], history.at(-1)];
  if (!first || first.votes >= last.votes) return null;
  const end = ceiling(Math.max(...history.map(({ high }) => high)));
  const points = (name) =>
    history.map((fit) => [
      (fit.votes - first.votes) / (last.votes - first.votes),
      1 - fit[name] / end,
    ]);
  const chart = svg(
    "svg",
    { viewBox: "0 0 1 1", preserveAspectRatio: "none" },
    svg("polygon", { points: [...points("low"), ...points("high").reverse()].join(" ") }),
    svg("polyline", { points: points("expected").join(" ") }),
  );
  const told = ({ low, high, votes }) => `${between(low, high)} at ${counted(votes, "vote")}`;
  return h(
    "div.history",
    { role: "img", "aria-label": `The range went from ${told(first)} to ${told(last)}.` },
    h("span.axis.upright", h("span", percent(end)), h("span", "0%")),
    chart,
    h("span.axis", h("span", number(first.votes)), h("span", counted(last.votes, "vote"))),
  );
}

function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const pair of Object.entries(attributes)) element.setAttribute(...pair);
  element.append(...children);
  return element;
}
