"""Each method against its textbook formula. Distances are compared, being free of signs."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from kfda_face.base.arrays import widen
from kfda_face.base.errors import SettingError
from kfda_face.core import kernels, linalg
from kfda_face.core.classifiers import Classifier
from kfda_face.core.kernels import Kernel, KernelTable
from kfda_face.core.kpca import column_components, nystrom_components
from kfda_face.core.methods import METHODS, Method
from kfda_face.core.open_set.similarity import similarity
from kfda_face.core.recogniser import Chain, fit
from kfda_face.core.selection import RIDGES, choose_ridge, fit_with_trials
from kfda_face.settings.auto import load_settings
from tests import oracles

LABELS = np.array([2, 0, 1, 3, 0, 1, 2, 3, 0, 1, 2, 0, 1, 0, 3, 2, 0])
RANDOM = np.random.default_rng(0)
TRAIN = RANDOM.normal(size=(4, 24))[LABELS] / 4 + RANDOM.normal(size=(17, 24)) / 5
PROBES = RANDOM.normal(size=(6, 24)) / 3
ROWS = np.arange(len(TRAIN))


def fitted(preset="thesis", train=TRAIN, labels=LABELS, **settings):
    chain = load_settings(preset, **settings).chain(len(train), labels.max() + 1)
    return fit(chain, chain.table(train), np.arange(len(train)), labels)


def check(recogniser, expected):
    assert_allclose(recogniser.score(PROBES), expected, rtol=1e-5, atol=1e-6)


def two_steps(count=None, ridge=0.01):
    r = (
        ridge
        * np.square(oracles.kernel_pca(oracles.quadratic, TRAIN, PROBES)[0]).sum()
        / len(TRAIN)
    )
    train, probes = oracles.kernel_pca(oracles.quadratic, TRAIN, PROBES, count)
    return oracles.lda(train, LABELS, probes, r)


@pytest.mark.parametrize(
    ("kernel", "formula"),
    [
        (Kernel("polynomial", 3, 0.5, 2), lambda a, b: (0.5 * a @ b + 2) ** 3),
        (Kernel("linear"), lambda a, b: a @ b),
        (Kernel("gaussian", gamma=0.3), lambda a, b: np.exp(-0.3 * np.square(a - b).sum())),
    ],
)
@pytest.mark.parametrize("mirror", [False, True])
def test_kernels_follow_their_formulas(kernel, formula, mirror, monkeypatch):
    monkeypatch.setattr(kernels, "BLOCK", 5)
    flip = np.repeat([1, -1 if mirror else 1], 12)
    expected = oracles.kernel_matrix(
        lambda a, b: (formula(a, b) + formula(a, flip * b)) / 2, TRAIN, TRAIN
    )
    table = KernelTable(Kernel(**vars(kernel) | {"mirror": mirror}), TRAIN)
    assert_allclose(table.values(ROWS, ROWS[::2]), expected[:, ::2])
    assert_allclose(table.diagonal, np.diag(expected))


@pytest.mark.parametrize("ridge", [1e-4, 0.01, 10])
def test_one_cholesky_equals_kernel_pca_then_lda(ridge):
    train, probes = two_steps(ridge=ridge)
    recogniser = fitted(ridge=ridge)
    assert_allclose(np.abs(recogniser.embed(PROBES)), np.abs(probes), atol=1e-9)
    check(recogniser, -oracles.to_means(train, LABELS, probes))


def test_fewer_components_and_nearest_neighbour():
    train, probes = two_steps(count=7)
    recogniser = fitted(components=7, classifier="nearest-neighbour")
    check(recogniser, -oracles.to_neighbours(train, LABELS, probes))


@pytest.mark.parametrize("small", [700, 0], ids=["numpy", "lapack"])
@pytest.mark.parametrize("components", ["all", 1000])
def test_outside_part_completes_the_whitened_distance(components, small, monkeypatch):
    monkeypatch.setattr(linalg, "SMALL", small)
    r = 0.01 * TRAIN.var(axis=0).sum()
    whiten = np.linalg.cholesky(
        r * np.linalg.inv(oracles.scatters(TRAIN, LABELS)[1] + r * np.eye(24))
    )
    settings = {"kernel": "linear", "outside": True, "components": components}
    check(fitted(**settings), -oracles.to_means(TRAIN @ whiten, LABELS, PROBES @ whiten))

    centred, probes = TRAIN - TRAIN.mean(axis=0), PROBES - TRAIN.mean(axis=0)
    train, z = oracles.lda(centred, LABELS, probes, r)
    outside = np.square(probes @ whiten).sum(axis=1) - np.square(z).sum(axis=1)
    means = oracles.class_means(train, LABELS)
    z, means = z - means.mean(axis=0), means - means.mean(axis=0)
    lengths = np.sqrt(np.square(z).sum(axis=1) + 0.1 * outside)
    cosines = z @ means.T / np.outer(lengths, np.linalg.norm(means, axis=1))
    check(fitted(distance="cosine", **settings), cosines)


def test_mirror_kernel_equals_training_on_mirror_images():
    mirrored = np.vstack([TRAIN, TRAIN * np.repeat([1, -1], 12)])
    both = fitted(train=mirrored, labels=np.tile(LABELS, 2), ridge=1e-8, distance="cosine")
    check(fitted(mirror=True, ridge=1e-8, distance="cosine"), both.score(PROBES))


def test_quadratic_kernel_pca_is_pca_on_explicit_products():
    train, probes = (np.array([np.outer(x, x).ravel() for x in rows]) for rows in (TRAIN, PROBES))
    train, probes = oracles.pca(train, probes, 5)
    check(fitted("kpca", coef0=0, components=5), -oracles.to_neighbours(train, LABELS, probes))


def test_eigenfaces_is_pca():
    train, probes = oracles.pca(TRAIN, PROBES, 6)
    check(fitted("eigenfaces", components=6), -oracles.to_neighbours(train, LABELS, probes))


def test_baseline_is_the_distance_to_the_mean():
    check(fitted("baseline"), -oracles.to_means(TRAIN, LABELS, PROBES))


def test_fisherfaces_keeps_n_minus_c_components_and_unit_axes():
    train, probes = oracles.pca(TRAIN, PROBES, 17 - 4)
    axes = oracles.leading(*oracles.scatters(train, LABELS), 3)
    axes /= np.linalg.norm(axes, axis=0)
    check(fitted("fisherfaces"), -oracles.to_neighbours(train @ axes, LABELS, probes @ axes))


def test_kfd_solves_its_eigenproblem():
    gram, cross = (oracles.kernel_matrix(oracles.quadratic, x, TRAIN) for x in (TRAIN, PROBES))
    m, n, eps = oracles.kfd_matrices(gram, LABELS, 0.001)
    axes = np.sqrt(eps) * oracles.leading(m, n, 3)
    check(fitted("kfd"), -oracles.to_means(gram @ axes, LABELS, cross @ axes))


def test_two_class_kfd_is_the_closed_form():
    labels, gram = LABELS % 2, oracles.kernel_matrix(oracles.quadratic, TRAIN, TRAIN)
    first, second = oracles.class_means(gram, labels)
    alpha = np.linalg.solve(oracles.kfd_matrices(gram, labels, 0.001)[1], second - first)
    ratios = fitted("kfd", labels=labels).subspace.weights[:, 0] / alpha
    assert_allclose(ratios, ratios[0], rtol=1e-6)


def test_ckfd_fuses_the_range_and_the_null_space():
    train, probes = oracles.kernel_pca(oracles.quadratic, TRAIN, PROBES)
    between, within = oracles.scatters(train, LABELS)
    vectors = np.linalg.eigh(within)[1]
    null, regular = vectors[:, :3], vectors[:, 3:]
    ridged = within + 0.01 * np.square(train).sum() / 17 * np.eye(16)
    first = regular @ oracles.leading(*(regular.T @ s @ regular for s in (between, ridged)), 3)
    second = null @ oracles.leading(null.T @ between @ null, None, 3)
    d1, d2 = (oracles.to_means(train @ axes, LABELS, probes @ axes) for axes in (first, second))
    fused = 0.7 * d1 / d1.mean(axis=1, keepdims=True) + d2 / d2.mean(axis=1, keepdims=True)
    check(fitted("ckfd", fusion=0.7), -fused)


@pytest.mark.parametrize("preset", ["kfd", "ckfd"])
def test_one_photo_each_ranks_as_the_plain_distance_does(preset):
    labels = np.arange(len(TRAIN))
    ours, plain = (fitted(name, labels=labels).score(PROBES) for name in (preset, "thesis"))
    assert_allclose(ours / ours.sum(), plain / plain.sum(), rtol=1e-4)


def test_ckfd_gives_a_thin_null_space_no_vote():
    check(fitted("ckfd", components=14), fitted(components=14).score(PROBES))
    assert fitted("ckfd", components=15).subspace.split == 3


@pytest.mark.parametrize("components", ["all", 1000])
def test_fewer_axes_are_the_leading_ones(components):
    train, probes = two_steps()
    cut = fitted(axes=2, components=components)
    check(cut, -oracles.to_means(train[:, :2], LABELS, probes[:, :2]))
    outside = (
        fitted(axes=axes, components=components, outside=True).score(PROBES) ** 2
        - fitted(axes=axes, components=components).score(PROBES) ** 2
        for axes in (2, "all")
    )
    assert_allclose(*outside, rtol=1e-3)


@pytest.mark.parametrize("method", METHODS)
@pytest.mark.parametrize("landmarks", [None, 99])
def test_a_weight_is_a_number_of_copies(method, landmarks):
    sample_weight = np.arange(17) % 3 + 1
    chain = Chain(Kernel(), Method(method, None, 0.1, True, landmarks), Classifier())
    table, repeated = chain.table(TRAIN), np.repeat(ROWS, sample_weight)
    weighted = fit(chain, table, ROWS, LABELS, sample_weight=sample_weight.astype(float))
    if method == "kfd":  # Its ridge is on the coefficients of the basis, which must stay the same.
        found = column_components(table, repeated, LABELS[repeated], ROWS)
        check(weighted, fit(chain, table, ROWS, LABELS, chain.method.finish(found)).score(PROBES))
    else:
        check(weighted, fit(chain, table, repeated, LABELS[repeated]).score(PROBES))


def left_out(ridge, targets):
    """Predict each row's targets by kernel ridge regression on the other rows."""
    features = oracles.kernel_pca(oracles.quadratic, TRAIN, PROBES)[0]
    model = Ridge(alpha=ridge * np.square(features).sum() / len(TRAIN))
    return cross_val_predict(model, features, targets, cv=LeaveOneOut())


def test_the_ridge_is_chosen_as_refitting_without_each_row_would():
    hot = np.eye(4)[LABELS]
    losses = np.array([np.square(left_out(r, hot) - hot).sum(axis=1).clip(0, 1) for r in RIDGES])
    extra = losses - losses[losses.sum(axis=1).argmin()]
    expected = RIDGES[extra.sum(axis=1) <= extra.std(axis=1) * 17**0.5].max()
    assert choose_ridge(KernelTable(Kernel(), TRAIN), ROWS, LABELS) == pytest.approx(expected)


def test_trials_are_scored_as_if_left_out():
    chain = load_settings("thesis").chain(17, 4)
    recogniser, held, scores = fit_with_trials(chain, chain.table(TRAIN), ROWS, LABELS)
    hot = np.eye(4)[LABELS]
    features = oracles.kernel_pca(oracles.quadratic, TRAIN, PROBES)[0]
    fits = Ridge(alpha=0.01 * np.square(features).sum() / 17).fit(features, hot).predict(features)
    to_axes = np.linalg.lstsq(fits, recogniser.embed(TRAIN))[0]
    expected = oracles.distances(left_out(0.01, hot) @ to_axes, recogniser.subspace.means)
    assert_allclose(-scores, expected[held], rtol=1e-5)


def test_rbf_network_is_least_squares_on_gaussian_units():
    train, probes = two_steps()
    width = np.square(oracles.distances(train, train)).mean()
    seen, new = (np.exp(-np.square(oracles.distances(x, train)) / width) for x in (train, probes))
    targets = np.vstack([np.eye(4)[LABELS], np.zeros((17, 4))])
    outputs = np.linalg.lstsq(np.vstack([seen, 1e-3 * np.eye(17)]), targets)[0]
    check(fitted("kernel-rbf"), new @ outputs)


def test_nystrom_with_every_landmark_is_exact():
    exact = fitted(outside=True).score(PROBES)
    check(fitted(outside=True, exact_limit=2, landmarks=17), exact)


def test_nystrom_is_pca_on_the_landmark_features(monkeypatch):
    monkeypatch.setattr("kfda_face.core.kpca.BLOCK", 2)
    gram, landmarks = oracles.kernel_matrix(oracles.quadratic, TRAIN, TRAIN), ROWS[::3]
    features = gram[:, landmarks] @ np.linalg.cholesky(np.linalg.inv(gram[landmarks][:, landmarks]))
    found = nystrom_components(KernelTable(Kernel(), TRAIN), ROWS, LABELS, landmarks)
    actual = (gram[:, landmarks] - found.origin.values) @ found.weights
    assert_allclose(np.abs(actual), np.abs(oracles.pca(features, features, 6)[0]), atol=1e-9)


def test_float32_agrees_with_float64(monkeypatch):
    expected = fitted("gabor").score(PROBES)
    monkeypatch.setattr("kfda_face.core.recogniser.LARGE", 0)
    narrow = fitted("gabor")
    assert narrow.subspace.weights.dtype == np.float32
    assert_allclose(narrow.score(PROBES), expected, atol=1e-4)


def test_class_sums_of_many_classes():
    labels, rows = RANDOM.permutation(400) % 200, RANDOM.normal(size=(400, 3))
    assert_allclose(linalg.class_sums(rows, labels, 200), 2 * oracles.class_means(rows, labels))


@pytest.mark.parametrize("first", [0, 100])
def test_cholesky_of_a_matrix_of_several_blocks(first):
    half = RANDOM.normal(size=(200, 260))
    cholesky, inverse = linalg.Cholesky(half @ half.T), np.linalg.inv(half @ half.T)
    assert_allclose(cholesky.solve(np.eye(200)), inverse, atol=1e-12)
    root = cholesky.inverse_root(first)
    assert_allclose(root @ root.T, inverse[first:, first:], atol=1e-12)


def test_likeness_is_pearson():
    assert_allclose(similarity(PROBES, TRAIN, False), np.corrcoef(PROBES, TRAIN)[:6, 6:], atol=1e-9)


def test_int8_products_are_exact():
    rows = RANDOM.integers(-40, 41, (5, 7168)).astype(np.int8)
    assert (widen(rows) @ widen(rows).T * 2**22 == rows.astype(int) @ rows.T.astype(int)).all()


def test_overflow_is_explained():
    with pytest.raises(SettingError, match=r"overflows.*Lower the degree"):
        fitted(degree=20, gamma=1e12)


@given(
    method=st.sampled_from(METHODS),
    classifier=st.sampled_from(["nearest-mean", "nearest-neighbour", "rbf-network"]),
    distance=st.sampled_from(["cosine", "euclidean"]),
    counts=st.lists(st.integers(1, 3), min_size=1, max_size=4),
    distinct=st.integers(1, 12),
    components=st.sampled_from([None, 1, 999]),
    ridge=st.sampled_from([0, 0.01, 1e4]),
    landmarks=st.sampled_from([None, 2]),
)
def test_scores_are_finite_and_free_of_the_batch(
    method, classifier, distance, counts, distinct, components, ridge, landmarks
):
    labels = np.repeat(np.arange(len(counts)), counts)
    rows = np.arange(len(labels))
    chain = Chain(
        Kernel(),
        Method(method, components, ridge, True, landmarks),
        Classifier(classifier, distance),
    )
    recogniser = fit(chain, chain.table(TRAIN[rows % distinct]), rows, labels)
    together = recogniser.score(PROBES)
    assert together.shape == (6, len(counts))
    assert np.isfinite(together).all()
    assert_allclose(recogniser.score(PROBES[4:5]), together[4:5], rtol=1e-4, atol=1e-6)
