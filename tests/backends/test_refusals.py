import socket
import sys

import polars as pl
import pytest

import cobayes
from cobayes import InputError

VOTES = cobayes.simulate(30, 5, 3).votes


def test_an_unreachable_address():
    pytest.importorskip("distributed")
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{listener.getsockname()[1]}"
    with pytest.raises(InputError, match=f"{address}: cannot reach a Dask scheduler"):
        cobayes.fit(VOTES, cluster=address)


@pytest.mark.parametrize("address", ["", "scheduler", "tcp://127.0.0.1:99999"])
def test_a_malformed_address_is_never_dialled(monkeypatch, address):
    pytest.importorskip("distributed")
    monkeypatch.setattr(socket, "create_connection", lambda *where: pytest.fail(f"dialled {where}"))
    with pytest.raises(InputError, match="cannot reach a Dask scheduler"):
        cobayes.fit(VOTES, cluster=address)


def test_a_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    for module in ("connection", "backend"):
        monkeypatch.delitem(sys.modules, f"cobayes.backends.dask.{module}", raising=False)
    with pytest.raises(InputError, match=r"pip install 'cobayes\[dask\]'"):
        cobayes.fit(VOTES, cluster="local")


def test_a_folder_that_workers_cannot_see(client, monkeypatch, tmp_path):
    monkeypatch.setattr("tempfile.mkdtemp", lambda **where: tmp_path / "only-on-the-client")
    with pytest.raises(InputError, match=r"cannot write to .* set COBAYES_SCRATCH"):
        cobayes.fit(VOTES, cluster=client)


@pytest.mark.parametrize(
    ("votes", "message"),
    [
        (VOTES.drop("label"), r"\.parquet: .*label"),
        (VOTES.clear(), "there are no rows"),
        (VOTES.with_columns(label=pl.lit("")), r"no usable votes \(90 empty label\)"),
        (VOTES.with_columns(label=pl.lit("cat")), "every vote is 'cat'"),
    ],
)
def test_bad_votes(client, spread, monkeypatch, votes, message):
    monkeypatch.setattr("cobayes.backends.dask.encoding._FEWEST_SHARDS", 2)
    with pytest.raises(InputError, match=message):
        cobayes.fit(spread(votes, 2), cluster=client)


def test_a_file_that_is_no_parquet(client, tmp_path):
    (tmp_path / "votes.parquet").write_text("item,assessor,label\n")
    with pytest.raises(InputError, match=r"votes\.parquet: cannot be read as Parquet"):
        cobayes.fit(tmp_path, cluster=client)
