"""Found and strangers named in random galleries, tidy and untidy.

Each data set is described once. Every gallery is then a model of some of those vectors.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from benchmarks.measure import heading, row
from kfda_face import Workers
from kfda_face.evaluation.running.scanned_set import ScannedSet
from kfda_face.gallery.choosing import Choice
from kfda_face.gallery.model import Photo, build_model
from kfda_face.media.datasets.labelled import open_dataset
from kfda_face.settings.auto import load_settings

ROUNDS, MOST_STRANGERS = 20, 600
RATES = (0.001, 0.01, 0.1)


class Faces(NamedTuple):
    """One data set: each person's distinct vectors, and the set-up that gave them."""

    people: dict
    setup: object


class Gallery(NamedTuple):
    """Vectors to enrol and to find, each by name, and strangers' vectors."""

    enrolled: dict
    probes: dict
    strangers: np.ndarray


def read(data, name, config, only=""):
    """Describe a data set, or the files in it whose names hold `only`."""
    settings = load_settings(config)
    dataset = open_dataset(data / name, settings.exclude)
    scanned, people = ScannedSet.of(name, dataset, Choice(config, settings), Workers()), {}
    for index in np.unique(scanned.samples.images, return_index=True)[1]:
        if (face := scanned.probe_rows[index]) >= 0 and only in dataset.short_names[index]:
            people.setdefault(f"{name}/{dataset.people[index]}", []).append(scanned.vectors[face])
    return Faces({person: np.array(rows) for person, rows in people.items()}, scanned.setup)


def draw(faces, counts, random):
    """Enrol people with these photo counts. Those with the first count are looked for."""
    names = random.permutation(list(faces.people))
    photos = {name: random.permutation(faces.people[name]) for name in names[: len(counts)]}
    others = np.concatenate([faces.people[name] for name in names[len(counts) :]])
    pairs = list(zip(photos.items(), counts, strict=True))
    return Gallery(
        {name: rows[:count] for (name, rows), count in pairs},
        {name: rows[count:] for (name, rows), count in pairs if count == counts[0]},
        random.permutation(others)[:MOST_STRANGERS],
    )


def doubled(gallery, random):
    """Enrol some more photos of one person under a second name. The others are looked for."""
    (_, rows), *others = gallery.probes.items()
    return Gallery(gallery.enrolled | {"twin": rows[:5]}, dict(others), gallery.strangers)


def misfiled(gallery, random):
    """Move one photo in 20 to another name. Those who lost and gained none are looked for."""
    enrolled, names = (
        {name: list(rows) for name, rows in gallery.enrolled.items()},
        list(gallery.enrolled),
    )
    for name in names[: sum(map(len, enrolled.values())) // 20]:
        other = random.choice([each for each in names if each != name])
        enrolled[other].append(enrolled[name].pop(0))
    probes = {
        name: rows
        for name, rows in gallery.probes.items()
        if np.array_equal(enrolled[name], gallery.enrolled[name])
    }
    return Gallery(enrolled, probes, gallery.strangers)


def beside(crowd):
    """Return a function that adds five photos each of another data set's people to a gallery."""
    extra = {name: rows[:5] for name, rows in crowd.people.items()}
    return lambda gallery, random: gallery._replace(enrolled=gallery.enrolled | extra)


def measure(setup, gallery, rates):
    """Return, for each rate, the shares found and of strangers named, and of own photos known."""
    entries = [
        (Photo(name, str(n), ""), row)
        for name, rows in gallery.enrolled.items()
        for n, row in enumerate(rows)
    ]
    model, shares = build_model(setup, entries), []
    for rate in rates:

        def right(people, rate=rate):
            wanted = np.repeat(list(people), [len(rows) for rows in people.values()])
            scores, accepted = model.judge(np.concatenate(list(people.values())), rate)
            return accepted & (np.array(model.people)[scores.argmax(axis=1)] == wanted)

        found = right(gallery.probes).mean() if any(map(len, gallery.probes.values())) else np.nan
        shares.append(
            (found, model.judge(gallery.strangers, rate)[1].mean(), right(gallery.enrolled).mean())
        )
    return shares


def report(title, faces, counts, change=None, rates=(0.01,), seed=0, **settings):
    """Print the means over random galleries of one kind."""
    setup, shares = replace(faces.setup, settings=replace(faces.setup.settings, **settings)), []
    for round_ in range(ROUNDS * (1 if sum(counts) > 50 else 3)):
        random = np.random.default_rng([seed, round_])
        gallery = draw(faces, counts, random)
        shares.append(measure(setup, change(gallery, random) if change else gallery, rates))
    found, named, known = (
        " / ".join("-" if np.isnan(s) else f"{100 * s:.1f}" for s in each)
        for each in np.mean(shares, axis=0).T
    )
    row(title, found, named, known)


def main(data, scratch, seed=0):
    """Print a table for each descriptor and data set."""
    orl, yale_b = (read(data, name, "gabor") for name in ("orl", "CroppedYale"))
    lfw, orl_photos = (read(data, name, "photos") for name in ("lfw62", "orl"))
    frontal = read(data, "CroppedYale", "gabor", "A+000E+00")
    for title, faces, most, newcomers in (
        ("gabor on ORL", orl, 8, {"all Yale B": yale_b, "frontal Yale B": frontal}),
        ("gabor on Yale B", yale_b, 50, {"ORL": orl}),
        ("photos on LFW", lfw, 15, {"ORL": orl_photos}),
    ):
        heading(title, "Gallery", "Found, %", "Strangers named, %", "Own photos known, %")
        for counts in dict.fromkeys([(8, 1), (8, 2), (most, 1), (most, 1, 1, 1, 1)]):
            report(f"{' + '.join(map(str, counts))} photos", faces, counts, seed=seed)
        for people in (1, 2, 5, 20):
            report(f"{people} x 5 photos", faces, [5] * people, seed=seed)
        report("20 x 5, one under two names", faces, [5] * 20, doubled, seed=seed)
        report("20 x 5, 5% misfiled", faces, [5] * 20, misfiled, seed=seed)
        report(
            "20 x 5, ridge 1% higher",
            faces,
            [5] * 20,
            seed=seed,
            ridge=1.01 * faces.setup.settings.ridge,
        )
        for counts in ([1], [5] * 5, [5] * 20):
            report(
                f"{len(counts)} x {counts[0]} at 0.1 / 1 / 10%",
                faces,
                counts,
                rates=RATES,
                seed=seed,
            )
        for name, others in newcomers.items():
            report(f"Everybody, and a newcomer from {name}", others, [1], beside(faces), seed=seed)
    heading("Other configs", "Gallery", "Found, %", "Strangers named, %", "Own photos known, %")
    for config, name, sizes in (
        ("dlib", "lfw62", (5, 50)),
        ("photos", "CroppedYale", (20,)),
        ("gabor", "yalefaces", (5,)),
        ("gabor", "lfw62", (20,)),
        ("thesis", "orl", (2, 20)),
        ("thesis", "CroppedYale", (2, 20)),
    ):
        faces = read(data, name, config)
        for people in sizes:
            report(f"{config} on {name}, {people} x 5", faces, [5] * people, seed=seed)
