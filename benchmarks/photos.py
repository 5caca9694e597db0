"""Whole photos: LFW against its strangers, and ORL in scenes."""

import json
from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data as pictures

from benchmarks.measure import KFDA, heading, link, row, run
from kfda_face import KfdaError, Workers, train
from kfda_face.faces.scanning import PhotoScanner
from kfda_face.media.sources import sources_of
from kfda_face.settings.auto import load_settings

BACKDROPS = ("brick", "coffee", "chelsea", "rocket", "grass", "coins", "page", "moon")


def backdrop(index, size):
    """Return one of scikit-image's sample pictures, none of which shows a person."""
    picture = getattr(pictures, BACKDROPS[index % len(BACKDROPS)])()
    return Image.fromarray(picture).convert("RGB").resize(size)


def divide(faces, count, target, random):
    """Link `count` random photos of each person into `target`, and return the others."""
    rest = []
    for folder in sorted(path for path in faces.iterdir() if path.is_dir()):
        paths = random.permutation(sorted(folder.iterdir()))
        for path in paths[:count]:
            link(path, target / folder.name / path.name)
        rest += list(paths[count:])
    return rest


def identify(model, *paths):
    """Return the records for each file."""
    records = json.loads(run(KFDA, "identify", "--model", model, "--format", "json", *paths).output)
    return [list(faces) for _, faces in groupby(records, lambda record: record["file"])]


def lfw(data, scratch, random):
    """Enrol some of the 62 people, and try their other photos and the 500 strangers."""
    heading(
        "LFW, means over random galleries",
        "People",
        "Photos each",
        "Galleries",
        "Found",
        "Strangers named",
    )
    people = sorted(path for path in (data / "lfw62").iterdir())
    strangers = sorted((data / "lfw-strangers").iterdir())
    scanner = PhotoScanner(load_settings("photos").describer)
    paths = [*(path for person in people for path in person.iterdir()), *strangers]
    scans = dict(zip(paths, scanner.scan(sources_of(paths), Workers()), strict=True))

    def names(model, photos):
        faces = [scans[path].faces[scans[path].central] for path in photos if scans[path].faces]
        scores, accepted = model.judge(np.array([face.vector for face in faces]))
        named = accepted & [not face.doubt for face in faces]
        return np.array(model.people)[scores.argmax(axis=1)][named].tolist()

    for size, count, rounds in ((62, 5, 10), (62, 1, 10), (5, 1, 50), (2, 1, 50), (1, 1, 50)):
        found, named = [], []
        for _ in range(rounds):
            photos = {
                p.name: random.permutation(sorted(p.iterdir()))
                for p in random.choice(people, size, replace=False)
            }
            try:
                model = train({name: paths[:count] for name, paths in photos.items()}, None).model
            except KfdaError:  # The only photo has no clear owner.
                found.append(0)
                continue
            found += [
                names(model, paths[count:]).count(name) / len(paths[count:])
                for name, paths in photos.items()
            ]
            named.append(len(names(model, strangers)) / len(strangers))
        row(size, count, rounds, *(f"{100 * np.mean(share):.1f}%" for share in (found, named)))


def scenes(data, scratch, random):
    """Paste ORL photos, enlarged and turned, into scenes, and name them from a gallery of crops."""
    (scratch / "scenes").mkdir()
    for index, path in enumerate(divide(data / "orl", 5, scratch / "orl", random)):
        face, zoom = Image.open(path).convert("RGBA"), random.uniform(2, 4)
        face = face.resize((round(92 * zoom), round(112 * zoom)))
        face = face.rotate(random.uniform(-8, 8), Image.Resampling.BICUBIC, expand=True)
        scene = backdrop(index, (1200, 900))
        scene.paste(face, random.integers(np.subtract(scene.size, face.size)).tolist(), face)
        scene.save(scratch / "scenes" / f"{path.parent.name}_{index}.jpg", quality=90)
    run(KFDA, "train", scratch / "orl", "--model", scratch / "orl.kfda")
    outcomes = []
    for faces in identify(scratch / "orl.kfda", scratch / "scenes"):
        best, person = (
            max(faces, key=lambda face: face["score"]),
            Path(faces[0]["file"]).name.split("_")[0],
        )
        outcomes.append((best["candidates"][0]["name"] == person, best["name"] == person))
    heading("ORL in 1200x900 scenes", "Best-scoring face is the right person", "And is named")
    row(*(f"{100 * share:.1f}%" for share in np.mean(outcomes, axis=0)))


def main(data, scratch):
    """Run both."""
    for part in (lfw, scenes):
        part(data, scratch, np.random.default_rng(0))
