"""Dask clusters that are small, empty or failing, all on loopback."""

import os
import time

import pytest

from kfda_face import KfdaError, Workers
from kfda_face.base import dask_client

distributed = pytest.importorskip("distributed")


def local_cluster(workers, **options):
    return distributed.LocalCluster(
        n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, **options
    )


def test_one_worker_does_all_the_work_and_a_task_that_kills_it_ends_the_run():
    with (
        local_cluster(1, scheduler_kwargs={"allowed_failures": 0}) as small,
        Workers(scheduler=small.scheduler_address) as workers,
    ):
        assert os.getpid() not in set(workers.map(lambda _: os.getpid(), range(20), "item"))
        with pytest.raises(KfdaError, match="killed every Dask worker"):
            list(workers.map(os._exit, [1], "item"))


def test_no_workers_is_said_plainly(monkeypatch):
    monkeypatch.setattr(dask_client, "PATIENCE", 2)
    with local_cluster(0) as empty, pytest.raises(KfdaError, match=r"no workers.*dask worker"):
        list(Workers(scheduler=empty.scheduler_address).map(abs, [1], "item"))


def test_a_lost_scheduler_is_said_plainly(monkeypatch):
    monkeypatch.setattr(dask_client, "PATIENCE", 2)
    with local_cluster(1) as doomed, Workers(scheduler=doomed.scheduler_address) as workers:
        results = workers.map(time.sleep, [0.01] * 500, "item")
        next(results)
        doomed.close()
        with pytest.raises(KfdaError, match="was lost"):
            list(results)
