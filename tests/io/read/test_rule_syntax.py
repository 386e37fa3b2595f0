"""Rules as people write them in other systems' syntax, and what fuzzing the parser found."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cobayes import InputError
from cobayes.io.read.rules import MAX_LENGTH, parse_rule, read_rules

PLAIN = "?a p ?b, ?b q ?c => ?a r ?c"


def read(source):
    ((text, confidence),) = read_rules(source)[0].rows()
    return parse_rule(text), confidence


@pytest.mark.parametrize(
    "text",
    [
        "?a p ?b. ?b q ?c. => ?a r ?c. 0.8",
        "(?a p ?b), (?b q ?c) -> (?a r ?c) 0.8",
        "(?a p ?b)(?b q ?c)->(?a r ?c) 0.8",
        "p(?a,?b)^q(?b,?c)->r(?a,?c) 0.8",
        "0.8 r(?a,?c):-p(?a,?b)&q(?b,?c).",
        f'{PLAIN} 0.8 # the "main" rule',
    ],
)
def test_other_syntax_gives_the_same_rule(text):
    assert read(text) == (parse_rule(PLAIN), 0.8)


def test_classes_and_inequality_as_swrl_and_jena_write_them():
    rule = "Person(?a) ^ ex:Adult( ?b ) ^ notEqual(?a, ?b) -> Peer(?a)"
    assert read(rule) == read("?a a Person, ?b a ex:Adult, ?a != ?b => ?a a Peer")


@pytest.mark.parametrize("term", ['"f(x, y)"', '"(a?) # b"@en', "<urn:f(x,y)>", "Paris_(Texas)"])
def test_brackets_inside_a_term_stay(term):
    assert read(f"?a p {term} => ?a q b")[0].body == (("?a", "p", term),)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("?a age ?n, ?n > 18 => ?a a Adult", "'>' compares values"),
        ("?a p ?b, ?a = ?b => ?a q ?b", "'=' compares values"),
        ("?a p ?b; ?b q ?c => ?a r ?c", r"'\?b;' is no variable"),
        ("[?a p ?b, ?b q ?a => ?a r ?b", r"'\[\?a' is no variable"),
        ("?a age ?n ^ swrlb:greaterThan(?n, 18) -> Adult(?a)", "compares values"),
        ("p(?a,?b), !q(?b,?a) => r(?a,?b)", "'!q' is a negation"),
        ("r(?a,?b) :- p(?a,?b), \\+q(?a,?b)", "is a negation"),
        ("p(?a,?b) => ¬Adult(?a)", "is a negation"),
        ('?a p "x, y z w => ?a q b', "never closed"),
        (PLAIN + " " * MAX_LENGTH + "1", "over 10,000 characters"),
    ],
    ids=range(10),
)
def test_a_rule_that_would_mean_something_else_is_refused(text, cause):
    with pytest.raises(InputError, match=cause):
        read(text)


def test_a_mined_table_may_repeat_a_column(tmp_path):
    header = "Rule\tHead Coverage\tPCA Confidence\tPCAConfidence"
    (tmp_path / "mined.tsv").write_text(f"{header}\n{PLAIN}\t0.1\t0.8\t0.5\n")
    assert read(tmp_path / "mined.tsv")[1] == 0.8


@settings(max_examples=100)
@given(st.integers(0, len(PLAIN)), st.text('?,()"<>#.^@\\\t :;%=!a0', max_size=4))
def test_any_slip_gives_a_rule_or_a_message(at, slip):
    with suppress(InputError):
        rule, confidence = read(PLAIN[:at] + slip + PLAIN[at:])
        assert rule.body and 0 <= confidence <= 1
