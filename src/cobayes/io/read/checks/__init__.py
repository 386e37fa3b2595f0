"""The checks that every reading of a table must pass, detected or stated."""

from collections.abc import Iterator

from cobayes.io.read.checks import answers, assessors, matrices, rows
from cobayes.io.read.checks.matrices import looks_headerless, no_header
from cobayes.io.read.checks.reading import Reading
from cobayes.io.read.doubt import Doubt

__all__ = ["Reading", "doubts", "looks_headerless", "no_header"]

_MATRICES = ("wide", "survey")
_ROWS = ("long", "unnamed", "files", "one-hot")
_CHECKS = (  # each with the forms that it is about, or None for all
    (matrices.header_is_no_data, None),
    (rows.table_is_no_result, ("unnamed",)),
    (answers.labels_are_no_prose, None),
    (answers.labels_are_no_confidences, _ROWS),
    (answers.labels_name_no_places, ("long", "unnamed", "files")),
    (answers.lists_are_votes, ("lists",)),
    (answers.lists_are_choices, None),
    (matrices.rows_are_no_rankings, (*_MATRICES, "counts")),
    (matrices.rows_are_not_the_columns, (*_MATRICES, "counts")),
    (matrices.columns_are_assessors, ("wide",)),
    (matrices.assessors_share_labels, ("wide",)),
    (matrices.no_column_is_a_summary, ("wide",)),
    (matrices.table_is_upright, _MATRICES),
    (rows.no_column_has_names, ("unnamed",)),
    (assessors.are_not_the_rated, ("long",)),
    (assessors.are_no_labels, ("long",)),
    (rows.labels_are_no_facts, _ROWS),
    (rows.most_have_ids, None),
    (rows.few_votes_clash, None),
    (rows.items_are_whole, ("long", "unnamed", "files", "lists", "wide")),
    (assessors.share_words, ("long",)),
    (assessors.share_a_scale, ("long", "wide")),
    (rows.some_item_has_two_votes, ("long", "unnamed", "counts")),
)


def doubts(reading: Reading) -> Iterator[Doubt]:
    for check, forms in _CHECKS:
        if (forms is None or reading.layout.form in forms) and (doubt := check(reading)):
            yield doubt
