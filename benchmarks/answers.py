"""Whether answers hold, what rejecting a relative teaches, and what `--unsure` is worth.

Albums are ten families each of Families in the Wild, pasted back into group pictures. Records come
from the command. Answers are given in batches, through the code that the commands and page share.
"""

import json
import random
import shutil
from collections import Counter, defaultdict
from itertools import batched

from PIL import Image

import kfda_face
from benchmarks.families import CELL, group_pictures
from benchmarks.measure import KFDA, heading, link, row, run
from kfda_face.album.library import Library
from kfda_face.gallery.answers.answer import answer_about
from kfda_face.gallery.changes import refit
from kfda_face.gallery.storage.live import LiveModel

ALBUMS, FAMILIES = 4, 10
TAUGHT, FREQUENT = 3, 8
"""Folders hold this many faces of each member who has at least that many."""
ROUNDS, SHARE_A_ROUND = 5, 0.02


class Album:
    """Group pictures with their truth, an index and a model. A face is its file and its number."""

    def __init__(self, data, root, families):
        self.root = root
        self.folder = root / "album"
        self.index = root / "album.index"
        self.model = root / "model.kfda"
        pictures = group_pictures(data / "families", self.folder, families)
        scanner = LiveModel(root / "none").current().scanner()
        library = Library(scanner, self.index, (), kfda_face.Workers())
        self.scans = {scan.file: scan for _, scan in library.scans(self.folder)}
        self.truth, self.crops = {}, {}
        for picture in pictures:
            faces = self.scans[str(picture.path)].faces
            by_size = sorted(range(len(faces)), key=lambda at: faces[at].box.width)
            for cell, at in {cell_of(faces[at].box): at for at in by_size}.items():
                if [crop.name for crop in picture.crops].count(picture.crops[cell].name) > 1:
                    continue  # The set files this face under two members, so it has no true name.
                self.truth[str(picture.path), at + 1] = picture.people[cell]
                self.crops[str(picture.path), at + 1] = picture.crops[cell]
        self.faces_of = defaultdict(list)
        for face, person in self.truth.items():
            self.faces_of[person].append(face)

    def box(self, face):
        """Return where a face is."""
        return self.scans[face[0]].faces[face[1] - 1].box

    def identify(self, *options):
        """Return the records of the labelled faces, in the command's order."""
        records = identify(self.folder, self.model, "--index", self.index, *options)
        by_face = {(record["file"], record["face"]): record for record in records}
        return {face: record for face, record in by_face.items() if face in self.truth}

    def train(self, people):
        """Start a model from a few faces of these people, and return those faces."""
        shutil.rmtree(self.root / "faces", ignore_errors=True)
        self.model.unlink(missing_ok=True)
        taught = [face for person in people for face in self.faces_of[person][:TAUGHT]]
        for face in taught:
            link(self.crops[face], self.root / "faces" / self.truth[face] / self.crops[face].name)
        kfda_face.train(self.root / "faces", self.model, config="photos")
        return set(taught)

    def answer(self, statements):
        """Give (face, kind, name) for some faces, and fit again."""
        scans = self.scans
        LiveModel(self.model).give(
            [
                answer_about(scans[file], scans[file].faces[number - 1], kind, name)
                for (file, number), kind, name in statements
            ]
        )
        refit(self.model)

    def frequent(self):
        """Return the people who are seen often."""
        return sorted(person for person, faces in self.faces_of.items() if len(faces) >= FREQUENT)

    def truthful(self, face, guess, people):
        """Return what somebody who knows these people would say of a face."""
        if self.truth[face] in people:
            return face, "is", self.truth[face]
        return face, ("not" if guess else "nobody"), guess

    def errors(self, records, people):
        """Return the faces with a wrong name, and those of these people with none."""
        wanted = {face: name if name in people else None for face, name in self.truth.items()}
        return [face for face, record in records.items() if record["name"] != wanted[face]]


def cell_of(box):
    """Return which of a picture's pasted faces a box is in."""
    return (box[0] + box[2] // 2) // CELL


def identify(folder, model, *options):
    """Return the command's records."""
    output = run(KFDA, "identify", folder, "--model", model, "--format", "jsonl", *options).output
    return [json.loads(line) for line in output.splitlines()]


def holding(album):
    """Correct every wrong face, and count the answers that hold through each ordeal."""
    people = album.frequent()
    album.train(people)
    records = album.identify()
    said = [album.truthful(f, records[f]["name"], people) for f in album.errors(records, people)]
    album.answer(said)
    moved = album.root / "moved"
    shutil.rmtree(moved, ignore_errors=True)
    moved.mkdir()
    copies = {file: moved / f"{n}.jpg" for n, file in enumerate({face[0] for face, *_ in said})}
    answered = {(face[0], cell_of(album.box(face))) for face, *_ in said}

    def held(files, records, scale=1):
        found = defaultdict(list)
        for record in filter(lambda one: one["box"], records):
            found[record["file"], cell_of([scale * side for side in record["box"]])].append(record)
        kept = 0
        for face, kind, name in said:
            theirs = found[str(files[face[0]]), cell_of(album.box(face))]
            named = any(one["name"] == name for one in theirs)
            by_user = any(one["named_by"] == "user" for one in theirs)
            kept += named and by_user if kind == "is" else not named
        originals = {str(copy): file for file, copy in files.items()}
        spread = sum(
            one["named_by"] == "user" or one["reason"] == "rejected"
            for (file, cell), theirs in found.items()
            if (originals.get(file), cell) not in answered
            for one in theirs
        )
        return Counter(held=kept, given=len(said), spread=spread)

    def copied(scale=1, **saving):
        for file, copy in copies.items():
            with Image.open(file) as image:
                (image.reduce(scale) if scale > 1 else image).save(copy, **saving)
        return held(copies, identify(moved, album.model), scale)

    in_place = {file: file for file in album.scans}
    results = {"At once": held(in_place, album.identify().values())}
    run(KFDA, "train", album.root / "faces", "--model", album.model, "--config", "photos")
    results["After `train`"] = held(in_place, album.identify().values())
    results["Moved, renamed and retagged, with no index"] = copied(quality="keep", comment="Party")
    results["And recompressed at quality 40"] = copied(quality=40)
    results["And at half the size"] = copied(2, quality=75)
    return results


def rejecting(album):
    """Leave out one member of each family in turn, and reject two of their faces."""
    families = defaultdict(list)
    for person in album.frequent():
        families[person.split("-")[0]].append(person)
    counts = Counter()
    for turn in range(3):
        relatives = [all_of[turn] for all_of in families.values() if len(all_of) > max(turn, 1)]
        people = sorted(set(album.frequent()) - set(relatives))
        taught = album.train(people)
        before = album.identify()
        said, others = [], []
        for relative in relatives:
            named = [face for face in album.faces_of[relative] if before[face]["name"]]
            if len(named) >= 2:
                said += [(face, "not", before[face]["name"]) for face in named[:2]]
                others += [face for face in album.faces_of[relative] if face not in named[:2]]
        album.answer(said)
        after = album.identify()
        real = [f for name in {one[2] for one in said} for f in album.faces_of[name]]
        real = [face for face in real if face not in taught]
        counts.update(relatives=len(said) // 2, others=len(others), real=len(real))
        for when, records in (("before", before), ("after", after)):
            counts["named", when] += sum(bool(records[face]["name"]) for face in others)
            counts["found", when] += sum(records[f]["name"] == album.truth[f] for f in real)
    return counts


def asking(album):
    """Name the groups, then answer in rounds. Return the errors after each, for both orders."""
    piles, named = album.root / "groups", album.root / "named"
    for folder in (piles, named):
        shutil.rmtree(folder, ignore_errors=True)
    faces = {(face[0], album.box(face)): face for face in album.truth}
    taught = set()
    for group in kfda_face.group(album.folder, output=piles, index=album.index).groups:
        members = [faces[one.file, one.box] for one in group.faces if (one.file, one.box) in faces]
        if members:
            name = Counter(album.truth[face] for face in members).most_common(1)[0][0]
            shutil.copytree(piles / group.name, named / name, dirs_exist_ok=True)
            taught |= {faces.get((one.file, one.box)) for one in group.chosen}
    album.model.unlink(missing_ok=True)
    people = set(kfda_face.train(named, album.model).model.people)
    start = album.model.read_bytes()
    size = round(SHARE_A_ROUND * len(album.truth))
    shuffled = random.Random(0).sample(sorted(album.truth), len(album.truth))
    curves = {}
    for order in ("`--unsure`", "At random", "At random, of the faces not trained on"):
        album.model.write_bytes(start)
        asked = set(taught) if "trained" in order else set()
        records = album.identify()
        curves[order] = [len(album.errors(records, people))]
        for _ in range(ROUNDS):
            listed = album.identify("--unsure") if "unsure" in order else shuffled
            questions = [face for face in listed if face not in asked][:size]
            asked.update(questions)
            guesses = {
                f: next((c["name"] for c in records[f]["candidates"]), None) for f in questions
            }
            album.answer([album.truthful(face, guesses[face], people) for face in questions])
            records = album.identify()
            curves[order].append(len(album.errors(records, people)))
    return curves


def albums_of(data, scratch):
    """Return the albums, scanned."""
    families = sorted(path.name for path in (data / "families").iterdir() if path.is_dir())
    tens = list(batched(families, FAMILIES, strict=False))[:ALBUMS]
    return [Album(data, scratch / str(number), ten) for number, ten in enumerate(tens)]


def print_holding(albums):
    """Print how many answers hold."""
    heading("Answers that hold", "", "Held", "Other faces taken for an answered one")
    results = [holding(album) for album in albums]
    for ordeal in results[0]:
        total = sum((result[ordeal] for result in results), Counter())
        row(ordeal, f"{total['held']} of {total['given']}", total["spread"])


def print_rejecting(albums):
    """Print what two rejections teach."""
    total = sum(map(rejecting, albums), Counter())
    heading(f"Rejecting two faces each of {total['relatives']} relatives", "", "Before", "After")
    for label, key, faces in (
        ("Their other faces named", "named", total["others"]),
        ("The real person found", "found", total["real"]),
    ):
        shares = (f"{total[key, when] / faces:.1%}" for when in ("before", "after"))
        row(f"{label}, of {faces}", *shares)


def print_asking(albums):
    """Print the errors against the answers given."""
    faces = sum(len(album.truth) for album in albums)
    shares = (f"{turn * SHARE_A_ROUND:.0%}" for turn in range(ROUNDS + 1))
    heading(f"Wrong and missed among {faces:,} faces, by the share answered", "Order", *shares)
    results = [asking(album) for album in albums]
    for order in results[0]:
        row(order, *map(sum, zip(*(result[order] for result in results), strict=True)))


def main(data, scratch):
    """Print the tables."""
    if (data / "families").is_dir():
        albums = albums_of(data, scratch)
        print_holding(albums)
        print_rejecting(albums)
        print_asking(albums)
