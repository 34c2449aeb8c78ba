import os
import threading
import time

import numpy as np
import pandas as pd
import pytest
from threadpoolctl import threadpool_limits

import nutrispec
from nutrispec.parallel import cluster, parallel_map, thread_map, threads_for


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


@pytest.mark.parametrize(("blas", "jobs", "expected"), [(2, "-1", 2), (2, "1", 1), (1, "-1", 1)])
def test_a_small_fit_takes_only_the_threads_that_it_is_allowed(monkeypatch, blas, jobs, expected):
    monkeypatch.setenv("NUTRISPEC_JOBS", jobs)
    together = threading.Barrier(expected, timeout=20)

    def step(_):
        together.wait()
        assert np.geterr()["divide"] == "raise"
        return {threading.get_ident(), *thread_map(lambda _: threading.get_ident(), range(3))}

    with threadpool_limits(blas, "blas"), threads_for(100), np.errstate(divide="raise"):
        assert len(set().union(*thread_map(step, range(4)))) == expected


@pytest.mark.parametrize("method", ["auto", "pls"])
def test_threads_do_not_change_a_model(monkeypatch, mixtures, method):
    table = mixtures(90).assign(lot=np.arange(90) // 30)
    identities = set()
    for jobs in "12":
        monkeypatch.setenv("NUTRISPEC_JOBS", jobs)
        with threadpool_limits(2, "blas"):
            identities.add(nutrispec.train(table, method=method, batch="lot").identity)
    assert len(identities) == 1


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
