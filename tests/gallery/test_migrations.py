"""Models that the two releases wrote from generated images. Never remake them.

Each was trained on two photos of three people, and then a third of p0 was enrolled.
"""

import json
import shutil
from pathlib import Path

import pytest

import kfda_face
from tests.conftest import ROOT
from tests.generated import crowd, write_people, write_portraits

FIRST_RELEASE = json.loads((ROOT / "tests/data/format-1-answers.json").read_text())
SECOND_RELEASE = json.loads((ROOT / "tests/data/release-0.2.0-answers.json").read_text())


@pytest.fixture(params=SECOND_RELEASE)
def kind(request, tmp_path):
    if request.param in ("1-dlib", "2-photos"):
        request.getfixturevalue("weights")
    shutil.copy(ROOT / f"tests/data/format-{request.param}.safetensors", "model.kfda")
    write = write_portraits if request.param.endswith(("dlib", "photos")) else write_people
    write(tmp_path / "faces", {"p0": 3, "p1": 2, "p2": 2}, change=0)
    write(tmp_path / "probes", crowd(4, 1), first_photo=9, change=0)
    return request.param


def test_people_keep_their_names_boxes_and_scores(kfda, kind):
    records = kfda.json("identify", "probes", "--top", 3)
    assert [record["name"] for record in records[:3]] == ["p0", "p1", "p2"]
    assert records[3]["name"] in (None, SECOND_RELEASE[kind]["probes"][3]["name"])  # A stranger.
    for record, answer in zip(records, SECOND_RELEASE[kind]["probes"], strict=True):
        scores = {candidate["name"]: candidate["score"] for candidate in record["candidates"]}
        assert record["box"] == answer["box"]
        # The networks' 8-bit products differ a little between processors.
        assert scores == pytest.approx(answer["scores"], abs=0.02 if kind == "2-photos" else 2e-3)
    # The first release measured cosines from another origin, which moved only the low ones.
    for record, answer in zip(
        records[:3], FIRST_RELEASE.get(kind.removeprefix("1-"), ()), strict=False
    ):
        assert record["box"] == answer["box"]
        assert record["score"] == pytest.approx(answer["scores"][record["name"]], abs=0.007)
    record = kfda.json("info", "--photos")
    assert (record["format_version"], record["estimates"]["stranger_trials"]) == (int(kind[0]), 7)
    fields = ("person", "digest", "source", "enrolled")
    photos = [[photo[field] for field in fields] for photo in record["photos"]]
    assert photos == SECOND_RELEASE[kind]["photos"]


def test_enroll_and_forget_know_the_stored_photos(kfda, kind):
    assert "already enrolled" in kfda("enroll", "p1", "faces/p1/0.png").stderr
    kfda("enroll", "p3", "probes/p3")
    kfda("forget", "--photo", "faces/p2/1.png")
    record = kfda.json("info")
    assert record["people"] == {"p0": 3, "p1": 2, "p2": 1, "p3": 1}
    assert record["format_version"] == 3
    assert "already enrolled" in kfda("enroll", "p1", "faces/p1/1.png").stderr


def test_training_again_with_another_descriptor_loses_nothing(kfda, kind):
    Path("faces/p0/2.png").rename("aside.png")
    other = ("--config", "thesis", "--size", "20x24")
    assert "p0/2.png" in kfda("train", "faces", *other, status=1).stderr
    Path("aside.png").rename("faces/p0/2.png")
    assert "Kept 1 answer" in kfda("train", "faces", *other).stderr


def test_a_photo_is_the_same_to_every_descriptor(weights, tmp_path):
    faces = write_portraits(tmp_path / "faces", crowd(2, 2))
    models = (kfda_face.train(faces, None, config=c).model for c in ("gabor", "photos", "dlib"))
    assert len({model.photos for model in models}) == 1
