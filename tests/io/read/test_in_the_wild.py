"""Tables as studies and scripts really write them: each gives its votes, or names its doubt."""

import json
import random
import zipfile

import polars as pl
import pytest

from cobayes import InputError
from cobayes.io.read import read_inputs, read_labels

from .test_in_turn import studio
from .test_shapes import hints, table

PEOPLE, MODELS = ["ida", "jon", "kim"], ["oak", "elm", "ash"]
draw = random.Random(0)
TRUTHS = [draw.randrange(2) for _ in range(60)]
SAID = [[truth ^ (draw.random() < 0.1) for _ in PEOPLE] for truth in TRUTHS]
COINS = [draw.randrange(2) for _ in TRUTHS]


def sizes(source, **options):
    votes = read_inputs(source, **options).votes.drop_nulls("label")
    return len(votes), votes["assessor"].n_unique(), votes["item"].n_unique()


def long(spell):
    rows = (
        [i, who, spell(i, who, x)]
        for i, row in enumerate(SAID)
        for who, x in zip(PEOPLE, row, strict=True)
    )
    return table("item,judge,label", rows)


def wide(name, cells):
    return table(f"item,ida,jon,kim,{name}", ([i, *SAID[i], x] for i, x in enumerate(cells)))


@pytest.mark.parametrize("name", ["verified", "label", "answer", "y_true", "actual", "Resolved"])
def test_a_column_named_as_a_fact_is_no_assessor(name, save):
    assert sizes(save(wide(name, TRUTHS))) == (180, 3, 60)


def test_a_column_that_says_nothing_of_the_votes_is_in_doubt_only_beside_them(save):
    assert hints(save(wide("retweet", COINS))) == [
        {"label": "ida..kim"},
        {"label": "ida..retweet"},
    ]
    between = ([i, row[0], COINS[i], *row[1:]] for i, row in enumerate(SAID))
    assert sizes(save(table("item,ida,lee,jon,kim", between))) == (240, 4, 60)
    assert sizes(save(wide("judge4", COINS))) == (240, 4, 60)


def test_labelling_functions_are_assessors_whatever_they_look_at(save):
    text = table("item,lf_url,lf_text,lf_date", ([i, *row] for i, row in enumerate(SAID)))
    assert sizes(save(text)) == (180, 3, 60)


@pytest.mark.parametrize(
    ("spellings", "classes"),
    [
        (["**no**", "**yes**"], {"no", "yes"}),
        (["[[no]]", "'yes'"], {"no", "yes"}),
        (["N", "Y"], {"no", "yes"}),
        (["N", "X"], {"no", "yes", "N", "X"}),
    ],
)
def test_markup_makes_no_class(spellings, classes, save):
    text = long(lambda i, who, x: (spellings if who == "ida" and i % 2 else ["no", "yes"])[x])
    assert set(read_inputs(save(text)).votes["label"]) == classes


@pytest.mark.parametrize("form", ["{}/5", "{} stars", "{}%", "Score: {}", "[[{}]]", "{} out of 5"])
def test_a_unit_leaves_a_number(form, save):
    answers = save(f"item,label\n0,{form.format(4)}\n", "known.csv")
    inputs = read_inputs(save(long(lambda i, _, x: form.format(1 + i % 4 + x))), known=answers)
    assert set(inputs.votes["label"]) == set("12345")
    assert (
        inputs.known["label"].item() == read_labels(answers, inputs.layout)["label"].item() == "4"
    )


def test_fractions_are_not_scores(save):
    votes = read_inputs(save(long(lambda i, *_: ["1/2", "2/3", "3/4"][i % 3]))).votes
    assert set(votes["label"]) == {"1/2", "2/3", "3/4"}


@pytest.mark.parametrize("mark", ["ERROR", "?"])
def test_a_failed_call_is_no_class_unless_the_judges_agree_on_it(mark, save):
    def fails(words, is_shared=False):
        def spell(i, who, x):
            return mark if i % 9 == 0 and (is_shared or who == "ida") else words[x]

        return save(long(spell))

    assert sizes(fails("12")) == sizes(fails("AB"), labels="A,B") == (173, 3, 60)
    assert hints(fails("AB")) == [{"labels": "A,B"}, {"labels": f"A,B,{mark}"}]
    assert sizes(fails("AB", is_shared=True)) == (180, 3, 60)


def test_an_assessor_with_words_of_their_own(save):
    text = long(lambda _, who, x: (["neg", "pos"] if who == "kim" else ["bad", "good"])[x])
    with pytest.raises(InputError, match="'kim' says 'neg', 'pos', which nobody else does"):
        read_inputs(save(text))


@pytest.mark.parametrize("part", ["system", "dataset", "query_id"])
def test_an_id_that_lacks_a_part_though_no_votes_clash(part, save):
    rows = (
        [i // 2, i % 2, f"{w}{i % 2}", x]
        for i, r in enumerate(SAID)
        for w, x in zip(PEOPLE, r, strict=True)
    )
    path = save(table(f"item_id,{part},rater,label", rows))
    assert sizes(path, **hints(path)[0]) == (180, 6, 60)


def test_a_judges_own_model_is_no_part_of_the_item(save):
    rows = ([i, n, MODELS[n], x] for i, row in enumerate(SAID) for n, x in enumerate(row))
    assert sizes(save(table("item,judge,model,label", rows))) == (180, 3, 60)


def test_a_model_may_have_got_its_score(save):
    rows = ([i, MODELS[n], x] for i, row in enumerate(SAID) for n, x in enumerate(row))
    path = save(table("question_id,model,score", rows))
    assert [sizes(path, **hint) for hint in hints(path)] == [(180, 1, 180), (180, 3, 60)]


def test_a_file_about_another_model_replaces_no_votes(save):
    oak, elm = (
        save(table("item,model,judge,label", ([i, m, "j", x] for i, x in enumerate(said))), m)
        for m, said in (("oak", TRUTHS), ("elm", COINS))
    )
    assert sizes([oak, elm], **hints([oak, elm])[0]) == (120, 1, 120)
    with pytest.raises(InputError, match="another 'model'"):
        read_inputs(elm, earlier=read_inputs(oak))
    assert sizes(elm, earlier=read_inputs(oak), layout="long label=label") == (60, 1, 60)


def test_a_file_of_predictions_for_each_model(save):
    paths = [
        save(table("item,label,prediction", zip(range(60), TRUTHS, said, strict=True)), name)
        for name, said in (("oak.csv", TRUTHS), ("elm.csv", COINS))
    ]
    votes = read_inputs(paths, **hints(paths)[0]).votes
    assert votes.filter(assessor="elm")["label"].cast(int).to_list() == COINS


def test_files_that_each_number_their_own_rows(save):
    paths = [
        save(table("id,text,label", ([i, f"t{(i + n) % 60}", TRUTHS[i]] for i in range(60))), who)
        for n, who in enumerate(PEOPLE)
    ]
    assert hints(paths)[0] == {"item": "text"}


def test_a_column_for_each_criterion(save):
    header = "item,rater,fluency,coherence"
    path = save(
        table(
            header,
            ([i, w, SAID[i][n], SAID[-i][n]] for i in range(60) for n, w in enumerate(PEOPLE)),
        )
    )
    assert sizes(path, **hints(path)[0]) == (360, 3, 120)


def test_raters_in_merged_cells_above_the_header(save):
    rows = ([i, SAID[i][0], SAID[-i][0], SAID[i][1], SAID[-i][1]] for i in range(60))
    path = save(",Ida,,Jon,\n" + table("item,tone,size,tone,size", rows))
    assert hints(path)[0] == {"label": "Ida tone,Jon tone"}


def test_comments_and_blanks_between_cells(save):
    text = long(lambda *cells: cells[2])
    assert sizes(save(text.replace(",", " "))) == (180, 3, 60)
    assert len(read_inputs(save(text.replace("\n7,ida", "\n# day two\n7,ida"))).votes) == 180


QUESTIONS = ",".join(f"Is the model in picture {i} the total winner?" for i in range(6))
FORMS = {
    "Google": ("Timestamp", "2024/05/11 3:11:22 PM GMT+2", ""),
    "Microsoft": ("ID,Start time,Completion time,Email", "{0},5/1/24,5/1/24,anonymous", ""),
    "SurveyMonkey": (
        "Respondent ID,Collector ID",
        "11{0},43",
        ",,Response" + ",Response" * 6 + "\n",
    ),
}


@pytest.mark.parametrize("tool", FORMS)
def test_an_online_form(tool, save):
    own, cells, second = FORMS[tool]
    rows = table("", ([cells.format(n), COINS[n], *(row[n] for row in SAID[:6])] for n in range(3)))
    inputs = read_inputs(save(f"{own},Are you a native speaker?,{QUESTIONS}\n{second}{rows}"))
    assert inputs.votes["label"].cast(int).to_list() == [x for row in SAID[:6] for x in row]
    assert inputs.votes["assessor"].n_unique() == 3


def test_a_long_series_of_columns_is_read_whole(save):
    rows = ([who, *(SAID[i % 60][n] for i in range(300)), "x"] for n, who in enumerate(PEOPLE))
    header = ",".join(["worker", *(f"q{i}" for i in range(300)), "comment"])
    votes = read_inputs(save(table(header, rows))).votes
    assert len(votes) == 900 and votes.row(-1) == ("q299", "kim", str(SAID[59][2]))


def test_a_corrected_export_under_another_name_is_its_owners(save):
    def export(name, time, corrected=()):
        tasks = studio({f"p{i}": {"ida": MODELS[i % 3]} for i in range(6)}, 1, time)
        for task in tasks:
            task["annotations"][0]["completed_by"] = 1
            task["annotations"][0]["updated_at"] = (
                "2024-06-01T09:00:00Z" if task["id"] in corrected else time
            )
        return save(json.dumps(tasks), name)

    first = read_inputs(
        [export("ida.json", "2024-05-01T09:00:00Z"), export("jon.json", "2024-05-02T09:00:00Z")]
    )
    later = read_inputs(export("fixed.json", "2024-05-02T09:00:00Z", [2]), earlier=first)
    assert set(later.votes["assessor"]) == {"jon"}


PAIRS = [draw.sample(MODELS, 2) for _ in range(60)]


def beats(a, b):
    return MODELS.index(a) < MODELS.index(b)


def letter(a, b):
    return "A" if beats(a, b) else "B"


COMPARISONS = {
    "scores": ("model_a,model_b,score_a,score_b", lambda i, a, b: [1 + beats(a, b), 1.5]),
    "ranks": (
        "system1Id,system2Id,system1rank,system2rank",
        lambda i, a, b: [2 - beats(a, b), 1 + beats(a, b)],
    ),
    "chess": ("white,black,result", lambda i, a, b: ["1-0" if beats(a, b) else "0-1"]),
    "opponents": ("model,opponent,result", lambda i, a, b: ["win" if beats(a, b) else "loss"]),
    "both orders, by place": (
        "model_a,model_b,verdict,verdict_swapped",
        lambda i, a, b: [letter(a, b), letter(b, a)],
    ),
    "both orders, by model": (
        "model_a,model_b,verdict_ab,verdict_ba",
        lambda i, a, b: [letter(a, b)] * 2,
    ),
    "a flag, by place": (
        "model_a,model_b,swapped,winner",
        lambda i, a, b: [i % 2, letter(*[a, b][:: 1 - 2 * (i % 2)])],
    ),
    "a flag, by model": ("model_a,model_b,swapped,winner", lambda i, a, b: [i % 2, letter(a, b)]),
}


def winners_are_right(votes):
    won = votes.select(pl.col("label") == "left").to_series().to_list()
    return won == [beats(a, b) for a, b in votes["left", "right"].rows()]


@pytest.mark.parametrize("case", COMPARISONS)
def test_the_better_model_wins(case, save):
    header, cells = COMPARISONS[case]
    votes = read_inputs(
        save(table(header, ([*p, *cells(i, *p)] for i, p in enumerate(PAIRS))))
    ).votes
    assert len(votes) == 60 * (1 + case.startswith("both")) and winners_are_right(votes)


def test_graded_preferences(save):
    rows = ([a, b, (1 + i % 2) * (-1 if beats(a, b) else 1)] for i, (a, b) in enumerate(PAIRS))
    path = save(table("model_a,model_b,preference", rows))
    with pytest.raises(InputError, match=r"'winner=-2\|-1,1\|2' \(60 .* 'oak' wins"):
        read_inputs(path)
    assert winners_are_right(read_inputs(path, layout="winner=-2|-1,1|2").votes)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            table("model_a,model_b,fluency,safety", ([*p, letter(*p), "A"] for p in PAIRS)),
            "look like questions",
        ),
        ("model,oak,elm,ash\noak,0,7,9\nelm,3,0,7\nash,1,3,0\n", "table of wins"),
    ],
    ids=["criteria", "wins"],
)
def test_what_is_no_panel(text, cause, save):
    with pytest.raises(InputError, match=cause):
        read_inputs(save(text))


def test_a_later_file_that_spells_every_class_anew(save):
    first = read_inputs(save(long(lambda i, who, x: "AB"[x])))
    later = save(long(lambda i, who, x: ["model_a", "model_b"][x]))
    with pytest.raises(InputError, match="none of the earlier ones, 'A', 'B'"):
        read_inputs(later, earlier=first)
    assert sizes(later, earlier=first, labels="A,B,model_a,model_b") == (180, 3, 60)


@pytest.mark.parametrize("factor", [20, 0.2])
def test_a_judge_on_another_scale(factor, save):
    def scores(factor):
        return save(long(lambda i, who, x: (1 + i % 4 + x) * (factor if who == "kim" else 1)))

    with pytest.raises(InputError, match=r"'kim' scores from .* on another scale"):
        read_inputs(scores(factor))
    assert sizes(scores(1.5)) == (180, 3, 60)


def test_records_that_list_votes_of_their_own_are_items(save):
    def sentence(i):
        votes = [{"worker_id": who, "response": x} for who, x in zip(PEOPLE, SAID[i], strict=True)]
        return {"sentence": f"s{i}", "responses": votes}

    articles = [{"article": f"a{i}", "parts": [sentence(i), sentence(i + 30)]} for i in range(30)]
    assert sizes(save(json.dumps(articles))) == (180, 3, 60)


def test_the_screens_of_an_experiment(save):
    screens = [("text", "Welcome", "x"), ("text", "+", "null"), *(("image", i, i) for i in "123")]
    rows = ([who, n, *screen] for who in PEOPLE for n, screen in enumerate(screens))
    assert sizes(save(table("subject,trial_index,trial_type,stimulus,response", rows))) == (9, 3, 3)


def test_a_batch_that_is_posted_again_has_the_same_items(save):
    def batch(n):
        rows = ([f"H{n}{i}", PEOPLE[n], f"r{i}", row[n]] for i, row in enumerate(SAID))
        return save(table("HITId,WorkerId,Input.review,Answer.spam", rows), f"batch{n}.csv")

    assert sizes([batch(0), batch(1)]) == (120, 2, 60)
    listed = pl.DataFrame({"item": [f"r{i}" for i in range(60)], "topic": COINS})
    assert read_inputs(batch(0), items=listed).votes["item"].equals(listed["item"])


def test_a_verdict_on_an_item_must_not_name_a_place(save):
    def verdicts(is_by_place):
        rows = (
            [i, who, ["AB", "BA"][(i + n) % 2], "AB"[SAID[i][n] ^ (is_by_place and (i + n) % 2)]]
            for i in range(60)
            for n, who in enumerate(PEOPLE)
        )
        return save(table("item,judge,order,verdict", rows))

    assert sizes(verdicts(is_by_place=False)) == (180, 3, 60)
    with pytest.raises(InputError, match="names a place and not an answer"):
        read_inputs(verdicts(is_by_place=True))


def test_a_file_or_sheet_for_each_model(save, tmp_path):
    said = {"oak": TRUTHS, "elm": COINS}
    texts = {
        m: table("item,judge,label", ([i, "j", x] for i, x in enumerate(said[m]))) for m in said
    }
    with zipfile.ZipFile(archive := tmp_path / "all.zip", "w") as members:
        for model, text in texts.items():
            members.writestr(f"{model}.csv", text)
    for source in ([save(text, f"{m}.csv") for m, text in texts.items()], archive):
        assert hints(source) == [{"item": "item,file"}, {"assessor": "judge,file"}]
        items = read_inputs(source, item="item,file").votes["item"]
        assert set(items) == {f"{i}#{model}" for i in range(60) for model in said}


def test_the_consensus_is_nobodys_file(save):
    text = table("item,label", enumerate(TRUTHS))
    assert sizes([save(text, "ida.csv"), save(text, "jon_final.csv")]) == (120, 2, 60)
    with pytest.raises(InputError, match="holds true answers"):
        read_inputs([save(text, "ida.csv"), save(text, "final_labels.csv")])


@pytest.mark.parametrize("slip", ["postive", "posiitve", "positive, as it says so {}"])
def test_a_slip_or_a_reason_makes_no_class(slip, save):
    def spell(i, who, x):
        is_slip = x and who == "ida" and (i % 3 == 0 or "," in slip)
        return f'"{slip.format(i)}"' if is_slip else ["negative", "positive"][x]

    labels = read_inputs(save(long(spell))).votes["label"]
    assert (labels == "positive").sum() == sum(map(sum, SAID))


def test_zero_may_stand_for_no_vote(save):
    asked = random.Random(1)
    rows = ([i, *(asked.randrange(2) * (1 + t) for _ in range(8))] for i, t in enumerate(TRUTHS))
    assert hints(save(table("item,a,b,c,d,e,f,g,h", rows)))[0] == {"abstain": "0"}


def test_a_mean_and_a_deviation_below_the_table(save):
    means = (sum(column) / 60 for column in zip(*SAID, strict=True))
    rows = [*([i, *row] for i, row in enumerate(SAID)), ["Mean", *means], ["SD", 0.5, 0.5, 0.5]]
    assert sizes(save(table("item,ida,jon,kim", rows))) == (180, 3, 60)
