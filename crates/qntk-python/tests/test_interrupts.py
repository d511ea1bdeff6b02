import os
import signal
import threading
import time

import numpy as np
import pytest
import qntk

pytestmark = pytest.mark.skipif(not os.path.isdir("/proc/self/task"), reason="counts threads")


def threads():
    return set(os.listdir("/proc/self/task"))


def interrupt(job):
    """Interrupts a job from a Python thread, which can run only if the job frees the GIL.

    Returns the threads that were started meanwhile.
    """
    before = threads()
    timer = threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT))
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            timer.start()
            job()
    finally:
        timer.cancel()
        timer.join()
        signal.signal(signal.SIGINT, handler)
    return threads() - before - {str(timer.native_id)}


def wait_for(started):
    deadline = time.monotonic() + 120
    while threads() & started:
        assert time.monotonic() < deadline, "the work goes on"
        time.sleep(0.02)


def test_ctrl_c_ends_sampling(small):
    model, X = small
    wait_for(interrupt(lambda: qntk.kernel(model, X=X, method="sample", samples=2**40)))
    assert qntk.kernel(model, X=X).method == "exact"


def test_ctrl_c_does_not_wait_for_a_solve():
    X = np.random.default_rng(0).normal(size=(1800, 20))
    classical = {"features": "rf", "activation": "relu", "width": 2000, "threads": 1}
    started = interrupt(lambda: qntk.audit(train=X, labels=X[:, 0], hide=[0], **classical))
    assert started, "the call returned only after its thread had ended"
    wait_for(started)
