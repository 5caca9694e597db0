"""Whole photos: LFW against its strangers, ORL in scenes, and 12 MP collages."""

import json
import sys
from itertools import groupby
from pathlib import Path

import numpy as np
from PIL import Image
from skimage import data as pictures

from benchmarks.measure import KFDA, heading, link, medians, row, run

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
    """Enrol all 62 people, and try the 500 strangers."""
    heading("LFW", "Config", "Training photos", "Rank-1 error", "Found", "Strangers named")
    for config, count in (("gabor", 10), ("photos", 5)):
        for path in divide(data / "lfw62", count, scratch / config, random):
            link(path, scratch / f"{config}-probes" / path.parent.name / path.name)
        model = scratch / f"{config}.kfda"
        run(KFDA, "train", scratch / config, "--config", config, "--model", model)
        scored = run(
            KFDA, "evaluate", scratch / f"{config}-probes", "--model", model, "--format", "json"
        )
        (record,) = json.loads(scored.output)
        strangers = identify(model, data / "lfw-strangers")
        named = np.mean([any(face["name"] for face in faces) for faces in strangers])
        shares = (1 - record["accuracy"], record["found"], named)
        row(config, count, *(f"{100 * share:.1f}%" for share in shares))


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


def large_photos(data, scratch, random):
    """Time 12 MP photos of one, two or eight people against face_recognition's own command."""
    faces = sorted((scratch / "photos-probes").glob("*/*"))
    for folder in sorted((scratch / "photos").iterdir()):
        link(min(folder.iterdir()), scratch / "known" / f"{folder.name}.jpg")
    heading("24 photos of 12 MP", "Faces in each", "face_recognition", "kfda", "kfda photos")
    for count in (1, 2, 8):
        album = scratch / f"album{count}"
        album.mkdir()
        for index in range(24):
            photo = backdrop(index, (4000, 3000))
            for place in random.permutation(12)[:count].tolist():
                face = Image.open(random.choice(faces)).resize((1000, 1000))
                photo.paste(face, (place % 4 * 1000, place // 4 * 1000))
            grainy = np.asarray(photo) + random.normal(0, 3, (3000, 4000, 1)).astype(np.float32)
            Image.fromarray(grainy.clip(0, 255).astype(np.uint8)).save(
                album / f"{index}.jpg", quality=90
            )
        peer = (
            Path(sys.executable).with_name("face_recognition"),
            "--cpus",
            "-1",
            scratch / "known",
            album,
        )
        ours = [
            (KFDA, "identify", "--model", scratch / f"{c}.kfda", album) for c in ("gabor", "photos")
        ]
        theirs, *runs = medians([peer, *ours], 1)
        cells = (f"{done.seconds:.1f} s ({theirs.seconds / done.seconds:.1f}x)" for done in runs)
        row(count, f"{theirs.seconds:.1f} s", *cells)


def main(data, scratch):
    """Run all three."""
    for part in (lfw, scenes, large_photos):
        part(data, scratch, np.random.default_rng(0))
