"""The textbook formulas, written slowly and plainly."""

import numpy as np
import scipy.linalg


def kernel_matrix(k, x, y):
    return np.array([[k(a, b) for b in y] for a in x])


def quadratic(a, b):
    return (a @ b + 1) ** 2


def pca(train, probes, count):
    mean = train.mean(axis=0)
    axes = np.linalg.svd(train - mean, full_matrices=False)[2][:count].T
    return (train - mean) @ axes, (probes - mean) @ axes


def kernel_pca(k, train, probes, count=None):
    n = len(train)
    gram, cross = kernel_matrix(k, train, train), kernel_matrix(k, probes, train)
    centring = np.eye(n) - 1 / n
    values, vectors = np.linalg.eigh(centring @ gram @ centring)
    kept = [i for i in np.argsort(-values) if values[i] > 1e-9 * values.max()][:count]
    axes = vectors[:, kept] / np.sqrt(values[kept])
    return tuple((rows - gram.mean(axis=0)) @ centring @ axes for rows in (gram, cross))


def class_means(rows, labels):
    return np.array([rows[labels == label].mean(axis=0) for label in np.unique(labels)])


def scatters(rows, labels):
    """Return Sb and Sw."""
    means = class_means(rows, labels)
    between = sum(np.outer(*[means[label] - rows.mean(axis=0)] * 2) for label in labels)
    within = sum(
        np.outer(*[row - means[label]] * 2) for row, label in zip(rows, labels, strict=True)
    )
    return between, within


def leading(a, b, count):
    """Solve a w = lambda b w, with w'b w = 1."""
    return scipy.linalg.eigh(a, b)[1][:, ::-1][:, :count]


def lda(train, labels, probes, r):
    between, within = scatters(train, labels)
    axes = np.sqrt(r) * leading(between, within + r * np.eye(len(within)), labels.max())
    return train @ axes, probes @ axes


def distances(x, y):
    return np.array([[np.linalg.norm(a - b) for b in y] for a in x])


def to_means(train, labels, probes):
    return distances(probes, class_means(train, labels))


def to_neighbours(train, labels, probes):
    each = distances(probes, train)
    return np.transpose([each[:, labels == label].min(axis=1) for label in np.unique(labels)])


def kfd_matrices(gram, labels, ridge):
    """Return M, N + eps I and eps, after Mika et al."""
    m, n = 0, 0
    for label in np.unique(labels):
        columns, size = gram[:, labels == label], (labels == label).sum()
        m = m + size * np.outer(*[columns.mean(axis=1) - gram.mean(axis=1)] * 2)
        n = n + columns @ (np.eye(size) - 1 / size) @ columns.T
    eps = ridge * np.trace(n) / len(gram)
    return m, n + eps * np.eye(len(gram)), eps
