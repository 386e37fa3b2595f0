import numpy as np
import pytest

from cobayes.model.maths.measures import accuracy, calibration_error, log_loss, roc_auc


def test_ties_share_their_credit_and_zero_is_floored():
    probabilities, truth = (
        np.array([[0.5, 0.5, 0], [0.25, 0.75, 0], [1, 0, 0]]),
        np.array([0, 1, 2]),
    )
    assert accuracy(probabilities, truth) == pytest.approx(1.5 / 3)
    assert log_loss(probabilities, truth) == pytest.approx(-np.log2([0.5, 0.75, 1e-6]).mean())


def test_calibration_error_weighs_bins_by_their_items():
    probabilities = np.array([[0.25, 0.75]] * 4 + [[0, 1]])
    assert calibration_error(probabilities, np.array([1, 1, 1, 0, 0])) == pytest.approx(1 / 5)


@pytest.mark.parametrize("classes", [2, 4])
def test_roc_auc_equals_counting_pairs(classes):
    random = np.random.default_rng(0)
    probabilities = random.multinomial(8, np.ones(classes) / classes, 60) / 8
    truth = random.integers(classes, size=60)
    gaps = [p[truth == c, None] - p[truth != c] for c, p in enumerate(probabilities.T)]
    expected = np.mean([(np.sign(gap).mean() + 1) / 2 for gap in gaps])
    assert roc_auc(probabilities, truth) == pytest.approx(expected)
    assert roc_auc(probabilities, truth * 0) is None
