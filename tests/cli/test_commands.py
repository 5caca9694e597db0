"""train, identify, verify and info, as a user runs them."""

import csv
import io
import json
import os
import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

import kfda_face
from kfda_face.cli.main import COMMANDS
from tests.conftest import KFDA
from tests.generated import crowd, save_face, write_people


def test_train_then_identify(kfda, faces, probes):
    summary = kfda("train", faces).stdout
    for fact in (
        "8 people, 48 photos",
        "crops",
        "Enrolled people found: 100.0%",
        "Strangers named",
    ):
        assert fact in summary
    records = kfda.json("identify", probes, "--top", 3)
    assert [r["name"] for r in records] == [f"p{i // 2}" for i in range(16)] + [None] * 4
    first = records[0]
    assert list(first)[:9] == [
        "file",
        "status",
        "name",
        "score",
        "box",
        "candidates",
        "error",
        "width",
        "height",
    ]
    assert (first["file"], first["status"], first["box"]) == (f"{probes}/p0/100.png", "known", None)
    scores = [candidate["score"] for candidate in first["candidates"]]
    assert first["score"] == scores[0] > scores[1] >= scores[2]


def test_formats_agree(kfda, model, probes):
    records = kfda.json("identify", probes)
    lines = kfda("identify", probes, "--format", "jsonl").stdout.splitlines()
    rows = csv.DictReader(io.StringIO(kfda("identify", probes, "--format", "csv").stdout))
    assert [*map(json.loads, lines)] == records
    assert [float(row["score"]) for row in rows] == [record["score"] for record in records]
    assert kfda("identify", probes).stdout.splitlines()[1].split()[:2] == ["known", "p0"]


def test_a_probe_scores_the_same_alone_and_in_any_batch(model, probes):
    paths = sorted(probes.glob("*/*"))
    alone = [kfda_face.identify(path, top=8)[0] for path in paths]
    assert kfda_face.identify(paths, top=8) == alone == kfda_face.identify(paths[::-1], top=8)[::-1]


def test_the_order_of_files_does_not_matter(faces):
    lines = [f"{path};{path.parent.name}" for path in sorted(faces.glob("*/*"))]
    for name, order in (("a", lines), ("b", lines[::-1])):
        Path(f"{name}.txt").write_text("\n".join(order))
        kfda_face.train(f"{name}.txt", f"{name}.kfda")
    assert Path("a.kfda").read_bytes() == Path("b.kfda").read_bytes()


def test_a_gallery_of_copies_trains(kfda, tmp_path):
    for name in ("a/1.png", "a/2.png", "b/1.png"):
        save_face(tmp_path / "faces" / name, 0, 0)
    done = kfda("train", "faces")
    assert "filed under several people" in done.stderr
    assert "too few" in done.stdout
    assert kfda.json("identify", save_face(tmp_path / "x.png", 1, 0))[0]["status"] == "unknown"


def test_train_replaces_only_what_loses_nothing(kfda, model, faces, tmp_path):
    Path("notes.txt").write_text("precious")
    assert "--force" in kfda("train", faces, "--model", "notes.txt", status=1).stderr
    assert Path("notes.txt").read_text() == "precious"
    assert "other settings: degree = 2" in kfda("train", faces, "--degree", 3).stderr
    fewer = write_people(tmp_path / "fewer", crowd(7, 2))
    assert "p7" in kfda("train", fewer, status=1).stderr
    assert "p7" in kfda_face.load(model).people
    kfda("train", fewer, "--force")
    assert "p7" not in kfda_face.load(model).people


def test_verify_answers_by_exit_status(kfda, model, probes):
    assert kfda.json("verify", "p1", probes / "p1")[0]["name"] == "p1"
    wrong = kfda.json("verify", "p1", probes / "p1/100.png", probes / "p2/100.png", status=1)[1]
    assert (wrong["status"], wrong["candidates"][0]["name"]) == ("unknown", "p2")
    assert wrong["score"] < wrong["candidates"][0]["score"]
    kfda("verify", "p1", probes / "p9", status=1)
    kfda("verify", "p1", probes / "p1", "missing.png", status=2)
    kfda("verify", "p1", probes / "p1", "--model", "missing.kfda", status=2)
    assert "Did you mean 'p1'" in kfda("verify", "P1", probes / "p1", status=2).stderr


def test_info(kfda, model):
    record = kfda.json("info", "--photos")
    assert (record["format_version"], record["people"]) == (3, crowd(8, 6))
    assert record["estimates"]["found"] == 1
    assert "p0/0.png" in [photo["source"] for photo in record["photos"]]
    assert "false_accept" in kfda("info").stdout


def test_stdin_answers_each_line_before_the_next(model, probes):
    command = [KFDA, "identify", "-", "--format", "jsonl"]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        for person in ("p3", "p5"):
            print(probes / person / "100.png", file=process.stdin, end="\r\n", flush=True)
            assert json.loads(process.stdout.readline())["name"] == person
        process.stdin.close()
    assert process.returncode == 0


def test_head_and_a_full_disk_cause_no_traceback(model, probes):
    command = shlex.join([KFDA, "identify", *[str(probes)] * 100])
    done = subprocess.run(f"{command} | head -1", shell=True, capture_output=True, text=True)
    assert (done.stdout.split()[0], done.stderr) == ("status", "")
    if os.path.exists("/dev/full"):
        done = subprocess.run(f"{command} >/dev/full", shell=True, capture_output=True, text=True)
        assert (done.returncode, done.stderr.count("\n")) == (1, 1)


def test_odd_names_survive_any_terminal(kfda, tmp_path):
    names = ['Doe, "J"', "=1+1", "李雷", "red\x1b[31m", os.fsdecode(b"caf\xe9")]
    write_people(tmp_path / "faces", dict.fromkeys(names, 2))
    ascii_only = {"PYTHONIOENCODING": "ascii"}
    kfda("train", "faces", env=ascii_only)
    assert {r["name"] for r in kfda.json("identify", "faces", env=ascii_only)} == set(names)
    for command in (["identify", "faces"], ["info"], ["audit", "faces"]):
        table = kfda(*command, env=ascii_only).stdout
        assert "\x1b" not in table
        assert "red\\x1b[31m" in table
    rows = csv.DictReader(io.StringIO(kfda("identify", "faces", "--format", "csv").stdout))
    assert {row["name"] for row in rows} >= {'Doe, "J"', "'=1+1", "李雷"}


def test_naming_a_crop_loads_no_heavy_library(kfda, model, probes):
    log = kfda("identify", probes / "p0", env={"PYTHONPROFILEIMPORTTIME": "1"}).stderr
    loaded = {line.split("|")[-1].strip().split(".")[0] for line in log.splitlines()}
    assert "numpy" in loaded
    assert not loaded & {
        "scipy",
        "skimage",
        "joblib",
        "matplotlib",
        "sklearn",
        "filelock",
        "onnxruntime",
    }


def test_an_approximate_model_works_in_every_command(kfda, faces, probes):
    assert "Nyström" in kfda("train", faces, "--exact-limit", 30, "--landmarks", 20).stdout
    kfda("enroll", "p8", probes / "p8")
    kfda("forget", "p0")
    assert kfda.json("info")["landmarks"] == 20
    names = [record["name"] for record in kfda.json("identify", probes)]
    assert names == [None] * 2 + [f"p{i // 2}" for i in range(2, 18)] + [None] * 2


# `weights` needs the network, and `review` runs until it is stopped.
@pytest.mark.parametrize("command", [c for c in COMMANDS if c not in ("weights", "review")])
def test_the_examples_in_help_run(kfda, command, tmp_path):
    write_people(tmp_path / "faces", {"alice": 4, "bob": 4, "carol": 4})
    shutil.move("faces/alice/1.png", "faces/alice/1.jpg")
    write_people(tmp_path / "album", {"x": 1}, first_photo=20)
    save_face(tmp_path / "photo.jpg", 0, 30)
    kfda_face.train("faces")
    examples = kfda(command, "--help").stdout.split("Example:\n")[1].split("\n\n")[0]
    path = f"{Path(KFDA).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["sh", "-ec", examples], check=True, env=os.environ | {"PATH": path})
