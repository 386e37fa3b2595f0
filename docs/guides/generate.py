"""Write the simulated example files of the guides, beside this script."""

from itertools import combinations, product
from pathlib import Path

import numpy as np
import polars as pl

HERE = Path(__file__).parent


def write(name: str, rows: list[tuple], columns: list[str]) -> None:
    pl.DataFrame(rows, columns, orient="row").write_csv(HERE / name)


def crowd(random: np.random.Generator) -> None:
    """Eight workers label reviews. The last two click at random."""
    things = ["kettle", "lamp", "tent", "drill", "mixer", "chair", "printer", "rucksack", "fan"]
    things += ["toaster", "clock", "speaker", "ladder", "heater", "umbrella"]
    remarks = {
        "Yes": ["broke in a week", "came without its parts", "smells burnt", "arrived dented"],
        "No": ["works well", "is good value", "came a day early", "looks smart"],
    }
    remarks["No"] += ["is just as described", "was a welcome gift"]
    said = [(label, remark) for label in remarks for remark in remarks[label]]
    reviews = [
        (label, f"The {thing} {remark}.") for thing, (label, remark) in product(things, said)
    ]
    reviews = [(f"r{n:03}", *reviews[i]) for n, i in enumerate(random.permutation(len(reviews)), 1)]
    write("crowd/reviews.csv", [(id, text) for id, _, text in reviews], ["item", "text"])
    write("crowd/truth.csv", [(id, label) for id, label, _ in reviews], ["item", "label"])

    accuracy = [0.97, 0.95, 0.93, 0.9, 0.85, 0.8, 0.5, 0.5]
    first, second = [], []
    for n, (id, label, _) in enumerate(reviews):
        other = "No" if label == "Yes" else "Yes"
        answers = {
            f"WORKER{who + 1}": label if random.random() < accuracy[who] else other
            for who in random.permutation(len(accuracy))[:5]
        }
        votes = list(answers.items())
        status = "Rejected" if n % 50 == 49 else "Approved"
        first += [
            (f"HIT{n:03}", who, "Approved" if place else status, id, answer)
            for place, (who, answer) in enumerate(votes[:3])
        ]
        if len({answer for _, answer in votes[:3]}) > 1:
            second += [(f"HIT{500 + n}", who, "Approved", id, answer) for who, answer in votes[3:]]
    tool = ["HITId", "WorkerId", "AssignmentStatus"]
    write("crowd/batch-1.csv", first, [*tool, "Input.review_id", "Answer.complaint"])
    write("crowd/batch-2.csv", second, [*tool, "Input.cobayes_item", "Answer.complaint"])


def judges(random: np.random.Generator) -> None:
    """Each judge knows the better answer or else guesses. One is run again with a new prompt."""
    wins = {"code": 0.75, "maths": 0.35, "writing": 0.6}
    knows = {
        "large": (0.75, 0.75, 0.75),
        "coder": (0.9, 0.5, 0.05),
        "solver": (0.4, 0.9, 0.05),
        "stylist": (0.05, 0.05, 0.9),
        "medium": (0.55, 0.55, 0.55),
        "small": (0.3, 0.3, 0.3),
    }
    rows, truth = [], []
    for n in range(600):
        id, topic = f"p{n + 1:03}", list(wins)[n % 3]
        winner = "A" if random.random() < wins[topic] else "B"
        votes = [
            winner if random.random() < chance[n % 3] else "AB"[random.random() < 0.4]
            for chance in knows.values()
        ]
        again = votes[-1] if random.random() < 0.96 else "AB"[random.random() < 0.4]
        rows.append((id, topic, *votes, again))
        truth.append((id, winner))
    write(
        "judges/verdicts.csv",
        [(id, *rest) for id, _, *rest in rows],
        ["prompt_id", *knows, "small-v2"],
    )
    write("judges/prompts.csv", [row[:2] for row in rows], ["prompt_id", "topic"])
    write("judges/truth.csv", truth, ["prompt_id", "label"])
    sample = sorted(random.choice(len(truth), 60, replace=False))
    write("judges/checked.csv", [truth[n] for n in sample], ["prompt_id", "label"])


def leaderboard(random: np.random.Generator) -> None:
    """Judges like the left and long answers. All overrate one model, which people do not."""
    merit = {"oak": 1.1, "elm": 0.6, "ash": 0.45, "fir": 0.0, "yew": -0.5, "box": -1.2}
    wordy, overrated = {"fir": 0.7, "elm": -0.2}, {"ash": 0.9}
    habits = {  # sharpness, and the pull of the left and of length
        "large": (1.6, 0.1, 0.5),
        "medium": (1.1, 0.8, 1.5),
        "small": (0.7, 0.3, 1.5),
        "tiny": (0.0, 0.5, 0.0),
    }

    def winner(lead: float) -> str:
        lead += random.logistic()
        return "model_a" if lead > 0.4 else "model_b" if lead < -0.4 else "tie"

    rows, checked = [], []
    for n in range(150):
        id, topic = f"q{n + 1:03}", ["code", "maths", "writing"][n % 3]
        good = {
            m: merit[m]
            + random.normal(0, 0.8)
            + 1.2 * ((m, topic) == ("elm", "code"))
            - 0.4 * (m == "elm")
            for m in merit
        }
        length = {m: int(400 * random.lognormal(wordy.get(m, 0), 0.4)) for m in merit}
        for pair in random.permutation(list(combinations(merit, 2)))[:3].tolist():
            for (a, b), (judge, (sharp, left, long)) in product((pair, pair[::-1]), habits.items()):
                gap = good[a] + overrated.get(a, 0) - good[b] - overrated.get(b, 0)
                lead = sharp * gap + left + long * np.log(length[a] / length[b])
                rows.append((id, topic, a, b, length[a], length[b], judge, winner(lead)))
            a, b = random.permutation(pair).tolist()
            checked.append((id, a, b, winner(2 * (good[a] - good[b]))))
    shown = ["question_id", "category", "model_a", "model_b", "length_a", "length_b"]
    write("leaderboard/verdicts.csv", rows, [*shown, "judge", "winner"])
    sample = sorted(random.choice(len(checked), 200, replace=False))
    write(
        "leaderboard/checked.csv",
        [checked[n] for n in sample],
        ["question_id", *shown[2:4], "winner"],
    )
    write("leaderboard/truth.csv", list(merit.items()), ["item", "score"])


def scores(random: np.random.Generator) -> None:
    """Four judges score two models' answers. All of them overrate the wordy one."""
    habits = {"strict": (-0.7, 0.5), "kind": (0.6, 0.5), "steady": (0, 0.3), "noisy": (0, 1.2)}
    rows, truth = [], []
    for n in range(150):
        ease = random.normal(0, 0.7)
        for model, merit, charm in (("brief", 3.3, 0), ("wordy", 2.9, 0.7)):
            value = merit + ease + random.normal(0, 0.6)
            truth.append((f"p{n + 1:03}", model, int(np.clip(round(value), 1, 5))))
            for judge, (leniency, noise) in habits.items():
                score = round(value + charm + leniency + random.normal(0, noise))
                rows.append((f"p{n + 1:03}", model, judge, int(np.clip(score, 1, 5))))
    write("scores/scores.csv", rows, ["prompt", "model", "judge", "score"])
    write("scores/truth.csv", truth, ["prompt", "model", "score"])
    sample = sorted(random.choice(len(truth), 60, replace=False))
    write("scores/checked.csv", [truth[n] for n in sample], ["prompt", "model", "score"])


if __name__ == "__main__":
    crowd(np.random.default_rng(0))
    judges(np.random.default_rng(0))
    leaderboard(np.random.default_rng(0))
    scores(np.random.default_rng(0))
