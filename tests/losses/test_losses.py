import numpy as np
import pandas as pd
import pytest
from scipy.stats import gmean
from sklearn.metrics import fbeta_score, recall_score

from lberlib import (
    FMeasure,
    GMean,
    balanced_error_rate,
    decide,
    empirical_risk,
    error_rate,
    loss_matrix,
    weighted_error_rate,
)
from lberlib.losses._matrix_losses import compute_ber_matrix
from lberlib.metrics._confusion import ConfusionMatrix


@pytest.mark.parametrize("seed", range(25))
def test_each_empirical_risk_equals_its_metric(seed):
    rng = np.random.default_rng(seed)
    n_classes = rng.integers(2, 9)
    y_true = np.repeat(np.arange(n_classes), rng.integers(1, 60, n_classes))
    y_pred = rng.integers(n_classes, size=len(y_true))
    class_weights = dict(enumerate(rng.dirichlet(np.ones(n_classes))))
    recalls = recall_score(y_true, y_pred, average=None)
    error_rates = 1 - recalls
    wer = error_rates @ list(class_weights.values())

    assert empirical_risk(y_true, y_pred) == pytest.approx(balanced_error_rate(y_true, y_pred))
    assert empirical_risk(y_true, y_pred, class_weights) == pytest.approx(wer)
    assert weighted_error_rate(y_true, y_pred, class_weights) == pytest.approx(wer)
    assert empirical_risk(y_true, y_pred, "zero_one") == pytest.approx(error_rate(y_true, y_pred))
    assert loss_matrix(y_true)[y_true, y_pred].mean() == pytest.approx(error_rates.mean())
    assert 1 - empirical_risk(y_true, y_pred, GMean()) == pytest.approx(gmean(recalls))
    assert 1 - empirical_risk(y_true, y_pred, FMeasure(1, beta=2)) == pytest.approx(
        fbeta_score(y_true == 1, y_pred == 1, beta=2)
    )


def test_empirical_risk_accepts_a_label_that_occurs_only_in_y_pred():
    assert empirical_risk([0, 0, 1, 1], [0, 2, 1, 1]) == 0.25
    assert empirical_risk([0, 0, 1, 1], [0, 2, 1, 1], {0: 0.8, 1: 0.2}) == pytest.approx(0.4)


def test_loss_matrices_match_equations_14_and_17():
    y = ["ill"] * 2 + ["well"] * 8
    np.testing.assert_allclose(loss_matrix(y), [[0, 10 / 4], [10 / 16, 0]])
    np.testing.assert_allclose(loss_matrix(y, {"well": 0.2, "ill": 0.8}), [[0, 4], [0.25, 0]])


def test_a_data_frame_of_costs_is_matched_by_label():
    costs = pd.DataFrame([[0, 1], [9, 0]], index=["b", "a"], columns=["b", "a"])
    assert loss_matrix(["a", "b"], costs).tolist() == [[0, 9], [1, 0]]


@pytest.mark.parametrize(
    ("loss", "message"),
    [
        ("balanced", "loss must be.*got .balanced"),
        (None, "loss must be"),
        ([0.5, 0.5], "loss must be"),
        (np.ones((3, 3)), "2 classes"),
        ([[0, np.inf], [1, 0]], "^The loss matrix holds NaN or infinity.$"),
        (GMean(), r"Use MinimumRiskClassifier\(estimator, loss=...\);.*refit it. For a Dec"),
        ({0: 1}, "loss has no entry for class 1"),
        (pd.DataFrame(np.eye(2), index=[0, 2]), "index and the columns.*must be the classes"),
        (pd.DataFrame(np.eye(2), columns=[0, 2]), "index and the columns.*must be the classes"),
    ],
)
def test_loss_matrix_rejects_an_invalid_loss(loss, message):
    with pytest.raises(ValueError, match=message):
        loss_matrix([0, 1], loss)


def test_decide_takes_true_classes_in_the_rows_of_the_matrix():
    assert decide([[0.5, 0.3, 0.2]], [[0, 1, 1], [1, 0, 1], [10, 10, 0]]).tolist() == [2]
    assert decide([[0.5, 0.5]], [[0, 1], [2, 0]]).tolist() == [1]


@pytest.mark.parametrize(("n_samples", "n_classes"), [(200_000, 2), (1000, 7), (50, 300), (0, 2)])
def test_decide_returns_the_argmin_of_the_conditional_risk(n_samples, n_classes):
    rng = np.random.default_rng(0)
    posteriors = rng.dirichlet(np.ones(n_classes), n_samples)
    matrix = rng.normal(size=(n_classes, n_classes))
    np.testing.assert_array_equal(decide(posteriors, matrix), (posteriors @ matrix).argmin(axis=1))


@pytest.mark.parametrize(
    ("posteriors", "message"),
    [
        ([[np.nan, 1]], "be finite and non-negative; got nan at row 0, column 0"),
        ([[-0.1, 1.1]], "be finite and non-negative; got -0.1 at row 0, column 0"),
        ([[np.inf, 0]], "be finite and non-negative; got inf at row 0, column 0"),
        ([[1, 0, 0]], r"have shape.*got \(1, 3\) and \(2, 2\)"),
        ([0.5, 0.5], r"have shape.*got \(2,\) and \(2, 2\)"),
    ],
)
def test_decide_rejects_invalid_posteriors(posteriors, message):
    with pytest.raises(ValueError, match=rf"^posteriors must {message}\.$"):
        decide(posteriors, [[0, 1], [1, 0]])


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        ([[0, np.nan], [1, 0]], "^The loss matrix holds NaN or infinity.$"),
        ([0, 1], r"got \(1, 2\) and \(2,\)"),
    ],
)
def test_decide_rejects_an_invalid_matrix(matrix, message):
    with pytest.raises(ValueError, match=message):
        decide([[0.5, 0.5]], matrix)


def test_decide_accepts_zeros_ties_and_more_decisions_than_classes():
    decisions = decide([[1, 0], [3, 3], [0, 2], [2, 1]], [[0, 9, 2], [9, 0, 7]])
    assert decisions.tolist() == [0, 0, 1, 0]
    assert decisions.dtype == np.intp


def test_an_empty_class_has_zero_loss_and_cannot_have_a_weight():
    np.testing.assert_allclose(
        compute_ber_matrix(np.array([1.0, 0, 4])), [[0, 2.5, 2.5], [0, 0, 0], [0.625, 0.625, 0]]
    )
    with pytest.raises(ValueError, match="Class 2 has a weight in loss but no samples"):
        empirical_risk([0, 0, 1], [0, 2, 1], {0: 0.4, 1: 0.4, 2: 0.2})
    with pytest.raises(ValueError, match=r"^The loss L_BER needs at least two classes"):
        empirical_risk([0, 0], [0, 1])


@pytest.mark.parametrize("loss", [GMean(), FMeasure(1), FMeasure(2, beta=3)])
def test_linearise_is_proportional_to_finite_differences_of_the_score(loss):
    classes = np.arange(3)
    counts = np.array([[50.0, 7, 3], [4, 20, 6], [2, 1, 9]])
    confusion = ConfusionMatrix(classes, counts)
    score_decreases = np.zeros((3, 3))
    for true_class, predicted_class in np.ndindex(3, 3):
        perturbed_counts = counts.copy()
        perturbed_counts[true_class, true_class] -= 1e-6
        perturbed_counts[true_class, predicted_class] += 1e-6
        new_score = loss.compute_score(ConfusionMatrix(classes, perturbed_counts))
        score_decreases[true_class, predicted_class] = loss.compute_score(confusion) - new_score
    matrix = loss.compute_marginal_costs(confusion)
    expected = score_decreases / score_decreases.max()
    np.testing.assert_allclose(matrix / matrix.max(), expected, atol=1e-6)
    assert ((matrix > 0) == (1 - np.eye(3))).all()


def test_linearised_g_mean_is_finite_for_a_class_with_zero_recall_or_no_samples():
    confusion = ConfusionMatrix(np.arange(3), np.array([[1.0, 0, 0], [20, 0, 0], [0, 0, 0]]))
    matrix = GMean().compute_marginal_costs(confusion)
    np.testing.assert_allclose(matrix / matrix[0, 1], [[0, 1, 1], [5, 0, 5], [0, 0, 0]])


@pytest.mark.parametrize("beta", [0, np.inf])
def test_f_measure_rejects_an_invalid_beta(beta):
    with pytest.raises(ValueError, match=f"beta must be a positive number; got {beta}"):
        FMeasure(1, beta=beta)


@pytest.mark.parametrize(
    ("loss", "message"),
    [(FMeasure(1, 0.5), r"1 is not among \[0\]"), (GMean(), "^The G-mean needs at least two")],
)
def test_a_metric_loss_raises_if_y_true_lacks_a_required_class(loss, message):
    with pytest.raises(ValueError, match=message):
        empirical_risk([0, 0], [0, 1], loss)
