"""From a pile of photos to named people: grouping, the index and videos."""

import json
import os
import sys
from collections import Counter
from dataclasses import replace
from itertools import groupby
from pathlib import Path

import av
import numpy as np
from PIL import Image

from benchmarks.measure import KFDA, heading, link, medians, row, run
from benchmarks.photos import backdrop
from kfda_face.album.index.scans import Index
from kfda_face.base.workers import Workers
from kfda_face.faces.face import Box, Scan
from kfda_face.faces.scanning import PhotoScanner
from kfda_face.gallery.pairs import unlabelled_scanner
from kfda_face.media.origins import origin_of
from kfda_face.media.sources import Source, sources_of
from kfda_face.settings.auto import load_settings

LARGE = 100_000
LIST_AND_STAT = """
import os, sys
for folder, _, names in os.walk(sys.argv[1]):
    for name in names:
        os.stat(os.path.join(folder, name))
"""


def mix(data, pile):
    """Link lfw62 and its strangers into one folder, and return who is in each file."""
    paths = sorted(p for name in ("lfw62", "lfw-strangers") for p in (data / name).rglob("*.jpg"))
    people = {}
    for number, path in enumerate(np.random.default_rng(0).permutation(paths)):
        link(path, target := pile / f"IMG_{number:04}.jpg")
        people[str(target)] = path.stem.rpartition("_")[0]
    return people


def labelled(output):
    """Return each file's record for the face in the middle, which is the one that LFW labels."""
    return {
        file: min(faces, key=lambda r: Box(*r["box"]).off_centre((250, 250)) if r["box"] else 9)
        for file, faces in groupby(json.loads(output), lambda record: record["file"])
    }


def pairwise(people, groups):
    """Return pairwise precision and recall. A face with no group is in no pair."""

    def pairs(keys):
        return sum(count * (count - 1) // 2 for count in Counter(keys).values())

    right = pairs(both for both in zip(people, groups, strict=True) if both[1])
    return right / pairs(filter(None, groups)), right / pairs(people)


def pile_to_people(data, scratch):
    """Group, train on the folders as they are, and look for the photos that are in none."""
    people, index = mix(data, pile := scratch / "pile"), scratch / "pile.index"
    cuts, model = scratch / "people", scratch / "people.kfda"
    done = run(KFDA, "group", pile, "--output", cuts, "--index", index, "--format", "json")
    faces = labelled(done.output)
    groups = [faces.get(file, {}).get("group") for file in people]
    run(KFDA, "train", cuts, "--model", model)
    named = run(KFDA, "identify", pile, "--model", model, "--index", index, "--format", "json")
    names = {file: record["name"] for file, record in labelled(named.output).items()}
    used = {origin_of(str(crop)).file for crop in cuts.glob("*/*.jpg")}
    sizes, votes = Counter(people.values()), Counter(zip(people.values(), groups, strict=True))
    theirs = {person: group for (person, group), _ in votes.most_common()[::-1] if group}
    others = [file for file, person in people.items() if sizes[person] > 1 and file not in used]
    found = np.mean([names[file] == theirs[people[file]] for file in others])
    wrong = [names[f] not in (None, theirs.get(p)) for f, p in people.items() if sizes[p] == 1]
    heading(
        "lfw62 and its strangers in one folder",
        *("Pairwise precision", "Recall", f"Found of {len(others)} other photos"),
        "Strangers named",
    )
    shares = (*pairwise(list(people.values()), groups), found, np.mean(wrong))
    row(*(f"{100 * share:.2f}%" for share in shares))


def second_run(data, scratch):
    """Name 2,000 photos twice with an index. They differ, so that none is taken for a copy."""
    (folder := scratch / "twice").mkdir()
    paths = sorted((scratch / "pile").iterdir())
    for number in range(2000):
        Image.open(paths[number % len(paths)]).save(folder / f"{number}.jpg", comment=str(number))
    command = (KFDA, "identify", folder, "--model", scratch / "people.kfda")
    first, second = (run(*command, "--index", scratch / "twice.index") for _ in range(2))
    assert first.output == second.output
    heading("2,000 photos with an index", "First run", "Second run", "Ratio")
    row(
        f"{first.seconds:.1f} s",
        f"{second.seconds:.2f} s",
        f"{first.seconds / second.seconds:.0f}x",
    )


def fill_index(scratch, name, sizes):
    """Index stand-in files as if each held one face, of made-up people with this many photos.

    The first people are centred on the groups in the pile. A face is its person's direction plus
    more or less noise, such that two of one person have a cosine of about 0.7, as in LFW.
    """
    real, random = (
        unlabelled_scanner(load_settings(), None),
        np.random.default_rng(0),
    )
    cuts = [Source.at(str(min(folder.iterdir()))) for folder in sorted(scratch.glob("people/p*"))]
    known = [scan.faces[scan.central] for scan in map(real, cuts) if scan.faces]
    centres = random.normal(0, 128**-0.5, (max(len(sizes), len(known)), 128))
    centres[: len(known)] = [face.vector for face in known]
    people = random.permutation(np.repeat(range(len(sizes)), sizes))
    quality = random.uniform(0.035, 0.085, (len(people), 1))
    vectors = centres[people] + random.normal(0, quality, (len(people), 128))
    vectors = np.float32(vectors / np.linalg.norm(vectors, axis=1, keepdims=True))

    class StandIn(PhotoScanner):
        def __call__(self, source):
            face = replace(known[0], vector=vectors[int(Path(source.file).stem[4:])])
            return Scan(source.file, (face,), (250, 250))

    if not (folder := scratch / "large").exists():
        for number in range(LARGE):
            os.makedirs(folder / str(number // 200), exist_ok=True)
            (folder / str(number // 200) / f"IMG_{number}.jpg").write_text(str(number))
    with Index(str(scratch / name), StandIn(real.descriptor)) as index:
        for _ in index.scans(list(sources_of(folder)), Workers(1)):
            pass
    return people


def crowds():
    """Return two ways to share the faces out: as in a family's album, and evenly."""
    tail = [size for rank in range(1, 5000) if (size := 9000 // rank) > 1]
    return {"family": [*tail, *[1] * (LARGE - sum(tail))], "even": [20] * (LARGE // 20)}


def large_album(data, scratch):
    """Group and search 100,000 indexed faces."""
    folder = scratch / "large"
    heading("Grouping 100,000 indexed faces", "People", "Time", "Memory", "Precision", "Recall")
    for name, sizes in crowds().items():
        people = fill_index(scratch, f"{name}.index", sizes)
        done = run(KFDA, "group", folder, "--index", scratch / f"{name}.index", "--format", "json")
        shares = pairwise(people.tolist(), [record["group"] for record in json.loads(done.output)])
        who = f"{len(sizes):,}, with {min(sizes)} to {max(sizes):,} faces"
        row(who, f"{done.seconds:.0f} s", f"{done.mib:.0f} MiB", *(f"{s:.2%}" for s in shares))
    queries(scratch)


def queries(scratch):
    """Time searches of the family's album against merely listing it."""
    query = (KFDA, "identify", scratch / "large", "--index", scratch / "family.index")
    query += ("--model", scratch / "people.kfda", "--format", "paths")
    searches = {f"--name person-{n:03}": ("--name", f"person-{n:03}") for n in (10, 1)}
    listing = (sys.executable, "-c", LIST_AND_STAT, scratch / "large")
    base, *runs = medians([listing, *(query + more for more in (*searches.values(), ()))], 3)
    heading("Searching 100,000 indexed files", "Query", "Files found", "Time", "Over listing")
    row("List and stat, in Python", "", f"{base.seconds:.2f} s", "")
    for name, done in zip([*searches, "Everybody"], runs, strict=True):
        found = f"{len(done.output.splitlines()):,}"
        row(name, found, f"{done.seconds:.2f} s", f"{done.seconds / base.seconds:.1f}x")


def film(path, faces):
    """Write a minute of 1080p H.264 at 30 frames a second: a grainy pan, with two faces in view."""
    random = np.random.default_rng(0)
    grain = random.integers(0, 8, (1200, 2100, 1), np.uint8)
    with av.open(path, "w") as file:
        stream = file.add_stream("libx264", 30, {"preset": "veryfast"}, bit_rate=12_000_000)
        stream.codec_context.width, stream.codec_context.height = 1920, 1080
        for shot in range(12):
            scene = backdrop(shot, (2100, 1200))
            for place in (0, 1):
                face = Image.open(faces[2 * shot + place]).resize((600, 600))
                scene.paste(face, (300 + 800 * place, 300))
            for step in range(150):
                pixels = np.asarray(scene)[step // 2 :, step:][:1080, :1920].clip(0, 247)
                pixels += grain[random.integers(120) :, random.integers(180) :][:1080, :1920]
                file.mux(stream.encode(av.VideoFrame.from_ndarray(pixels)))
        file.mux(stream.encode())


def video(data, scratch):
    """Name a minute of video in which 12 enrolled people and 12 strangers appear."""
    known = [max(folder.iterdir()) for folder in sorted((data / "lfw62").iterdir())[:12]]
    strangers = sorted((data / "lfw-strangers").rglob("*.jpg"))[:12]
    if not (path := scratch / "minute.mp4").exists():
        film(path, [face for pair in zip(known, strangers, strict=True) for face in pair])
    command = (KFDA, "identify", path, "--model", scratch / "people.kfda", "--format", "json")
    (done,) = medians([command], 3)
    named = [record for record in json.loads(done.output) if record["name"]]
    sides = [{r["name"] for r in named if (r["box"][0] > 900) == right} for right in (False, True)]
    heading("A minute of 1080p H.264", "Time", "Speed", "Memory", "Named of 12", "Strangers named")
    row(
        f"{done.seconds:.1f} s",
        f"{60 / done.seconds:.1f}x",
        f"{done.mib:.0f} MiB",
        *map(len, sides),
    )


def main(data, scratch):
    """Run all four."""
    for part in (pile_to_people, second_run, large_album, video):
        part(data, scratch)
