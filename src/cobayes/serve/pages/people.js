// Inviting, pausing and removing people.
import { get, linkFor, path, send } from "./api.js";
import { confirm } from "./dialog.js";
import { h, keep, once, update } from "./dom.js";
import { button, card, field, number, primary, prose, table } from "./parts.js";
import { row } from "./person.js";

const MOST_ROWS = 200;
const LOCAL =
  "Links with this address work only on this computer. For others, serve with `--host` or behind a proxy, and open this page at that address.";
const STATES = ["active", "paused", "removed", "uninvited"];

export default async function people(view, me, signal) {
  const [links, list] = [h("div.links", { "aria-live": "polite" }), h("div")];
  const name = h("input", { required: true, autocomplete: "off" });
  const quota = h("input", { type: "number", min: 1, placeholder: "No limit" });
  const search = h("input", {
    type: "search",
    placeholder: "Search people",
    "aria-label": "Search people",
    oninput: draw,
  });
  const onsubmit = once(async ({ target }) => {
    await giveLink("api/people", { name: name.value.trim(), quota: quota.valueAsNumber || null });
    target.reset();
  });
  view.append(
    h(
      "div.flow",
      h("h1", "People"),
      card(
        "Invite someone",
        h(
          "form.actions",
          { onsubmit },
          field("Name", name),
          field("Most answers", quota),
          primary("Make their link"),
        ),
        links,
        isLocal() && h("p.note", prose(LOCAL)),
      ),
      search,
      list,
    ),
  );
  let everyone = [];

  async function refresh() {
    everyone = await get("api/people", signal);
    everyone.sort((a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state));
    draw();
  }

  function draw() {
    const text = search.value.trim().toLowerCase();
    const isExact = (person) => person.name.toLowerCase() === text;
    const found = everyone
      .filter((person) => person.name.toLowerCase().includes(text))
      .sort((a, b) => isExact(b) - isExact(a));
    search.hidden = everyone.length <= 10;
    const headings = [
      h("th", "Name"),
      h("th.n", "Votes"),
      h("th.n", "Right"),
      h("td.fill"),
      h("th.n", "Last seen"),
      h("td"),
    ];
    update(
      list,
      found.length > 0 &&
        table(
          headings,
          found.slice(0, MOST_ROWS).map((person) => row(person, actions(person))),
        ),
      found.length > MOST_ROWS &&
        h("p.note", `The first ${MOST_ROWS} of ${number(found.length)}. Search for the others.`),
    );
  }

  const hideLink = (name) =>
    [...links.children].find((link) => link.dataset.name === name)?.remove();

  async function giveLink(address, body) {
    const { name, token } = await send("POST", address, body);
    hideLink(name);
    links.prepend(showLink(name, linkFor(token)));
    links.querySelector("button").focus();
    await refresh();
  }

  function actions({ name, state }) {
    const address = path`api/people/${name}`;
    const action = (key, text, run) =>
      button(
        text,
        once(() => run().then(refresh)),
        { "data-key": `${key} ${name}`, "aria-label": `${text}: ${name}` },
      );
    const paused = state === "paused";
    if (name === me.name) return null;
    if (!paused && state !== "active")
      return action("first", "Invite", () => giveLink("api/people", { name }));
    return [
      action("first", paused ? "Resume" : "Pause", () =>
        send("PATCH", address, { paused: !paused }),
      ),
      action("limit", "Limit", async () => {
        const { quota } = everyone.find((person) => person.name === name);
        const most = h("input", {
          type: "number",
          min: 1,
          value: quota ?? "",
          placeholder: "No limit",
        });
        if (await confirm(`Limit ${name}`, "Save", field("Most answers", most)))
          await send("PATCH", address, { quota: most.valueAsNumber || null });
      }),
      action("link", "New link", async () => {
        if (
          await confirm(`A new link for ${name}?`, "Make it", h("p", "The old one stops working."))
        )
          await giveLink("api/links", { name });
      }),
      action("remove", "Remove", async () => {
        const discard = h("input", { type: "checkbox" });
        const choice = h("label", discard, " Also discard the votes that they cast here");
        if (
          !(await confirm(`Remove ${name}?`, "Remove", h("p", "Their link stops working."), choice))
        )
          return;
        await send("DELETE", discard.checked ? `${address}?votes=discard` : address);
        hideLink(name);
      }),
    ];
  }

  await keep(refresh, signal);
}

const isLocal = () => /^(localhost|127\.[\d.]+|\[::1\])$/.test(location.hostname);

function showLink(name, link) {
  const input = h("input", { readOnly: true, value: link, onfocus: () => input.select() });
  const copy = button("Copy", async () => {
    input.select();
    if (!navigator.clipboard) return; // plain HTTP has none, and the selection must do
    await navigator.clipboard.writeText(link);
    copy.textContent = "Copied";
  });
  return h(
    "div.actions.link",
    { "data-name": name },
    field(`Send this to ${name}. It is shown only now.`, input),
    copy,
  );
}
