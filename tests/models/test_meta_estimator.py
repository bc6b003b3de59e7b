"""MinimumRiskClassifier as a meta-estimator: routing, decision_function, folds and pickles."""

import pickle
import threading

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn import clone, config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.ensemble import AdaBoostClassifier, HistGradientBoostingClassifier
from sklearn.exceptions import UnsetMetadataPassedError
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    StratifiedKFold,
    TunedThresholdClassifierCV,
    cross_validate,
)
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC, LinearSVC

from lberlib import FMeasure, GMean, MinimumRiskClassifier, Sensitivity
from lberlib.datasets import make_gaussians

X, Y = make_gaussians(900, prevalence=0.2, random_state=0)
ROW_IDS = np.arange(900)
GROUPS = ROW_IDS // 3


@pytest.fixture
def routing():
    with config_context(enable_metadata_routing=True):
        yield


@pytest.fixture
def recorder():
    """Return an estimator, and the list of the arguments that its clones were fitted with."""
    calls = []

    class RecordingClassifier(GaussianNB):
        def fit(self, X, y, row_ids=None, eval_set=None, groups=None):
            thread = threading.current_thread()
            calls.append(
                {
                    "X": X,
                    "row_ids": row_ids,
                    "eval_set": eval_set,
                    "groups": groups,
                    "thread": thread,
                }
            )
            return super().fit(X, y)

    return RecordingClassifier(), calls


def test_groups_reach_an_inner_search_as_in_the_tuned_threshold(routing):
    search = GridSearchCV(GaussianNB(), {"var_smoothing": [1e-9, 1]}, cv=GroupKFold(3))
    model = MinimumRiskClassifier(search).fit(X, Y, groups=GROUPS)
    reference_model = TunedThresholdClassifierCV(search, cv=2, thresholds=5)
    reference_model.fit(X, Y, groups=GROUPS)
    np.testing.assert_array_equal(
        model.estimator_.cv_results_["split0_test_score"],
        reference_model.estimator_.cv_results_["split0_test_score"],
    )


@pytest.mark.parametrize("enable_routing", [False, True])
def test_validation_set_reaches_the_booster(enable_routing):
    X_val, y_val = make_gaussians(200, random_state=1)
    booster = HistGradientBoostingClassifier(max_iter=5, early_stopping=True, random_state=0)
    expected = clone(booster).fit(X, Y, X_val=X_val, y_val=y_val).validation_score_
    with config_context(enable_metadata_routing=enable_routing):
        if enable_routing:
            booster.set_fit_request(X_val=True, y_val=True)
        model = MinimumRiskClassifier(booster).fit(X, Y, X_val=X_val, y_val=y_val)
    np.testing.assert_array_equal(model.estimator_.validation_score_, expected)


@pytest.mark.parametrize(
    "row_ids", [ROW_IDS, ROW_IDS.tolist(), pd.Series(ROW_IDS, ROW_IDS[::-1])], ids=type
)
def test_only_per_sample_parameters_are_split_with_the_folds(recorder, row_ids):
    estimator, calls = recorder
    eval_set = [(X, Y)]
    MinimumRiskClassifier(estimator).fit(X, Y, groups=GROUPS, row_ids=row_ids, eval_set=eval_set)
    assert len(calls) == 4
    for call in calls:
        np.testing.assert_array_equal(call["X"], X[call["row_ids"]])
        assert call["eval_set"] is eval_set
        assert call["groups"] is None


def test_aliased_metadata_is_routed_through_outer_meta_estimators(recorder, routing):
    estimator, calls = recorder
    estimator.set_fit_request(row_ids="ids", groups=True)
    model = make_pipeline("passthrough", MinimumRiskClassifier(estimator))
    params = {"ids": ROW_IDS, "groups": GROUPS}
    cross_validate(model, X, Y, cv=GroupKFold(2), params=params, error_score="raise")
    assert len(calls) == 8
    for call in calls:
        np.testing.assert_array_equal(call["X"], X[call["row_ids"]])
        np.testing.assert_array_equal(call["groups"], GROUPS[call["row_ids"]])


def test_metadata_that_is_not_requested_raises(recorder, routing):
    model = MinimumRiskClassifier(recorder[0])
    with pytest.raises(UnsetMetadataPassedError, match="row_ids"):
        model.fit(X, Y, row_ids=ROW_IDS)
    with pytest.raises(TypeError, match=r"MinimumRiskClassifier.*'rowids'.*not routed"):
        model.fit(X, Y, rowids=ROW_IDS)


def test_sample_weight_reaches_an_estimator_that_did_not_request_it(routing):
    weights = 1.0 + ROW_IDS % 4
    model = make_pipeline(MinimumRiskClassifier(GaussianNB())).fit(X, Y, sample_weight=weights)
    expected = GaussianNB().fit(X, Y, sample_weight=weights).theta_
    np.testing.assert_array_equal(model[-1].estimator_.theta_, expected)


def test_estimator_with_no_routing_support_fits_with_groups(routing):
    model = MinimumRiskClassifier(AdaBoostClassifier(n_estimators=3))
    scores = cross_validate(model, X, Y, cv=GroupKFold(2), params={"groups": GROUPS})
    assert scores["test_score"].min() > 0.7


@pytest.mark.parametrize("estimator", [LinearSVC(), RidgeClassifier()], ids=type)
def test_binary_decision_function_is_calibrated_as_by_platt_scaling(estimator):
    y = np.array(["well", "ill"])[Y]
    cv = StratifiedKFold(3)
    model = MinimumRiskClassifier(estimator, cv=cv).fit(X, y)
    reference_model = CalibratedClassifierCV(estimator, cv=cv, ensemble=False).fit(X, y)
    np.testing.assert_allclose(model.predict_proba(X), reference_model.predict_proba(X), atol=0.005)


@pytest.mark.parametrize("unit", [1e-6, 1, 1e6])
def test_multiclass_decision_function_in_any_unit_gives_the_posteriors(unit):
    class ScaledClassifier(LogisticRegression):
        predict_proba = property()

        def decision_function(self, X):
            return unit * super().decision_function(X)

    rng = np.random.default_rng(0)
    y = rng.choice(3, 6000, p=[0.7, 0.2, 0.1])
    X = rng.normal(size=(6000, 3)) + 1.5 * np.eye(3)[y]
    expected = np.exp(1.5 * X) * [0.7, 0.2, 0.1]
    expected /= expected.sum(axis=1, keepdims=True)
    model = MinimumRiskClassifier(make_pipeline(StandardScaler(), ScaledClassifier())).fit(X, y)
    assert np.abs(model.predict_proba(X) - expected).mean() < 0.01


@pytest.mark.parametrize(
    ("estimator", "calibrate", "error", "message"),
    [
        (GaussianNB(), "isotonic", ValueError, "calibrate must be True or False; got 'isotonic'"),
        (GaussianNB(), None, ValueError, "calibrate must be True or False; got None"),
        (LinearSVC(), False, TypeError, "LinearSVC has no predict_proba.*calibrate=True"),
        (LinearRegression(), True, TypeError, "neither predict_proba nor decision_function"),
        (make_pipeline(SVC(decision_function_shape="ovo")), True, ValueError, "pair of classes"),
    ],
)
def test_unusable_scores_or_calibrate_raise(make_blobs, estimator, calibrate, error, message):
    with pytest.raises(error, match=message):
        MinimumRiskClassifier(estimator, calibrate=calibrate).fit(*make_blobs())


@pytest.mark.parametrize(("params", "seed"), [({}, 0), ({"random_state": 5}, 5)])
def test_integer_random_state_seeds_stratified_folds(params, seed):
    cv = StratifiedKFold(3, shuffle=True, random_state=seed)
    expected = MinimumRiskClassifier(GaussianNB(), cv=cv).fit(X, Y).predict_proba(X)
    actual = MinimumRiskClassifier(GaussianNB(), **params).fit(X, Y).predict_proba(X)
    np.testing.assert_array_equal(actual, expected)


@pytest.mark.parametrize("make_rng", [np.random.default_rng, np.random.RandomState])
def test_generator_determines_the_folds(make_rng):
    def fit_sharpness(seed):
        model = MinimumRiskClassifier(GaussianNB(), random_state=make_rng(seed))
        return model.fit(X, Y).calibration_.sharpness

    assert fit_sharpness(1) == fit_sharpness(1) != fit_sharpness(2)


def test_workers_fit_the_folds_and_change_no_result(recorder):
    estimator, calls = recorder
    with parallel_config("threading"):
        model = MinimumRiskClassifier(estimator, n_jobs=2).fit(X, Y)
    assert sum(call["thread"] is not threading.current_thread() for call in calls) == 3
    expected = MinimumRiskClassifier(GaussianNB()).fit(X, Y).predict_proba(X)
    np.testing.assert_array_equal(model.predict_proba(X), expected)


def test_pickle_does_not_depend_on_the_row_order_or_the_group_names():
    estimator = FrozenEstimator(LogisticRegression().fit(X, Y))
    weights = 1.0 + ROW_IDS % 4

    def load_validation_data(rows, group_names):
        model = MinimumRiskClassifier(estimator).fit(X[rows], Y[rows], weights[rows], group_names)
        return pickle.loads(pickle.dumps(model))._out_of_fold

    rows = np.random.default_rng(0).permutation(900)
    first = load_validation_data(ROW_IDS, GROUPS)
    second = load_validation_data(rows, [f"patient {group}" for group in GROUPS[rows]])
    np.testing.assert_array_equal(first.labels.codes, np.sort(Y))
    np.testing.assert_array_equal(first.group_ids, second.group_ids)
    np.testing.assert_array_equal(first.sample_weight, second.sample_weight)
    np.testing.assert_allclose(first._posteriors, second._posteriors)


@pytest.mark.parametrize(
    ("n_classes", "groups", "calibrate", "bytes_per_sample"),
    [(2, None, True, 17), (2, GROUPS, True, 25), (3, GROUPS, True, 25), (2, GROUPS, False, 0)],
)
def test_pickle_holds_nothing_else_per_sample(n_classes, groups, calibrate, bytes_per_sample):
    model = MinimumRiskClassifier(GaussianNB(), calibrate=calibrate)
    model.fit(X, ROW_IDS % n_classes, groups=groups)
    assert len(pickle.dumps(model)) < 900 * bytes_per_sample + 2500


@pytest.mark.parametrize("loss", [FMeasure(1), GMean(), Sensitivity(1, 0.9)])
@pytest.mark.parametrize("weights", [None, 1.0 + ROW_IDS % 4], ids=type)
def test_unpickled_model_takes_a_new_loss_as_a_refit_does(loss, weights):
    # Groups within a class reduce the effective number of positives the most.
    groups = Y.argsort(kind="stable").argsort() // 3
    model = MinimumRiskClassifier(GaussianNB()).fit(X, Y, weights, groups)
    loaded_model = pickle.loads(pickle.dumps(model)).set_params(loss=loss)
    refitted_model = MinimumRiskClassifier(GaussianNB(), loss).fit(X, Y, weights, groups)
    np.testing.assert_allclose(loaded_model.loss_matrix_, refitted_model.loss_matrix_, rtol=1e-12)


def test_unpickled_multiclass_model_retains_its_effective_size(make_blobs):
    X, y = make_blobs()
    model = MinimumRiskClassifier(GaussianNB()).fit(X, y, groups=np.arange(400) // 4)
    assert pickle.loads(pickle.dumps(model))._get_calibration_size() == pytest.approx(100)
