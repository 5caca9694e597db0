"""Models that the first release wrote from generated images. Never remake them.

Each was trained on two photos of three people, and then a third of p0 was enrolled.
"""

import json
import shutil
from pathlib import Path

import pytest

import kfda_face
from tests.conftest import ROOT
from tests.generated import crowd, write_people, write_portraits

ANSWERS = json.loads((ROOT / "tests/data/format-1-answers.json").read_text())


@pytest.fixture(params=ANSWERS)
def kind(request, tmp_path):
    if request.param == "dlib":
        request.getfixturevalue("weights")
    shutil.copy(ROOT / f"tests/data/format-1-{request.param}.safetensors", "model.kfda")
    write = write_portraits if request.param in ("dlib", "whole-photos") else write_people
    write(tmp_path / "faces", {"p0": 3, "p1": 2, "p2": 2}, change=0)
    write(tmp_path / "probes", crowd(4, 1), first_photo=9, change=0)
    return request.param


def test_people_keep_their_names_boxes_and_scores(kfda, kind):
    records = kfda.json("identify", "probes", "--top", 3)
    assert [record["name"] for record in records] == ["p0", "p1", "p2", None]
    assert [record["box"] for record in records] == [answer["box"] for answer in ANSWERS[kind]]
    for record, answer in zip(records[:3], ANSWERS[kind], strict=False):
        # Cosines are now measured from the mean of the people's means, which moves the low ones.
        compared = record["candidates"][: 1 if kind in ("crops", "whole-photos") else 3]
        for candidate in compared:
            assert candidate["score"] == pytest.approx(
                answer["scores"][candidate["name"]], abs=0.007
            )
    record = kfda.json("info")
    assert (record["format_version"], record["estimates"]["stranger_trials"]) == (1, 7)


def test_enroll_and_forget_know_the_stored_photos(kfda, kind):
    assert "already enrolled" in kfda("enroll", "p1", "faces/p1/0.png").stderr
    kfda("enroll", "p3", "probes/p3")
    kfda("forget", "--photo", "faces/p2/1.png")
    record = kfda.json("info")
    assert record["people"] == {"p0": 3, "p1": 2, "p2": 1, "p3": 1}
    assert record["format_version"] == 2
    assert "already enrolled" in kfda("enroll", "p1", "faces/p1/1.png").stderr


def test_training_again_with_another_descriptor_loses_nothing(kfda, kind):
    Path("faces/p0/2.png").rename("aside.png")
    assert "p0/2.png" in kfda("train", "faces", "--config", "thesis", status=1).stderr
    Path("aside.png").rename("faces/p0/2.png")
    kfda("train", "faces", "--config", "thesis")


def test_a_photo_is_the_same_to_every_descriptor(weights, tmp_path):
    faces = write_portraits(tmp_path / "faces", crowd(2, 2))
    models = (kfda_face.train(faces, None, config=c).model for c in ("gabor", "photos", "dlib"))
    assert len({model.photos for model in models}) == 1
