import pytest

import cobayes
from cobayes import InputError
from cobayes.io.read.limits import COLUMNS
from cobayes.io.read.rdf import MAX_DEPTH, read_graph

ROOT = '<r:RDF xmlns:r="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:e="urn:e:">{}</r:RDF>'
NESTED = {
    "g.jsonld": lambda n: '{"urn:p":' * n + '"{[ \\" {["' + "}" * n,
    "g.rdf": lambda n: ROOT.format("<r:Description><e:p>" * n + "x" + "</e:p></r:Description>" * n),
}


@pytest.mark.parametrize("name", NESTED)
def test_deep_rdf_is_refused(tmp_path, name):
    (tmp_path / name).write_text(NESTED[name](200))
    assert len(read_graph(tmp_path / name).statements) == 200
    (tmp_path / name).write_text(NESTED[name](MAX_DEPTH + 1))
    with pytest.raises(InputError, match="nested over 1,000 levels"):
        read_graph(tmp_path / name)


def test_too_many_columns_are_refused(tmp_path):
    (tmp_path / "votes.csv").write_text("x," * COLUMNS + "x\n1,2\n")
    with pytest.raises(InputError, match="limit of 200,000 columns"):
        cobayes.fit(tmp_path / "votes.csv")
