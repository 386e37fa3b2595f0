"""Online forms and experiments, in the shapes that their downloads have."""

import pytest

from cobayes import InputError
from cobayes.data.labels.likert import numbered_places
from cobayes.io.read import read_inputs

CLIPS = [f"Clip {letter}" for letter in "ABCDEF"]
SAID = [[(clip + (who == clip)) % 3 for clip in range(6)] for who in range(5)]
STEPS = ["-1 A little too slow", "0 Just about right here", "+1 A little too fast"]


def delimited(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in rows)


def monkey(own):
    """A question, boxes to tick, and a matrix whose rows have no header of their own."""
    headers = [*own, "Do you play?", "Which do you play?", "", "How fast is it?", *[""] * 5]
    below = [*[""] * len(own), "Response", "Harp", "Oboe", *CLIPS]
    rows = [
        [*[7000 + who] * len(own), "Yes", "Harp" * (who < 2), "Oboe" * (who < 4)]
        + [STEPS[step] for step in said]
        for who, said in enumerate(SAID)
    ]
    return delimited([headers, below, *rows])


@pytest.mark.parametrize("end", ["\n", "\r"])
@pytest.mark.parametrize("own", [["RespondentID"], ["Respondent ID", "Collector ID", "Start Date"]])
def test_surveymonkeys_matrix_has_an_item_for_each_of_its_rows(own, end, save, votes_of):
    assert votes_of(save(monkey(own).replace("\n", end))) == sorted(
        (f"How fast is it? [{clip}]", str(7000 + who), STEPS[step])
        for who, said in enumerate(SAID)
        for clip, step in zip(CLIPS, said, strict=True)
    )


def test_surveymonkeys_boxes_are_one_answer(save):
    inputs = read_inputs(save(monkey(["RespondentID"])), label="Which*")
    harp = inputs.votes.filter(item="Which do you play?#Harp")
    assert harp["label"].to_list() == ["yes", "yes", "no", "no"]
    assert not any("left out" in note for note in inputs.notes)


def google(headers, rows):
    timed = ([f"2026/05/14 1:3{who}:07 PM GMT+2", *row] for who, row in enumerate(rows))
    return delimited([["Timestamp", *headers], *timed])


def test_the_points_of_a_quiz_are_no_votes(save):
    headers = [f"How fast is {c}?{end}" for c in CLIPS for end in ("", " [Score]", " [Feedback]")]
    rows = (["4.00 / 6", *(c for s in said for c in (s, "1.00 / 1", ""))] for said in SAID)
    votes = read_inputs(save(google(["Total score", *headers], rows))).votes
    assert (len(votes), set(votes["label"])) == (30, {"0", "1", "2"})


def test_choices_may_be_sentences_that_few_people_repeat(save):
    sentences = [f"It is of kind {n}" for n in range(5)]
    rows = ([sentences[(who + n) % 5] for n in range(6)] for who in range(5))
    assert len(read_inputs(save(google([f"What kind is {c}?" for c in CLIPS], rows))).votes) == 30


def test_alternating_questions_are_not_offered_together(save):
    rows = ([cell for s in said for cell in (["No", "Yes"][s % 2], s)] for said in SAID)
    path = save(google(["Is this a tune?", "How fast is it?"] * 6, rows))
    with pytest.raises(InputError, match=r"Add --label 'Is\*' \(30 v.*or --label 'How\*' \(30 v"):
        read_inputs(path)


def test_steps_may_be_numbered_with_signs():
    assert numbered_places(STEPS).tolist() == [-2, -1, 0]


@pytest.mark.parametrize("answer", ["response", "key_press", "button_pressed"])
def test_jspsych_of_each_version(answer, save, votes_of):
    rows = [["subject", "trial_type", "trial_index", "stimulus", answer]]
    for who, said in enumerate(SAID):
        for n, step in enumerate(said):
            rows += [[who, "html-response", 2 * n, "+", "null"]]
            rows += [[who, "audio-response", 2 * n + 1, CLIPS[n], step]]
    assert votes_of(save(delimited(rows))) == sorted(
        (CLIPS[n], str(who), str(step)) for who, s in enumerate(SAID) for n, step in enumerate(s)
    )
