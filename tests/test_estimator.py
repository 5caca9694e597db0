import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.datasets import load_breast_cancer, load_digits, load_iris, load_wine
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import parametrize_with_checks

from kfda_face.estimator import KernelFisherDiscriminant

FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)
WINE, KINDS = load_wine(return_X_y=True)
WINE = StandardScaler().fit_transform(WINE)


def overlapping(count, seed=0):
    """Two unit Gaussians 2 apart, the second a tenth as common."""
    random = np.random.default_rng(seed)
    labels = (random.random(count) < 0.1).astype(int)
    return random.normal(size=(count, 3)) + np.outer(labels, [2, 0, 0]), labels


@parametrize_with_checks(
    [
        KernelFisherDiscriminant(),
        KernelFisherDiscriminant(kernel="gaussian", classifier="nearest-neighbour", ridge=0.1),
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


@pytest.mark.parametrize("load", [load_wine, load_iris, load_breast_cancer])
def test_the_default_keeps_up_with_lda_and_svc(load):
    ours, *theirs = (
        cross_val_score(make_pipeline(StandardScaler(), model), *load(return_X_y=True), cv=FOLDS)
        for model in (KernelFisherDiscriminant(), LinearDiscriminantAnalysis(), SVC())
    )
    assert ours.mean() >= max(scores.mean() for scores in theirs) - 0.01


def test_repeated_rows_do_not_talk_the_ridge_down():
    once = KernelFisherDiscriminant().fit(WINE, KINDS)
    twice = KernelFisherDiscriminant().fit(np.tile(WINE, (2, 1)), np.tile(KINDS, 2))
    assert twice.ridge_ == pytest.approx(2 * once.ridge_)
    assert_allclose(twice.predict_proba(WINE), once.predict_proba(WINE), atol=1e-4)


@pytest.mark.parametrize("options", [{}, {"method": "kfd"}, {"components": 5}])
def test_probabilities_are_nearly_the_true_ones(options):
    model = KernelFisherDiscriminant(**options).fit(*overlapping(800))
    rows, labels = overlapping(4000, seed=1)
    truth = 1 / (1 + 9 * np.exp(2 - 2 * rows[:, 0]))
    assert log_loss(labels, model.predict_proba(rows)) < log_loss(labels, truth) + 0.03


def test_balanced_weights_find_more_of_a_rare_class():
    rows, labels = overlapping(2000, seed=1)
    plain, balanced = (
        KernelFisherDiscriminant(class_weight=weights).fit(*overlapping(600)).predict(rows)
        for weights in (None, "balanced")
    )
    assert plain[labels == 1].mean() < 0.65 < 0.75 < balanced[labels == 1].mean()


def test_a_class_with_no_weight_is_never_predicted():
    model = KernelFisherDiscriminant().fit(WINE, KINDS, sample_weight=KINDS != 1)
    assert model.predict_proba(WINE).sum(axis=0)[1] == 0


def test_one_kernel_by_any_name_or_form():
    expected = KernelFisherDiscriminant(kernel="gaussian", gamma=0.1).fit(WINE[::2], KINDS[::2])
    gram = rbf_kernel(WINE, WINE[::2], gamma=0.1)
    for kernel, rows in (
        ("rbf", WINE),
        (lambda x, y: rbf_kernel(x, y, gamma=0.1), WINE),
        ("precomputed", gram),
    ):
        model = KernelFisherDiscriminant(kernel=kernel, gamma=0.1).fit(rows[::2], KINDS[::2])
        assert_allclose(model.predict_proba(rows), expected.predict_proba(WINE), atol=1e-5)
    model = KernelFisherDiscriminant(kernel="precomputed")
    assert cross_val_score(model, rbf_kernel(WINE), KINDS, cv=FOLDS).mean() > 0.95


def test_n_components_cuts_the_transform_only():
    whole, cut = (KernelFisherDiscriminant(kernel="poly", n_components=n) for n in (None, 1))
    assert_allclose(cut.fit_transform(WINE, KINDS), whole.fit_transform(WINE, KINDS)[:, :1])
    assert_allclose(cut.predict_proba(WINE), whole.predict_proba(WINE))
    assert len(cut.get_feature_names_out()) == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"kernel": "precomputed"}, "not square"),
        ({"kernel": lambda x, y: x.sum()}, "kernel matrix"),
        ({"kernel": "sigmoid"}, "'kernel' cannot"),
        ({"n_components": 0}, "'n_components' cannot"),
        ({"class_weight": "even"}, "class_weight"),
    ],
)
def test_bad_parameters_are_explained(options, message):
    with pytest.raises(ValueError, match=message):
        KernelFisherDiscriminant(**options).fit(WINE, KINDS)
