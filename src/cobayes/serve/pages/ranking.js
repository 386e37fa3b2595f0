// The ranking that preferences give.
import { h } from "./dom.js";
import { cell, counted, interval, table, tag } from "./parts.js";

/** `best` are the first rows of the ranking. An item has no score until it has a vote. */
export function ranking(best, items) {
  const rows = best.filter((row) => row.elo !== null);
  const isSplit = rows.some((row) => row.group !== rows[0].group);
  const low = Math.min(...rows.map((row) => row.elo_low));
  const high = Math.max(...rows.map((row) => row.elo_high));
  const place = (elo) => (elo - low) / (high - low || 1);
  const line = (row) =>
    h(
      "tr",
      h(
        "th",
        h("small", `${row.rank}. `),
        String(row.item),
        isSplit && [" ", tag(`group ${row.group}`, "faint")],
      ),
      cell("Elo", row.elo.toFixed()),
      h("td.fill", interval(place(row.elo), place(row.elo_low), place(row.elo_high))),
      cell("range", h("small", `${row.elo_low.toFixed()} to ${row.elo_high.toFixed()}`)),
      cell("could rank", [...new Set([row.rank_low, row.rank_high])].join(" to ")),
    );
  const headings = [
    h("th", "Ranking"),
    h("th.n", "Elo"),
    h("td.fill"),
    h("th.n", "95% range"),
    h("th.n", "Could rank"),
  ];
  const rest =
    rows.length < best.length ? "without a vote so far" : "further down, in the downloads";
  return [
    rows.length > 0 && table(headings, rows.map(line)),
    isSplit && h("p.note", "No vote links the groups yet, so compare only within one."),
    rows.length < items && h("p.note", `${counted(items - rows.length, "item")} ${rest}.`),
  ];
}
