import numpy as np
from numpy.testing import assert_allclose
from sklearn.datasets import load_digits, load_wine
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from kfda_face.estimator import KernelFisherDiscriminant


@parametrize_with_checks(
    [
        KernelFisherDiscriminant(),
        KernelFisherDiscriminant(kernel="gaussian", classifier="nearest-neighbour"),
    ]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_digits():
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    assert (
        cross_val_score(KernelFisherDiscriminant(), *load_digits(return_X_y=True), cv=folds).mean()
        >= 0.98
    )


def test_grid_search_over_a_pipeline():
    pipeline = make_pipeline(StandardScaler(), KernelFisherDiscriminant())
    grid = {
        "kernelfisherdiscriminant__degree": np.arange(1, 3),
        "kernelfisherdiscriminant__ridge": np.logspace(-1, 1, 3),
    }
    assert GridSearchCV(pipeline, grid).fit(*load_wine(return_X_y=True)).best_score_ > 0.95


def test_one_probe_maps_as_it_does_in_a_batch_and_units_do_not_matter():
    rows, labels = load_wine(return_X_y=True)
    model = KernelFisherDiscriminant().fit(rows, labels)
    assert_allclose(model.transform(rows[:1]), model.transform(rows)[:1], rtol=1e-5)
    scaled = KernelFisherDiscriminant().fit(1000 * rows, labels)
    assert_allclose(scaled.decision_function(1000 * rows), model.decision_function(rows), rtol=1e-3)


def test_a_large_offset_does_not_drown_in_float32():
    labels = np.arange(3100) % 3
    rows = np.random.default_rng(0).normal(size=(3100, 4)) + 5 * np.eye(4)[labels] + [0, 0, 0, 2e4]
    assert KernelFisherDiscriminant().fit(rows, labels).score(rows, labels) > 0.98
