"""Pass a meta-estimator's extra ``fit`` parameters on to the estimator that it wraps."""

from contextlib import suppress

import numpy as np
from sklearn import get_config
from sklearn.utils.metadata_routing import MetadataRouter, MethodMapping, process_routing

from lberlib._utils.estimators import RowIndexer
from lberlib._utils.types import Classifier, FitParams, IndexArray, VectorLike


def make_fit_router(owner: object, estimator: Classifier) -> MetadataRouter:
    """Return a router from the ``fit`` of ``owner`` to that of ``estimator``."""
    router = MetadataRouter(owner=owner)
    # An estimator that does not support routing, such as AdaBoost, raises. It requests nothing.
    with suppress(NotImplementedError):
        method_mapping = MethodMapping().add(caller="fit", callee="fit")
        router.add(estimator=estimator, method_mapping=method_mapping)
    return router


def route_fit_params(
    owner: object, estimator: Classifier, fit_params: FitParams, groups: VectorLike | None
) -> FitParams:
    """Return what ``estimator`` requests of these; with routing disabled, all but ``groups``."""
    if not get_config()["enable_metadata_routing"]:
        return fit_params
    router = make_fit_router(owner, estimator)
    if groups is not None and router.consumes("fit", ["groups"]):
        fit_params = {**fit_params, "groups": groups}
    return dict(process_routing(router, "fit", **fit_params)["estimator"]["fit"])


def take_param_rows(fit_params: FitParams, row_indices: IndexArray, n_samples: int) -> FitParams:
    """Return the parameters for a subset of the samples.

    As in scikit-learn, a value is taken to be per sample if it is an array-like of that length.
    """
    fold_params = dict(fit_params)
    for name, value in fit_params.items():
        if hasattr(value, "shape"):
            is_per_sample = np.shape(value)[:1] == (n_samples,)
        else:
            is_per_sample = isinstance(value, list | tuple | range) and len(value) == n_samples
        if is_per_sample:
            fold_params[name] = RowIndexer(value, n_samples)[row_indices]
    return fold_params
