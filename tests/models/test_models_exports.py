import pkgutil

import lberlib
from lberlib import models

MODEL_NAMES = {"ClassMoments", "DecisionRule", "GaussianClassifier", "MinimumRiskClassifier"}


def test_models_exports_the_same_objects_as_the_top_level_package():
    assert set(models.__all__) == MODEL_NAMES
    for name in MODEL_NAMES:
        assert getattr(models, name) is getattr(lberlib, name)


def test_gaussian_is_the_only_public_submodule():
    modules = pkgutil.walk_packages(models.__path__, prefix="lberlib.models.")
    public_names = [module.name for module in modules if "._" not in module.name]
    assert public_names == ["lberlib.models.gaussian"]
