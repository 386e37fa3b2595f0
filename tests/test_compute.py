import pytest

from cobayes.compute import thread_count
from cobayes.errors import InputError


@pytest.mark.parametrize("given", ["all", "0", "-1", "1.5"])
def test_a_bad_thread_count_is_refused(monkeypatch, given):
    monkeypatch.setenv("COBAYES_THREADS", given)
    with pytest.raises(InputError, match="COBAYES_THREADS"):
        thread_count()
