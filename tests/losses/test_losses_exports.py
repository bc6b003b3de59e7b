import pkgutil

import lberlib
from lberlib import losses

TOP_LEVEL_NAMES = {
    "Costs",
    "FMeasure",
    "GMean",
    "Sensitivity",
    "best_threshold",
    "decide",
    "empirical_risk",
    "loss_matrix",
    "make_risk_scorer",
}


def test_losses_exports_the_same_objects_as_the_top_level_package():
    for name in TOP_LEVEL_NAMES:
        assert getattr(losses, name) is getattr(lberlib, name)


def test_losses_exports_its_interface():
    assert set(losses.__all__) == TOP_LEVEL_NAMES | {"BaseLoss", "LossLike", "check_loss"}
    assert all(hasattr(losses, name) for name in losses.__all__)


def test_every_losses_module_is_private():
    assert all(module.name.startswith("_") for module in pkgutil.iter_modules(losses.__path__))
