import numpy as np
import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from cobayes.data.ids.distinct import distinct, sort_order


def test_codes_survive_the_growth_of_the_table():
    values = np.random.default_rng(0).integers(900_000, size=1_200_000)
    codes, rows = distinct(pl.Series(values).cast(pl.String))
    assert np.array_equal(rows, np.sort(np.unique(values, return_index=True)[1]))
    assert np.array_equal(values[rows][codes], values)


def test_rows_of_a_frame_differ_by_column():
    frame = pl.DataFrame({"a": ["x", "y", "xy", None, "x"], "b": ["y", "x", None, "xy", "y"]})
    assert distinct(frame)[0].tolist() == [0, 1, 2, 3, 0]


@given(st.text("aé"), st.sets(st.text("ab\0é😀", max_size=14)))
def test_strings_sort_as_in_python(prefix, endings):
    words = [prefix + ending for ending in endings]
    assert [words[row] for row in sort_order(pl.Series(words, dtype=pl.String))] == sorted(words)
