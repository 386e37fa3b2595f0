// What a question is about: text, images, a statement, or two answers side by side.
import { file } from "./api.js";
import { h, sleep } from "./dom.js";
import { keyed } from "./keys.js";
import { button } from "./parts.js";

const SECONDS_FOR_IMAGES = 3;

/** The element, and a promise that its images are there to be judged. */
export function showTask({ kind, content, statement, sides }) {
  const loading = [];
  const caption = (name) =>
    (kind === "preference" ? name.replace(/ (left|right)$/, "") : name).replaceAll("_", " ");
  const parts = (list, named) =>
    list.map(({ name, type, value }) =>
      h(
        "div.part",
        named && h("div.name", caption(name)),
        type === "text" ? h("div.text", { dir: "auto" }, value) : image(name, type, value, loading),
      ),
    );
  const side = (list, place) =>
    h(
      "section.side",
      kind === "preference" && h("h2", "AB"[place]),
      parts(list, kind !== "preference" || list.length > 1),
    );
  const element = h(
    "div.task",
    statement && showStatement(statement),
    parts(content, content.length > 1 || Boolean(sides || statement)),
    sides && h("div.pair", sides.map(side)),
  );
  const onclick = () => element.classList.toggle("enlarged");
  if (loading.length) element.append(keyed("button.zoom", ["+"], { onclick }, "Zoom"));
  return { element, ready: Promise.race([Promise.all(loading), sleep(SECONDS_FOR_IMAGES)]) };
}

function showStatement({ subject, relation, object }) {
  const term = (selector, text) => h(selector, { title: text, dir: "auto" }, shortName(text));
  return h(
    "div.statement",
    term("b", subject),
    " ",
    term("span.tag.for", relation),
    " ",
    term("b", object),
  );
}

/** The last part of an IRI; other text as it is. */
const shortName = (term) =>
  /^https?:\/\/\S+$/.test(term) ? term.split(/[/#]/).findLast(Boolean) : term;

function image(name, type, address, loading) {
  const frame = h("div.picture", h("p", "Loading the image…"));
  async function load() {
    const img = h("img", { alt: `The image to judge (${name})` });
    try {
      img.src = type === "file" ? URL.createObjectURL(await file(address)) : address;
      await img.decode();
      frame.replaceChildren(img);
    } catch {
      frame.replaceChildren(
        h("p.against", "This image could not be loaded. ", button("Try again", load)),
      );
    }
    URL.revokeObjectURL(img.src);
  }
  loading.push(load());
  return frame;
}
