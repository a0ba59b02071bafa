"""Opens a text file, which may be packed with gzip."""

import gzip
import os
from typing import IO, cast

from kmeans_core.tables.formats.source import Opening, Source
from kmeans_core.tables.formats.text.delimited import read_delimited


def read_text_file(opening: Opening) -> Source:
    file = opening.file
    size = max(os.fstat(file.fileno()).st_size, 1)
    is_packed = file.read(2) == b"\x1f\x8b"
    file.seek(0)
    stream = cast(IO[bytes], gzip.GzipFile(fileobj=file)) if is_packed else file
    return read_delimited(
        opening.path.name, stream, lambda: file.tell() / size, opening.options, opening.progress
    )
