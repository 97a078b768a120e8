"""The interpreter outlives whatever happens in Go."""

import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from vgauss import BayesianRegressor, GPRegressor, _bridge


def test_a_panic_is_an_exception(numbers):
    with pytest.raises(RuntimeError, match="failed inside"):
        _bridge.call("summary", Of=-1)
    assert BayesianRegressor().fit(*numbers).converged_


def test_ctrl_c_interrupts_a_fit(numbers):
    X = np.random.default_rng(0).normal(size=(20_000, 10))
    model = GPRegressor(likelihood="student_t", inducing=2000)  # takes minutes
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores Ctrl-C
    threading.Timer(0.3, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(X, np.sin(X).sum(axis=1))
    used = time.process_time()
    time.sleep(0.3)
    assert time.process_time() - used < 0.15, "Go is still working"
    assert BayesianRegressor().fit(*numbers).converged_


@pytest.mark.filterwarnings("ignore:.*fork")
def test_use_after_a_fork_raises(numbers):
    model = BayesianRegressor().fit(*numbers)
    child = os.fork()
    if child == 0:
        signal.alarm(30)
        try:
            model.predict(numbers[0])
        except RuntimeError as error:
            del model
            os._exit(0 if "forked" in str(error) else 1)
        finally:
            os._exit(1)
    assert os.waitpid(child, 0)[1] == 0


def test_threads_share_a_model(numbers):
    X, y = numbers
    model = BayesianRegressor().fit(X, y)
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(model.predict, [X] * 100))
    assert_array_equal(found, [model.predict(X)] * 100)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_pool_works_or_raises(numbers):
    X, y = numbers
    model = BayesianRegressor().fit(X, y)
    with multiprocessing.get_context("fork").Pool(1) as pool, pytest.raises(RuntimeError, match="forked"):
        pool.apply_async(model.predict, [X]).get(timeout=30)
    with multiprocessing.get_context("spawn").Pool(1) as pool:
        assert_array_equal(pool.apply_async(model.predict, [X]).get(timeout=60), model.predict(X))
