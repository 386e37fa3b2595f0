// Finds out whose link this is, and shows the view that the address names.
import { Refusal, deliverUnsent, get, takeToken } from "./api.js";
import { fill, h } from "./dom.js";
import { button, empty } from "./parts.js";

/** The owner's views. Each module's default export takes its element, `me` and a signal to stop. */
const VIEWS = {
  progress: ["Progress", "./progress.js"],
  review: ["Review", "./review.js"],
  audit: ["Audit", "./audit.js"],
  people: ["People", "./people.js"],
  vote: ["Vote", "./vote.js"],
  downloads: ["Downloads", "./downloads.js"],
  api: ["API", "./reference.js"],
};
const [nav, main, refusal] = ["nav", "main", "#refusal"].map((name) =>
  document.querySelector(name),
);
let visit;

async function route() {
  visit?.abort();
  const { signal } = (visit = new AbortController());
  fill(refusal);
  fill(main);
  if (!takeToken()) return turnAway("Open your link", "Each person has a link of their own.");
  await deliverUnsent().catch(report);
  const me = await get("api/me", signal);
  const names = await viewsOf(me, signal);
  const name = names.find((name) => location.hash === `#${name}`) ?? names[0];
  const [title, module] = VIEWS[name];
  const links = names.map((other) =>
    h("a", { href: `#${other}`, "aria-current": other === name && "page" }, VIEWS[other][0]),
  );
  document.title = `${title} · ${me.title} · cobayes`;
  fill(nav, h("b", me.title), names.length > 1 ? links : h("span.who", me.name));
  nav.querySelector("[aria-current=page]")?.scrollIntoView({ block: "nearest", inline: "center" });
  const { default: show } = await import(module);
  signal.throwIfAborted();
  const view = h(`div.${name}-view`);
  fill(main, view);
  main.focus({ preventScroll: true });
  await show(view, me, signal);
}

async function viewsOf(me, signal) {
  if (me.role !== "owner") return ["vote"];
  const { kind } = await get("api/progress", signal);
  return Object.keys(VIEWS).filter(
    (name) => kind !== "preference" || !["review", "audit"].includes(name),
  );
}

function turnAway(title, text) {
  visit.abort();
  fill(nav, h("b", "cobayes"));
  fill(
    main,
    empty(
      title,
      text,
      " Voters get theirs from the campaign's owner, and the server prints the owner's when it starts.",
    ),
  );
}

function report(error) {
  if (error.name === "AbortError") return;
  if (error.status === 401)
    return turnAway("This link does not work", "It was replaced or revoked, or not copied whole.");
  const text =
    error instanceof Refusal ? error.message : `This page failed: ${error.message}. Reload it.`;
  fill(
    refusal,
    h("span", text),
    button("Dismiss", () => fill(refusal)),
  );
}

// Whatever a view does not handle is shown here, so that no failure is silent.
for (const type of ["unhandledrejection", "error"]) {
  addEventListener(type, (event) => {
    const error = event.reason ?? event.error;
    if (error instanceof Refusal || error?.name === "AbortError") event.preventDefault();
    if (error) report(error);
  });
}
addEventListener("hashchange", route);
route();
