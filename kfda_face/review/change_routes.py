"""Requests that change the model or write sidecars."""

from typing import Any

from flask import Blueprint, abort, request

from kfda_face.album.reviewing.history import Change, History, Statement
from kfda_face.album.reviewing.open_album import OpenAlbum
from kfda_face.album.reviewing.sidecar_job import SidecarJob
from kfda_face.faces.face import Box
from kfda_face.gallery.answers.answer import Kind
from kfda_face.review.fields import field, numbers
from kfda_face.review.records import Record, skipped_records

KINDS: dict[str, Kind] = {"is": "is", "not": "not", "ignore": "nobody"}


def change_routes(album: OpenAlbum) -> Blueprint:
    """Return the routes. Each replies only once its change is saved."""
    routes = Blueprint("changes", __name__)
    history = History(album)
    sidecar_job: SidecarJob | None = None

    @routes.post("/answers")
    def answers() -> Record:
        statements = [_statement(one) for one in field(request.json, "answers", list)]
        return _record(history.answer(statements))

    @routes.post("/take-back")
    def take_back() -> Record:
        return _record(history.take_back(numbers(request.json, "faces")))

    @routes.post("/boxes")
    def boxes() -> Record:
        body = request.json
        box = numbers(body, "box")
        if len(box) != len(Box._fields):
            abort(400, "'box' must be left, top, width and height.")
        return _record(history.draw(field(body, "photo", int), Box(*box), field(body, "name", str)))

    @routes.post("/rename")
    def rename() -> Record:
        body = request.json
        return _record(history.rename(field(body, "name", str), field(body, "to", str)))

    @routes.post("/forget")
    def forget() -> Record:
        return _record(history.forget(field(request.json, "name", str)))

    @routes.post("/undo")
    def undo() -> Record:
        return _record(history.undo(field(request.json, "change", int)))

    @routes.get("/changes")
    def changes() -> list[Record]:
        return [_record(change) for change in reversed(history.changes)]

    @routes.route("/sidecars", methods=["GET", "POST"])
    def sidecars() -> Record:
        nonlocal sidecar_job
        if request.method == "POST" and not (sidecar_job and sidecar_job.running):
            sidecar_job = SidecarJob(album)
        return {"job": sidecar_job and _job_record(sidecar_job)}

    return routes


def _statement(body: Any) -> Statement:
    kind = KINDS.get(field(body, "kind", str))
    if kind is None:
        abort(400, f"'kind' must be one of {', '.join(KINDS)}.")
    name = None if kind == "nobody" else field(body, "name", str)
    return Statement(kind, numbers(body, "faces"), name)


def _record(change: Change) -> Record:
    return {
        "id": change.id,
        "summary": change.summary,
        "face": change.face_id,
        "undoable": change.undo is not None,
        "undone": change.undone,
    }


def _job_record(job: SidecarJob) -> Record:
    return {
        "running": job.running,
        "done": job.done,
        "total": job.total,
        "notes": job.notes,
        "problem": job.problem,
        "failures": skipped_records(job.failures),
    }
