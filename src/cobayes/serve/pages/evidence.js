// Why an item has its label: the probabilities, the votes, and the report's waterfall.
import { h } from "./dom.js";
import { bars, card, counted, number, percent, span, tag } from "./parts.js";

const [MOST_LABELS, MOST_NAMES, MOST_STEPS] = [6, 20, 30];

export function evidence({ probabilities, ballots, explanation }) {
  const likeliest = probabilities.toSorted((a, b) => b.p - a.p).slice(0, MOST_LABELS);
  return [
    h(
      "div.pair",
      likeliest.length > 0 &&
        card("Belief", bars(likeliest.map(({ label, p }) => [label, p, percent(p)]))),
      card(counted(ballots.length, "vote"), tally(ballots)),
    ),
    explanation &&
      card(
        "Why",
        explanation.verdict?.runner_up == null
          ? h("pre", { tabIndex: 0 }, explanation.text)
          : waterfall(explanation),
        explanation.behind > 0 &&
          h("p.note", `This lacks the last ${counted(explanation.behind, "vote")}.`),
      ),
  ];
}

function tally(ballots) {
  const groups = [...Map.groupBy(ballots, ({ label }) => String(label))].sort(
    (a, b) => b[1].length - a[1].length,
  );
  return h(
    "table.plain",
    groups.map(([label, group]) =>
      h(
        "tr",
        h("th", tag(label)),
        h(
          "td.all",
          group
            .slice(0, MOST_NAMES)
            .map(({ assessor }) => assessor)
            .join(", "),
          group.length > MOST_NAMES && ` and ${number(group.length - MOST_NAMES)} more`,
        ),
      ),
    ),
  );
}

/** Without a known answer, which would dwarf the rest, and with the weakest added up. */
function worthDrawing(steps) {
  const own = steps.filter(({ kind }) => kind !== "known answer");
  const weak = new Set(
    own.toSorted((a, b) => Math.abs(b.log_odds) - Math.abs(a.log_odds)).slice(MOST_STEPS),
  );
  const rest = {
    name: `${number(weak.size)} weaker`,
    log_odds: [...weak].reduce((sum, step) => sum + step.log_odds, 0),
  };
  return [...own.filter((step) => !weak.has(step)), ...(weak.size ? [rest] : [])];
}

function waterfall({ steps, verdict }) {
  let total = 0;
  const drawn = worthDrawing(steps).map((step) => ({
    ...step,
    start: total,
    end: (total += step.log_odds),
  }));
  const ends = [0, ...drawn.map(({ end }) => end)];
  const low = Math.min(...ends);
  const place = (value) => (value - low) / Math.max(Math.max(...ends) - low, 1);
  const bar = (selector, start, end) => [
    h(
      "span.lane",
      h(selector, {
        style: {
          left: span(place(Math.min(start, end))),
          width: span(Math.abs(place(end) - place(start))),
        },
      }),
    ),
    h("span.n", `${end < start ? "" : "+"}${(end - start).toFixed(2)}`),
  ];
  return h(
    "div.waterfall",
    { style: { "--even": span(place(0)) } },
    h(
      "div.head",
      h("span"),
      h("span.sides", h("b.against", `← ${verdict.runner_up}`), h("b.for", `${verdict.label} →`)),
      h("small.n", "Weight"),
      h("small.why", "Why"),
    ),
    drawn.map(({ name, vote, why, start, end }) =>
      h(
        "div",
        h("span", name, vote != null && [h("small", " says "), vote]),
        bar(end < start ? "i.against" : "i.for", start, end),
        h("small.why", why),
      ),
    ),
    h(
      "div.total",
      h("b", "total"),
      bar("i", 0, total),
      h(
        "small.why",
        verdict.known
          ? "The model's own opinion, before the known answer."
          : "A weight of 0.7 doubles the odds.",
      ),
    ),
  );
}
