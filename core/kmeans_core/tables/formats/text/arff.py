"""Reads Weka's ARFF files, which are a list of attributes above rows that are nearly CSV."""

import re

from kmeans_core.base.notices import UserError
from kmeans_core.tables.formats.source import Source, damaged

_START = re.compile(rb"(?:\s|%[^\r\n]*+)*+@relation\s", re.IGNORECASE)
_DATA = re.compile(rb"^[ \t]*@data\b.*\n?", re.IGNORECASE | re.MULTILINE)
_QUOTED = r"""'(?:[^'\\\n]|\\.)*'|"(?:[^"\\\n]|\\.)*\""""
_ATTRIBUTE = re.compile(rf"(?im)^[ \t]*@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\S+)")
_NO_ROW = re.compile(r"^[ \t\r]*(?:%.*)?(?:\n|\Z)", re.MULTILINE)
_SPARSE_ROW = re.compile(r"^[ \t]*\{", re.MULTILINE)
_UNLIKE_CSV = re.compile(rf"(?m)[ \t]*(?:({_QUOTED})[ \t]*|(?<![^,\s])\?[ \t]*(?=,|\r?$)|%.*)")


def is_arff(head: bytes) -> bool:
    return _START.match(head) is not None


def read_arff_header(head: bytes, source: Source) -> bytes:
    """Record an ARFF file's column names and types, and return its first rows as CSV."""
    data = _DATA.search(head)
    attributes = _ATTRIBUTE.findall(head[: data.start()].decode()) if data else []
    if data is None or not attributes:
        raise damaged(source.name, "ARFF")
    if any(kind.lower() == "relational" for _, kind in attributes):
        raise _unreadable(source.name, "relational")
    source.headers = [_unquoted(name) for name, _ in attributes]
    source.declared = {
        place: {"kind": "category"} for place, (_, kind) in enumerate(attributes) if kind[0] == "{"
    }
    return as_csv(head[data.end() :], source.name)


def as_csv(lines: bytes, name: str) -> bytes:
    """Return ARFF rows as CSV: no comments or blank lines, double quotes, and "?" as empty."""

    def as_cell(found: re.Match[str]) -> str:
        return '"' + _unquoted(found[1]).replace('"', '""') + '"' if found[1] else ""

    text = _NO_ROW.sub("", lines.decode())
    if _SPARSE_ROW.search(text):
        raise _unreadable(name, "sparse")
    return _UNLIKE_CSV.sub(as_cell, text).encode()


def _unquoted(text: str) -> str:
    return re.sub(r"\\(.)", r"\1", text[1:-1]) if text[0] in "'\"" else text


def _unreadable(name: str, form: str) -> UserError:
    return UserError(f"{name} is a {form} ARFF file, which cannot be opened. Save it as CSV.")
