// The HTTP API, drawn from its OpenAPI description.
import { get } from "./api.js";
import { h } from "./dom.js";
import { prose, tag } from "./parts.js";

export default async function reference(view, me, signal) {
  const spec = await get("openapi.json", signal);
  const routes = Object.entries(spec.paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, route]) => ({
      ...route,
      path,
      method: method.toUpperCase(),
    })),
  );
  view.append(
    h("h1", "API"),
    h(
      "p",
      "For LLM judges and other programs. Send the header ",
      h("code", "Authorization: Bearer TOKEN"),
      " with the token of a link. The whole description is at ",
      h("code", new URL("openapi.json", location).href),
      ".",
    ),
    ...[...Map.groupBy(routes, (route) => route.tags?.[0] ?? "Routes")].flatMap(
      ([title, group]) => [
        h("h2", title),
        h(
          "div.card.flush.rows",
          group.map((route) => describe(route, spec)),
        ),
      ],
    ),
  );
}

function describe({ method, path, summary, description, parameters = [], requestBody }, spec) {
  const body = requestBody?.content["application/json"];
  const options = parameters
    .filter((each) => each.in === "query")
    .map(({ name }) => [" ", h("code", name)]);
  return h(
    "details",
    h(
      "summary.headline",
      tag(method, method === "GET" ? "for" : "against"),
      h("span.what", h("b", path), " ", h("small", summary)),
    ),
    h(
      "div.route",
      description && h("p", prose(description)),
      options.length > 0 && h("p", "In the query:", options),
      body && h("pre", JSON.stringify(example(body.schema, spec), null, 2)),
    ),
  );
}

/** The schema's own example, or one that names the type of each field. */
function example(schema, spec) {
  const inner = (other) => example(other, spec);
  if (schema.examples) return schema.examples[0];
  if (schema.$ref) return inner(spec.components.schemas[schema.$ref.split("/").at(-1)]);
  if (schema.anyOf) return inner(schema.anyOf[0]);
  if (schema.items) return [inner(schema.items)];
  if (!schema.properties) return schema.default ?? schema.type ?? "…";
  return Object.fromEntries(
    Object.entries(schema.properties).map(([name, field]) => [name, inner(field)]),
  );
}
