"""Limits, signals and permissions, as other systems and other users bring them."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import filelock
import pytest

import kfda_face
from kfda_face.base import atomic, free_memory


@pytest.mark.parametrize(
    ("membership", "top", "names"),
    [
        ("0::/jobs/7", "", ("memory.max", "memory.current", "inactive_file")),
        (
            "4:cpu,memory:/jobs/7",
            "memory",
            ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
        ),
    ],
)
def test_free_memory_is_what_the_tightest_cgroup_has_left(
    membership, top, names, tmp_path, monkeypatch
):
    limit, used, reclaimable = names
    for group, allowed in (("", "max"), ("jobs", 9000), ("jobs/7", 50_000)):
        (folder := tmp_path / top / group).mkdir(exist_ok=True)
        (folder / limit).write_text(f"{allowed}\n")
        (folder / used).write_text("5000\n")
        (folder / "memory.stat").write_text(f"anon 4700\n{reclaimable} 300\n")
    Path("cgroup").write_text(f"{membership}\n")
    monkeypatch.setattr(free_memory, "MEMBERSHIP", Path("cgroup"))
    monkeypatch.setattr(free_memory, "CGROUPS", tmp_path)
    assert free_memory.available_bytes() == 4300


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGHUP])
def test_no_worker_outlives_its_parent(stop):
    code = """
import time, kfda_face
for _ in kfda_face.Workers(2).map(time.sleep, [0, 600, 600], "nap", processes_from=2):
    print("started", flush=True)"""
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as run:
        assert run.stdout.readline() == b"started\n"
        run.send_signal(stop)
        assert run.communicate(timeout=60)[0] == b""  # It ends when nobody holds the pipe.


def test_a_read_only_model_is_left_alone(kfda, model, faces):
    before = model.read_bytes()
    model.chmod(0o444)
    for command in (["forget", "p0"], ["train", faces, "--force"]):
        assert "read-only" in kfda(*command, status=1).stderr
    assert model.read_bytes() == before


def test_another_users_lock_file_is_named(model, monkeypatch):
    def refuse(lock, **_):
        raise PermissionError(13, "Permission denied", lock.lock_file)

    monkeypatch.setattr(filelock.FileLock, "acquire", refuse)
    with pytest.raises(kfda_face.KfdaError, match=r"\.model\.kfda\.lock.*delete that file"):
        kfda_face.forget("p0")


def test_replacing_a_file_that_a_reader_holds_is_tried_again(monkeypatch):
    replace, refusals = os.replace, [PermissionError(13, "Access is denied")] * 3

    def as_on_windows(source, target):
        if refusals:
            raise refusals.pop()
        replace(source, target)

    monkeypatch.setattr(os, "replace", as_on_windows)
    atomic.write_whole(Path("file"), b"new")
    assert (Path("file").read_bytes(), os.listdir()) == (b"new", ["file"])
