"""Writes a file so that a failure, a crash or Cancel leaves the old one whole."""

import errno
import glob
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from kmeans_core.base.notices import UserError

_ENDING = ".kmeans.tmp"
_ABANDONED_SECONDS = 3_600
_NOT_ALLOWED = "it is read-only or open in another program. Close it, or choose another place"
_NO_FOLDER = "its folder does not exist. Choose another place"
_CAUSES = {
    errno.EACCES: _NOT_ALLOWED,
    errno.EPERM: _NOT_ALLOWED,
    errno.ENOENT: _NO_FOLDER,
    errno.ENOTDIR: _NO_FOLDER,
    errno.ENOSPC: "the disk is full. Free some space, or choose another place",
    errno.EROFS: "the disk is read-only. Choose another place",
}


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Gives an empty temporary file beside `path`, which takes its place if all goes well."""
    name = Path(path).name or path
    target = Path(os.path.realpath(path))
    stem = f".{target.name[:40]}."
    temporary = target.with_name(f"{stem}{secrets.token_hex(4)}{_ENDING}")
    try:
        exists = target.exists()
        if exists and not target.is_file():
            raise UserError(f"{name} is a folder or a device. Give the name of a file.")
        if exists and not os.access(target, os.W_OK):
            raise PermissionError(errno.EACCES, "read-only")  # a rename would not ask
        # What replaces a private file is private while it is being written, too.
        temporary.touch(0o600 if exists else 0o666, exist_ok=False)
        yield temporary
        with temporary.open("rb+") as written:
            os.fsync(written.fileno())
        if exists:
            with suppress(OSError):  # memory sticks and some shares have no permissions
                shutil.copymode(target, temporary)
        temporary.replace(target)
        _remove_leftovers(target.parent, stem)
    except OSError as error:
        cause = _CAUSES.get(error.errno or 0, f"{error.strerror or error}. Choose another place")
        raise UserError(f"{name} cannot be written: {cause}.") from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _remove_leftovers(folder: Path, stem: str) -> None:
    """Those of a write that was killed. A recent one may belong to a write that is under way."""
    with suppress(OSError):
        for leftover in folder.glob(f"{glob.escape(stem)}????????{_ENDING}"):
            if time.time() - leftover.stat().st_mtime > _ABANDONED_SECONDS:
                leftover.unlink()
