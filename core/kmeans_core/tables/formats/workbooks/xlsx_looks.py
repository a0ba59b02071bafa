"""Reads the `Looks` of an xlsx sheet."""

import html
import posixpath
import re
import zipfile
from xml.etree import ElementTree

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.base.progress import Progress
from kmeans_core.tables.formats.workbooks.looks import BUILT_IN_FORMATS, TEXT, Looks
from kmeans_core.tables.formats.workbooks.xml_tags import Tags, portions

_ROOT = re.compile(rb"<(\w+:|)worksheet")  # some programs put a prefix on every tag
_DIMENSION = re.compile(rb'dimension ref="\w+:([A-Z]+)(\d+)"')
_HEAD_BYTES, _LARGE_BYTES = 4_096, 1 << 20
_FORMULA = re.compile(rb"<[^>]*?(?:/>|>([^<]*))")
_SHARED = "(the formula of a cell before it)"


class XlsxParts:
    """Raises KeyError or ElementTree.ParseError if a part is absent or garbled."""

    def __init__(self, archive: zipfile.ZipFile) -> None:
        self._archive = archive
        self._names = {name.lower().replace("\\", "/"): name for name in archive.namelist()}
        book = self._parsed("xl/workbook.xml")
        targets = {
            link.get("Id"): posixpath.join("/xl", link.get("Target", ""))
            for link in self._parsed("xl/_rels/workbook.xml.rels")
        }
        self._sheets = {
            sheet.get("name"): posixpath.normpath(targets[link])[1:].lower()
            for sheet in book.iterfind(".//{*}sheet")
            for key, link in sheet.items()
            if key.endswith("}id") and link in targets
        }
        self._recalculates = any(
            each.get("fullCalcOnLoad") in ("1", "true") for each in book.iterfind("{*}calcPr")
        )
        self._codes = self._number_formats() if "xl/styles.xml" in self._names else []

    def is_compact(self, sheet: str) -> bool:
        """Whether a large sheet declares an extent that its own bytes could fill."""
        part = self._archive.getinfo(self._names[self._sheets[sheet]])
        with self._archive.open(part) as stream:
            head = stream.read(_HEAD_BYTES)
        if part.file_size < _LARGE_BYTES or not (corner := _DIMENSION.search(head)):
            return False
        (width,) = Tags(head).column_numbers(np.array([corner.start(1)]))
        return int(width) * int(corner[2]) < part.file_size

    def looks(self, sheet: str, progress: Progress) -> Looks:
        with self._archive.open(self._names[self._sheets[sheet]]) as stream:
            root = _ROOT.search(stream.read(_HEAD_BYTES))
            stream.seek(0)
            scan = _Scan(root[1] if root else b"", self._recalculates)
            for xml in portions(stream, b"</%brow>" % scan.prefix):
                progress.check()
                scan.add(Tags(xml))
        rows, columns, styles = np.concatenate(scan.cells, axis=1)
        formulas = scan.unsaved | (scan.zeros or {})
        hidden = np.concatenate(scan.hidden)
        return Looks(rows, columns, styles, self._codes, hidden, scan.merges, formulas)

    def _parsed(self, name: str) -> ElementTree.Element:
        return ElementTree.fromstring(self._archive.read(self._names[name]))

    def _number_formats(self) -> list[str]:
        styles = self._parsed("xl/styles.xml")
        codes = {str(number): code for number, code in BUILT_IN_FORMATS.items()}
        for entry in styles.iterfind("{*}numFmts/{*}numFmt"):
            codes[entry.get("numFmtId", "")] = entry.get("formatCode", "")
        return [codes.get(xf.get("numFmtId", ""), "") for xf in styles.iterfind("{*}cellXfs/{*}xf")]


class _Scan:
    def __init__(self, prefix: bytes, recalculates: bool) -> None:
        self.prefix, self.last_row = prefix, 0
        self.cells: list[Ints] = []
        self.hidden: list[Ints] = []
        self.merges: list[tuple[int, int, int]] = []
        self.unsaved: dict[tuple[int, int], str] = {}
        # XlsxWriter, which pandas uses, saves 0 for every result and asks to be recalculated.
        # These are the formulas so far; None once one of them has shown a real result.
        self.zeros: dict[tuple[int, int], str] | None = {} if recalculates else None

    def add(self, tags: Tags) -> None:
        row_tags, cell_tags = tags.named(self.prefix + b"row"), tags.named(self.prefix + b"c")
        given = tags.integers(tags.attribute(row_tags, b"r"), 0)
        given[:1] = np.where(given[:1], given[:1], self.last_row + 1)
        row_numbers = _counted_on(given)
        self.last_row = int(row_numbers.max(initial=self.last_row))
        hiding = tags.attribute(row_tags, b"hidden")
        self.hidden.append(row_numbers[tags.begins(hiding, b"1") | tags.begins(hiding, b"t")] - 1)

        row_of_cell = np.searchsorted(row_tags, cell_tags) - 1
        rows = row_numbers[row_of_cell] - 1
        given = tags.column_numbers(tags.attribute(cell_tags, b"r"))
        if not given.all():
            given[(np.diff(row_of_cell, prepend=-1) > 0) & (given == 0)] = 1
            given = _counted_on(given)
        columns = given - 1
        types = tags.attribute(cell_tags, b"t")
        is_number = (types < 0) | tags.begins(types, b"n") | tags.begins(types, b"d")
        styles = np.where(is_number, tags.integers(tags.attribute(cell_tags, b"s"), 0), TEXT)

        def cells_of(inner: Ints) -> Ints:
            return np.searchsorted(cell_tags, inner) - 1

        value_tags = tags.named(self.prefix + b"v")
        after = value_tags + len(self.prefix) + 2
        is_empty = tags.begins(after, b"><") | tags.begins(after, b"/") | tags.begins(after, b" /")
        filled = np.zeros(len(cell_tags), bool)
        filled[cells_of(value_tags[~is_empty])] = True
        filled[cells_of(tags.named(self.prefix + b"is"))] = True
        self.cells.append(np.array([rows[filled], columns[filled], styles[filled]], np.int32))
        self._add_merges(tags)

        formula_tags = tags.named(self.prefix + b"f")
        if not len(formula_tags):
            return
        owners = cells_of(formula_tags)

        def written(which: np.ndarray) -> dict[tuple[int, int], str]:
            places = zip(rows[owners[which]].tolist(), columns[owners[which]].tolist(), strict=True)
            texts = (_formula(tags.xml, start) for start in formula_tags[which])
            return dict(zip(places, texts, strict=True))

        saved = filled.copy()
        saved[cells_of(value_tags)] |= tags.begins(types[cells_of(value_tags)], b"str")  # as ""
        self.unsaved |= written(~saved[owners])
        is_zero = np.isin(owners, cells_of(value_tags[tags.begins(after, b">0<")]))
        if self.zeros is not None and (is_zero | ~saved[owners]).all():
            self.zeros |= written(is_zero)
        else:
            self.zeros = None

    def _add_merges(self, tags: Tags) -> None:
        ranges = tags.attribute(tags.named(self.prefix + b"mergeCell"), b"ref")
        for start, column in zip(ranges, tags.column_numbers(ranges).tolist(), strict=True):
            if found := re.match(rb"[A-Z]+(\d+):[A-Z]+(\d+)", tags.xml[start : start + 24]):
                self.merges.append((column - 1, int(found[1]) - 1, int(found[2]) - 1))


def _counted_on(given: Ints) -> Ints:
    """A row or a cell that gives no number, 0 here, follows the one before it."""
    places = np.arange(len(given))
    last_given = np.maximum.accumulate(places * (given > 0))
    return given[last_given] + places - last_given


def _formula(xml: bytes, start: int) -> str:
    found = _FORMULA.match(xml, start)
    text = found[1].decode(errors="replace") if found and found[1] else _SHARED
    return "=" + html.unescape(text)
