"""A library that crashes, panics or spins ends in a message, and Cancel ends its work."""

import os
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT, Cancelled
from kmeans_core.tables.formats import isolated
from kmeans_core.tables.read import read_table


@pytest.mark.parametrize("name", ["damaged_panics.xls", "damaged_spins.xls"])
def test_a_damaged_workbook_gets_a_message(name, cases):
    with pytest.raises(UserError, match="damaged"):
        read_table(cases / "reading" / name)
    assert read_table(cases / "reading/percent.xlsx").n_rows == 40


SPIN = sum, range(10**15)  # one call in C, which never gives up Python's lock


def test_cancel_ends_a_library_that_spins(cancel_after):
    with isolated.run_isolated(0, SILENT) as child:
        pid = child.call(os.getpid)  # the process that the next reader will be given
    with pytest.raises(Cancelled), isolated.run_isolated(0, cancel_after(5)) as child:
        child.call(*SPIN)
    assert not psutil.pid_exists(pid)


def test_a_library_that_spins_is_given_up(monkeypatch):
    monkeypatch.setattr(isolated, "LEAST_SECONDS", 0.2)
    with pytest.raises(isolated.LibraryFailed), isolated.run_isolated(0, SILENT) as child:
        child.call(*SPIN)


@pytest.mark.parametrize(
    "call", [(os._exit, 3), (sys.exit,), (exec, "x = b'x' * 2**28\nwhile True: pass")]
)
def test_a_crash_or_too_much_memory_is_a_failure(call, monkeypatch):
    monkeypatch.setattr(isolated, "_LEAST_MEMORY", 1 << 28)
    monkeypatch.setattr(isolated, "LEAST_SECONDS", 1e4)
    with pytest.raises(isolated.LibraryFailed), isolated.run_isolated(0, SILENT) as child:
        child.call(*call)


def test_waiting_is_not_spinning_and_printing_does_no_harm(monkeypatch):
    with isolated.run_isolated(0, SILENT) as child:
        assert child.call(os.write, 1, b"noise") == 5
        monkeypatch.setattr(isolated, "LEAST_SECONDS", 0.05)
        assert child.call(time.sleep, 0.2) is None
        with pytest.raises(ValueError, match="invalid literal"):
            child.call(int, "x")


def test_the_bundles_script_answers_as_python_does(monkeypatch):
    script, start = Path(__file__).parents[3] / "packaging/launch.py", subprocess.Popen
    monkeypatch.setattr(isolated, "_idle", [])
    monkeypatch.setattr(
        subprocess, "Popen", lambda words, **how: start([words[0], script, *words[1:]], **how)
    )
    with isolated.run_isolated(1 << 30, SILENT) as child:
        assert child.call(eval, "__import__('sys').argv[0]") == str(script)
