"""Reads a template's design: which layouts to use, the free area of a slide, fonts and colours."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from lxml import etree
from pptx.enum.shapes import PP_PLACEHOLDER as KIND
from pptx.opc.constants import RELATIONSHIP_TYPE
from PySide6.QtGui import QColor

from kmeans_core.base.notices import UserError
from kmeans_gui.report.slides.template import open_template, own_template
from kmeans_gui.report.slides.text import Color, Typesetter

EMU_A_POINT = 12_700
TITLES = (KIND.TITLE, KIND.CENTER_TITLE)
FOOTERS = (KIND.DATE, KIND.FOOTER, KIND.SLIDE_NUMBER)
_EDGES = ("left", "top", "right", "bottom")
_BODIES = (KIND.BODY, KIND.OBJECT)
# Slides are laid out on a page of at least 720 by 540 points, with a free area of at least 620 by
# 350. On a smaller one everything is scaled down, and on a larger one up.
_PAGE, _FREE_AREA = (720, 540), (620, 350)
# A layout is usable only if its free area has this share of the slide's width and of its height.
_LEAST_FREE_SHARE = 0.35
# Mean widths of a letter, as multiples of the font size. The usual one is that of DejaVu Sans,
# which is wider than most Office fonts, and takes their place on a computer that lacks them.
_USUAL_LETTER = 0.53
_WIDE_LETTERS = {"Verdana": 0.58, "Montserrat": 0.6, "Courier": 0.6}


class Box(NamedTuple):
    """Holds a rectangle on a slide."""

    left: float
    top: float
    width: float
    height: float

    @property
    def right(self) -> float:
        return self.left + self.width

    @property
    def bottom(self) -> float:
        return self.top + self.height

    def inset(self, left: float = 0, top: float = 0, right: float = 0, bottom: float = 0) -> "Box":
        """Return the box with each edge moved inwards."""
        width, height = self.width - left - right, self.height - top - bottom
        return Box(self.left + left, self.top + top, width, height)


@dataclass(frozen=True)
class Design:
    """Holds an empty presentation, and what the slides take from it."""

    file: Any
    cover: Any  # the layout of the title slide
    content: Any  # the layout of every slide but the title slide
    body: Box  # the free area of a content slide, in layout points (before `setter.scale` applies)
    setter: Typesetter
    title_letter: float  # the mean width of a letter in titles, as a multiple of the font size
    # The template's accent colours as "#rrggbb"; empty for the app's own template.
    accents: tuple[str, ...]


def design_of(template: Path | None) -> Design:
    """Return the design of a template, or the app's own. Raise `UserError` for an unfit one."""
    file = open_template(template) if template else own_template()
    layouts = [
        layout
        for master in file.slide_masters
        for layout in master.slide_layouts
        if (title := holder_of(layout, *TITLES)) is not None and box_of(title)
    ]
    page = Box(0, 0, file.slide_width / EMU_A_POINT, file.slide_height / EMU_A_POINT)
    roomy = [
        layout
        for layout in layouts
        if (area := _free_area(layout, page)).width >= _LEAST_FREE_SHARE * page.width
        and area.height >= _LEAST_FREE_SHARE * page.height
    ]
    if not roomy:
        raise UserError(
            f"{template and template.name} has no layout with a title and room under it. In "
            "PowerPoint, add a Title Only layout under View > Slide Master."
        )
    content = min(roomy, key=_unfitness_for_content)
    covers = (
        layout
        for kinds in ((KIND.CENTER_TITLE,), (KIND.SUBTITLE,))
        for layout in layouts
        if holder_of(layout, *kinds) is not None
    )
    area = _free_area(content, page)
    scale = min(
        page.width / _PAGE[0], page.height / _PAGE[1],
        area.width / _FREE_AREA[0], area.height / _FREE_AREA[1],
    )  # fmt: skip
    master = content.slide_master
    theme = etree.fromstring(master.part.part_related_by(RELATIONSHIP_TYPE.THEME).blob)
    ink = _ink(master)
    return Design(
        file,
        next(covers, content),
        content,
        Box(*(length / scale for length in area)),
        Typesetter(ink, _is_light(ink, master, theme), _letter_width(theme, "minorFont"), scale),
        _letter_width(theme, "majorFont"),
        tuple(_theme_color(theme, f"accent{n}") for n in range(1, 7)) if template else (),
    )


def holder_of(owner: Any, *kinds: KIND) -> Any:
    """Return the first placeholder of these kinds on a slide, layout or master, or None."""
    return next((h for h in owner.placeholders if h.placeholder_format.type in kinds), None)


def box_of(shape: Any) -> Box | None:
    """Return a shape's place in the file's points, or None if it has none."""
    place = shape.left, shape.top, shape.width, shape.height
    return None if None in place else Box(*(length / EMU_A_POINT for length in place))


def inherited(layout: Any, holder: Any, path: str) -> str | None:
    """Return an attribute of a layout's placeholder, or else of the master's that it follows.

    `path` leads from a text body or a text style to the attribute, as "a:bodyPr/@lIns" does.
    """
    master, is_title = layout.slide_master, holder.placeholder_format.type in TITLES
    base = holder_of(master, *(TITLES if is_title else _BODIES))
    found = [each.element.xpath(f"p:txBody//{path}") for each in (holder, base) if each is not None]
    style = "titleStyle" if is_title else "bodyStyle"
    found.append(master.element.xpath(f"p:txStyles/p:{style}/{path}"))
    return next((str(values[0]) for values in found if values), None)


def _unfitness_for_content(layout: Any) -> tuple[bool, bool, int, float]:
    """Return a sort key that puts Title Only first, and then the layouts most like it."""
    kinds = [holder.placeholder_format.type for holder in layout.placeholders]
    title = box_of(holder_of(layout, *TITLES))
    return (
        layout.element.get("type") != "titleOnly",
        layout.element.get("type") in ("title", "secHead") or KIND.CENTER_TITLE in kinds,
        sum(kind not in FOOTERS for kind in kinds),
        title.top if title else 0,
    )


def _free_area(layout: Any, page: Box) -> Box:
    """Return where the template puts a slide's content: clear of its title, footers and logos."""
    master, holder = layout.slide_master, holder_of(layout, *TITLES)
    title, gap = box_of(holder) or page, page.height / 60
    # The left margin of the title's text. PowerPoint's default is 91,440 EMU.
    margin = int(inherited(layout, holder, "a:bodyPr/@lIns") or 91_440) / EMU_A_POINT
    area = Box(title.left, title.bottom, title.width, 0.92 * page.height - title.bottom)
    bodies = (holder_of(owner, *_BODIES) for owner in (layout, master))
    places = [place for body in bodies if body is not None and (place := box_of(body))]
    area = max(places, key=lambda place: place.width * place.height, default=area)
    area = area.inset(margin, 0, margin, max(0, area.bottom - page.height))
    if title.right > area.left + gap and title.left < area.right:
        area = area.inset(top=max(0, title.bottom + gap - area.top))
    shows_master = layout.element.get("showMasterSp") not in ("0", "false")
    obstacles = [h for h in layout.placeholders if h.placeholder_format.type in FOOTERS]
    for owner in (layout, master) if shows_master else (layout,):
        obstacles += [shape for shape in owner.shapes if not shape.is_placeholder]
    for place in filter(None, map(box_of, obstacles)):
        area = _beside(area, place, gap)
    return area


def _beside(area: Box, obstacle: Box, gap: float) -> Box:
    """Return the largest part of `area` that an obstacle leaves, unless that is a background."""
    cuts = (
        obstacle.right - area.left, obstacle.bottom - area.top,
        area.right - obstacle.left, area.bottom - obstacle.top,
    )  # fmt: skip
    if min(cuts) <= 0:
        return area
    parts = (area.inset(**{edge: cut + gap}) for edge, cut in zip(_EDGES, cuts, strict=True))
    best = max(parts, key=lambda part: max(0, part.width) * max(0, part.height))
    is_large = min(best.width / area.width, best.height / area.height) > 0.7
    return best if is_large else area


def _ink(master: Any) -> Color:
    """Return the colour of the template's body text."""
    for color in master.element.xpath("p:txStyles/p:bodyStyle/a:lvl1pPr/a:defRPr/a:solidFill/*"):
        kind = etree.QName(color).localname
        if kind in ("schemeClr", "srgbClr") and color.get("val", "").isalnum():
            return Color("#" * (kind == "srgbClr") + color.get("val"))
    return Color("tx1")


def _is_light(color: Color, master: Any, theme: Any) -> bool:
    """Return whether a colour is light. A name such as "tx1" is looked up through the master."""
    slots = master.element.find("{*}clrMap")
    slot = color.name if slots is None else slots.get(color.name, color.name)
    rgb = color.name if color.name.startswith("#") else _theme_color(theme, slot)
    return QColor(rgb).lightnessF() > 0.5


def _letter_width(theme: Any, font: str) -> float:
    """Return the mean width of a letter of the theme's font, as a multiple of its size."""
    latin = theme.find(f".//{{*}}{font}/{{*}}latin")
    family = "" if latin is None else latin.get("typeface", "").split(" ")[0]
    return _WIDE_LETTERS.get(family, _USUAL_LETTER)


def _theme_color(theme: Any, slot: str) -> str:
    """Return one of the theme's colours as "#rrggbb", or grey if it has none."""
    color = theme.find(f".//{{*}}clrScheme/{{*}}{slot}/*")
    return "#" + ("808080" if color is None else color.get("lastClr") or color.get("val", ""))
