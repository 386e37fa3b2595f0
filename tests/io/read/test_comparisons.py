"""Every layout of the same comparisons gives the same verdicts."""

import csv
import io
import json
import random
import re
import shlex
from collections import Counter
from itertools import combinations

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cobayes.errors import InputError
from cobayes.io.read import read_inputs, read_pairs

MODELS = ["ash", "elm", "fir", "oak"]
COLUMNS = ["left", "right", "assessor", "label", "prompt"]
RANDOM = random.Random(0)
BATTLES = [
    (*RANDOM.sample(MODELS, 2), judge, RANDOM.choice(["left", "left", "right", "tie"]), f"q{n}")
    for n in range(8)
    for judge in ("ann", "bob", "cy")
]
RANKINGS = [
    (judge, f"q{n}", RANDOM.sample(MODELS, 4)) for n in range(4) for judge in ("ann", "bob")
]


def table(header, rows):
    text = io.StringIO()
    csv.writer(text).writerows([header.split(","), *rows])
    return text.getvalue()


def lines(records):
    return "\n".join(map(json.dumps, records))


def battles(header, left="left", right="right", tie="tie", rows=BATTLES):
    """The battles under another header, with these words; a function names an item."""
    words = {"left": left, "right": right, "tie": tie}
    return table(header, ((a, b, j, words[w].format(a=a, b=b), p) for a, b, j, w, p in rows))


def verdicts(source, columns=COLUMNS, **options):
    return read_inputs(source, **options).votes.select(columns).rows()


def hints(source, **options):
    """The options that the refusal of a table offers."""
    with pytest.raises(InputError) as refusal:
        read_inputs(source, **options)
    offers = re.findall(r"(?:Add|, or) (--.*?) \(\d", str(refusal.value))
    flags = [shlex.split(offer) for offer in offers]
    return [{name[2:]: value for name, value in zip(f[::2], f[1::2], strict=True)} for f in flags]


def tasks(rows):
    """Label Studio's JSON of data, an account and a result's value."""
    return json.dumps([
        {"id": n, "data": data, "annotations": [
            {"id": n, "completed_by": who, "result": [{"from_name": "pick", "value": value}]}
        ]}
        for n, (data, who, value) in enumerate(rows)
    ])  # fmt: skip


ARENA = "model_a,model_b,judge,winner,question_id"
LAYOUTS = {
    "plain": battles("left,right,assessor,winner,prompt"),
    "arena": battles(ARENA, "model_a", "model_b"),
    "shouted": battles("MODEL A,MODEL B,JUDGE,WINNER,QUESTION ID", " Model A", "MODEL B ", "Tie"),
    "crowd-kit": battles("left,right,worker,label,task", "{a}", "{b}"),
    "evalica": battles("Item X,Item Y,judge,Winner,prompt", "x", "y", "draw"),
    "letters": battles("system_1,system_2,rater,choice,query", "A", "B", "equal"),
    "numbers": battles("model_1,model_2,judge,verdict,prompt", "1", "2", "1.5"),
    "brackets": battles(ARENA, "[[A]]", "[[B]]", "[[C]]"),
    "orders": battles(ARENA, "A>>B", "B>A", "A=B"),
    "sentences": battles(ARENA, "Response A is better", "B wins", "Both are good"),
    "images": battles("image_a,image_b,user,preferred,prompt", "first", "second", "same"),
    "any names": battles("old,new,judge,winner,prompt", "old", "new"),
    "any names, by item": battles("old,new,judge,winner,prompt", "{a}", "{b}"),
    "one-hot": table(
        "model_a,model_b,judge,prompt,winner_model_a,winner_model_b,winner_tie",
        (
            (a, b, j, p, *(int(w == v) for v in ("left", "right", "tie")))
            for a, b, j, w, p in BATTLES
        ),
    ),
    "one side": battles("model_a,model_b,judge,a_wins,prompt", "1", "0", "0.5"),
    "label studio": tasks(
        ({"model_a": a, "model_b": b, "prompt": p}, j, {"selected": w}) for a, b, j, w, p in BATTLES
    ),
    "label studio's texts": tasks(
        ({"text1": a, "text2": b, "prompt": p}, j, {"selected": w}) for a, b, j, w, p in BATTLES
    ),
}


@pytest.mark.parametrize("name", LAYOUTS)
def test_every_layout_of_pairs_gives_the_same_verdicts(name, save):
    assert verdicts(save(LAYOUTS[name])) == BATTLES


def test_both_bad_is_its_own_verdict_and_a_failed_call_is_none(save):
    said = ["tie (bothbad)", "both_bad", "Neither", "error", "", "N/A", "model_b"]
    inputs = read_inputs(save(table(ARENA, (("m", "n", "j", w, w) for w in said))))
    assert inputs.votes["label"].to_list() == ["neither"] * 3 + ["right"]
    assert inputs.dropped == {"skipped": 3}


def test_a_turn_is_part_of_the_prompt_and_answers_give_lengths(save):
    def talk(answer):
        return [{"role": "user", "content": "why?"}, {"role": "assistant", "content": answer}]

    record = {"question_id": 81, "model_a": "m", "model_b": "n", "winner": "model_a", "turn": 2}
    record |= {"judge": "expert_0", "conversation_a": talk("so"), "conversation_b": talk("because")}
    record |= {
        "category": "math",
        "meta": {"sum_assistant_a_tokens": 5, "sum_assistant_b_tokens": 9},
    }
    for source in (save(lines([record] * 2)), pl.DataFrame([record] * 2)):
        assert read_inputs(source).votes.row(0, named=True) == {
            "left": "m", "right": "n", "assessor": "expert_0", "label": "left", "prompt": "81#2",
            "length_left": 2, "length_right": 7, "category": "math",
            "sum_assistant_tokens_left": 5, "sum_assistant_tokens_right": 9,
        }  # fmt: skip


def test_fastchats_second_game_was_shown_the_other_way_round(save):
    game = {"question_id": 1, "model_1": "m", "model_2": "n", "judge": ["gpt-4", "pair-v2"]}
    games = [("model_1", "model_2"), ("model_2", "model_2"), ("tie", "error")]
    path = save(lines(game | {"g1_winner": one, "g2_winner": two} for one, two in games))
    assert verdicts(path, COLUMNS[:4]) == [
        ("m", "n", "gpt-4", "left"), ("m", "n", "gpt-4", "right"), ("m", "n", "gpt-4", "tie"),
        ("n", "m", "gpt-4", "left"), ("n", "m", "gpt-4", "left"),
    ]  # fmt: skip


def test_sides_that_the_judge_did_not_see_are_marked_as_lists(save):
    record = {"instruction": "why?", "generator_1": "base", "generator_2": "new", "annotator": "j"}
    record |= {"output_1": "so", "output_2": "because"}
    alpaca = json.dumps([record | {"preference": p} for p in (1.02, 1.97, 1.5, 0, 2, None)])
    votes = read_inputs(save(alpaca)).votes
    assert votes["label"].to_list() == ["left", "right", "tie", "tie", "right"]
    assert votes["list"].n_unique() == 5 and votes["length_right"][0] == 7

    votes = read_inputs(save("winner,loser\nash,elm\nash,elm\nelm,oak\n")).votes
    assert votes.select("left", "label").rows() == [("ash", "left")] * 2 + [("elm", "left")]
    assert votes["list"].n_unique() == 3
    assert "list" in read_inputs(save(battles(ARENA, tie="tie (inconsistent)"))).votes


def test_a_column_for_each_judge(save):
    rows = [("q1", "ash", "elm", "A", "B", "A"), ("q2", "elm", "oak", "tie", "", "B")]
    path = save(table("prompt,model_a,model_b,gpt,claude,majority", rows))
    expected = [("gpt", "left", "q1"), ("gpt", "tie", "q2"), ("claude", "right", "q1")]
    assert verdicts(path, COLUMNS[2:]) == expected


def test_counts_stand_for_as_many_verdicts(save):
    expected = Counter({("ash", "left"): 3, ("ash", "right"): 1, ("elm", "tie"): 2})
    for text in (
        "left,right,winner,count\nash,elm,left,3\nash,elm,right,1\nelm,oak,tie,2\n",
        "model_a,model_b,wins_a,wins_b,ties\nash,elm,3,1,0\nelm,oak,0,0,2\n",
    ):
        assert Counter(verdicts(save(text), ["left", "label"])) == expected


def test_files_without_a_judge_column(save):
    text = table("left,right,winner", ((a, b, w) for a, b, _, w, _ in BATTLES))
    alone = read_inputs(save(text))
    assert alone.anonymous and len(alone.votes) == len(BATTLES)
    assert read_inputs(save("left,right,winner\nash,elm,left\n"), earlier=alone).anonymous

    both = read_inputs([save(text, "gpt.csv"), save(text, "claude.csv")])
    assert set(both.votes["assessor"]) == {"gpt", "claude"} and not both.anonymous
    with pytest.raises(InputError, match="earlier votes have names"):
        read_inputs(save(text), earlier=read_inputs(save(LAYOUTS["plain"], "named.csv")))


@pytest.mark.parametrize("codes", ["1,0,0.5", "0,1,0.5", "1,2,0", "0,1,2", "-1,1,0"])
def test_numbers_that_could_mean_either_side_are_refused_with_the_way_out(codes, save):
    path = save(battles(ARENA, *codes.split(",")))
    offers = hints(path)
    assert len(offers) > 1 and {"layout": f"winner={codes}"} in offers
    first = read_inputs(path, layout=f"winner={codes}")
    assert first.votes.select(COLUMNS).rows() == BATTLES
    assert verdicts(path, earlier=first) == BATTLES
    assert verdicts(save(LAYOUTS["plain"], "next.csv"), earlier=first) == BATTLES


def test_items_that_are_called_like_sides(save):
    path = save("left,right,judge,winner\nA,B,j,A\nB,A,j,A\n")
    by_item, by_side = hints(path)
    assert verdicts(path, ["label"], **by_item) == [("left",), ("right",)]
    assert verdicts(path, ["label"], **by_side) == [("left",), ("left",)]
    for winners, expected in (("ACD", "left right right"), ("ABA", "left right left")):
        rows = zip("ABC", "BCD", winners[:1] + winners[1:], strict=True)
        text = table("left,right,winner", rows)
        assert [x for (x,) in verdicts(save(text), ["label"])] == expected.split()


def test_other_verdicts_on_rivals_are_not_taken_for_votes_on_items(save):
    for header, cause in (
        (ARENA.replace("winner", "label"), "neither a side"),
        (ARENA.replace("winner", "rating"), "no column names"),
    ):
        path = save(battles(header, "good", "fine", "poor"))
        with pytest.raises(InputError, match=f"{cause}.*--layout long"):
            read_inputs(path)


def test_a_winner_from_another_row_is_refused(save):
    text = battles("left,right,worker,label,task", "{a}", "{b}") + "ash,elm,ann,oak,q9\n"
    with pytest.raises(InputError, match="'oak', which is neither a side"):
        read_inputs(save(text))


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.data())
def test_winners_are_read_rightly_or_refused(data):
    pool = data.draw(st.sampled_from([["A", "B", "C"], ["0", "1", "2", "3"], ["x", "y", "left"]]))
    words = data.draw(st.sampled_from([("A", "B"), ("1", "2"), ("left", "right"), ("{a}", "{b}")]))
    row = st.tuples(st.permutations(pool), st.sampled_from(["left", "right", "tie"]))
    rows = [(*p[:2], "j", w, "q") for p, w in data.draw(st.lists(row, min_size=1, max_size=8))]
    frame = pl.read_csv(battles(ARENA, *words, rows=rows).encode(), infer_schema=False)
    try:
        read = verdicts(frame)
    except InputError:
        read = verdicts(frame, layout="winner=item" if "{a}" in words else "winner=side")
    assert read == rows


@pytest.mark.parametrize(
    "header,row",
    [
        ("item,left,right,assessor,label", lambda n, j: (n, f"l{n}", f"r{n}", j, n % 2)),
        (
            "item,response_a,response_b,judge,winner",
            lambda n, j: (n, f"l{n}", f"r{n}", j, "AB"[n % 2]),
        ),
        (
            "item,option_a,option_b,worker,answer",
            lambda n, j: (n, n % 3, n % 3 + 1, j, "AB"[n % 2]),
        ),
        ("item,model_1,model_2,worker,label", lambda n, j: (n, n % 2, n % 2, j, n % 2)),
        ("item,worker,rank", lambda n, j: (n, j, n % 3 + 1)),
        ("item,worker,label", lambda n, j: (n, j, f"tree > {MODELS[n % 3]}")),
    ],
)
def test_votes_on_items_stay_so_whatever_their_columns_are_called(header, row, save):
    votes = read_inputs(save(table(header, (row(n, j) for n in range(12) for j in "uvw")))).votes
    assert votes.columns == ["item", "assessor", "label"] and votes["item"].n_unique() == 12


def test_a_layout_states_either_reading(save):
    rows = [(a, b, judge, w, p) for a, b, _, w, p in BATTLES[::3] for judge in "uvw"]
    path = save(battles(ARENA, rows=rows))
    for options in ({"layout": "long"}, {"item": "question_id,model_a,model_b"}):
        first = read_inputs(path, **options)
        assert set(first.votes["item"]) == {f"{p}#{a}#{b}" for a, b, _, _, p in rows}
        assert read_inputs(path, earlier=first).votes.equals(first.votes)
    odd = save(battles("one,other,who,said,about"))
    layout = "left=one right=other assessor=who label=said prompt=about"
    assert verdicts(odd, layout=layout) == BATTLES


def test_comparisons_and_votes_on_items_do_not_mix(save):
    pairs = save(LAYOUTS["arena"], "pairs.csv")
    classes = save("item,assessor,label\n1,u,a\n1,v,b\n2,u,a\n", "classes.csv")
    for first, then in ((pairs, classes), (classes, pairs)):
        with pytest.raises(InputError, match="while the earlier votes are"):
            read_inputs([first, then])
        with pytest.raises(InputError, match="while the earlier votes are"):
            read_inputs(then, earlier=read_inputs(first))


def test_known_verdicts_and_pairs_to_predict(save):
    answers = save("question_id,model_a,model_b,gold\nq1,ash,elm,elm\nq2,oak,ash,\n", "gold.csv")
    expected = [("ash", "elm", "right", "q1"), ("oak", "ash", None, "q2")]
    inputs = read_inputs(save(LAYOUTS["plain"]), known=answers, sample=answers)
    assert inputs.known.rows() == inputs.sample.rows() == expected
    assert read_inputs(known=answers).known.rows() == expected
    assert read_pairs(save(LAYOUTS["arena"])).select("left", "right", "assessor").rows() == [
        row[:3] for row in BATTLES
    ]
    with pytest.raises(InputError, match="no column names the winner"):
        read_inputs(save(LAYOUTS["plain"]), known=save("left,right\nash,elm\n", "bare.csv"))


def ranks(order):
    return [order.index(model) + 1 for model in MODELS]


def ranked(key, cell):
    return lines({"judge": j, "prompt": p} | {key: cell(order)} for j, p, order in RANKINGS)


def responses(cell):
    """Argilla's records."""
    return json.dumps([
        {"id": p, "responses": {"order": [
            {"value": cell(order), "user_id": j} for j, own, order in RANKINGS if own == p
        ]}}
        for p in dict.fromkeys(p for _, p, _ in RANKINGS)
    ])  # fmt: skip


ORDERS = {
    "lists": ranked("ranking", list),
    "labels": ranked("label", list),
    "arrows": ranked("order", " > ".join),
    "commas": ranked("ranking", ", ".join),
    "parallel": lines(
        {"judge": j, "prompt": p, "models": MODELS, "ranks": ranks(o)} for j, p, o in RANKINGS
    ),
    "places": table("judge,prompt,1st,2nd,3rd,4th", ((j, p, *o) for j, p, o in RANKINGS)),
    "ranks": table("judge,prompt,ash,elm,fir,oak", ((j, p, *ranks(o)) for j, p, o in RANKINGS)),
    "numbered": table(
        "judge,prompt,model_1,model_2,model_3,model_4,rank_1,rank_2,rank_3,rank_4",
        ((j, p, *MODELS, *ranks(o)) for j, p, o in RANKINGS),
    ),
    "long": table(
        "judge,prompt,model,rank",
        ((j, p, m, o.index(m) + 1) for m in MODELS for j, p, o in RANKINGS),
    ),
    "argilla": responses(list),
    "argilla's server": responses(
        lambda o: [{"value": m, "rank": r} for m, r in zip(MODELS, ranks(o), strict=True)]
    ),
    "ranker": tasks(({"prompt": p}, j, {"ranker": {"pick": o}}) for j, p, o in RANKINGS),
}


@pytest.mark.parametrize("name", ORDERS)
def test_every_layout_of_rankings_gives_the_same_pairs(name, save):
    votes = read_inputs(save(ORDERS[name])).votes
    expected = [(a, b, j, "left", p) for j, p, o in RANKINGS for a, b in combinations(o, 2)]
    assert votes.select(COLUMNS).rows() == expected
    assert votes["list"].rle_id().to_list() == [n // 6 for n in range(len(expected))]
    assert votes["list"].n_unique() == len(RANKINGS)


def test_a_slip_of_typing_does_not_split_a_ranking(save):
    text = ORDERS["long"].replace("ann,q0,elm", " Ann,q0 ,elm")
    assert verdicts(save(text)) == verdicts(save(ORDERS["long"], "clean.csv"))


def test_a_ranking_may_have_ties_and_repeat_another(save):
    votes = read_inputs(save("judge,ranking\nj,a > b = c\nj,a > b = c\n")).votes
    pairs = [("a", "b", "left"), ("a", "c", "left"), ("b", "c", "tie")]
    assert votes.select("left", "right", "label").rows() == pairs * 2
    assert votes["list"].n_unique() == 2
    with pytest.raises(InputError, match="'a' comes twice"):
        read_inputs(save("judge,ranking\nj,a > b > a\n"))


def test_numbers_that_could_be_ranks_or_items_are_refused(save):
    path = save("judge,rank_1,rank_2,rank_3\nj,2,3,1\n")
    by_rank, by_item = hints(path)
    assert verdicts(path, ["left", "right"], **by_rank)[0] == ("rank_3", "rank_1")
    assert verdicts(path, ["left", "right"], **by_item)[0] == ("2", "3")


@pytest.mark.parametrize(
    "text",
    [
        "Item1,Item2,Item3,Item4,BestItem,WorstItem\nash,elm,fir,oak,elm,oak\n",
        "best,worst,option1,option2,option3,option4\n2,4,ash,elm,fir,oak\n",
        '[{"items": ["ash", "elm", "fir", "oak"], "best": "elm", "worst": "oak"}]',
    ],
)
def test_a_best_worst_choice_says_nothing_of_those_in_between(text, save):
    votes = read_inputs(save(text)).votes
    pairs = ["elm ash", "elm fir", "elm oak", "ash oak", "fir oak"]
    assert [" ".join(row) for row in votes.select("left", "right").rows()] == pairs
    assert set(votes["label"]) == {"left"} and votes["list"].n_unique() == 1


def test_real_exports_of_rankings_agree(shared):
    files = sorted((shared / "cases/tools/argilla-ranking").iterdir())
    first, *others = (sorted(verdicts(path)) for path in files)
    assert len(first) == 8 * 3 * 3 and all(other == first for other in others)
