"""A file is replaced with its access kept, and a name that cannot be written gets its reason."""

import os
import stat
import sys

import pytest

from kmeans_core.base import atomic
from kmeans_core.base.notices import UserError


def write(path):
    with atomic.atomic_write(path) as temporary:
        temporary.write_text("new")


@pytest.fixture
def shared(tmp_path):
    """A file that belongs to another group than the one that new files get."""
    if sys.platform == "win32":
        pytest.skip("Windows has no groups of this kind")
    groups = {4321} if os.geteuid() == 0 else set(os.getgroups()) - {os.getegid()}
    if not groups:
        pytest.skip("this user is in one group only")
    (path := tmp_path / "shared.csv").write_text("old")
    os.chown(path, -1, groups.pop())
    path.chmod(0o660)
    return path


def test_a_shared_file_keeps_its_group(shared):
    before = shared.stat()
    write(shared)
    assert (shared.stat().st_gid, shared.stat().st_mode) == (before.st_gid, before.st_mode)
    assert shared.read_text() == "new"


def test_the_rights_of_a_group_never_pass_to_another(shared, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(os, "chown", refuse)
    write(shared)
    assert stat.S_IMODE(shared.stat().st_mode) == 0o600


@pytest.mark.parametrize("attempt", [write, atomic.check_writable])
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("CON.csv", "name CON for a device"),
        ("lpt1 .tar.gz", "name lpt1 for a device"),
        ("a?b.csv", r"not allow \?"),
        ("sales 12:30.csv", "not allow :"),
        ("gone/out.csv", "folder does not exist"),
    ],
)
def test_a_bad_name_gets_its_own_reason(tmp_path, monkeypatch, attempt, name, cause):
    monkeypatch.setattr(atomic, "_ON_WINDOWS", True)
    with pytest.raises(UserError, match=cause):
        attempt(tmp_path / name)
    assert not any(tmp_path.iterdir())


def test_checking_changes_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(atomic, "_ON_WINDOWS", True)
    (old := tmp_path / "console.csv").write_text("old")
    for path in (old, tmp_path / "com10.csv"):
        atomic.check_writable(path)
    assert list(tmp_path.iterdir()) == [old] and old.read_text() == "old"
