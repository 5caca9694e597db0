"""Requests that only look."""

import os
from collections.abc import Iterable

import numpy as np
from flask import Blueprint, request

from kfda_face.album.reviewing.open_album import OpenAlbum
from kfda_face.album.reviewing.people import Covers
from kfda_face.album.reviewing.search import search
from kfda_face.base.text import printable
from kfda_face.review.fields import day, numbers
from kfda_face.review.records import (
    Record,
    face_records,
    found_record,
    photo_record,
    skipped_records,
)

QUEUE_LENGTH = 12
PREPARED = 32
"""Faces of the next group that the page asks for ahead of time."""
MOST_QUESTIONS = 400
MOST_EXAMPLES = 6


def view_routes(album: OpenAlbum) -> Blueprint:
    """Return the routes."""
    routes = Blueprint("views", __name__)
    catalogue = album.catalogue
    covers = Covers()

    def records_of(face_ids: Iterable[int]) -> list[Record]:
        return face_records(catalogue, album.labels, face_ids)

    @routes.get("/status")
    def status() -> Record:
        return _status(album)

    @routes.get("/skipped")
    def skipped() -> list[Record]:
        return skipped_records(album.scan.skipped)

    @routes.get("/people")
    def people() -> list[Record]:
        labels = album.labels
        counts = labels.face_counts
        return [
            {"name": name, "faces": counts[name], "cover": covers.of(name, labels)}
            for name in sorted(counts, key=lambda name: (-counts[name], name))
        ]

    @routes.get("/people/faces")
    def faces_of_person() -> list[Record]:
        least_sure_first = records_of(album.labels.faces_of(request.args["name"])[::-1])
        if request.args.get("order") == "date":
            return sorted(least_sure_first, key=lambda face: face["taken"] or "", reverse=True)
        return least_sure_first

    @routes.get("/faces/loose")
    def loose_faces() -> list[Record]:
        return records_of(album.groups.loose(album.labels))

    @routes.get("/faces/ignored")
    def ignored_faces() -> list[Record]:
        labels = album.labels
        return records_of(np.flatnonzero(labels.shown & labels.ignored))

    @routes.post("/faces")  # The list can be too long for an address.
    def faces() -> list[Record]:
        return records_of(numbers(request.json, "faces"))

    @routes.post("/groups")
    def next_groups() -> list[Record]:
        labels, groups = album.labels, album.groups
        skipped = {groups.number_of(face_id) for face_id in numbers(request.json, "skipped")}
        order = [number for number in groups.order(labels) if number not in skipped]
        members = [groups.faces(number, labels) for number in order[: QUEUE_LENGTH + 1]]
        return [{"size": len(ids), "faces": ids[:PREPARED].tolist()} for ids in members]

    @routes.get("/groups/<int:face_id>")
    def group_with(face_id: int) -> Record:
        labels, groups = album.labels, album.groups
        number = groups.number_of(face_id)
        if number is None:
            return {"faces": [], "likely_people": [], "likely_groups": []}
        likely = groups.likely(number, labels)
        return {
            "faces": records_of(groups.faces(number, labels)),
            "likely_people": likely.people,
            "likely_groups": [records_of(group) for group in likely.groups],
        }

    @routes.post("/questions")
    def questions() -> Record:
        labels = album.labels
        asked = album.groups.grouped_last(labels.open_questions, labels)
        asked = asked[~np.isin(asked, numbers(request.json, "skipped"))][:MOST_QUESTIONS].tolist()
        if not asked:
            return {"name": None, "faces": [], "examples": []}
        name = labels.candidate(asked[0])
        theirs = [face_id for face_id in asked if labels.candidate(face_id) == name]
        return {
            "name": name,
            "faces": records_of(theirs),
            "examples": covers.examples(name, labels, MOST_EXAMPLES),
        }

    @routes.get("/photos")
    def photos() -> Record:
        labels = album.labels
        names = request.args.getlist("name")
        together = request.args.get("match") == "all"
        found = search(
            catalogue, labels, names, together=together, since=day("since"), until=day("until")
        )
        shown = found[: request.args.get("most", type=int)]
        return {
            "total": len(found),
            "photos": [found_record(catalogue, labels, photo, names) for photo in shown],
        }

    @routes.get("/photos/<int:photo_id>")
    def photo(photo_id: int) -> Record:
        return photo_record(catalogue, album.labels, catalogue.photo(photo_id))

    return routes


def _status(album: OpenAlbum) -> Record:
    scan = album.scan
    # In this order, the counts are never older than the news that the work is done.
    is_scanning = scan.running
    is_working = album.is_working
    revision = album.revision
    labels, groups = album.labels, album.groups
    titles = [os.path.basename(os.path.abspath(folder)) or folder for folder in album.folders]
    problem = album.problem
    return {
        "revision": f"{revision} {is_scanning} {is_working}",
        "album": printable(", ".join(titles)),
        "scan": {"running": is_scanning, "done": scan.done, "total": scan.library.total},
        "working": is_working,
        "problem": problem and printable(problem),
        "skipped": len(scan.skipped),
        "notes": scan.library.notes,
        "counts": {
            "scanned": len(album.catalogue),
            "photos": len(labels.photos),
            "faces": int(labels.shown.sum()),
            "named": sum(labels.face_counts.values()),
            "people": len(labels.face_counts),
            "groups": len(groups.order(labels)),
            "loose": len(groups.loose(labels)),
            "ignored": int((labels.shown & labels.ignored).sum()),
            "questions": len(labels.open_questions),
        },
    }
