"""Writes files so that a failure, a crash or Cancel leaves the old ones whole."""

import errno
import glob
import os
import re
import secrets
import stat
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path

from kmeans_core.base.notices import UserError

# A function that, like `atomic_write`, gives a temporary path and then moves that file into place.
AtomicWriter = Callable[[Path], AbstractContextManager[Path]]

_ENDING = ".kmeans.tmp"
_ABANDONED_SECONDS = 3_600
_ACCESS_LIST = "system.posix_acl_access"
_ON_WINDOWS = sys.platform == "win32"
_WINDOWS_DEVICE = re.compile(r"CON|CONIN\$|CONOUT\$|PRN|AUX|NUL|(COM|LPT)[1-9¹²³]", re.IGNORECASE)
_NOT_ALLOWED = "it is read-only or open in another program. Close it, or choose another place"
_NO_FOLDER = "its folder does not exist. Choose another place"
_CAUSES = {
    errno.EACCES: _NOT_ALLOWED,
    errno.EPERM: _NOT_ALLOWED,
    errno.ENOENT: _NO_FOLDER,
    errno.ENOTDIR: _NO_FOLDER,
    errno.EINVAL: "this disk does not allow a character in its name or folder. Choose another name",
    errno.ENAMETOOLONG: "its name is too long. Choose a shorter one",
    errno.ENOSPC: "the disk is full. Free some space, or choose another place",
    errno.EDQUOT: "your share of the disk is used up. Free some space, or choose another place",
    errno.EFBIG: "it is larger than this disk allows a file to be. Choose another disk",
    errno.EROFS: "the disk is read-only. Choose another place",
}


def check_writable(path: str | os.PathLike[str]) -> None:
    """Raise `UserError` if `path` cannot be written, so that this is known before long work."""
    with _temporary_beside(path):
        pass


@contextmanager
def atomic_write(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield an empty temporary file beside `path`, which replaces `path` if no error is raised."""
    with _temporary_beside(path) as (temporary, target):
        yield temporary
        _finish(temporary, target)
        temporary.replace(target)
        _remove_leftovers(target)


@contextmanager
def atomic_writes() -> Iterator[AtomicWriter]:
    """Yield a function for writing several files, which replace the old ones all or not at all."""
    finished: list[tuple[Path, Path]] = []
    with ExitStack() as temporaries:

        @contextmanager
        def replacing_later(path: Path) -> Iterator[Path]:
            temporary, target = temporaries.enter_context(_temporary_beside(path))
            yield temporary
            _finish(temporary, target)
            finished.append((temporary, target))

        yield replacing_later
        _rename_all(finished)


def _finish(temporary: Path, target: Path) -> None:
    """Flush a written file to the disk, and give it the access rights of the one it replaces."""
    with temporary.open("rb+") as written:
        os.fsync(written.fileno())
    _copy_access(target, temporary)


def _rename_all(files: Sequence[tuple[Path, Path]]) -> None:
    """Rename each temporary file to its target. If one fails, put all the old files back."""
    old_files = []
    with ExitStack() as undo:
        for temporary, target in files:
            with _cause_named(target.name):
                if target.exists():
                    old_files.append(old := target.replace(temporary.with_suffix(".old")))
                    undo.callback(old.replace, target)
                temporary.replace(target)
                undo.callback(target.unlink)
        undo.pop_all()
    for old in old_files:
        with suppress(OSError):
            old.unlink()
    for _, target in files:
        _remove_leftovers(target)


@contextmanager
def _temporary_beside(path: str | os.PathLike[str]) -> Iterator[tuple[Path, Path]]:
    """Yield a new temporary file, and `path` with its links resolved.

    The temporary file is deleted afterwards, and an `OSError` becomes a `UserError`.
    """
    name = Path(path).name or str(path)
    if _ON_WINDOWS and (fault := _fault_on_windows(name)):
        raise UserError(f"{name} cannot be written: {fault}. Choose another name.")
    with _cause_named(name):
        target = Path(os.path.realpath(path))
        exists = target.exists()
        if exists and not target.is_file():
            raise UserError(f"{name} is a folder or a device. Give the name of a file.")
        if exists and not os.access(target, os.W_OK):
            # Renaming over a read-only file would succeed, so it is refused here.
            raise PermissionError(errno.EACCES, "read-only")
        temporary = target.with_name(f"{_prefix(target)}{secrets.token_hex(4)}{_ENDING}")
        # The old file may be private, so its replacement is private until it gets the same access.
        temporary.touch(0o600 if exists else 0o666, exist_ok=False)
        try:
            yield temporary, target
        finally:
            with suppress(OSError):
                temporary.unlink()


@contextmanager
def _cause_named(name: str) -> Iterator[None]:
    """Turn an `OSError` into a `UserError`. Advice is given only where the cause is known."""
    try:
        yield
    except OSError as error:
        cause = _CAUSES.get(error.errno or 0, error.strerror or str(error))
        raise UserError(f"{name} cannot be written: {cause.rstrip('.')}.") from error


def _fault_on_windows(name: str) -> str | None:
    """Return why Windows cannot use this file name, or None if it can.

    Windows itself would write to a device or a hidden stream, or report a misleading error.
    """
    if forbidden := next((mark for mark in name if mark in '<>:"|?*' or mark < " "), None):
        shown = forbidden if forbidden.isprintable() else "a control character"
        return f"Windows does not allow {shown} in a file's name"
    if _WINDOWS_DEVICE.fullmatch(stem := name.partition(".")[0].rstrip()):
        return f"Windows keeps the name {stem} for a device"
    return None


def _copy_access(old: Path, new: Path) -> None:
    """Give the new file the old one's owner, group and permissions, and never wider access."""
    # Skip the copy if there is no old file, or if the disk has no permissions.
    with suppress(OSError):
        before = old.stat()
        mode = stat.S_IMODE(before.st_mode)
        if sys.platform != "win32":
            # Try the old group first and then the old owner, which only an administrator may set.
            for owner in (-1, before.st_uid):
                with suppress(OSError):
                    os.chown(new, owner, before.st_gid)
            if new.stat().st_gid != before.st_gid:
                # The new file has another group, so give that group only the rights that everyone
                # had.
                mode = mode & ~stat.S_IRWXG | (mode & stat.S_IRWXO) << 3
        new.chmod(mode)
        if sys.platform == "linux":
            os.setxattr(new, _ACCESS_LIST, os.getxattr(old, _ACCESS_LIST))


def _prefix(target: Path) -> str:
    return f".{target.name[:40]}."


def _remove_leftovers(target: Path) -> None:
    """Delete old temporary files of crashed writes. A recent one may still be in use."""
    with suppress(OSError):
        for leftover in target.parent.glob(f"{glob.escape(_prefix(target))}????????{_ENDING}"):
            if time.time() - leftover.stat().st_mtime > _ABANDONED_SECONDS:
                leftover.unlink()
