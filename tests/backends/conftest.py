import logging

import pytest
from polars.testing import assert_frame_equal

from cobayes.result.labels.tables import TABLES


@pytest.fixture(scope="session")
def client():
    """Two worker processes, which a nanny replaces when they die."""
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0"},
            silence_logs=logging.CRITICAL,
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture(scope="session")
def spread(tmp_path_factory):
    """Deal the rows out to Parquet files, so that an item's votes are in several."""

    def write(votes, files=3):
        folder = tmp_path_factory.mktemp("votes")
        for number in range(files):
            votes.gather_every(files, number).write_parquet(folder / f"{number}.parquet")
        return folder

    return write


@pytest.fixture(scope="session")
def assert_same():
    """Every table and headline figure agrees to 1e-6."""

    def check(result, expected):
        for name in TABLES:
            assert_frame_equal(result.table(name), expected.table(name), rel_tol=0, abs_tol=1e-6)
        for name, figure in expected.summary.items():
            close = pytest.approx(figure, abs=1e-6) if isinstance(figure, float) else figure
            assert result.summary[name] == close, name

    return check
