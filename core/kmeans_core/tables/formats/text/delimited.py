"""Reads CSV and other separated text, a few megabytes at a time."""

import codecs
import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import chain, islice
from typing import IO

import pyarrow as pa

from kmeans_core.base.notices import Notice, UserError
from kmeans_core.base.progress import Progress
from kmeans_core.base.wording import shortened
from kmeans_core.tables import limits
from kmeans_core.tables.formats.read_ahead import AT_ONCE, run_alongside
from kmeans_core.tables.formats.source import Source
from kmeans_core.tables.formats.text.arff import as_csv, is_arff, read_arff_header
from kmeans_core.tables.formats.text.records import RowSplitter, split
from kmeans_core.tables.formats.text.separators import find_separator
from kmeans_core.tables.options import ENCODINGS, IMPORT_OPTIONS, ReadOptions, read_again

BLOCK_BYTES = 2 << 20
# A byte table that puts each word on its own line for chardet, the encoding detector, which is
# trained on prose. On made-up headers in 23 languages, this and lower case halved its wrong
# guesses.
_WORD_TO_A_LINE = bytes.maketrans(b' ,;\t"', b"\n" * 5)
_SEPARATOR_LINE = re.compile(rb'"?sep=([^\r\n])"?[,;\t]*(?:\r\n?|\n)', re.IGNORECASE)


def read_delimited(
    name: str,
    stream: IO[bytes],
    fraction: Callable[[], float],
    options: ReadOptions,
    progress: Progress,
) -> Source:
    """Return a reader's `Source` of rows for a stream of CSV or other separated text."""
    source = Source(name, found=ReadOptions(encoding=options.encoding or "utf-8"), streams=True)
    # Extend each block to the end of a line, so that no multi-byte character is cut in two.
    raw = iter(lambda: stream.read(BLOCK_BYTES) + stream.readline(BLOCK_BYTES), b"")
    portions = _as_utf8(raw, options.encoding, source)
    head = next(portions, b"").removeprefix(codecs.BOM_UTF8)
    separator = options.separator
    if is_arff(head):
        head, separator = read_arff_header(head, source), ","
        portions = (as_csv(portion, name) for portion in portions)
    if declared := _SEPARATOR_LINE.match(head):
        head, source.rows_skipped = head[declared.end() :], 1
        separator = separator or declared[1].decode()
    separator = separator or find_separator(head[: 1 << 17].decode(errors="ignore"))
    source.found = replace(source.found, separator=separator)

    def grids() -> Iterator[pa.Table]:
        blocks = _blocks(chain([head], portions), RowSplitter(separator, head), source, progress)
        # Parse the first block alone, to count the columns.
        width, group = 1, list(islice(blocks, 1))
        while group:
            work = partial(split, separator=separator, width=width, most_columns=limits.COLUMNS)
            covered = fraction()
            group, done = run_alongside(lambda: list(islice(blocks, AT_ONCE)), work, group)
            for grid in done:
                if grid is None:
                    raise limits.too_wide(name)
                width, source.fraction = max(width, grid.num_columns), covered
                yield grid

    source.grids = grids()
    return source


def _blocks(
    portions: Iterator[bytes], splitter: RowSplitter, source: Source, progress: Progress
) -> Iterator[pa.Buffer]:
    since_row_end = 0
    for portion in chain(filter(None, portions), [b""]):
        progress.check()
        block = splitter.cut(portion, last=not portion)
        since_row_end = 0 if block.size else since_row_end + len(portion)
        if since_row_end > limits.ROW_BYTES:
            raise UserError(
                f"{source.name} has a row of over {limits.ROW_BYTES >> 20} MB, so it does not "
                "look like a table. Save it as CSV or xlsx."
            )
        if splitter.stray_quote:
            text = (
                f"Some quotation marks do not pair up, as in {shortened(splitter.stray_quote)}. "
                "They were read as part of the text."
            )
            source.note(Notice("stray-quotes", text, (IMPORT_OPTIONS,)))
        if block.size:
            yield block


def _as_utf8(portions: Iterator[bytes], asked: str | None, source: Source) -> Iterator[bytes]:
    """Yield a file's chunks as UTF-8, detecting the encoding at the first that is not ASCII."""
    decoder = codecs.getincrementaldecoder(asked)("replace") if asked else None
    for portion in chain(portions, [b""]):
        if decoder is None:
            if portion.isascii() and b"\0" not in portion[:4]:
                yield portion
                continue
            decoder = codecs.getincrementaldecoder(_encoding_of(portion, source))("replace")
        try:
            text = decoder.decode(portion, final=not portion)
        # Decoding fails if the encoding is wrong, as when UTF-16 is chosen for a file without its
        # byte order mark.
        except UnicodeError:
            raise UserError(
                f"{source.name} is not in the encoding that was chosen. Choose another.",
                read_again("Find the encoding", encoding=None),
            ) from None
        if "\ufffd" in text:
            known_as = ENCODINGS.get(source.found.encoding or "", source.found.encoding)
            text_of_notice = (
                f"Some characters are not valid as {known_as} and show as \ufffd. "
                "Another encoding may bring them back."
            )
            source.note(Notice("bad-characters", text_of_notice, (IMPORT_OPTIONS,)))
        yield text.encode()


def _encoding_of(portion: bytes, source: Source) -> str:
    import chardet

    # Give chardet only the lines that are not plain ASCII. It reads just the start of its input,
    # which may be all digits.
    lines = portion.splitlines(keepends=True)
    telling = b"".join(line for line in lines if not line.isascii() or b"\0" in line)
    telling = telling.lower().translate(_WORD_TO_A_LINE)
    found = chardet.detect(
        telling,
        max_bytes=len(telling),
        include_encodings=[*ENCODINGS, "utf-8-sig"],
        compat_names=False,
    )["encoding"]
    if found is None:
        raise UserError(
            f"{source.name} is not a table in any format that can be opened. "
            "Save it as CSV or xlsx.",
            IMPORT_OPTIONS,
        )
    encoding = found.removesuffix("-sig")
    source.found = replace(source.found, encoding=encoding)
    if not encoding.startswith("utf"):
        text = f"The text was read as {ENCODINGS[encoding]}. If accents look wrong, choose another."
        source.note(Notice("encoding", text, (IMPORT_OPTIONS,)))
    return encoding
