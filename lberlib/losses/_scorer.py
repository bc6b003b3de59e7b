"""A loss as a scikit-learn scorer."""

from collections.abc import Callable

from sklearn.metrics import make_scorer

from lberlib._utils.types import ClassProportions, VectorLike
from lberlib.losses._base import BaseLoss
from lberlib.losses._functions import LossLike, check_loss
from lberlib.metrics._confusion import ConfusionMatrix


def make_risk_scorer(
    loss: LossLike = "ber", *, prevalence: ClassProportions | None = None
) -> Callable[..., float]:
    """Return a scorer of one minus the empirical risk, for ``scoring=`` in scikit-learn.

    It scores any classifier's ``predict`` by one fixed loss. A search over ``loss`` or
    ``prevalence`` needs that, because ``score`` would use each candidate's own.

    Parameters
    ----------
    loss : loss, default "ber"
        "ber", "zero_one", {label: weight}, a matrix, ``Costs``, ``Sensitivity``, ``FMeasure`` or
        ``GMean``, as in :func:`empirical_risk`.
    prevalence : {label: proportion}, default None
        The class proportions in deployment, summing to 1. None means those of the scored samples.

    Returns
    -------
    scorer : callable
        ``scorer(estimator, X, y, sample_weight=None)``; higher is better. It is the balanced
        accuracy under ``"ber"``, and can be negative under costs.

    Examples
    --------
    >>> from sklearn.model_selection import GridSearchCV
    >>> from lberlib import Costs, GaussianClassifier, datasets, make_risk_scorer
    >>> X, y = datasets.make_gaussians(prevalence=0.1, random_state=0)
    >>> grid = {"loss": ["zero_one", "ber"]}
    >>> scorer = make_risk_scorer(Costs(1, miss=7))
    >>> GridSearchCV(GaussianClassifier(), grid, scoring=scorer).fit(X, y).best_params_
    {'loss': 'ber'}
    """
    scorer: Callable[..., float] = make_scorer(
        compute_risk_score, loss=check_loss(loss), prevalence=prevalence
    )
    return scorer


def compute_risk_score(
    y_true: VectorLike,
    y_pred: VectorLike,
    *,
    loss: BaseLoss,
    prevalence: ClassProportions | None,
    sample_weight: VectorLike | None = None,
) -> float:
    """Return one minus the empirical risk, with the classes reweighted to ``prevalence``."""
    confusion = ConfusionMatrix.from_predictions(y_true, y_pred, sample_weight)
    return 1 - loss.compute_risk(confusion, prevalence)
