"""An answer that was acknowledged is never lost, and is found again by its face."""

import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kfda_face
from kfda_face.base.errors import ModelError
from kfda_face.faces.descriptors.sface import SFace
from kfda_face.faces.face import Box, Detection, Face, Pose, Scan
from kfda_face.gallery.answers import same_face, teaching
from kfda_face.gallery.answers.answer import Answers, answer_about
from kfda_face.gallery.changes import refit, renamed_path
from kfda_face.gallery.identification import Matcher
from kfda_face.gallery.model import Photo
from kfda_face.gallery.storage.live import LiveModel
from kfda_face.gallery.storage.writing import writing
from tests.conftest import ROOT


def vector(seed, like=None, similarity=0.0):
    noise = np.random.default_rng(seed).normal(size=128)
    noise /= np.linalg.norm(noise)
    mixed = noise if like is None else similarity * like + (1 - similarity**2) ** 0.5 * noise
    return np.float32(mixed / np.linalg.norm(mixed))


def scan_of(*vectors, name="photo.jpg", left=0, shade=0):
    boxes = [Box(left + 100 * place, 10, 80, 80) for place in range(len(vectors))]
    faces = (
        Face(row, Detection(box, Pose(0, 0, 80))) for row, box in zip(vectors, boxes, strict=True)
    )
    return Scan(name, tuple(faces), (800, 600), fingerprint=bytes([shade] * 64))


def answer(seed, kind="is", name="alice"):
    scan = scan_of(vector(seed), name=f"{seed}.jpg")
    return answer_about(scan, scan.faces[0], kind, name)


def saved():
    return [one.id for one in kfda_face.load("model.kfda").answers]


def test_a_line_that_a_writer_read_and_that_was_withdrawn_spoils_no_other():
    live = LiveModel()
    kept = live.give([answer(1)])
    length = os.path.getsize("model.kfda")
    live.give([answer(2)])
    with writing("model.kfda") as writer:
        model = writer.load()
        os.truncate("model.kfda", length)  # As when the line cannot be flushed.
        kept += live.give([answer(3), answer(4)])
        with pytest.raises(ModelError, match="altered meanwhile"):
            writer.store(model)
    assert saved() == kept


def test_a_model_starts_from_answers_alone(kfda):
    live = LiveModel()
    assert (live.current().names, os.path.exists("model.kfda")) == ([], False)
    live.give([answer(1, "nobody")])
    assert refit().people == []
    assert kfda.json("info")["people"] == {}
    live.give([answer(2), answer(3, name="bob")])
    scans = [scan_of(vector(1), name="a"), scan_of(vector(2), name="b")]
    for model in (live.current(), refit()):
        assert model.names == ["alice", "bob"]
        found = [(one.name, one.reason) for (one,) in Matcher(model)(scans)]
        assert found == [(None, "ignored"), ("alice", None)]
    assert live.current() is live.current()
    assert os.stat("model.kfda").st_mode & 0o777 == 0o600


def test_answers_given_during_a_fit_are_carried_over():
    live = LiveModel()
    first, second = live.give([answer(1), answer(2)])
    with writing("model.kfda") as writer:
        fitted = teaching.fitted_now(writer.load())
        third = live.give([answer(3)])
        live.take_back([first])
        writer.store(fitted)
    assert saved() == [one.id for one in live.current().answers] == [second, *third]


def test_a_line_cut_at_any_byte_loses_nothing_that_was_acknowledged():
    first = LiveModel().give([answer(1)])
    acknowledged = Path("model.kfda").stat().st_size
    LiveModel().give([answer(2)])
    content = Path("model.kfda").read_bytes()
    for end in [*range(acknowledged, len(content), 97), len(content) - 1]:
        Path("model.kfda").write_bytes(content[:end])
        assert saved() == first
    third = LiveModel().give([answer(3)])
    assert saved() == first + third


def test_a_damaged_answer_is_not_passed_over():
    live = LiveModel()
    live.give([answer(1, name="Wilhelmina")])
    live.give([answer(2)])
    Path("model.kfda").write_bytes(Path("model.kfda").read_bytes().replace(b"Wilh", b"Xilh"))
    with pytest.raises(ModelError, match="altered"):
        saved()


def test_a_full_disk_refuses_the_answer_and_keeps_the_rest():
    live = LiveModel()
    first = live.give([answer(1)])
    before = Path("model.kfda").read_bytes()
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 100, limits[1]))
    try:
        with pytest.raises(ModelError, match="Cannot write"):
            live.give([answer(2)])
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert Path("model.kfda").read_bytes() == before
    third = live.give([answer(3)])
    assert saved() == first + third


def test_writers_that_race_and_are_killed_lose_nothing():
    code = """
import itertools, sys
from tests.gallery.test_saved_answers import LiveModel, answer, refit
live = LiveModel()
for seed in itertools.count(int(sys.argv[1])):
    print(*live.give([answer(seed)]), flush=True)
    if seed % 5 == 0:
        refit()
"""
    options = {"stdout": subprocess.PIPE, "text": True, "env": os.environ | {"PYTHONPATH": ROOT}}
    with (
        subprocess.Popen([sys.executable, "-c", code, "0"], **options) as first,
        subprocess.Popen([sys.executable, "-c", code, "100000"], **options) as second,
    ):
        try:
            printed = [one.stdout.readline() for one in (first, second) for _ in range(15)]
        finally:
            first.kill()
            second.kill()
        printed += [*first.stdout, *second.stdout]
    assert {line.strip() for line in printed} <= set(saved())


def test_an_answer_in_another_descriptor_is_refused(trained):
    live = LiveModel()
    shutil.copy(trained, "model.kfda")
    with pytest.raises(ModelError, match="another way"):
        live.give([answer(1)])


def test_an_older_model_has_its_enrolled_photos_as_answers():
    shutil.copy(ROOT / "tests/data/format-2-photos.safetensors", "model.kfda")
    live = LiveModel()
    (enrolled,) = live.current().answers
    assert (enrolled.kind, enrolled.name, enrolled.source) == ("is", "p0", "p0/2.png")
    new = live.give([answer(1)])
    assert saved() == [enrolled.id, *new]
    assert refit().photo_counts == {"alice": 1, "p0": 3, "p1": 2, "p2": 2}


def test_an_answer_does_not_spread_to_a_twin():
    face = vector(1)
    twin = vector(2, face, 0.9)
    answers = Answers(SFace.traits).adding([answer(1)])
    scans = [
        scan_of(twin, shade=2),  # So this is a copy of the face itself.
        scan_of(face, twin),
        scan_of(twin, left=300),
        scan_of(twin, shade=50),
        scan_of(face, left=300, shade=50),  # The photo was cropped.
    ]
    found = [[bool(said) for said in theirs] for theirs in answers.find(scans)]
    assert found == [[True], [True, False], [False], [False], [True]]
    crops = answers.find_vectors(np.array([twin, face]), ["a-0123abcd.jpg", "b-0123abcd.jpg"])
    assert [bool(said) for said in crops] == [False, True]
    assert answers.find_vectors(twin[None], ["a-0123abcd.jpg"]) != [None]
    assert answers.find_vectors(twin[None], ["a.jpg"]) == [None]


def test_two_shots_from_a_tripod_keep_their_own_answers():
    scans = [scan_of(vector(1)), scan_of(vector(2, vector(1), 0.9))]
    given = [
        answer_about(scan, scan.faces[0], "is", name)
        for scan, name in zip(scans, ["alice", "twin"], strict=True)
    ]
    found = Answers(SFace.traits).adding(given).find(scans)
    assert [said.name for (said,) in found] == ["alice", "twin"]


def test_an_answer_from_an_older_model_does_not_spread_to_a_twin():
    photo = Photo("alice", "digest", "alice/1.jpg", enrolled=True)
    answers = teaching.answers_from_enrolled(SFace.traits, [photo], vector(1)[None])
    found = answers.find([scan_of(vector(1)), scan_of(vector(2, vector(1), 0.9))])
    assert [bool(said) for (said,) in found] == [True, False]


def test_searching_by_cells_finds_what_comparing_all_would(monkeypatch):
    answers = Answers(SFace.traits).adding([answer(seed) for seed in range(3000)])
    scans = [scan_of(vector(9000 + seed, vector(seed), 0.97)) for seed in range(2800, 3200)]
    exact = answers.find(scans)
    assert sum(bool(said) for (said,) in exact) == 200
    monkeypatch.setattr(same_face, "MOST_PAIRS", 10_000)
    assert answers.find(scans) == exact


@settings(max_examples=60, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(["is", "not", "nobody"]), st.sampled_from("ab"))))
def test_the_latest_statement_that_decides_wins(statements):
    answers = Answers(SFace.traits).adding([answer(1, *one) for one in statements])
    ((said,),) = answers.find([scan_of(vector(1))])
    for name in "ab":
        deciding = [one for one in statements if one[0] != "not" or one[1] == name]
        is_theirs = deciding[-1:] == [("is", name)]
        assert bool(said and said.name == name) == is_theirs == (name in answers.named_rows)


def test_the_fit_takes_each_look_of_somebody_with_many_answers(monkeypatch):
    monkeypatch.setattr(teaching, "MOST_TAUGHT", 13)
    looks = [vector(1000)] * 80 + [vector(1001)] * 20
    scans = [scan_of(vector(n, look, 0.8), name=f"{n}.jpg") for n, look in enumerate(looks)]
    many = [answer_about(scan, scan.faces[0], "is", "alice") for scan in scans]
    LiveModel().give(many + [answer(seed, name="bob") for seed in (200, 201, 202)])
    model = refit()
    assert (model.photo_counts, len(model.answers)) == ({"alice": 10, "bob": 3}, 103)
    assert (model.vectors @ looks[-1] > 0.6).sum() == 2


@pytest.mark.parametrize(
    ("old", "path", "expected"),
    [
        ("a", "faces/a/1.jpg", "faces/Zoe/1.jpg"),
        ("alice", "alice/alice_4.jpg", "Zoe/Zoe_4.jpg"),
        ("ann", "anna/ann2 and joann.jpg", "anna/Zoe2 and joann.jpg"),
        ("s1", "s1/s12_s1.pgm", "Zoe/s12_Zoe.pgm"),
        ("1", "1/1.pgm", "Zoe/1.pgm"),
        ("jpg", "jpg/2.jpg", "Zoe/2.jpg"),
    ],
)
def test_a_name_in_a_path_is_a_whole_word(old, path, expected):
    assert renamed_path(path, old, "Zoe") == expected


def test_rename_leaves_the_old_name_nowhere(faces, probes):
    shutil.copytree(faces / "p1", "faces/a")
    Path("faces/alice").mkdir()
    shutil.copy(faces / "p0/1.png", "faces/alice/alice_4.png")
    Path("list.csv").write_text("faces/a/1.png,a\nfaces/alice/alice_4.png,alice\n")
    kfda_face.train("list.csv")
    kfda_face.enroll("alice", shutil.copy(probes / "p0/100.png", "faces/alice/alice 5.png"))
    assert [photo.source for photo in kfda_face.rename("a", "Zoe").photos] == ["faces/Zoe/1.png"]
    (kept,) = kfda_face.rename("alice", "Eve").model.answers
    assert (kept.source, os.path.isfile(kept.path)) == ("Eve/Eve 5.png", True)
    shutil.rmtree("faces/alice")
    kfda_face.rename("Eve", "alice")
    kfda_face.rename("alice", "Eve")
    assert b"alice" not in Path("model.kfda").read_bytes()
