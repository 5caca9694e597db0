"""Errors, strangers, time and memory of every tool, on one split of each data set."""

import json
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.measure import commands, heading, link, row, run
from kfda_face.media.datasets.labelled import open_dataset
from kfda_face.settings.auto import load_settings

TOOLS = (
    "kfda gabor",
    "kfda photos",
    "sface",
    "lbph",
    "fisherfaces",
    "eigenfaces",
    "scikit-learn",
    "face_recognition",
)
TRAINING_PHOTOS = {"orl": 5, "yalefaces": 3, "CroppedYale": 5, "lfw62": 10}
MOST_PROBES = 600


def split(data, name, count, scratch):
    """Enrol three quarters of the people; the others are strangers. Copies are dropped."""
    listing, photos = open_dataset(data / name, load_settings("gabor").exclude), defaultdict(dict)
    for source, person in zip(listing.sources, listing.people, strict=True):
        photos[person][source.read().digest] = source.path
    random, probes = np.random.default_rng(0), []
    for place, person in enumerate(random.permutation(sorted(photos))):
        paths = random.permutation(sorted(photos[person].values()))
        enrolled = count if place % 4 else 0
        for path in paths[:enrolled]:
            put(path, scratch / "faces" / person)
        probes += [(path, person if enrolled else "stranger") for path in paths[enrolled:]]
    for index in random.permutation(len(probes))[:MOST_PROBES]:
        put(probes[index][0], scratch / "probes" / probes[index][1], f"{index}-")


def put(path, folder, prefix=""):
    """Link a photo into a folder, or convert Yale's GIFs, which not every peer reads."""
    target = folder / (prefix + Path(path).name)
    if target.suffix in (".pgm", ".jpg"):
        link(path, target)
    else:
        folder.mkdir(parents=True, exist_ok=True)
        Image.open(path).convert("L").save(f"{target}.png")


def rates(output):
    """Return rank-1 error, found, strangers named, and found at an ideal 1% threshold."""
    faces = defaultdict(list)
    for record in map(json.loads, output.splitlines()):
        faces[record["file"]].append(record)
    rows = []
    for file, records in faces.items():
        centre = np.divide(Image.open(file).size, 2)
        boxes = np.array([record["box"] or [*centre, 0, 0] for record in records])
        record = records[np.linalg.norm(boxes[:, :2] + boxes[:, 2:] / 2 - centre, axis=1).argmin()]
        person, best = Path(file).parent.name, (record["candidates"] or [{"name": None}])[0]
        score = -np.inf if record["score"] is None else record["score"]
        rows.append(
            (person == "stranger", best["name"] == person, record["status"] == "known", score)
        )
    stranger, right, named, score = map(np.array, zip(*rows, strict=True))
    ideal = np.sort(score[stranger])[::-1][stranger.sum() // 100]
    enrolled = [
        outcome[~stranger].mean() for outcome in (~right, right & named, right & (score > ideal))
    ]
    return enrolled[0], enrolled[1], named[stranger].mean(), enrolled[2]


def main(data, scratch):
    """Print a table for each data set."""
    for name, count in TRAINING_PHOTOS.items():
        folder = scratch / name
        split(data, name, count, folder)
        columns = ("Error", "Found", "Strangers named", "Found at 1%", "Train", "Identify", "Peak")
        heading(f"{name}, {count} training photos each", "Tool", *columns)
        for tool in TOOLS:
            train, identify = commands(tool, folder / "faces", folder / tool)
            training, naming = run(*train), run(*identify, folder / "probes")
            times = (f"{done.seconds:.2f} s" for done in (training, naming))
            shares = (f"{100 * share:.1f}%" for share in rates(naming.output))
            row(tool, *shares, *times, f"{max(training.mib, naming.mib):.0f} MiB")
