"""Data on who knows what: assessors, sources, topics and the map of both."""

from typing import TYPE_CHECKING, Any

import polars as pl

from cobayes.result.explanation.wording import short_name

if TYPE_CHECKING:
    from cobayes.result.result import Result

_MOST_ROWS, _MOST_GROUPS = 500, 50
_MOST_COLUMNS, _MOST_TOPICS, _MOST_EXPERTS = 3, 20, 60
_MOST_POINTS, _MOST_RAYS, _MOST_NAMES = 300, 12, 10
_LETTER, _LINE = 0.024, 0.055  # the room for a name, as shares of the map's sides on a phone
_NAME_LENGTH = 20


def ranking(result: "Result") -> list[dict[str, Any]]:
    """Those who guess or echo, and the busiest of the others; the best first."""
    table = _busiest(result).filter(pl.col("votes") > 0)
    flags = pl.col("status") == "guessing", pl.col("echo_group").is_not_null()
    kept = [flag & (flag.cum_sum() <= _MOST_ROWS // 2) for flag in flags]
    table = table.sort(kept, descending=True, maintain_order=True).head(_MOST_ROWS)
    habits = table.select(f"says_{name}" for name in result.summary["classes"]).to_numpy()
    return (
        table.select(pl.exclude("^says_.*$"))
        .with_columns(
            favourite=pl.Series(result.summary["classes"]).gather(habits.argmax(axis=1)),
            habit=habits.max(axis=1),
        )
        .sort("accuracy", descending=True, maintain_order=True)
        .to_dicts()
    )


def sources(result: "Result") -> dict[str, Any] | None:
    table = result.sources
    if table.is_empty():
        return None
    busiest = table.sort("claims", descending=True, maintain_order=True).head(_MOST_ROWS)
    rows = busiest.sort("reliability", descending=True, maintain_order=True).to_dicts()
    return {"count": len(table), "rows": rows, "rated": table["confidence_trust"].count() > 0}


def echoes(result: "Result") -> list[dict[str, Any]]:
    """The groups that lose most of their voices."""
    members = result.assessors.drop_nulls("echo_group")
    groups = members.group_by("echo_group").agg("assessor", pl.col("voice").sum(), pl.len())
    return groups.sort(pl.col("voice") - pl.col("len"), "echo_group").head(_MOST_GROUPS).to_dicts()


def expertise(result: "Result") -> list[dict[str, Any]]:
    """For each item column, the busiest assessors by the topics on which they differ most."""
    if result.expertise.is_empty():
        return []
    names = _busiest(result)["assessor"].head(_MOST_EXPERTS)
    table = result.expertise.filter(pl.col("assessor").is_in(names.implode()))
    if "votes" not in table:  # saved by an earlier release
        table = table.with_columns(votes=pl.lit(None, pl.Int64))
    proven = pl.when(pl.col("votes") > 0).then("knows_low")
    best = (proven.rank("ordinal", descending=True).over("topic") == 1).fill_null(False)
    grids = []
    for (column,), part in table.group_by("column", maintain_order=True):
        spread = part.group_by("topic", maintain_order=True).agg(pl.col("knows").std())
        topics = spread.sort("knows", descending=True, maintain_order=True)["topic"][:_MOST_TOPICS]
        part = part.filter(pl.col("topic").is_in(topics.implode())).with_columns(best=best)
        ringed = set(part.filter("best")["assessor"])
        ringed_first = sorted(names, key=lambda name: name not in ringed)
        cells = part.sort("topic").rows_by_key("assessor", named=True)
        grids.append(
            {
                "column": column,
                "topics": topics.sort().to_list(),
                "all_topics": len(spread),
                "rows": [(name, cells[name]) for name in ringed_first if name in cells],
            }
        )
    return grids[:_MOST_COLUMNS]


def trait_map(result: "Result") -> dict[str, Any] | None:
    """Points from 0 to 1 on the two strongest traits, or on the only one and the bias."""
    traits = result.traits
    if traits.is_empty():
        return None
    flat = "trait_2" not in traits
    traits = traits.select("kind", "name", x="trait_1", y="bias" if flat else "trait_2")
    busiest = _busiest(result)["assessor"].head(_MOST_POINTS).cast(pl.String)
    people = traits.filter(pl.col("kind") == "assessor", pl.col("name").is_in(busiest.implode()))
    topics = traits.filter(~pl.col("kind").is_in(["assessor", "item"]))
    topics = topics if len(topics) else traits.filter(kind="item")
    taken: list[tuple[float, float, float]] = []
    return {
        "flat": flat,
        "topics": _points(topics, flat, _MOST_RAYS, _MOST_RAYS, taken),
        "all_topics": len(topics),
        "assessors": _points(people, flat, _MOST_POINTS, _MOST_NAMES, taken),
    }


def _points(
    table: pl.DataFrame, flat: bool, most: int, names: int, taken: list[tuple[float, float, float]]
) -> list[dict[str, Any]]:
    """The outermost points, labelled where the left, right and y of those `taken` leave room.

    Expertise is a product of the two sides' traits, so each side may have its own scale.
    """
    x, y = pl.col("x"), pl.col("y") - pl.col("y").mean() * flat
    reach = [axis.abs().max() + 1e-9 for axis in (x, y)]
    reach = reach if flat else [pl.max_horizontal(reach)] * 2
    table = table.with_columns(x=0.5 + 0.45 * x / reach[0], y=0.5 - 0.43 * y / reach[1])
    distance = (pl.col("x") - 0.5) ** 2 + (pl.col("y") - 0.5) ** 2
    points = table.sort(distance, descending=True, maintain_order=True).head(most).to_dicts()
    for point in points:
        width = _LETTER * min(len(short_name(point["name"])), _NAME_LENGTH)
        left = point["x"] * (1 - width)  # slides along under its point, to stay on the map
        lines = [y for start, end, y in taken if left < end and start < left + width]
        point["labelled"] = None
        for side, line in (("below", point["y"]), ("above", point["y"] - _LINE)):
            if names and all(abs(line - other) >= _LINE for other in lines):
                point["labelled"], names = side, names - 1
                taken.append((left, left + width, line))
                break
    return points


def _busiest(result: "Result") -> pl.DataFrame:
    return result.assessors.sort("votes", descending=True, maintain_order=True)
