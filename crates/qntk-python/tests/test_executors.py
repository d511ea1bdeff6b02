import multiprocessing
import os
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest
import qntk
from distributed import Client, LocalCluster
from numpy.testing import assert_equal


@pytest.mark.parametrize(
    ("method", "samples", "shards"),
    [("sample", 5001, 3), ("sample", 40, 7), ("statevector", 50, None)],
)
def test_threads_give_the_same_bits(small, method, samples, shards):
    model, X = small
    settings = {"method": method, "samples": samples, "seed": 5}
    with ThreadPoolExecutor(2) as executor:
        for job, arguments in [
            (qntk.kernel, (X,)),
            (qntk.kernel, (X[:5], X[5:])),
            (qntk.predict, (X[:3], X[:3, 0], X[3:])),
        ]:
            split = job(model, None, *arguments, executor=executor, shards=shards, **settings)
            assert_equal(vars(split), vars(job(model, None, *arguments, **settings)))


def test_processes_give_the_same_bits_and_errors(small):
    model, X = small
    with ProcessPoolExecutor(2, mp_context=multiprocessing.get_context("spawn")) as executor:
        for method in "auto", "sample":
            split = qntk.kernel(model, X=X, method=method, executor=executor)
            assert_equal(vars(split), vars(qntk.kernel(model, X=X, method=method)))
        with pytest.raises(qntk.Error, match="takes no samples"):
            qntk.kernel(model, X=X, executor=executor, method="exact")
        with pytest.raises(qntk.Error, match="give a number of samples"):
            qntk.kernel(model, X=X, executor=executor, epsilon=0.1)


def test_bad_labels_are_refused_before_any_shard(small):
    model, X = small
    executor = ThreadPoolExecutor()
    executor.shutdown()
    with pytest.raises(qntk.Error, match="one label for each row"):
        qntk.predict(model, None, X, [1, 2], X, executor=executor)


def test_dask_gives_the_same_bits_even_if_a_worker_is_killed(small, tmp_path):
    model, X = small
    settings = {"method": "sample", "samples": 100_000}
    local = vars(qntk.kernel(model, X=X, **settings))
    marker = tmp_path / "sampling"

    def stall_in_third_shard():
        from qntk import _native

        shard, calls = _native.shard, []

        def stalling(*arguments):
            calls.append(None)
            if len(calls) == 3:
                marker.touch()
                time.sleep(600)
            return shard(*arguments)

        _native.shard = stalling
        return os.getpid()

    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            local_directory=tmp_path,
        ) as cluster,
        Client(cluster, set_as_default=False) as client,
    ):
        assert_equal(vars(qntk.kernel(model, X=X, executor=client, **settings)), local)

        # The stalled shard never ends by itself, so the result shows that it was run again.
        victim = cluster.workers[0].worker_address
        pid = client.run(stall_in_third_shard, workers=[victim])[victim]
        finished = threading.Event()

        def kill():
            while not finished.wait(0.02):
                if marker.exists():
                    return os.kill(pid, 9)

        threading.Thread(target=kill).start()
        try:
            survived = qntk.kernel(model, X=X, executor=client, shards=32, **settings)
        finally:
            finished.set()
        assert marker.exists()
        assert_equal(vars(survived), local)
