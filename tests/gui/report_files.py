"""Reads reports back with libraries that had no part in writing them."""

import io
import re
import zipfile
from html import unescape
from xml.etree import ElementTree

import openpyxl
from pypdf import PdfReader

SUFFIXES = (".html", ".pdf", ".pptx", ".xlsx")


def pages_of(path):
    return [" ".join(page.extract_text().split()) for page in PdfReader(path).pages]


def parts_of(path, folder):
    """The files in one folder of an Office file, in the order of their numbers."""
    with zipfile.ZipFile(path) as archive:
        names = [name for name in archive.namelist() if re.fullmatch(f"{folder}/[^/]+", name)]
        return [archive.read(name) for name in sorted(names, key=lambda name: (len(name), name))]


def slides_of(path):
    def words(slide):
        return " ".join(node.text or "" for node in slide.findall(".//{*}t"))

    return [words(ElementTree.fromstring(xml)) for xml in parts_of(path, "ppt/slides")]


def unseen_text_of(path):
    """The alternative texts and the speaker's notes of a deck."""
    slides, notes = (
        [*map(ElementTree.fromstring, parts_of(path, f"ppt/{folder}"))]
        for folder in ("slides", "notesSlides")
    )
    texts = [node.get("descr", "") for slide in slides for node in slide.findall(".//{*}cNvPr")]
    return texts + [node.text or "" for page in notes for node in page.findall(".//{*}t")]


def books_of(path):
    """A workbook itself, or those behind the charts of a deck."""
    files = [path] if path.suffix == ".xlsx" else map(io.BytesIO, parts_of(path, "ppt/embeddings"))
    return [openpyxl.load_workbook(file) for file in files]


def cells_of(path):
    sheets = (sheet for book in books_of(path) for sheet in book)
    return [cell for sheet in sheets for row in sheet for cell in row if cell.value is not None]


def text_of(path):
    """All that a reader could find in a report, but for its pictures."""
    if path.suffix == ".html":
        return " ".join(unescape(re.sub("<[^>]*>", " ", path.read_text("utf-8"))).split())
    if path.suffix == ".pdf":
        return " ".join(pages_of(path))
    slides = [*slides_of(path), *unseen_text_of(path)] if path.suffix == ".pptx" else []
    return " ".join([*slides, *(str(cell.value) for cell in cells_of(path))])
