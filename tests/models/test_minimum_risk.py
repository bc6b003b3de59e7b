import numpy as np
import pandas as pd
import pytest
from scipy.special import ndtr
from sklearn import clone, config_context
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import f1_score, roc_curve
from sklearn.model_selection import (
    GroupKFold,
    RepeatedStratifiedKFold,
    ShuffleSplit,
    StratifiedKFold,
    TimeSeriesSplit,
    TunedThresholdClassifierCV,
    cross_val_predict,
    cross_validate,
)
from sklearn.pipeline import Pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from lberlib import (
    Costs,
    FMeasure,
    GaussianClassifier,
    GMean,
    MinimumRiskClassifier,
    Sensitivity,
    balanced_error_rate,
    empirical_risk,
)
from lberlib._model_selection.groups import GroupedLabels
from lberlib.calibration import calibration_error
from lberlib.datasets import make_gaussians
from lberlib.models._out_of_fold import OutOfFoldPosteriors

X_TRAIN, Y_TRAIN = make_gaussians(10_000, random_state=0)
X_TEST, Y_TEST = make_gaussians(200_000, random_state=1)
# The class means are two standard deviations apart.
BAYES_BER = ndtr(-1)


def compute_best_f1(X, y, negatives_per_positive):
    """Return the highest F1 of any threshold on the informative feature of make_gaussians."""
    false_positive_rates, recalls, _ = roc_curve(y, -X[:, 1])
    return (2 * recalls / (1 + recalls + negatives_per_positive * false_positive_rates)).max()


@pytest.fixture
def case_control_dataset():
    """Return a training set with 1 in 10 of the negatives, its weights, and a test set."""
    X, y = make_gaussians(6000, prevalence=0.1, random_state=0)
    weights = np.where(y, 1, 10.0)
    X_test, y_test = make_gaussians(100_000, prevalence=1 / 91, random_state=1)
    return X, y, weights, X_test, y_test


@parametrize_with_checks(
    [MinimumRiskClassifier(LogisticRegression()), MinimumRiskClassifier(RidgeClassifier())]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("estimator", "tolerance"),
    [
        (LogisticRegression(), 0.007),
        (LogisticRegression(class_weight="balanced"), 0.007),
        (LogisticRegression(class_weight={0: 30, 1: 1}), 0.007),
        (HistGradientBoostingClassifier(random_state=0), 0.02),
    ],
)
def test_reaches_the_bayes_ber_with_calibrated_probabilities(estimator, tolerance):
    model = MinimumRiskClassifier(estimator).fit(X_TRAIN, Y_TRAIN)
    assert 1 - model.score(X_TEST, Y_TEST) == pytest.approx(BAYES_BER, abs=tolerance)
    assert calibration_error(model.predict_proba(X_TEST), Y_TEST) < 0.015


def test_class_weighted_estimator_is_rebalanced_twice_without_calibration():
    model = MinimumRiskClassifier(LogisticRegression(class_weight="balanced"), calibrate=False)
    model.fit(X_TRAIN, Y_TRAIN)
    assert 1 - model.score(X_TEST, Y_TEST) == pytest.approx(0.279, abs=0.015)


def test_uncalibrated_wrapper_matches_the_gaussian_classifier(make_blobs):
    X, codes = make_blobs()
    y = np.array(["c", "a", "b"])[codes]
    costs = [[0, 1, 4], [2, 0, 1], [9, 3, 0]]
    wrapper = MinimumRiskClassifier(GaussianClassifier(), costs, calibrate=False).fit(X, y)
    assert wrapper.predict(X).tolist() == GaussianClassifier(costs).fit(X, y).predict(X).tolist()


def test_frozen_estimator_is_not_refitted():
    estimator = LogisticRegression(class_weight="balanced").fit(*make_gaussians(random_state=2))
    initial_coefficients = estimator.coef_.copy()
    model = MinimumRiskClassifier(FrozenEstimator(estimator)).fit(X_TRAIN, Y_TRAIN)
    np.testing.assert_array_equal(model.estimator_.coef_, initial_coefficients)
    assert 1 - model.score(X_TEST, Y_TEST) == pytest.approx(BAYES_BER, abs=0.007)


def test_f1_matches_exhaustive_search_and_the_tuned_threshold():
    model = MinimumRiskClassifier(LogisticRegression(), FMeasure(1)).fit(X_TRAIN, Y_TRAIN)
    reference_model = TunedThresholdClassifierCV(LogisticRegression(), scoring="f1")
    reference_model.fit(X_TRAIN, Y_TRAIN)
    f1 = f1_score(Y_TEST, model.predict(X_TEST))
    assert f1 == pytest.approx(compute_best_f1(X_TEST, Y_TEST, 9), abs=0.005)
    assert f1 > f1_score(Y_TEST, reference_model.predict(X_TEST)) - 0.005


def test_metric_loss_can_be_set_after_fit():
    model = MinimumRiskClassifier(LogisticRegression()).fit(X_TRAIN, Y_TRAIN)
    model.set_params(loss=FMeasure(1))
    refitted_model = MinimumRiskClassifier(LogisticRegression(), FMeasure(1)).fit(X_TRAIN, Y_TRAIN)
    np.testing.assert_array_equal(model.loss_matrix_, refitted_model.loss_matrix_)
    for params in {"loss": FMeasure(1, beta=3)}, {"prevalence": {0: 0.5, 1: 0.5}}:
        expected = refitted_model.set_params(**params).fit(X_TRAIN, Y_TRAIN).loss_matrix_
        np.testing.assert_array_equal(model.set_params(**params).loss_matrix_, expected)


@pytest.mark.parametrize("loss", [GMean(), FMeasure(2, beta=2)])
def test_three_class_metric_matches_a_grid_search_over_class_weights(make_blobs, loss):
    X, y = make_blobs((9000, 2000, 1000), n_features=2, seed=3)
    model = MinimumRiskClassifier(GaussianClassifier(), loss).fit(X, y)
    probabilities = model.predict_proba(X)
    weight_grid = np.geomspace(0.5, 40, 25)
    min_risk = min(
        empirical_risk(y, (probabilities * [1, weight_1, weight_2]).argmax(axis=1), loss)
        for weight_1 in weight_grid
        for weight_2 in weight_grid
    )
    assert model.score(X, y) > 1 - min_risk - 0.01


def test_matrix_search_finds_the_best_threshold_on_uncalibrated_posteriors():
    X, y = make_gaussians(40_000, prevalence=0.02, random_state=0)
    X_test, y_test = make_gaussians(40_000, prevalence=0.02, random_state=1)
    estimator = LogisticRegression(class_weight="balanced")
    model = MinimumRiskClassifier(estimator, FMeasure(1), calibrate=False).fit(X, y)
    best_f1 = compute_best_f1(X_test, y_test, 49)
    assert model.score(X_test, y_test) == pytest.approx(best_f1, abs=0.015)
    np.testing.assert_allclose(
        model.predict_proba(X_test), estimator.fit(X, y).predict_proba(X_test)
    )


def test_metric_loss_set_after_an_uncalibrated_fit_requires_a_refit():
    model = MinimumRiskClassifier(LogisticRegression(), GMean(), calibrate=False)
    with pytest.raises(NotFittedError, match="MinimumRiskClassifier is not fitted"):
        model.predict(X_TRAIN)
    model.set_params(loss="ber").fit(X_TRAIN, Y_TRAIN)
    with pytest.raises(ValueError, match=r"GMean\(\) depends on out-of-fold posteriors.*refit it"):
        model.set_params(loss=GMean()).predict(X_TRAIN)


def test_score_and_decisions_use_the_deployment_prevalence():
    X, y = make_gaussians(40_000, prevalence=0.5, random_state=0)
    X_test, y_test = make_gaussians(40_000, prevalence=0.5, random_state=1)
    X_deployment, y_deployment = make_gaussians(400_000, prevalence=0.01, random_state=2)
    model = MinimumRiskClassifier(LogisticRegression(), FMeasure(1), prevalence={0: 0.99, 1: 0.01})
    deployment_f1 = f1_score(y_deployment, model.fit(X, y).predict(X_deployment))
    assert model.score(X_test, y_test) == pytest.approx(deployment_f1, abs=0.02)
    thresholds = np.linspace(-3, 3, 600)
    recalls = ndtr(thresholds)
    false_positive_rates = ndtr(thresholds - 2)
    best_f1 = (2 * recalls / (1 + recalls + 99 * false_positive_rates)).max()
    assert deployment_f1 == pytest.approx(best_f1, abs=0.02)


@pytest.mark.parametrize("calibrate", [True, False])
@pytest.mark.parametrize(
    ("enable_routing", "pipeline_position"),
    [(False, None), (False, "inner"), (True, "outer"), (True, "inner")],
)
def test_sample_weight_applies_to_estimator_priors_and_calibration(
    case_control_dataset, enable_routing, pipeline_position, calibrate
):
    X, y, weights, X_test, y_test = case_control_dataset
    with config_context(enable_metadata_routing=enable_routing):
        estimator = LogisticRegression()
        scaler = StandardScaler()
        if enable_routing:
            estimator.set_fit_request(sample_weight=True)
            scaler.set_fit_request(sample_weight=False)
        if pipeline_position == "inner":
            estimator = Pipeline([("scale", scaler), ("estimator", estimator)])
        wrapper = MinimumRiskClassifier(estimator, calibrate=calibrate)
        model = wrapper
        if pipeline_position == "outer":
            model = Pipeline([("scale", scaler), ("wrapper", wrapper)])
        probabilities = model.fit(X, y, sample_weight=weights).predict_proba(X_test)
        assert balanced_error_rate(y_test, model.predict(X_test)) == pytest.approx(0.159, abs=0.015)
    assert wrapper.priors_[1] == pytest.approx(1 / 91)
    assert probabilities[:, 1].mean() == pytest.approx(1 / 91, rel=0.1)


def test_sample_weight_applies_to_the_matrix_search(case_control_dataset):
    X, y, weights, X_test, y_test = case_control_dataset
    model = MinimumRiskClassifier(LogisticRegression(), FMeasure(1)).fit(X, y, weights)
    assert model.score(X_test, y_test) > compute_best_f1(X_test, y_test, 90) - 0.03


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_grouped_repeats_do_not_change_the_false_negative_rate(jitter):
    X, y = make_gaussians(800, distance=1.5, random_state=0)
    X_test, y_test = make_gaussians(5000, distance=1.5, random_state=1)
    patient_ids = np.tile(np.arange(800), 3)
    X_visits = X[patient_ids] + jitter * np.random.default_rng(0).normal(size=(2400, 2))
    y_visits = y[patient_ids]

    def compute_false_negative_rate(X_train, y_train, groups=None):
        model = MinimumRiskClassifier(RandomForestClassifier(30, random_state=0))
        model.fit(X_train, y_train, groups=groups)
        return 1 - model.predict(X_test[y_test == 1]).mean()

    # Exact duplicates must be detected without groups.
    groups = patient_ids if jitter > 0 else None
    grouped_rate = compute_false_negative_rate(X_visits, y_visits, groups)
    assert grouped_rate == pytest.approx(compute_false_negative_rate(X, y), abs=0.08)
    assert compute_false_negative_rate(X_visits, y_visits, groups=False) > grouped_rate + 0.05


def test_class_of_duplicates_fits_but_class_of_one_group_raises(small_dataset):
    X, y = small_dataset
    row_indices = [*range(8), 9, 9, 9]
    model = MinimumRiskClassifier(LogisticRegression())
    model.fit(np.hstack([X, X**2, X**3])[row_indices], y)
    assert model.predict([[0, 0, 0], [11, 121, 1331]]).tolist() == [0, 1]
    message = "1 has 1 independent group.*and calibration on out-of-fold predictions needs"
    with pytest.raises(ValueError, match=message):
        model.fit(X, y, groups=row_indices)


@pytest.mark.parametrize("enable_routing", [False, True])
@pytest.mark.parametrize(
    "cv",
    [
        GroupKFold(3),
        TimeSeriesSplit(4),
        RepeatedStratifiedKFold(n_repeats=2, random_state=0),
        ShuffleSplit(4, random_state=0),
    ],
)
@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_any_splitter_calibrates_inside_cross_validate(cv, enable_routing):
    groups = np.arange(10_000) // 7
    model = MinimumRiskClassifier(LogisticRegression(class_weight="balanced"), cv=cv)
    group_arguments = {"params": {"groups": groups}}
    if not enable_routing:
        group_arguments["groups"] = groups
    with config_context(enable_metadata_routing=enable_routing):
        scores = cross_validate(
            model, X_TRAIN, Y_TRAIN, cv=GroupKFold(2), error_score="raise", **group_arguments
        )
    assert 1 - scores["test_score"].mean() == pytest.approx(BAYES_BER, abs=0.015)


def test_fold_whose_training_set_lacks_a_class_is_skipped():
    row_indices = np.arange(10_000)
    timestamps = np.where(Y_TRAIN, 3000 + 0.7 * row_indices, row_indices)
    row_order = np.argsort(timestamps)
    model = MinimumRiskClassifier(LogisticRegression(), cv=TimeSeriesSplit(4))
    model.fit(X_TRAIN[row_order], Y_TRAIN[row_order])
    assert model.priors_[1] == pytest.approx(Y_TRAIN[row_order][4000:].mean())
    assert 1 - model.score(X_TEST, Y_TEST) == pytest.approx(BAYES_BER, abs=0.007)


def test_refit_on_an_array_removes_feature_names():
    model = MinimumRiskClassifier(LogisticRegression())
    model.fit(pd.DataFrame(X_TRAIN, columns=["a", "b"]), Y_TRAIN)
    assert list(model.feature_names_in_) == ["a", "b"]
    assert not hasattr(model.fit(X_TRAIN, Y_TRAIN), "feature_names_in_")


def test_reordered_columns_raise():
    frame = pd.DataFrame(X_TRAIN, columns=["a", "b"])
    with pytest.raises(ValueError, match="order"):
        MinimumRiskClassifier(LogisticRegression()).fit(frame, Y_TRAIN).predict(frame[["b", "a"]])


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (MinimumRiskClassifier(LogisticRegression(), FMeasure("ill")), "'ill' is not among"),
        (MinimumRiskClassifier(LogisticRegression(), {0: 1}), "loss has no entry for class 1"),
        (
            MinimumRiskClassifier(LogisticRegression(), cv=[([0, 9], [1])]),
            "1 has 0 sample.*the test samples of cv",
        ),
        (
            MinimumRiskClassifier(FrozenEstimator(LogisticRegression().fit([[0], [1]], [1, 2]))),
            r"was fitted on the classes \[1, 2\]",
        ),
    ],
)
def test_invalid_parameters_raise(small_dataset, model, message):
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(*small_dataset)


def test_zero_weight_samples_do_not_affect_the_calibration():
    X, y = make_gaussians(300, random_state=0)
    is_included = np.arange(300) % 3 > 0
    estimator = FrozenEstimator(LogisticRegression().fit(X_TRAIN, Y_TRAIN))
    actual = MinimumRiskClassifier(estimator).fit(X, y, sample_weight=is_included).predict_proba(X)
    expected = MinimumRiskClassifier(estimator).fit(X[is_included], y[is_included]).predict_proba(X)
    np.testing.assert_allclose(actual, expected, atol=1e-6)


def test_two_groups_per_class_are_sufficient(small_dataset):
    X, y = small_dataset
    model = MinimumRiskClassifier(LogisticRegression()).fit(X, y, groups=[*range(10), 9])
    assert model.predict([[0], [12]]).tolist() == [0, 1]


def test_uncalibrated_priors_are_those_of_all_samples_for_any_test_fold():
    is_tested = (Y_TRAIN == 1) | (np.arange(10_000) < 1000)
    folds = [(range(5000), np.flatnonzero(is_tested))]
    model = MinimumRiskClassifier(LogisticRegression(), GMean(), calibrate=False, cv=folds)
    assert model.fit(X_TRAIN, Y_TRAIN, groups=False).priors_.tolist() == [0.9, 0.1]


def test_calibrated_matrix_search_is_invariant_to_class_weight():
    weighted_estimator = LogisticRegression(class_weight={0: 1, 1: 50})
    model = MinimumRiskClassifier(weighted_estimator, FMeasure(1)).fit(X_TRAIN, Y_TRAIN)
    reference_model = MinimumRiskClassifier(LogisticRegression(), FMeasure(1)).fit(X_TRAIN, Y_TRAIN)
    expected = reference_model.score(X_TEST, Y_TEST)
    assert model.score(X_TEST, Y_TEST) == pytest.approx(expected, abs=0.01)


def test_nan_probabilities_raise(small_dataset):
    class NanClassifier(LogisticRegression):
        def predict_proba(self, X):
            return np.full((len(X), 2), np.nan)

    with pytest.raises(ValueError, match=r"NanClassifier\.predict_proba returned NaN"):
        MinimumRiskClassifier(NanClassifier()).fit(*small_dataset)


def test_groups_false_passes_no_groups_to_the_splitter():
    model = MinimumRiskClassifier(LogisticRegression(), cv=GroupKFold(2))
    with pytest.raises(ValueError, match="'groups' parameter should not be None"):
        model.fit(X_TRAIN, Y_TRAIN, groups=False)


@pytest.mark.parametrize("calibrate", [True, False])
@pytest.mark.parametrize("prevalence", [None, {"ill": 0.05, "well": 0.95}])
@pytest.mark.parametrize(
    "loss", ["ber", Costs("ill", miss=7), FMeasure("ill"), Sensitivity("ill", 0.9)]
)
def test_fit_with_posteriors_matches_fit(make_blobs, loss, prevalence, calibrate):
    X, codes = make_blobs((400, 120))
    y = np.array(["well", "ill"])[codes]
    estimator = LogisticRegression(class_weight="balanced")
    cv = StratifiedKFold(3)
    model = MinimumRiskClassifier(
        estimator, loss, prevalence=prevalence, calibrate=calibrate, cv=cv
    )
    reference_model = clone(model).fit(X, y)

    posteriors = cross_val_predict(estimator, X, y, cv=cv, method="predict_proba").T
    grouped_labels = GroupedLabels.from_independent(y)
    out_of_fold = OutOfFoldPosteriors(posteriors, grouped_labels, calibrate=calibrate)
    assert model.fit_with_posteriors(X, grouped_labels.labels, out_of_fold) is model

    assert model.classes_.tolist() == ["ill", "well"]
    np.testing.assert_array_equal(model.estimator_.coef_, reference_model.estimator_.coef_)
    np.testing.assert_allclose(model.priors_, reference_model.priors_)
    np.testing.assert_allclose(model.loss_matrix_, reference_model.loss_matrix_)
    np.testing.assert_allclose(model.predict_proba(X), reference_model.predict_proba(X))
    np.testing.assert_array_equal(model.predict(X), reference_model.predict(X))
    assert not hasattr(estimator, "coef_")


def test_fit_with_posteriors_fits_the_result_of_clone_estimator(small_dataset):
    X, y = small_dataset
    grouped_labels = GroupedLabels.from_independent(y)
    posteriors = LogisticRegression().fit(X, y).predict_proba(X).T
    out_of_fold = OutOfFoldPosteriors(posteriors, grouped_labels)

    def clone_without_intercept(estimator):
        return clone(estimator).set_params(fit_intercept=False)

    model = MinimumRiskClassifier(LogisticRegression())
    model.fit_with_posteriors(X, grouped_labels.labels, out_of_fold, clone_without_intercept)
    assert model.estimator_.intercept_.tolist() == [0]
