import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info

from kmeans_core.base.threads import one_blas_thread, parallel_map, thread_count


def test_answers_keep_their_order_also_when_calls_nest():
    table = parallel_map(lambda i: parallel_map(lambda j: i * j, range(20)), range(20))
    assert table == [[i * j for j in range(20)] for i in range(20)]


def test_an_error_on_any_thread_reaches_the_caller():
    caller, together = threading.current_thread(), threading.Barrier(3, timeout=10)

    def work(item):
        together.wait()
        if threading.current_thread() is not caller:
            raise KeyError(item)

    with thread_count(3), pytest.raises(KeyError):
        parallel_map(work, range(3))


def test_a_call_does_not_queue_behind_another():
    busy, release = threading.Barrier(4, timeout=10), threading.Event()

    def hold(item):
        busy.wait()
        return release.wait(10)

    with thread_count(2), ThreadPoolExecutor(2) as others:
        held = [others.submit(parallel_map, hold, range(count)) for count in (2, 1)]
        busy.wait()
        assert parallel_map(abs, [-1, -2]) == [1, 2]
        release.set()
        assert all(all(call.result()) for call in held)


def test_the_blas_limit_lasts_until_the_last_holder_leaves():
    def limits():
        return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]

    before, first, second = limits(), one_blas_thread(), one_blas_thread()
    if not before:
        pytest.skip("this NumPy has no BLAS whose threads can be limited")
    first.__enter__()
    second.__enter__()
    first.__exit__(None, None, None)
    assert 1 in limits()
    with ThreadPoolExecutor(1) as other_thread:
        other_thread.submit(second.__exit__, None, None, None).result()
    assert limits() == before
