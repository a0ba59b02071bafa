"""Guards against two SAS transport files that pyreadstat misreads without an error.

It reads a second data set as more rows of the first, and takes a file that was cut short for a
whole one. The headers are those of SAS's technical note TS-140.
"""

import mmap
from pathlib import Path
from tempfile import TemporaryDirectory

from kmeans_core.tables.formats.isolated import LibraryFailed
from kmeans_core.tables.formats.source import Opening

_RECORD_BYTES = 80
_ROWS_HEADER, _DATA_SET_HEADER = b"HEADER RECORD*******OBS", b"HEADER RECORD*******MEMB"


def first_data_set(opening: Opening, row_bytes: int) -> Path:
    """Return a file that holds only the first data set. Raise LibraryFailed if it ends mid-row."""
    with mmap.mmap(opening.file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        start = content.find(_ROWS_HEADER) + _RECORD_BYTES
        following = content.find(_DATA_SET_HEADER, start)
        end = len(content) if following < 0 else following
        padding = content[end - (end - start) % max(row_bytes, 1) : end]
        if end % _RECORD_BYTES or padding.strip(b" \0"):
            raise LibraryFailed
        if following < 0:
            return opening.path.absolute()
        copy = Path(opening.cleanup.enter_context(TemporaryDirectory()), "first.xpt")
        copy.write_bytes(content[:end])
        return copy
