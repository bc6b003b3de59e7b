"""make_risk_scorer, against scikit-learn's own metrics."""

import pickle

import numpy as np
import pytest
from sklearn import config_context
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score, get_scorer, recall_score
from sklearn.model_selection import GridSearchCV, TunedThresholdClassifierCV, cross_val_score

from lberlib import Costs, FMeasure, MinimumRiskClassifier, make_risk_scorer
from lberlib.datasets import make_gaussians

X, CODES = make_gaussians(1000, random_state=0)
Y = np.array(["well", "ill"])[CODES]
WEIGHTS = 1.0 + np.arange(1000) % 5
MODEL = LogisticRegression().fit(X, Y)


@pytest.mark.parametrize(("loss", "name"), [("ber", "balanced_accuracy"), ("zero_one", "accuracy")])
@pytest.mark.parametrize("weights", [None, WEIGHTS], ids=type)
def test_scorer_matches_scikit_learn_after_pickling(loss, name, weights):
    scorer = pickle.loads(pickle.dumps(make_risk_scorer(loss)))
    expected = get_scorer(name)(MODEL, X, Y, sample_weight=weights)
    assert scorer(MODEL, X, Y, sample_weight=weights) == pytest.approx(expected)


def test_prevalence_reweights_the_classes():
    prevalence = {"ill": 0.4, "well": 0.6}
    y_pred = MODEL.predict(X)
    error_rates = 1 - recall_score(Y, y_pred, average=None)
    scorer = make_risk_scorer(Costs("ill", miss=7), prevalence=prevalence)
    assert scorer(MODEL, X, Y) == pytest.approx(1 - error_rates @ [7 * 0.4, 0.6])
    expected = f1_score(Y, y_pred, pos_label="ill", sample_weight=np.where(CODES, 4, 6 / 9))
    scorer = make_risk_scorer(FMeasure("ill"), prevalence=prevalence)
    assert scorer(MODEL, X, Y) == pytest.approx(expected)


def test_grid_search_over_loss_ranks_by_the_scorer():
    model = MinimumRiskClassifier(LogisticRegression())
    search = GridSearchCV(model, {"loss": ["zero_one", "ber"]}, cv=2)
    assert search.fit(X, Y).best_params_ == {"loss": "zero_one"}
    assert search.set_params(scoring=make_risk_scorer()).fit(X, Y).best_params_ == {"loss": "ber"}


def test_scorer_tunes_a_threshold():
    def tune_threshold(scoring):
        model = TunedThresholdClassifierCV(LogisticRegression(), scoring=scoring, thresholds=20)
        return model.fit(X, Y).best_threshold_

    assert tune_threshold(make_risk_scorer()) == tune_threshold("balanced_accuracy")


def test_scorer_receives_routed_weights():
    def cross_validate(scorer):
        model = LogisticRegression().set_fit_request(sample_weight=False)
        scorer.set_score_request(sample_weight=True)
        return cross_val_score(model, X, Y, scoring=scorer, params={"sample_weight": WEIGHTS})

    with config_context(enable_metadata_routing=True):
        expected = cross_validate(get_scorer("balanced_accuracy"))
        np.testing.assert_allclose(cross_validate(make_risk_scorer()), expected)


def test_invalid_loss_raises_before_any_fit():
    with pytest.raises(ValueError, match="loss must be"):
        make_risk_scorer("accuracy")
