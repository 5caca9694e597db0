"""Galleries as people really have them: uneven, mixed, doubled, misfiled and full of copies."""

import json
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image, ImageEnhance

import kfda_face
from tests.conftest import KFDA
from tests.generated import crowd, face, save_face, write_people

STRANGERS = [face(person, 0) for person in range(50, 80)]


def names(photos, model="model.kfda", **options):
    return [match.name for match in kfda_face.identify(photos, model, **options)]


def run_hint(text, start):
    (line,) = (line for line in text.splitlines() if start in line)
    subprocess.run([KFDA, *shlex.split(line[line.index(start) :])[1:]], check=True)


STEPS = st.lists(
    st.tuples(
        st.sampled_from(["enroll"] * 3 + ["forget", "rename"]),
        st.integers(0, 4),
        st.sampled_from([1, 1, 2, 8]),
    ),
    min_size=1,
    max_size=8,
)


@settings(max_examples=12, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(STEPS)
def test_the_promises_hold_as_a_gallery_grows(steps):
    Path("model.kfda").unlink(missing_ok=True)
    enrolled, name_of, shot = {}, {}, 0
    for step, person, count in steps:
        if step == "enroll":
            photos = [face(person, shot + n) for n in range(count)]
            kfda_face.enroll(name_of.setdefault(person, f"p{person}"), photos)
            enrolled[person], shot = enrolled.get(person, []) + photos, shot + count
        elif person in enrolled and step == "forget":
            kfda_face.forget(name_of.pop(person))
            del enrolled[person]
        elif person in enrolled:
            kfda_face.rename(name_of[person], f"{name_of[person]}+")
            name_of[person] += "+"
        if not enrolled:
            assert not Path("model.kfda").exists()
            continue
        for person, photos in enrolled.items():
            assert set(names(photos)) == {name_of[person]}
        for person in range(5):
            new = names([face(person, photo) for photo in range(990, 998)])
            assert set(new) <= {name_of.get(person), None}
            assert new.count(name_of.get(person)) >= 4
        assert set(names(STRANGERS)) == {None}


@pytest.mark.parametrize("counts", [(8, 1), (8, 2), (8, 1, 1, 1, 1)])
def test_uneven_photo_counts(orl, counts):
    photos = {p: [Image.open(orl / f"s{p}/{n}.pgm") for n in range(1, 11)] for p in range(1, 41)}
    found, named = [], []
    for first in range(1, 36, 2):
        gallery = {f"s{first + i}": photos[first + i][:count] for i, count in enumerate(counts)}
        model = kfda_face.train(gallery, None).model
        found += [name == f"s{first}" for name in names(photos[first][8:], model)]
        named += names(
            [rows[first % 10] for p, rows in photos.items() if f"s{p}" not in gallery], model
        )
    assert np.mean(found) >= 0.8
    assert np.mean([name is not None for name in named]) <= 0.02


def test_one_person_under_two_names_is_pointed_out_and_merged(kfda, model, probes, tmp_path):
    for photo in range(10, 14):
        save_face(tmp_path / f"twin/{photo}.png", 2, photo)
    notice = kfda("enroll", "--", "-two words", "twin").stderr
    assert "p2 and -two words look like one person" in notice
    others = [f"p{n}" for n in (0, 1, 3, 4, 5, 6, 7)]
    assert names([probes / name / "100.png" for name in others]) == others
    run_hint(notice, "kfda rename")
    assert kfda.json("info")["people"] == crowd(8, 6) | {"p2": 10}


def test_rename(kfda, model):
    assert "p0 is now Zoë" in kfda("rename", "p0", "Zoë").stdout
    assert b"p0" not in json.dumps(kfda.json("info", "--photos")).encode()
    assert "unchanged" in kfda("rename", "p1", "p1").stdout
    assert "differ only in case" in kfda("rename", "p2", "\uff30\uff11").stderr
    assert "Nobody named" in kfda("rename", "p99", "x", status=1).stderr


def test_the_undo_hint_erases_the_photo_that_was_added(kfda, model, tmp_path):
    save_face(tmp_path / "new/0.png", 30, 0)  # The model has a p0/0.png already.
    before = model.read_bytes()
    run_hint(kfda("enroll", "p0", "new/0.png").stderr, "kfda forget")
    assert model.read_bytes() == before


def test_the_audit_hint_keeps_the_config(kfda, tmp_path):
    for index in range(24):
        save_face(tmp_path / f"my faces/p{index % 4}/{index}.png", index, 0)
    summary = kfda("train", "my faces", "--config", "thesis").stdout
    assert "kfda audit 'my faces' --config thesis" in summary
    run_hint(summary, "kfda audit")


def test_false_accept_moves_the_line_without_training(kfda, orl):
    kfda_face.train(orl, exclude=["s[2-4]?", "[6-9].pgm"])
    counts = [
        sum(r["status"] == "known" for r in kfda.json("identify", orl, "--false-accept", rate))
        for rate in (0.0001, 0.01, 0.4)
    ]
    assert counts[0] < counts[1] < counts[2]
    assert "'false_accept' cannot be" in kfda("identify", orl, "--false-accept", 2, status=2).stderr


def test_an_unknown_record_says_why(kfda, model, probes):
    assert [
        r["reason"] for r in kfda.json("identify", probes / "p0/100.png", probes / "p9/100.png")
    ] == [None, "below_threshold"]
    assert (
        kfda.json("verify", "p1", probes / "p0/100.png", status=1)[0]["reason"] == "somebody_else"
    )


def test_a_long_running_identify_sees_a_changed_model(model, probes):
    command = [KFDA, "identify", "-", "--format", "jsonl"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as run:
        for expected in ("p3", None):
            print(probes / "p3/100.png", file=run.stdin, flush=True)
            assert json.loads(run.stdout.readline())["name"] == expected
            if expected:
                kfda_face.forget("p3")
        run.stdin.close()


def test_near_copies_stay_on_one_side(orl, tmp_path):
    plain = shutil.copytree(
        orl, tmp_path / "plain", ignore=shutil.ignore_patterns("[4-9].pgm", "s[34]?")
    )
    copied = shutil.copytree(plain, tmp_path / "copied")
    edits = (
        lambda image: image.resize((69, 84)),
        lambda image: ImageEnhance.Contrast(image).enhance(1.3),
        lambda image: image.rotate(0.5, Image.Resampling.BICUBIC, translate=(1, 0), fillcolor=45),
    )
    for index, path in enumerate(sorted(copied.glob("*/*"))):
        edits[index % 3](Image.open(path)).save(f"{path.with_suffix('')}-edited.jpg", quality=85)
    first, second = (
        kfda_face.evaluate(faces, protocol="random:1", repeats=30)[0] for faces in (plain, copied)
    )
    assert second.accuracy == pytest.approx(first.accuracy, abs=0.03)
    first, second = (kfda_face.train(faces, None).model.estimates for faces in (plain, copied))
    assert second.found == pytest.approx(first.found, abs=0.05)
    listed = [f for f in kfda_face.audit(copied).findings if f.kind == "duplicate"]
    assert len(listed) >= 0.95 * len(list(plain.glob("*/*")))
    assert all(f.files[0].replace("-edited.jpg", ".pgm") == f.files[1] for f in listed)


def test_photos_from_one_sitting_are_not_copies(orl):
    assert kfda_face.evaluate(orl, repeats=1)[0].to_mapping()["duplicates"] == []


def test_one_well_photographed_person_is_nobodys_twin(orl):
    gallery = {"s1": orl / "s1"} | {f"s{n}": orl / f"s{n}/1.pgm" for n in range(2, 6)}
    assert {finding.kind for finding in kfda_face.audit(gallery).findings} == {"few_photos"}


def test_a_scene_that_stays_makes_no_copies(orl, tmp_path):
    backdrop = write_people(tmp_path / "b", crowd(1, 1)) / "p0/0.png"
    scenes = {}
    for person in range(1, 7):
        scene = Image.open(backdrop).resize((800, 600))
        scenes[f"s{person}"] = [scene.copy() for _ in range(2)]
        for n, each in enumerate(scenes[f"s{person}"], 1):
            each.paste(Image.open(orl / f"s{person}/{n}.pgm"), (350, 240))
    assert kfda_face.evaluate(scenes, repeats=1)[0].to_mapping()["duplicates"] == []


def test_an_outsiders_photo_and_a_mixed_folder_are_pointed_out(kfda, tmp_path):
    root = write_people(tmp_path / "faces", crowd(2, 5))
    save_face(root / "p0/oops.png", 30, 0)
    notices = kfda("train", root).stderr
    assert "p0/oops.png is unlike p0's other photos" in notices
    assert [Path(f["files"][0]).name for f in kfda.json("audit", root)] == ["oops.png"]
    run_hint(notices, "kfda forget")
    assert kfda.json("info")["people"] == crowd(2, 5)
    mixed = write_people(tmp_path / "mixed", crowd(4, 2), first_photo=50)
    assert "several people" in kfda("enroll", "x", mixed, "--model", "new.kfda").stderr


def test_a_new_name_changes_no_estimate(tmp_path):
    gallery = {f"p{p}": [face(p // 2 * (p % 3 > 0), 9 * p + n) for n in range(3)] for p in range(9)}
    before = kfda_face.train(gallery).model.estimates
    assert kfda_face.rename("p1", "z").model.estimates == before


def test_slips_are_refused(kfda, model, probes, tmp_path):
    assert "not a name" in kfda("enroll", probes / "p8", probes / "p9", status=2).stderr
    assert "quotes" in kfda("enroll", "Aunt", "Zoë", probes / "p9", status=1).stderr
    for name in ("g1", *(f"IMG_000{n}" for n in range(5))):
        save_face(tmp_path / f"album/{name}.png", 0, 0)
    assert "kfda group" in kfda("train", "album", "--model", "junk.kfda", status=1).stderr


def test_verify_is_true_only_for_yes(model, probes):
    assert kfda_face.verify("p1", probes / "p1")
    assert not kfda_face.verify("p1", [probes / "p1", probes / "p2"])
