import pickle
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn.datasets import load_breast_cancer
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis as QDA
from sklearn.metrics import accuracy_score, balanced_accuracy_score
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_info, threadpool_limits

from lberlib import GaussianClassifier, decide, loss_matrix

parametrize_shrinkage = pytest.mark.parametrize("shrinkage", ["auto", "moments", None, 0.3])
GRID = np.linspace(-20, 30, 501)[:, None]


def fit_predict_proba(X, y, X_test, shrinkage="auto", **fit_params):
    return GaussianClassifier(shrinkage=shrinkage).fit(X, y, **fit_params).predict_proba(X_test)


@parametrize_with_checks([GaussianClassifier(), GaussianClassifier("zero_one", None)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    ("class_sizes", "n_features"),
    [((300, 40), 1), ((150_000, 9000), 2), ((900, 400), 17), ((900, 500), 130), ((500,) * 6, 90)],
)
@pytest.mark.parametrize("order", "CF")
def test_unshrunk_model_matches_qda(make_blobs, class_sizes, n_features, order):
    X, y = make_blobs(class_sizes, n_features)
    X = np.asarray(X, order=order)
    model = GaussianClassifier(shrinkage=None).fit(X, y)
    reference_model = QDA(solver="eigen", tol=0).fit(X, y)
    np.testing.assert_allclose(
        model.covariance_,
        [np.atleast_2d(np.cov(X[y == label].T, bias=True)) for label in model.classes_],
        atol=1e-10,
    )
    np.testing.assert_allclose(model.predict_proba(X), reference_model.predict_proba(X), atol=1e-8)
    reference_model.set_params(priors=np.full(len(class_sizes), 1 / len(class_sizes)))
    np.testing.assert_array_equal(model.predict(X), reference_model.fit(X, y).predict(X))


@pytest.mark.parametrize("class_sizes", [(300, 40), (300, 60, 40)])
def test_loss_changes_decisions_but_not_probabilities(make_blobs, class_sizes):
    X, y = make_blobs(class_sizes)
    n_classes = len(class_sizes)
    model = GaussianClassifier().fit(X, y)
    probabilities = model.predict_proba(X)
    rng = np.random.default_rng(0)
    class_weights = dict(enumerate(rng.dirichlet(np.ones(n_classes))))
    cost_matrix = rng.random((n_classes, n_classes)) - np.eye(n_classes)
    for loss in "ber", "zero_one", class_weights, cost_matrix:
        y_pred = model.set_params(loss=loss).predict(X)
        scores = model.decision_function(X)
        np.testing.assert_array_equal(y_pred, decide(probabilities, loss_matrix(y, loss)))
        np.testing.assert_array_equal(
            y_pred, scores > 0 if n_classes == 2 else scores.argmax(axis=1)
        )
        np.testing.assert_array_equal(model.predict_proba(X), probabilities)


def test_score_is_the_metric_of_the_loss(make_blobs):
    X, y = make_blobs()
    for loss, metric in ("ber", balanced_accuracy_score), ("zero_one", accuracy_score):
        model = GaussianClassifier(loss).fit(X, y)
        assert model.score(X, y) == pytest.approx(metric(y, model.predict(X)))


@parametrize_shrinkage
@pytest.mark.parametrize(("slope", "intercept"), [(1, 0), (-0.37, 0), (1.8, 32), (0, 0.1)])
def test_redundant_feature_does_not_change_probabilities(
    small_dataset, make_blobs, shrinkage, slope, intercept
):
    def prepend_redundant_feature(X):
        return np.hstack([slope * X[:, :1] + intercept, X])

    X_blobs_test, _ = make_blobs(seed=1)
    for X, y, X_test in (*small_dataset, GRID), (*make_blobs(), X_blobs_test):
        X_extended = prepend_redundant_feature(X)
        X_test_extended = prepend_redundant_feature(X_test)
        np.testing.assert_allclose(
            fit_predict_proba(X_extended, y, X_test_extended, shrinkage),
            fit_predict_proba(X, y, X_test, shrinkage),
            atol=1e-9,
        )


def test_collinear_feature_does_not_change_unshrunk_probabilities(make_blobs):
    X, y = make_blobs()
    X_extended = np.column_stack([X, X[:, 0] + X[:, 1]])
    actual = fit_predict_proba(X_extended, y, X_extended, None)
    expected = fit_predict_proba(X, y, X, None)
    np.testing.assert_allclose(actual, expected, atol=1e-4)


@parametrize_shrinkage
def test_feature_constant_in_one_class_does_not_override_other_features(small_dataset, shrinkage):
    X, y = small_dataset
    model = GaussianClassifier(shrinkage=shrinkage)
    model.fit(np.column_stack([X, [0, 1, 1, 0, 0, 1, 1, 0, 1, 1, 1]]), y)
    assert np.isfinite(model.predict_proba([[3, 1], [11, 0]])).all()
    assert model.predict([[3, 1], [11, 1]]).tolist() == [0, 1]


@parametrize_shrinkage
def test_feature_equal_to_the_label_gives_a_perfect_score(make_blobs, shrinkage):
    X, y = make_blobs()
    X = np.column_stack([X, y])
    assert GaussianClassifier(shrinkage=shrinkage).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize(
    ("class_sizes", "n_features"), [((40, 3), 5), ((40, 1), 5), ((1, 1), 3), ((9, 6), 200)]
)
def test_small_separated_classes_are_classified(class_sizes, n_features):
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], class_sizes)
    X = rng.normal(size=(len(y), n_features)) + 6 * y[:, None]
    y_test = np.arange(100) % 2
    X_test = rng.normal(size=(100, n_features)) + 6 * y_test[:, None]
    assert GaussianClassifier().fit(X, y).score(X_test, y_test) > 0.95


def test_posterior_equals_prior_if_all_features_are_constant(small_dataset):
    X, y = small_dataset
    np.testing.assert_allclose(fit_predict_proba(np.zeros_like(X), y, [[5]]), [[8 / 11, 3 / 11]])


@parametrize_shrinkage
def test_probabilities_are_invariant_to_scale_offset_and_permutation(make_blobs, shrinkage):
    X, y = make_blobs()
    expected = fit_predict_proba(X, y, X, shrinkage)
    scales = np.array([1e-8, 1e8, -1, 1e3])
    row_order = np.random.default_rng(1).permutation(len(y))
    for actual in (
        fit_predict_proba(X * scales, y, X * scales, shrinkage),
        fit_predict_proba(X + 1e6, y, X + 1e6, shrinkage),
        fit_predict_proba(X[row_order], y[row_order], X, shrinkage),
        fit_predict_proba(X[:, ::-1], y, X[:, ::-1], shrinkage),
        fit_predict_proba(X, np.array(["z", "y", "x"])[y], X, shrinkage)[:, ::-1],
    ):
        np.testing.assert_allclose(actual, expected, atol=1e-7)


@parametrize_shrinkage
def test_balanced_accuracy_on_breast_cancer(shrinkage):
    X, y = load_breast_cancer(return_X_y=True)
    assert cross_val_score(GaussianClassifier(shrinkage=shrinkage), X, y).mean() > 0.94


@parametrize_shrinkage
@pytest.mark.parametrize("class_sizes", [(300, 40), (300, 60, 40)])
def test_probabilities_of_extreme_outliers_sum_to_one(make_blobs, class_sizes, shrinkage):
    outliers = np.array([1e3, -1e30, 1e160, 1e308])[:, None] * [1, -1, 1, 0]
    probabilities = fit_predict_proba(*make_blobs(class_sizes), outliers, shrinkage)
    np.testing.assert_allclose(probabilities.sum(axis=1), 1)


@parametrize_shrinkage
def test_sample_weight_repeats_and_drops_samples(make_blobs, shrinkage):
    X, y = make_blobs()
    weights = np.random.default_rng(0).integers(3, size=len(y))
    weights[y == 1] = 0
    X_corrupted = np.where(weights[:, None] == 0, 1e30, X)
    np.testing.assert_allclose(
        fit_predict_proba(X_corrupted, y, X, shrinkage, sample_weight=weights),
        fit_predict_proba(X.repeat(weights, axis=0), y.repeat(weights), X, shrinkage),
        atol=1e-10,
    )


@pytest.mark.parametrize(
    ("class_sizes", "n_features", "distance"),
    [((9000, 1000), 2, 2), ((500, 500), 10, 0), ((5000, 2000), 20, 1)],
)
def test_default_matches_unshrunk_model_on_large_heteroscedastic_classes(
    class_sizes, n_features, distance
):
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], class_sizes)
    noise = rng.normal(size=(2, len(y), n_features)) * (1 + y[:, None])
    X_train, X_test = noise + y[:, None] * distance / np.sqrt(n_features)
    unshrunk_score = GaussianClassifier(shrinkage=None).fit(X_train, y).score(X_test, y)
    assert GaussianClassifier().fit(X_train, y).score(X_test, y) > unshrunk_score - 0.01


def test_default_outperforms_unshrunk_model_on_a_small_class():
    rng = np.random.default_rng(0)
    y = np.repeat([0, 1], [1000, 30])
    X_train, X_test = rng.normal(size=(2, len(y), 20)) + y[:, None] * 2 / np.sqrt(20)
    unshrunk_score = GaussianClassifier(shrinkage=None).fit(X_train, y).score(X_test, y)
    assert GaussianClassifier().fit(X_train, y).score(X_test, y) > unshrunk_score + 0.15


@pytest.mark.parametrize("library", [pd, pl])
def test_mixed_dtype_frame_matches_array(make_blobs, library):
    X, y = make_blobs((70_000, 500))
    X[:, 0] = X[:, 0].round()
    X[:, 1] = X[:, 1] > 0
    columns = {"a": X[:, 0].astype(int), "b": X[:, 1] > 0, "c": X[:, 2], "d": X[:, 3]}
    frame = library.DataFrame(columns)
    model = GaussianClassifier().fit(frame, library.Series(y))
    np.testing.assert_allclose(model.predict_proba(frame), fit_predict_proba(X, y, X), atol=1e-12)
    with pytest.raises(ValueError, match="must come in the order"):
        model.predict(frame[["b", "a", "c", "d"]])
    with pytest.raises(ValueError, match=r"missing \['d'\]"):
        model.predict(frame[["a", "b", "c"]])


def test_reordered_integer_column_names_raise(make_blobs):
    X, y = make_blobs()
    with pytest.raises(ValueError, match="order"):
        GaussianClassifier().fit(pd.DataFrame(X), y).predict(pd.DataFrame(X)[[1, 0, 2, 3]])


def test_supports_pipeline_grid_search_and_pickle(make_blobs):
    X, y = make_blobs()
    pipeline = make_pipeline(StandardScaler(), GaussianClassifier())
    search = GridSearchCV(pipeline, {"gaussianclassifier__shrinkage": [None, "auto"]}).fit(X, y)
    expected = cross_val_score(search.best_estimator_, X, y, scoring="balanced_accuracy").mean()
    assert search.best_score_ == pytest.approx(expected)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(search)).predict(X), search.predict(X))


def test_input_arrays_are_not_modified(make_blobs):
    X, y = make_blobs()
    arrays = X + 5, y.astype(np.uint8) + 3, np.full(len(y), 2.0)
    originals = [array.copy() for array in arrays]
    GaussianClassifier().fit(*arrays).predict(arrays[0])
    for array, original in zip(arrays, originals, strict=True):
        np.testing.assert_array_equal(array, original)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        ([[0, 1], [1, np.nan]], "NaN in column 1, row 1.*SimpleImputer"),
        (pd.DataFrame({"age": [np.inf, 1]}), "infinity in column 'age', row 0"),
        (pd.DataFrame({"age": [1, None]}, dtype="Int64"), "NaN in column 'age'"),
        (pl.DataFrame({"age": [1, None]}), "NaN in column 'age'"),
        (pd.DataFrame({"sex": ["f", "m"]}), "column 'sex'.*OneHotEncoder"),
        (pl.DataFrame({"sex": ["f", "m"]}), "column 'sex'.*OneHotEncoder"),
        (pd.DataFrame({"day": pd.to_datetime([0, 1])}), "column 'day'"),
        ([["1", "2"], ["3", "4"]], "column 0 holds text"),
        (np.ma.masked_equal([[0], [1]], 1), "masked"),
        (sparse.eye(2).tocsr(), "sparse.*toarray"),
        ([[0, 1, 2], [1, np.nan, 0]], "NaN in column 1, row 1"),
        ([[0, 1, 1e200], [1, 0, 0]], "too large"),
        ([[1e200], [-1e200]], "too large"),
    ],
)
def test_invalid_features_raise(X, message):
    with pytest.raises((ValueError, TypeError), match=message):
        GaussianClassifier().fit(X, [0, 1])


@pytest.mark.parametrize("class_sizes", [(70_000, 40), (70_000, 60, 40)])
@pytest.mark.parametrize("invalid_value", [np.nan, np.inf])
def test_predict_rejects_non_finite_value_in_an_ignored_feature(
    make_blobs, class_sizes, invalid_value
):
    X, y = make_blobs(class_sizes)
    X[:, 3] = 0
    model = GaussianClassifier().fit(X, y)
    X[69_000, 3] = invalid_value
    with pytest.raises(ValueError, match="column 3, row 69000"):
        model.predict(X)


@pytest.mark.parametrize("shrinkage", ["ledoit", 2, -0.1, True])
def test_invalid_shrinkage_raises(small_dataset, shrinkage):
    with pytest.raises(ValueError, match="shrinkage must be"):
        GaussianClassifier(shrinkage=shrinkage).fit(*small_dataset)


def test_results_are_independent_of_thread_count_and_blas_limit_is_restored(make_blobs):
    X, y = make_blobs((200_000, 9000))
    initial_thread_counts = [library["num_threads"] for library in threadpool_info()]
    with threadpool_limits(1):
        expected = fit_predict_proba(X, y, X)
    np.testing.assert_array_equal(fit_predict_proba(X, y, X), expected)
    with ThreadPoolExecutor(4) as pool:
        for actual in pool.map(lambda _: fit_predict_proba(X, y, X), range(4)):
            # One fit may lift the BLAS limit during another, whose rounding then changes.
            np.testing.assert_allclose(actual, expected, atol=1e-5)
    assert [library["num_threads"] for library in threadpool_info()] == initial_thread_counts


@pytest.mark.parametrize("container", [np.asarray, pd.DataFrame])
def test_peak_memory_is_below_a_float_copy_of_the_input(container):
    X = container(np.random.default_rng(0).integers(100, size=(600_000, 30), dtype=np.int8))
    y = np.arange(600_000) % 7 == 0
    tracemalloc.start()
    GaussianClassifier().fit(X, y).predict(X)
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak_bytes < 64e6  # A float64 copy would take 144 MB.
