"""Photos that are already in memory, through the Python API."""

import io
import threading
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import kfda_face
from kfda_face import KfdaError
from kfda_face.media import pictures
from tests.awkward import save_turned
from tests.generated import face, save_face


def test_every_kind_of_photo_gives_the_same_record(model):
    path = save_face(Path("a.png"), 3, 50)
    save_turned(face(3, 50), Path("turned.png"), 6)
    image, grey = Image.open("turned.png"), np.asarray(face(3, 50))
    with path.open("rb") as file:
        photos = [path, image, grey, np.dstack([grey] * 3), grey / 255, path.read_bytes(), file]
        matches = kfda_face.identify([*photos, io.BytesIO(path.read_bytes())])
    assert [match.name for match in matches] == ["p3"] * 8
    assert [match.score for match in matches] == pytest.approx([matches[0].score] * 8, abs=1e-4)
    assert image.size == (56, 46)  # The caller's image was not turned.
    assert len(kfda_face.identify(grey)) == 1
    assert len(kfda_face.identify(np.stack([grey] * 5))) == 5


@pytest.mark.parametrize("given", [None, 3, [None], {"a": "b"}, np.zeros(9), io.StringIO("x")])
def test_anything_else_is_explained(model, given):
    for call in (kfda_face.identify, kfda_face.evaluate, kfda_face.load, kfda_face.audit):
        with pytest.raises(KfdaError):
            call(given)
    with pytest.raises(KfdaError):
        kfda_face.enroll("alice", given)
    with pytest.raises(KfdaError):
        kfda_face.train({"alice": given}, None)


def test_inputs_are_told_apart_by_position(model, probes):
    photo = probes / "p1/100.png"
    assert [match.name for match in kfda_face.verify("p1", [photo, photo])] == ["p1", "p1"]


def test_train_enroll_and_forget_from_memory():
    photos = {f"p{p}": [face(p, n) for n in range(3)] for p in range(3)}
    assert kfda_face.train(photos).model.photo_counts == {"p0": 3, "p1": 3, "p2": 3}
    kfda_face.enroll("p3", np.asarray(face(3, 0)))
    assert kfda_face.identify(face(3, 1))[0].name == "p3"
    assert kfda_face.forget(photos=face(0, 1)).model.photo_counts["p0"] == 2
    assert kfda_face.evaluate(photos, protocol="first:1")[0].accuracy == 1


def test_a_models_exclude_is_about_its_training_folder(kfda, faces, probes):
    kfda("train", faces, "--exclude", "1*")
    assert len(kfda.json("identify", probes)) == 20
    assert kfda.json("evaluate", probes, "--model", "model.kfda")[0]["probes"] == 20


def test_threads_decode_side_by_side(faces, monkeypatch):
    meeting, decode, limit = threading.Barrier(2), pictures.decode, Image.MAX_IMAGE_PIXELS
    monkeypatch.setattr(pictures, "decode", lambda *a: (meeting.wait(30), decode(*a))[1])
    paths = [str(faces / "p0/0.png")] * 2
    images = kfda_face.Workers(2).map(lambda path: pictures.Picture(path).grey, paths, "photo")
    assert [image.size for image in images] == [(46, 56)] * 2
    assert limit == Image.MAX_IMAGE_PIXELS
