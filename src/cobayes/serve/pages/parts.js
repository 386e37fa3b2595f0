// Figures, and the small pieces that the report's style sheet draws.
import { h } from "./dom.js";

export const number = (value) => value.toLocaleString("en", { maximumFractionDigits: 2 });
export const counted = (n, noun) => `${number(n)} ${noun}${n === 1 ? "" : "s"}`;
export const span = (share) => `${(100 * share).toFixed(2)}%`;

/** Rounded as the commands round it. */
export function between(low, high) {
  const ends = [low, high].map((end) => `${(100 * end).toFixed(high < 0.1 ? 1 : 0)}%`);
  return [...new Set(ends)].join(" to ");
}

/** Whole percents, but never rounded to a certainty. */
export function percent(share) {
  if (share > 0 && share < 0.001) return "<0.1%";
  if (share < 1 && share > 0.999) return ">99.9%";
  return `${(100 * share).toFixed(share % 1 && (share < 0.01 || share > 0.99) ? 1 : 0)}%`;
}

/** The server's own sentences mark code with backticks. */
export const prose = (text) =>
  text.split("`").map((part, place) => (place % 2 ? h("code", part) : part));

export const tag = (text, tone = "for") => h(`span.tag.${tone}`, text);
export const card = (title, ...children) => h("section.card", h("h2", title), children);
export const meter = (share) =>
  h("span.meter", h("i", { style: { width: span(Math.min(share, 1)) } }));
export const empty = (title, ...text) => h("div.card.empty", h("h2", title), h("p", text));
export const field = (caption, input) => h("label.field", h("span", caption), input);
export const button = (text, onclick, more) =>
  h("button.button", { type: "button", onclick, ...more }, text);
export const primary = (text, more) => h("button.button.primary", { ...more }, text);

/** All three are shares of the track. */
export const interval = (value, low, high) =>
  h(
    "span.track",
    h("i.range", { style: { left: span(low), width: span(high - low) } }),
    h("i.dot", { style: { left: span(value) } }),
  );

/** Rows of a name, a share of the bar and a figure. */
export const bars = (rows) =>
  h(
    "table.plain",
    rows.map(([name, share, figure]) =>
      h("tr", h("th", name), h("td.fill", meter(share)), h("td.n", figure)),
    ),
  );

/** A table that stacks on a phone, where each `cell` shows its name. */
export const table = (headings, rows) =>
  h("div.card.flush.scroll", h("table.stacked", h("thead", h("tr", headings)), h("tbody", rows)));

export const cell = (name, ...children) => h("td.n", { "data-name": name }, children);
