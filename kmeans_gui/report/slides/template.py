"""Opens a company's PowerPoint template without its slides, or makes the app's own."""

import io
import zipfile
import zlib
from pathlib import Path
from typing import Any

from lxml import etree
from pptx import Presentation
from pptx.opc.constants import CONTENT_TYPE, RELATIONSHIP_TYPE
from pptx.util import Pt

from kmeans_core.base.notices import UserError
from kmeans_gui.base.theme import GREY
from kmeans_gui.report.ink import PAPER

_MOST_BYTES = 500_000_000  # the largest unpacked size of a template, which is held in memory
# The first bytes of a .ppt file, and of any Office file with a password.
_OLE_SIGNATURE = b"\xd0\xcf\x11\xe0"
_CONTENT_TYPES = "[Content_Types].xml"
# The parts of a template file that are removed because they quote or picture its own slides, or
# list those who commented on them.
_ABOUT_OLD_SLIDES = (
    "thumbnail", "extended-properties", "viewProps", "commentAuthors", "authors", "changesInfo",
    "revisionInfo",
)  # fmt: skip
_COVER, _TITLE_AND_CONTENT, _TITLE_ONLY = 0, 1, 5  # indexes of layouts in python-pptx's template
_LEFT, _WIDTH = 48, 864  # the margin and the width of the content in the app's own template


def open_template(path: Path) -> Any:
    """Return the presentation in a .pptx or .potx file, without slides, or raise `UserError`."""
    try:
        file = Presentation(_as_presentation(path))
        if not (file.slide_width and file.slide_height and len(file.slide_masters)):
            raise ValueError("no slide master")
    except UserError:
        raise
    except OSError as error:
        raise UserError(f"The template {path} cannot be opened: {error.strerror}.") from None
    except (
        zipfile.BadZipFile, zlib.error, etree.LxmlError, KeyError, ValueError, AttributeError,
        EOFError, RuntimeError,
    ):  # fmt: skip
        raise UserError(
            f"{path.name} is no PowerPoint file, or it is damaged. Choose a .pptx or .potx file."
        ) from None
    _remove_slides(file)
    return file


def _as_presentation(path: Path) -> io.BytesIO:
    """Return the file's contents, relabelled if it is a .potx, which python-pptx would refuse."""
    with path.open("rb") as stream:
        if stream.read(len(_OLE_SIGNATURE)) == _OLE_SIGNATURE:
            raise UserError(
                f"{path.name} has a password, or is in an old Office format. In PowerPoint, save "
                "it as a .pptx or .potx file without a password."
            )
    copy = io.BytesIO()
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(copy, "w") as target:
        if sum(member.file_size for member in source.infolist()) > _MOST_BYTES:
            raise UserError(f"{path.name} is too large for a template. Delete its slides first.")
        types = source.read(_CONTENT_TYPES)
        if b"macroEnabled.main" in types:
            raise UserError(f"{path.name} has macros. Save it as a .pptx or .potx file.")
        old, new = CONTENT_TYPE.PML_TEMPLATE_MAIN, CONTENT_TYPE.PML_PRESENTATION_MAIN
        target.writestr(_CONTENT_TYPES, types.replace(old.encode(), new.encode()))
        for name in dict.fromkeys(source.namelist()):
            if name != _CONTENT_TYPES:
                target.writestr(name, source.read(name))
    return copy


def _remove_slides(file: Any) -> None:
    """Remove the slides and all that refers to them, so that none of their content is saved."""
    lists = "p:sldIdLst/* | p:custShowLst | p:extLst/*[*[local-name()='sectionLst']]"
    for element in file.element.xpath(lists):
        element.getparent().remove(element)
    package = file.part.package
    for relationships in package._rels, file.part.rels:
        for key, each in [*relationships.items()]:
            if each.reltype.rsplit("/", 1)[-1] in ("slide", *_ABOUT_OLD_SLIDES):
                relationships.pop(key)
    # Remove links from layouts to slides, since a link would keep its slide in the file.
    for master in file.slide_masters:
        for owner in master, *master.slide_layouts:
            for key, each in [*owner.part.rels.items()]:
                if each.reltype == RELATIONSHIP_TYPE.SLIDE:
                    for link in owner.element.xpath(f".//*[@r:id='{key}']"):
                        link.getparent().remove(link)
                    owner.part.rels.pop(key)


def own_template() -> Any:
    """Return python-pptx's template, made widescreen and given the app's colours and margins."""
    file = Presentation()
    _remove_slides(file)
    file.slide_width, file.slide_height = Pt(960), Pt(540)
    file.element.sldSz.attrib.pop("type", None)
    master, layouts = file.slide_master, file.slide_layouts
    kept = [layouts[index] for index in (_COVER, _TITLE_AND_CONTENT, _TITLE_ONLY)]
    for layout in [each for each in layouts if each not in kept]:
        layouts.remove(layout)
    title, body, day, footer, number = master.placeholders
    cover_title, subtitle, *_ = kept[0].placeholders
    for holder, place in (
        (title, (_LEFT, 26, _WIDTH, 66)),
        (body, (_LEFT, 102, _WIDTH, 400)),
        (footer, (_LEFT, 508, 620, 18)),
        (day, (680, 508, 150, 18)),
        (number, (_LEFT + _WIDTH - 60, 508, 60, 18)),
        (cover_title, (_LEFT, 130, _WIDTH, 146)),
        (subtitle, (_LEFT, 316, _WIDTH, 100)),
    ):
        holder.left, holder.top, holder.width, holder.height = map(Pt, place)
        holder.text_frame.margin_left = holder.text_frame.margin_right = 0
    title.text_frame._bodyPr.set("anchor", "t")
    cover_title.text_frame._bodyPr.set("anchor", "b")
    _restyle(master.element, "p:txStyles/p:titleStyle", "l", 24, b="1")
    _restyle(footer.element, ".//a:lstStyle", "l", 9)
    _restyle(number.element, ".//a:lstStyle", "r", 9)
    _restyle(subtitle.element, ".//a:lstStyle", "l", 18)
    subtitle.element.xpath(".//a:lvl1pPr//a:tint")[0].set("val", "90000")
    style = cover_title.element.xpath(".//a:lstStyle")[0]
    level = etree.SubElement(style, etree.QName(style.nsmap["a"], "lvl1pPr"))
    etree.SubElement(level, etree.QName(style.nsmap["a"], "defRPr"), sz="4000")
    theme = master.part.part_related_by(RELATIONSHIP_TYPE.THEME)
    tree = etree.fromstring(theme.blob)
    for name, color in ("dk1", GREY.text), ("accent1", PAPER.accent):
        slot = tree.find(f".//{{*}}clrScheme/{{*}}{name}")
        slot.clear()
        etree.SubElement(slot, etree.QName(tree.nsmap["a"], "srgbClr"), val=color[1:].upper())
    theme.blob = etree.tostring(tree, xml_declaration=True, encoding="UTF-8", standalone=True)
    return file


def _restyle(element: Any, styles: str, align: str, size: int, **font: str) -> None:
    (level,) = element.xpath(f"{styles}/a:lvl1pPr")
    level.set("algn", align)
    level.find("{*}defRPr").attrib.update({"sz": str(100 * size), **font})
