import json
import os
import subprocess
import sys
import threading
import time
from itertools import count, islice
from pathlib import Path

import pytest

import kfda_face
from kfda_face import Workers
from tests.conftest import KFDA
from tests.generated import crowd, write_people


def test_work_that_holds_the_gil_gets_processes_once_there_is_enough():
    def where(_):
        return os.getpid(), threading.get_ident()

    here = where(0)
    assert set(Workers(2).map(where, range(9), "item", processes_from=10)) == {here}
    assert here[0] not in dict(Workers(2).map(where, range(10), "item", processes_from=10))
    threads = set(Workers(2).map(where, range(10), "item"))
    assert (here in threads, set(dict(threads))) == (False, {here[0]})


def test_work_streams_from_an_endless_iterator():
    assert list(islice(Workers(2).map(abs, count(-1, -1), "item"), 3)) == [1, 2, 3]


def test_results_do_not_depend_on_the_workers(faces):
    def scores(workers):
        with workers:
            (result,) = kfda_face.evaluate(faces, protocol="open-set:3", workers=workers)
        return result.to_mapping(), result.scores.matrix.tolist()

    assert scores(Workers(1)) == scores(Workers(2)) == scores(Workers(3))


def test_progress_goes_to_stderr(capsys, monkeypatch):
    monkeypatch.setattr("kfda_face.base.workers.PROGRESS_AFTER", -1)
    assert list(Workers(1, progress=True).map(abs, range(5), "photo")) == [0, 1, 2, 3, 4]
    printed = capsys.readouterr()
    assert (printed.out, "photo/s" in printed.err) == ("", True)


@pytest.fixture
def cluster(tmp_path):
    """A scheduler and two worker processes on loopback."""
    distributed = pytest.importorskip("distributed")
    file, loopback = tmp_path / "scheduler.json", ["--host", "127.0.0.1", "--no-dashboard"]
    dask, shared = (
        [sys.executable, "-m", "dask"],
        ["--scheduler-file", file, "--dashboard-address", "127.0.0.1:0"],
    )
    processes = [subprocess.Popen([*dask, "scheduler", "--port", "0", *loopback, *shared])]
    worker = [*dask, "worker", "--nthreads", "1", "--no-nanny", *loopback, *shared]
    processes += [subprocess.Popen(worker, cwd=Path.home()) for _ in range(2)]
    try:
        with distributed.Client(scheduler_file=file, timeout=120, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
            yield client, processes[1]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_cluster_that_loses_a_worker_gives_the_local_results(kfda, cluster, faces, tmp_path):
    client, victim = cluster
    write_people(tmp_path / "many", crowd(40, 10))
    arguments = ["evaluate", "many", "--protocol", "loo", "--format", "json"]
    remote = ["--scheduler", client.scheduler.address]
    with subprocess.Popen([KFDA, *arguments, *remote], stdout=subprocess.PIPE, text=True) as run:
        deadline = time.monotonic() + 120
        while run.poll() is None and not (
            len(busy := client.processing()) == 2 and all(busy.values())
        ):
            if time.monotonic() > deadline:
                run.kill()
            time.sleep(0.002)
        assert run.poll() is None
        victim.kill()
        output = run.communicate(timeout=240)[0]
    assert json.loads(output) == json.loads(kfda(*arguments).stdout)
    assert kfda.json("tune", faces, *remote) == kfda.json("tune", faces, "--force")


def test_a_worker_ends_with_its_parent_where_its_parent_id_never_changes():
    """As on Windows."""
    with subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE) as parent:
        script = (
            f"import os, time; os.getppid = lambda: {parent.pid}\n"
            "from kfda_face.base.workers import end_with_parent\n"
            f"end_with_parent({parent.pid}); print(flush=True); time.sleep(60)"
        )
        with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as worker:
            worker.stdout.readline()
            assert worker.poll() is None
            parent.communicate(b"\n")
            assert worker.wait(30) == 1
