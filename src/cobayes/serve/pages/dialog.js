// Asking before a change is made.
import { h } from "./dom.js";
import { button, primary } from "./parts.js";

/** Resolves to whether the button named `verb` was pressed. */
export function confirm(title, verb, ...body) {
  const dialog = h(
    "dialog.card",
    { "aria-label": title },
    h(
      "form.flow",
      { method: "dialog" },
      h("h2", title),
      body,
      h(
        "div.actions",
        primary(verb, { value: "yes" }),
        button("Cancel", () => dialog.close()),
      ),
    ),
  );
  document.querySelector("main").append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}
