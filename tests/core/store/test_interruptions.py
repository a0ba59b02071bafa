"""A killed process and a disk that takes no more leave the earlier file whole."""

import subprocess
import sys

import pytest

from kmeans_core.store.project import Project, save_project

WRITER = """
import resource, sys
from pathlib import Path
from kmeans_core import UserError, export
from kmeans_core.base.progress import Progress
from kmeans_core.store.apply import apply_to_file
from kmeans_core.store.model_file import load_model, save_model
from kmeans_core.store.project import load_project, save_project

mishap, source, *jobs = sys.argv[1:]
project, model = load_project(source), load_model(source)

class Stall(Progress):
    def check(self):
        files = target.parent.iterdir()
        if mishap == "kill" and any(file != target and file.stat().st_size for file in files):
            print("writing", flush=True)
            sys.stdin.read()

work = {
    "save": lambda: save_project(project, target, Stall()),
    "model": lambda: save_model(project.result, target),
    "export": lambda: export(project.result, target, progress=Stall()),
    "apply": lambda: apply_to_file(model, project.table.input.path, target, progress=Stall()),
}
if mishap == "full":
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
for target in map(Path, jobs):
    try:
        work[target.stem]()
    except UserError as error:
        print(error)
"""

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX limits")


@pytest.fixture
def start(table, fitted, tmp_path):
    result, source = fitted("kmeans"), tmp_path / "source.kmeans"
    save_project(Project(table, result.recipe, result), source)
    (tmp_path / "out").mkdir()

    def started(mishap, *names):
        targets = [tmp_path / "out" / name for name in names]
        for target in targets:
            target.write_text("earlier")
        command = [sys.executable, "-B", "-c", WRITER, mishap, source, *targets]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return subprocess.Popen(command, text=True, **pipes), targets

    return started


@pytest.mark.parametrize("name", ["save.kmeans", "export.csv", "apply.parquet"])
def test_killed_in_the_middle_of_writing(start, name):
    process, (target,) = start("kill", name)
    with process:
        assert process.stdout.readline() == "writing\n"
        process.kill()
    assert target.read_text() == "earlier"


def test_no_room_to_write(start):
    names = ["save.kmeans", "model.kmodel", "export.csv", "export.xlsx", "apply.parquet"]
    process, targets = start("full", *names)
    said, errors = process.communicate()
    assert [line.split(":")[0] for line in said.splitlines()] == [
        f"{name} cannot be written" for name in names
    ], errors
    assert sorted(targets[0].parent.iterdir()) == sorted(targets)
    assert {target.read_text() for target in targets} == {"earlier"}
