// The results as files.
import { file, get, path } from "./api.js";
import { h, once, sleep } from "./dom.js";
import { button, empty } from "./parts.js";

const ABOUT = {
  items: "Each item's label or value, and how sure it is",
  ranking: "Each item's score and rank, with their ranges",
  assessors: "How good each person is",
  votes: "Every vote that counted",
  expertise: "Who knows which topic",
  traits: "People and topics as points on a map",
  echoes: "People who repeat each other",
  sources: "How reliable each source is",
  conflicts: "Statements that the rules forbid together",
  summary: "The totals and the error rate, for programs",
  report: "One page that explains the result, and opens offline",
};

export default async function downloads(view, me, signal) {
  const names = await get("api/downloads", signal);
  view.append(
    h("h1", "Downloads"),
    h(
      "p",
      "Each file has all that has arrived so far. They name people and quote items, so share them with care.",
    ),
    names.length
      ? h("div.card.flush", h("table", h("tbody", names.map(row))))
      : empty("Nothing yet", "Results come with the first votes."),
  );
}

function row(name) {
  const save = once(async () => {
    const href = URL.createObjectURL(await file(path`api/downloads/${name}`));
    h("a", { href, download: name }).click();
    sleep(60).then(() => URL.revokeObjectURL(href));
  });
  return h(
    "tr",
    h("th.what", h("b", name), h("br"), h("small", ABOUT[name.split(".")[0]])),
    h("td.n", button("Download", save, { "aria-label": `Download ${name}` })),
  );
}
