import os
import threading
import time

import pandas as pd
import pytest

import nutrispec
from nutrispec.parallel import cluster, parallel_map


@pytest.fixture
def workers(monkeypatch):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setenv("NUTRISPEC_JOBS", "-1")
    loopback = {
        "host": "127.0.0.1",
        "dashboard_address": "127.0.0.1:0",
        "worker_dashboard_address": "127.0.0.1:0",
    }
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **loopback) as started:
        yield started


def test_local_workers_keep_the_order(monkeypatch):
    monkeypatch.setenv("NUTRISPEC_JOBS", "2")
    assert list(parallel_map(abs, range(-20, 0), "")) == list(range(20, 0, -1))


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_long_files_are_predicted_alike_by_several_threads(
    suffix, mixtures, mixture_model, tmp_path, monkeypatch
):
    monkeypatch.setenv("NUTRISPEC_JOBS", "2")
    scans = mixtures(30_000, seed=1)
    getattr(scans, f"to_{suffix}")(path := tmp_path / f"scans.{suffix}", index=False)
    blocks = list(mixture_model.predict_blocks(path))
    assert len(blocks) > 6
    pd.testing.assert_frame_equal(pd.concat(blocks, ignore_index=True), mixture_model.predict(scans))


def test_a_cluster_gives_the_local_result_though_a_worker_is_killed(
    workers, mixtures, mixture_model, tmp_path
):
    def busy():
        return [worker for worker in workers.scheduler.workers.values() if worker.processing]

    def kill_a_busy_worker():
        deadline = time.monotonic() + 60
        while not busy() and time.monotonic() < deadline:
            time.sleep(0.01)
        killed.append(busy()[0].pid)
        os.kill(killed[0], 9)

    killed, data = [], mixtures()
    pd.concat([mixtures(500, seed=1)] * 30).to_csv(scans := tmp_path / "scans.csv", index=False)
    killer = threading.Thread(target=kill_a_busy_worker)
    killer.start()
    with cluster(workers.scheduler_address):
        remote = nutrispec.evaluate(data, methods=["pls"]).predictions, mixture_model.predict(scans)
        processes = set(parallel_map(lambda _: os.getpid(), range(4), ""))
    killer.join()
    assert killed
    assert os.getpid() not in processes
    pd.testing.assert_frame_equal(remote[0], nutrispec.evaluate(data, methods=["pls"]).predictions, rtol=1e-6)
    pd.testing.assert_frame_equal(remote[1], mixture_model.predict(scans))
