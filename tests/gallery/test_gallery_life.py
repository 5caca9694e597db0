"""enroll, forget and audit, and never losing a model."""

import os
import resource
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import kfda_face
from tests.conftest import KFDA
from tests.generated import crowd, save_face, write_people


def assert_same(first, second, probes):
    assert first.estimates == second.estimates
    assert kfda_face.identify(probes, first, top=9) == kfda_face.identify(probes, second, top=9)


def test_enrolling_equals_training_from_scratch(kfda, model, faces, probes, tmp_path):
    copy = shutil.copytree(faces, tmp_path / "copy")
    for person in ("p5", "p0", "p7", "p1", "p2", "p6", "p3", "p4"):
        kfda_face.enroll(person, copy / person, "grown.kfda")
        shutil.rmtree(copy / person)
    assert_same(kfda_face.load("grown.kfda"), kfda_face.load(model), probes)


def test_forgetting_equals_never_having_known(kfda, faces, probes, tmp_path):
    kfda("train", faces, "--model", "never.kfda")
    copy = shutil.copytree(faces, tmp_path / "copy")
    shutil.copytree(probes / "p9", copy / "Wilhelmina")
    before = kfda_face.train(copy).model
    shutil.rmtree(copy)
    kfda("forget", "Wilhelmina")
    content = Path("model.kfda").read_bytes()
    assert content == Path("never.kfda").read_bytes()
    assert b"Wilhelmina" not in content
    for photo, descriptor in before.entries():
        assert (descriptor.tobytes() in content) == (photo.person != "Wilhelmina")


def test_forgetting_single_photos_and_then_everyone(kfda, model, faces):
    kfda("forget", "p0", "--photo", "1.png", "--photo", faces / "p0/2.png")
    kfda("forget", "--photo", "p1/3.png")
    assert kfda.json("info")["people"] == crowd(8, 6) | {"p0": 4, "p1": 5}
    assert "several photos" in kfda("forget", "--photo", "4.png", status=1).stderr
    another = save_face(Path("other/p2/1.png"), 2, 77)
    assert "no such photo" in kfda("forget", "--photo", another, status=1).stderr
    assert "Nobody named 'p99'" in kfda("forget", "p1", "p99", status=1).stderr
    assert "deleted" in kfda("forget", *crowd(8, 6)).stdout
    assert not model.exists()


def test_enrolling_a_photo_again_changes_nothing(kfda, model, faces):
    before = model.read_bytes()
    assert "already enrolled" in kfda("enroll", "p0", faces / "p0/1.png").stderr
    assert model.read_bytes() == before


def test_enroll_points_out_a_lookalike(kfda, model, probes):
    assert "looks like p2" in kfda("enroll", "newcomer", probes / "p2").stderr
    assert "is unlike p0" in kfda("enroll", "p0", probes / "p8").stderr
    assert "not a name" in kfda("enroll", "a.JPG", probes / "p8", status=2).stderr
    assert "looks like" not in kfda("enroll", "other", probes / "p9").stderr


def test_enroll_cannot_change_settings(kfda, model, probes):
    assert "other settings" in kfda("enroll", "x", probes / "p9", "--degree", 3, status=2).stderr


def test_train_keeps_enrolled_photos_safe(kfda, model, faces, probes, tmp_path):
    kfda("enroll", "p0", probes / "p0/100.png")
    assert "Kept 1 answer" in kfda("train", faces).stderr
    assert kfda.json("info")["people"]["p0"] == 7
    shutil.copy(probes / "p0/100.png", shutil.copytree(faces, tmp_path / "copy") / "p0/renamed.png")
    kfda("train", "copy")
    assert kfda.json("info")["people"]["p0"] == 7


def test_four_enrolls_at_once_all_take_effect(model, probes, tmp_path):
    photos = [save_face(tmp_path / f"{n}.png", 20 + n, 0) for n in range(4)]
    running = [subprocess.Popen([KFDA, "enroll", f"new{n}", photos[n]]) for n in range(4)]
    while any(process.poll() is None for process in running):
        assert kfda_face.identify(probes / "p0/100.png")[0].name == "p0"
    assert {f"new{n}" for n in range(4)} <= set(kfda_face.load(model).people)


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_stopped_write_leaves_the_old_model_and_no_lasting_copy(
    kfda, model, step, stop, tmp_path
):
    before = model.read_bytes()
    code = f"""
import os, signal
signal.signal(signal.SIGINT, signal.default_int_handler)
os.{step} = lambda *_: signal.raise_signal({stop.value})
from kfda_face.cli.main import main
main()"""
    done = subprocess.run(
        [sys.executable, "-c", code, "forget", "p0"], capture_output=True, text=True
    )
    assert done.returncode in (-9, 130)
    assert "Traceback" not in done.stderr
    assert model.read_bytes() == before
    kfda("forget", "p1")
    assert [path.name for path in tmp_path.iterdir() if path.stat().st_size > 100] == [model.name]


def test_a_full_disk_leaves_the_old_model(kfda, model, tmp_path):
    before = model.read_bytes()

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (10_000, 10_000))

    assert "unchanged" in kfda("forget", "p0", status=1, preexec_fn=limit).stderr
    assert model.read_bytes() == before
    assert not list(tmp_path.glob(".*draft"))


def test_a_model_is_private_and_links_are_followed(kfda, model):
    os.chmod(model, 0o644)
    Path("link.kfda").symlink_to(model)
    kfda("forget", "p0", "--model", "link.kfda", umask=0)
    assert model.stat().st_mode & 0o777 == 0o600
    assert "p0" not in kfda_face.load(model).people


def test_audit_finds_each_kind_of_mistake(kfda, tmp_path):
    root = write_people(tmp_path / "faces", crowd(14, 6))
    assert kfda.json("audit", root) == []
    (root / "p0/0.png").rename(root / "p1/moved.png")
    shutil.copy(root / "p2/0.png", root / "p2/copy.png")
    save_face(root / "p3/shared.png", 40, 0)
    save_face(root / "p4/shared.png", 40, 0)
    save_face(root / "lonely/0.png", 41, 0)
    (root / "p6/broken.jpg").touch()
    for photo in range(10, 15):
        save_face(root / f"twin/{photo}.png", 5, photo)
    findings = kfda.json("audit", root, "--report", "sheet")
    assert sorted(
        (f["kind"], *f["people"], *(Path(p).name for p in f["files"])) for f in findings
    ) == [
        ("duplicate", "p2", "0.png", "copy.png"),
        ("few_photos", "lonely"),
        ("mislabelled", "p1", "p0", "moved.png"),
        ("same_person", "p5", "twin"),
        ("two_names", "p3", "p4", "shared.png", "shared.png"),
        ("unusable", "p6", "broken.jpg"),
    ]
    assert Path("sheet/index.html").read_text().count("data:image/jpeg") > 10


def test_audit_finds_moved_orl_photos(orl, tmp_path):
    root = shutil.copytree(orl, tmp_path / "orl")
    for n in range(1, 11):
        (root / f"s{4 * n}/{n}.pgm").rename(root / f"s{3 * n + 1 + (n == 1)}/moved.pgm")
    names = [Path(finding.files[0]).name for finding in kfda_face.audit(root).findings]
    assert names.count("moved.pgm") >= 9
    assert len(names) - names.count("moved.pgm") <= 2
