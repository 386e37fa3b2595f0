// The review queue. A decision becomes a known answer, and can be undone.
import { deliver, get, path } from "./api.js";
import { Asker } from "./asker.js";
import { inWords } from "./choices.js";
import { fill, h, sleep, update } from "./dom.js";
import { evidence } from "./evidence.js";
import { keyed } from "./keys.js";
import { button, counted, empty, number, percent, tag } from "./parts.js";

const PAGE = 50;

export default async function review(view, me, signal) {
  const [asker, tabs, list, pager, why] = [
    new Asker(),
    h("div.tabs"),
    h("div.card.flush.queue"),
    h("div.actions"),
    h("div.flow"),
  ];
  const search = h("input", {
    type: "search",
    placeholder: "Search items",
    "aria-label": "Search items",
    oninput,
  });
  view.append(
    h("h1", "Review"),
    h("p", "The least sure items come first. Your decision becomes a known answer."),
    h(
      "div.columns.queue-first",
      h("aside", h("div.tools", tabs, search), list, pager),
      h("div.flow", asker.element, why),
    ),
  );
  const decisions = []; // to take back: each item, and the known answer that it had
  let [shown, offset, page, current, turn] = ["open", 0, { total: 0, items: [] }, null, 0];

  const placeOf = (item) => page.items.findIndex((row) => row.item === item);

  /** Fetch the list, and open `item`, or else the one at this `place`. */
  async function load({ item, place = 0, focus } = {}) {
    const mine = ++turn;
    const found = await get(
      path`api/review?show=${shown}&limit=${PAGE}&offset=${offset}&search=${search.value.trim()}`,
      signal,
    );
    if (mine !== turn) return;
    page = found;
    if (offset && !page.items.length) return turnPage(-1);
    await open(item ?? (page.items[place] ?? page.items.at(-1))?.item, focus);
  }

  async function open(item, focus) {
    const mine = ++turn;
    current = item;
    showList();
    const undo = decisions.length > 0 && takeBack;
    if (item === undefined) {
      fill(why);
      return asker.rest(
        empty(
          search.value
            ? "Nothing matches"
            : shown === "open"
              ? "Nothing is left to review"
              : "No decisions yet",
        ),
        { undo },
      );
    }
    asker.hold();
    const row = await get(path`api/review/${item}`, signal);
    if (mine !== turn) return;
    const heading = h(
      "div.heading",
      h("h2", item),
      standing(row),
      row.known && button("Undo this decision", () => forget(row)),
    );
    asker.ask(row.task, { answer: (label) => decide(row, label), undo, heading, focus });
    fill(why, evidence(row));
  }

  const settle = (item, label) =>
    deliver(
      label === null ? "DELETE" : "PUT",
      path`api/answers/${item}`,
      label === null ? undefined : { label },
    );

  async function change(row, label, said) {
    await settle(row.item, label);
    decisions.push([row.item, row.known ? row.label : null]);
    asker.tell(said);
    await load({ place: Math.max(placeOf(row.item), 0) });
  }

  const decide = (row, label) =>
    change(row, label, `Saved: ${row.item} is ${inWords(row.task, label)}`);
  const forget = (row) => change(row, null, `Undone: ${row.item} is open again.`);

  async function takeBack() {
    const [item, label] = decisions.at(-1);
    await settle(item, label);
    decisions.pop();
    asker.tell(`Taken back: ${item} is as it was.`);
    await load({ item });
  }

  function turnPage(step, place) {
    offset += step * PAGE;
    return load({ place });
  }

  function move(step) {
    const place = placeOf(current) + step;
    if (page.items[place]) open(page.items[place].item);
    else if (offset + place >= 0 && offset + place < page.total)
      turnPage(step, step < 0 ? PAGE - 1 : 0);
  }

  async function oninput() {
    const typed = search.value;
    await sleep(0.2, signal);
    offset = 0;
    if (typed === search.value) await load({ focus: false });
  }

  function showList() {
    const tab = (name, text) =>
      button(text, () => ([shown, offset] = [name, 0]) && load(), {
        "aria-current": shown === name,
      });
    fill(tabs, tab("open", "To review"), tab("decided", "Decided"));
    update(
      list,
      page.items.map((row) =>
        h(
          "button.entry",
          {
            onclick: () => open(row.item),
            "aria-current": row.item === current,
            "data-key": row.item,
          },
          h("span.what", h("b", row.item), h("small", row.preview)),
          standing(row),
        ),
      ),
    );
    list.hidden = !page.items.length;
    const chosen = list.querySelector("[aria-current=true]");
    if (chosen) list.scrollTop = chosen.offsetTop - (list.clientHeight - chosen.offsetHeight) / 2;
    const place = placeOf(current);
    fill(
      pager,
      keyed("button", ["ArrowLeft"], { onclick: () => move(-1) }, "Previous"),
      keyed("button", ["ArrowRight"], { onclick: () => move(1) }, "Next"),
      h(
        "span.note",
        place < 0
          ? counted(page.total, "item")
          : `${number(offset + place + 1)} of ${number(page.total)}`,
      ),
    );
  }

  await load();
}

function standing({ label, confidence, known, votes }) {
  const sureness = known
    ? "known"
    : confidence === null
      ? counted(votes, "vote")
      : percent(confidence);
  return h("span.answer", label !== null && tag(label), " ", h("small", sureness));
}
