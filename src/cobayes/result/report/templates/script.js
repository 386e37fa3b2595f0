"use strict";
// Searches, sorts and pages each listing. It only hides and reorders what is already on the page.
const PAGE = 10;
const collator = new Intl.Collator(undefined, { numeric: true });

function keyOf(row, column) {
  const cell = row.cells[column];
  const text = cell.textContent.trim();
  if (!cell.matches(".n, .heat td")) return text;
  const figure = parseFloat(text.replace(/^[^\d-]+|,/g, ""));
  return Number.isNaN(figure) ? -Number.MAX_VALUE : figure;
}

function describe(row) {
  const name = row.querySelector(".id");
  const id = (name?.title || name?.textContent || "").toLowerCase();
  const parts = row.querySelectorAll(".searched");
  const texts = Array.from(parts.length ? parts : row.children, (part) => part.textContent);
  return { row, id, text: [id, ...texts].join(" ").toLowerCase() };
}

function enliven(listing) {
  const [search, only, body, status, more] = [
    "[type=search]",
    "[type=checkbox]",
    ".rows",
    ".found",
    ".more",
  ].map((selector) => listing.querySelector(selector));
  const entries = Array.from(body.children, describe);
  const page = entries.length > 2 * PAGE ? PAGE : Infinity;
  let folded = true;

  /** Show what the controls ask for, and give those rows. */
  function show() {
    const query = search.value.trim().toLowerCase();
    const fits = ({ row, text }) =>
      (!only?.checked || row.classList.contains(only.id)) &&
      query.split(/\s+/).every((word) => text.includes(word));
    const isExact = ({ id }) => Number(query !== "" && id === query);
    const found = entries
      .filter(fits)
      .sort((a, b) => isExact(b) - isExact(a))
      .map(({ row }) => row);
    for (const { row } of entries) row.hidden = true;
    found.forEach((row, place) => {
      row.hidden = false;
      row.classList.toggle("folded", folded && place >= page);
    });
    body.prepend(...found);
    const filters = [
      query && `“${search.value.trim()}”`,
      only?.checked && only.labels[0].textContent,
    ];
    const filter = filters.filter(Boolean).join(", ");
    status.textContent =
      filter && `${filter}: ${found.length || "none"} of the ${entries.length} on this page.`;
    more.hidden = found.length <= page;
    more.textContent = folded ? `Show all ${found.length}` : "Show fewer";
    return found;
  }

  function sort(heading) {
    const sign = heading.ariaSort === "ascending" ? -1 : 1;
    for (const other of heading.parentElement.children) other.ariaSort = null;
    heading.ariaSort = sign > 0 ? "ascending" : "descending";
    for (const entry of entries) entry.key = keyOf(entry.row, heading.cellIndex);
    entries.sort(
      ({ key: a }, { key: b }) => sign * (typeof a === "string" ? collator.compare(a, b) : a - b),
    );
    show();
  }

  /** A link from the advice shows all of its rows, and no others. */
  function follow(hash) {
    const target = [only, body].find((element) => element?.id && hash === `#${element.id}`);
    if (!target) return;
    if (only) only.checked = target === only;
    search.value = "";
    folded = false;
    show();
  }

  search.hidden = entries.length <= PAGE;
  listing.addEventListener("input", show);
  more.addEventListener("click", () => {
    folded = !folded;
    const first = show()[page];
    if (folded) return more.scrollIntoView({ block: "nearest" });
    // The button has moved far down, so the keyboard goes on from the first new row.
    const next = first.querySelector("summary") ?? Object.assign(first, { tabIndex: -1 });
    next.focus();
  });
  for (const button of listing.querySelectorAll("th button")) {
    button.addEventListener("click", () => sort(button.parentElement));
  }
  addEventListener("click", ({ target }) => follow(target.closest("a")?.hash));
  // After Back, browsers fill the controls in again without an event, some only after `pageshow`.
  addEventListener("pageshow", () => setTimeout(show));
  show();
  follow(location.hash);
}

document.querySelectorAll(".listing").forEach(enliven);
