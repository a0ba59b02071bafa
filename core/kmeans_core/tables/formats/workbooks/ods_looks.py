"""Reads the `Looks` of an OpenDocument spreadsheet's sheets."""

import html
import re
import zipfile
from collections import defaultdict
from itertools import chain
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

import numpy as np

from kmeans_core.base.arrays import Ints
from kmeans_core.base.progress import Progress
from kmeans_core.tables import limits
from kmeans_core.tables.formats.workbooks.looks import TEXT, Looks, too_many_cells
from kmeans_core.tables.formats.workbooks.xml_tags import Tags, portions

_SHEET = re.compile(rb'<table:table\s[^>]*?table:name="([^"]*)"')
_CELL_TAGS = b"table:table-cell", b"table:covered-table-cell"
_DATE_PARTS = {  # short and long
    **{"day": ("d", "dd"), "month": ("m", "mm"), "year": ("yy", "yyyy"), "hours": ("h", "hh")},
    **{"minutes": ("m", "mm"), "seconds": ("s", "ss"), "day-of-week": ("ddd", "dddd")},
    "am-pm": ("AM/PM", "AM/PM"),
}


def ods_looks(name: str, archive: zipfile.ZipFile, progress: Progress) -> dict[str, Looks]:
    """Of all sheets, since the library reads them all at once."""
    with archive.open("content.xml") as stream:
        parts = portions(stream, b"</table:table-row>")
        head, body, first = next(parts).partition(b"<office:body")
        roots = [ElementTree.fromstring(head + b"</office:document-content>")] if body else []
        if "styles.xml" in archive.namelist():
            roots.append(ElementTree.fromstring(archive.read("styles.xml")))
        code_of = _cell_formats(roots)
        styles = {style.encode(): place for place, style in enumerate(code_of, 1)}
        scans: dict[str, _Scan] = defaultdict(lambda: _Scan(name, styles))
        sheet = ""
        for xml in chain([first], parts):
            progress.check()
            continued, *begun = _SHEET.split(xml)
            scans[sheet].add(Tags(continued))
            for title, content in zip(begun[::2], begun[1::2], strict=True):
                sheet = html.unescape(title.decode())
                scans[sheet].add(Tags(content))
    return {sheet: scan.looks(["", *code_of.values()]) for sheet, scan in scans.items()}


class _Scan:
    """One tag may stand for a run of equal rows, or of equal cells in a row."""

    def __init__(self, name: str, styles: dict[bytes, int]) -> None:
        self.name, self.styles = name, styles
        self.n_rows = self.n_cells = 0
        self.defaults = [0]  # the columns' styles, after one entry for "none"
        self.cells: list[Ints] = []
        self.hidden: list[Ints] = []
        self.merges: list[tuple[int, int, int]] = []

    def looks(self, codes: list[str]) -> Looks:
        rows, columns, styles = np.concatenate(self.cells, axis=1)
        return Looks(rows, columns, styles, codes, np.concatenate(self.hidden), self.merges)

    def add(self, tags: Tags) -> None:
        def count(some: Ints, what: bytes) -> Ints:
            return np.maximum(tags.integers(tags.attribute(some, b"table:number-" + what), 1), 1)

        column_tags = tags.named(b"table:table-column")
        defaults = self._styles(tags, column_tags, b"table:default-cell-style-name").clip(0)
        runs = count(column_tags, b"columns-repeated").clip(max=limits.COLUMNS)
        self.defaults += np.repeat(defaults, runs)[: limits.COLUMNS].tolist()

        row_tags = tags.named(b"table:table-row")
        heights = count(row_tags, b"rows-repeated")
        tops = self.n_rows + np.cumsum(heights) - heights
        self.n_rows += int(heights.sum())
        cell_tags = np.sort(np.concatenate([tags.named(name) for name in _CELL_TAGS]))
        row = np.searchsorted(row_tags, cell_tags) - 1
        widths = count(cell_tags, b"columns-repeated")
        lefts = np.cumsum(widths) - widths
        lefts -= lefts[np.searchsorted(row, row)]

        spans = count(cell_tags, b"rows-spanned")
        merged = (each[spans > 1].tolist() for each in (lefts, tops[row], tops[row] + spans - 1))
        self.merges += zip(*merged, strict=True)

        types = tags.attribute(cell_tags, b"office:value-type")
        sizes = (types >= 0) * widths * heights[row]
        self.n_cells += int(sizes.sum(dtype=float))
        if self.n_cells > limits.WORKBOOK_CELLS:
            raise too_many_cells(self.name)
        tag = np.repeat(np.arange(len(sizes)), sizes)
        down, across = np.divmod(np.arange(len(tag)) - (np.cumsum(sizes) - sizes)[tag], widths[tag])
        rows, columns = tops[row][tag] + down, lefts[tag] + across
        styles = self._styles(tags, cell_tags, b"table:style-name")[tag]
        styles = np.where(
            styles < 0, np.take([*self.defaults, 0], columns + 1, mode="clip"), styles
        )
        styles[(tags.begins(types, b"s") | tags.begins(types, b"b"))[tag]] = TEXT
        self.cells.append(np.array([rows, columns, styles]).clip(max=2**30).astype(np.int32))
        visibility = tags.attribute(row_tags, b"table:visibility")
        self.hidden.append(rows[((visibility >= 0) & ~tags.begins(visibility, b"v"))[row][tag]])

    def _styles(self, tags: Tags, some: Ints, attribute: bytes) -> Ints:
        """-1 where a tag names none."""
        values = tags.attribute(some, attribute)
        names, which = tags.texts(values[values >= 0])
        values[values >= 0] = np.array([self.styles.get(name, 0) for name in names], int)[which]
        return values


def _cell_formats(roots: list[Element]) -> dict[str, str]:
    """The number format of each cell style, as xlsx would write it."""
    every = [element for root in roots for element in root.iter() if _get(element, "name")]
    cells = {_get(each, "name"): each for each in every if _get(each, "family") == "table-cell"}
    numbers = {_get(each, "name"): each for each in every if each.tag.endswith("-style")}
    codes = {}
    for name, style in cells.items():
        parent = cells.get(_get(style, "parent-style-name"), style)
        number = numbers.get(_get(style, "data-style-name") or _get(parent, "data-style-name"))
        if number is not None:  # it refers to the sections for positive and negative numbers
            sections = [numbers.get(_get(m, "apply-style-name")) for m in number.iterfind("{*}map")]
            codes[name] = ";".join(_code(each) for each in [*sections, number] if each is not None)
    return codes


def _code(style: Element) -> str:
    parts, elapsed = [], _get(style, "truncate-on-overflow") == "false"
    for element in style:
        kind, text = element.tag.rpartition("}")[2], element.text or ""
        if kind == "number" and _get(element, "decimal-places"):
            digits = "0" * int(_get(element, "min-integer-digits") or 1)
            whole = "#,##0" if _get(element, "grouping") == "true" else digits or "#"
            parts.append(f"{whole}.{'0' * int(_get(element, 'decimal-places'))}".rstrip("."))
        elif kind in _DATE_PARTS:
            part = _DATE_PARTS[kind][_get(element, "style") == "long"]
            part += "mm" * (_get(element, "textual") == "true")
            parts.append(f"[{part}]" if elapsed else part)
            elapsed = False
        elif kind == "text" and style.tag.endswith("percentage-style") and text.strip() == "%":
            parts.append(text)
        elif kind in ("text", "currency-symbol"):
            is_bare = not text.strip(" -/:()")
            parts.append(text if is_bare else '"' + text.replace('"', "") + '"')
        elif kind.endswith(("number", "fraction")):
            return "General"
    return "".join(parts)


def _get(element: Element, name: str) -> str:
    return next((value for key, value in element.items() if key.endswith("}" + name)), "")
