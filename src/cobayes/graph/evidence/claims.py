"""From the table of claims to the model's arrays, and from what it learned back to frames."""

from collections.abc import Collection

import numpy as np
import polars as pl

from cobayes.compute import Floats, Ints
from cobayes.data.dataset import Dataset
from cobayes.data.ids.vocabulary import Vocabulary
from cobayes.data.text import as_numbers, as_text, retype
from cobayes.errors import InputError
from cobayes.graph.evidence import containment
from cobayes.graph.evidence.coded import Coded, is_claimed, teachers
from cobayes.graph.terms.coding import codes
from cobayes.graph.terms.literals import by_value
from cobayes.graph.terms.notations import quantities
from cobayes.inputs import TRIPLE, Inputs
from cobayes.model.claims import Claims, ClaimTable
from cobayes.model.claims.evidence import MULTI_VALUED
from cobayes.model.claims.table import Grouping, Nesting
from cobayes.model.maths.grouped import total
from cobayes.model.maths.intervals import wilson


def build_claims(
    inputs: Inputs,
    dataset: Dataset,
    *,
    functional: Collection[str] = (),
    coded: Coded | None = None,
) -> Claims:
    """The evidence of `inputs.claims`; of a source's repeated claims, the surest stands.

    `functional` names the relations for which the logical model allows only one object.
    """
    rows, name = inputs.claims, inputs.names.get("claims", "claims")
    if rows is None or dataset.claimed is None or rows.is_empty():
        raise InputError(f"{name}: holds no claims; give rows of source, subject, relation, object")
    _, source = _numbered(rows["source"])
    if len(gaps := np.flatnonzero(source < 0)):
        raise InputError(
            f"{name}: claim {gaps[0] + 1} lacks a source; fill it in or remove the row"
        )

    coded, n_items = coded or Coded(inputs, dataset.items), len(dataset.items)
    claimed = coded.items.filter(is_claimed(dataset)[coded.items["code"]])
    trusted = containment.trusted_rivals(coded, claimed)
    is_ruled = coded.terms.spelling.gather(trusted["relation"]).is_in(list(functional))
    trusted = trusted.filter(~is_ruled)  # the logical model refutes their rivals
    items = pl.concat([dataset.items.select(TRIPLE), coded.terms.spelled(trusted)])
    (_, subject), (relations, relation), (objects, value) = map(_numbered, items)
    whole = np.flatnonzero((subject >= 0) & (relation >= 0) & (value >= 0))
    tags = items["object"].str.extract(r'"@([A-Za-z0-9-]+)$').str.to_lowercase()
    language = codes(tags.rank("dense").fill_null(0))[whole]
    pair = np.full(len(items), -1)
    pair[whole] = Grouping.by(Grouping.by(subject[whole], relation[whole]).of, language).of
    item = np.flatnonzero(np.isin(pair, pair[dataset.claimed]))
    item = item[np.argsort(pair[item], kind="stable")]
    used, relation = np.unique(relation[item], return_inverse=True)
    pairs = Grouping.by(pair[item], relation)

    place = np.zeros(len(items), np.int64)
    place[item] = np.arange(len(item))
    claims = Grouping.by(place[dataset.claimed], source)
    confidence = np.full(len(claims), np.nan)
    np.fmax.at(confidence, claims.of, _confidences(rows, name))

    # A typed literal is its number in quotes, and then its datatype.
    plain = as_numbers(objects.str.replace(r'^"([^"]*)"\^\^.*$', "$1"))
    worth = by_value(objects)
    numbers = quantities(worth).fill_null(plain).to_numpy()
    number = np.where(np.isfinite(numbers), numbers, np.nan)[value[item]]
    is_functional = relations.gather(used).is_in(list(functional)).to_numpy()
    candidates = pl.concat([coded.items.select(TRIPLE), trusted])[np.searchsorted(whole, item)]
    candidates = candidates.with_columns(
        pair=pairs.of,
        value=worth.gather(value[item]),
        asserted=total(claims.first, ~(confidence <= 0.5), len(item)) > 0,
    )
    many = containment.has_many(coded, candidates["relation"]).to_numpy()
    nested = containment.nested(coded, candidates).to_numpy().astype(np.int64)
    nested = nested[~is_functional[relation[nested[:, 0]]]]
    values = Grouping.by(relation, value[item])
    table = ClaimTable(
        n_items=n_items,
        item=np.minimum(item, n_items),
        pair=pairs.of,
        value=values.of,
        number=number,
        relation=pairs.second,
        # Without rivals the declaration refutes nothing, and so must change nothing.
        functional=is_functional & (np.bincount(relation) > np.bincount(pairs.second)),
        many=(np.bincount(relation, many) > 0) & ~is_functional,
        nesting=Nesting(nested[:, 0], nested[:, 1], *np.ones((2, len(nested)))),
        uses=np.where(np.isnan(number), np.bincount(values.second)[value[item]], 1.0),
        candidate=claims.first,
        source=claims.second,
        confidence=confidence,
    )
    given = np.full(n_items, dataset.prior is not None)
    if "prior" in dataset.items:
        given |= dataset.items["prior"].is_not_null().to_numpy()
    return Claims(table, teachers(dataset), given)


def claim_frames(
    claims: Claims, inputs: Inputs, dataset: Dataset, probability: Floats | None = None
) -> dict[str, pl.DataFrame]:
    """What `claims` has learned, as the frames `sources` and `relations`.

    `probability` is each item's of being true, once every term has spoken.
    """
    belief = claims.belief if probability is None else claims.table.of_items(probability, 1.0)
    assert inputs.claims is not None
    given = inputs.claims["source"]
    names = retype(_numbered(given)[0], given.dtype).alias("source")
    return {
        "sources": _source_frame(claims, names, belief),
        "relations": _relation_frame(claims, dataset.items["relation"]),
    }


def claim_shares(claims: Claims) -> pl.DataFrame:
    """`code, kind, source, stated, log_odds`, whose rows for each item add up to its term.

    `source` is a row of the frame `sources`, and `stated` its own confidence.
    """
    table, shares = claims.table, claims.shares()
    items = pl.DataFrame({"code": table.item.astype(np.uint32)})
    claimed = items[table.candidate].with_columns(
        source=table.source.astype(np.uint32),
        stated=pl.Series(table.confidence.astype(np.float32), nan_to_null=True),
    )
    parts = {
        "base rate": items.with_columns(log_odds=shares.base),
        "claim": claimed.with_columns(log_odds=shares.claim),
        "rivals": items.with_columns(log_odds=shares.rivals),
        "trust": items.with_columns(log_odds=shares.trust),
    }
    kinds = pl.Enum(list(parts))
    named = (part.with_columns(kind=pl.lit(kind, kinds)) for kind, part in parts.items())
    return pl.concat(named, how="diagonal").filter(pl.col("code") < table.n_items)


def _numbered(names: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct names, and the place of each row's among them, or -1."""
    vocabulary, (places,), _ = Vocabulary().add([names])
    return vocabulary.ids, places


def _confidences(rows: pl.DataFrame, name: str) -> Floats:
    if "confidence" not in rows:
        return np.full(len(rows), np.nan)
    given = rows["confidence"]
    numbers = as_numbers(given)
    unread = numbers.is_null() & (
        False if given.dtype.is_numeric() else as_text(given).is_not_null()
    )
    if len(wrong := (unread | ~numbers.is_between(0, 1)).arg_true()):
        raise InputError(
            f"{name}: claim {wrong[0] + 1} has the confidence {given[wrong[0]]!r}; "
            "give a probability from 0 to 1, or leave the cell empty"
        )
    return numbers.to_numpy()


def _source_frame(claims: Claims, names: pl.Series, belief: Floats) -> pl.DataFrame:
    """One row a source. Its reliability is the mean `belief` in its claims."""
    table, learned = claims.table, claims.reliability
    count = np.bincount(table.source)
    rate = np.bincount(table.source, belief[table.candidate]) / count
    low, high = wilson(rate, claims.trust.answers_behind(rate))
    trust = np.where(learned.confidences.is_rated, learned.confidences.trust, np.nan)
    return names.to_frame().with_columns(
        claims=count,
        checked=learned.checked,
        reliability=rate,
        reliability_low=low,
        reliability_high=high,
        independence=total(table.source, learned.independence, table.n_sources) / count,
        confidence_trust=pl.Series(trust, nan_to_null=True),
    )


def _relation_frame(claims: Claims, relations: pl.Series) -> pl.DataFrame:
    table, several = claims.table, claims.several()
    _, first = np.unique(table.candidate_relation, return_index=True)
    return pl.DataFrame(
        {
            "relation": relations.gather(table.item[first]),
            "subjects": np.bincount(table.relation),
            "several": several,
            "multi_valued": several > MULTI_VALUED,
            "functional": table.functional,
        }
    )
