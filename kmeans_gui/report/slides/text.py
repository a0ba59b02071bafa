"""Describes a slide's colours and text, estimates the room that text needs, and writes its XML.

The XML is written directly, because python-pptx has no calls for transparency, borders or fields.
"""

import textwrap
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal
from xml.sax.saxutils import escape

from kmeans_gui.report.ink import printable

_LEADING = 1.2  # a line's height, as a multiple of the font size
# The width of a bold letter relative to a plain one, and of a monospaced letter relative to the
# font size.
_BOLD_WIDTH, _CODE_LETTER = 1.13, 0.6
SMALLEST = 10  # The smallest font size in points. Text that still does not fit is cut.


@dataclass(frozen=True)
class Color:
    """Holds a colour as "#rrggbb", or by its name in the theme, such as "accent1"."""

    name: str
    opacity: float = 1
    # How much the colour is darkened or lightened, from -1 (black) to 1 (white).
    brightness: float = 0
    saturation: float = 1  # the share of the colour's saturation that is kept

    def faded(self, opacity: float) -> "Color":
        return replace(self, opacity=opacity)

    @property
    def fill(self) -> str:
        """Return the XML of a solid fill in this colour."""
        changes = {
            "satMod": self.saturation if self.saturation < 1 else None,
            "lumMod": 1 - abs(self.brightness) if self.brightness else None,
            "lumOff": self.brightness if self.brightness > 0 else None,
            "alpha": self.opacity if self.opacity < 1 else None,
        }
        inner = "".join(
            f'<a:{tag} val="{round(100_000 * share)}"/>'
            for tag, share in changes.items()
            if share is not None
        )
        is_rgb = self.name.startswith("#")
        tag, value = ("srgbClr", self.name[1:].upper()) if is_rgb else ("schemeClr", self.name)
        return f'<a:solidFill><a:{tag} val="{value}">{inner}</a:{tag}></a:solidFill>'


@dataclass(frozen=True)
class Words:
    """Holds the text and format of a paragraph or a table cell. Lengths are in points."""

    text: str
    size: float = 14
    bold: bool = False
    muted: bool = False
    align: Literal["l", "ctr", "r"] = "l"
    color: Color | None = None  # the text's colour; None takes the template's
    fill: Color | None = None  # a table cell's background
    lead: str = ""  # bold text that precedes `text`
    indent: float = 0
    space_before: float = 0
    is_code: bool = False


def small(text: str, align: Literal["l", "ctr", "r"] = "l") -> Words:
    return Words(text, 11, muted=True, align=align)


@dataclass(frozen=True)
class Typesetter:
    """Measures and writes text for one template. Only PowerPoint knows the true line breaks."""

    ink: Color
    is_dark: bool  # whether the slides have a dark background, judged by their light text
    letter: float  # a generous mean width of a letter, as a multiple of the font size
    scale: float  # enlarges font sizes and lengths from the standard slide to this template's

    def letters_in(self, words: Words, width: float) -> int:
        """Estimate how many of the letters of `words` fit in `width`."""
        letter = _CODE_LETTER if words.is_code else self.letter * _BOLD_WIDTH**words.bold
        if not words.text.isascii():  # East Asian letters are about twice as wide
            wide = sum(unicodedata.east_asian_width(each) in "WF" for each in words.text)
            letter *= 1 + wide / len(words.text)
        return max(1, int((width - words.indent) / (letter * words.size)))

    def lines(self, words: Words, width: float) -> list[str]:
        across, text = self.letters_in(words, width), f"{words.lead} {words.text}".strip()
        return [line for part in text.split("\n") for line in textwrap.wrap(part, across) or [""]]

    def holds_each_word(self, words: Words, width: float) -> bool:
        """Return whether no word is so long that it would be broken across lines."""
        return max(map(len, words.text.split()), default=0) <= self.letters_in(words, width)

    def height(self, paragraphs: Sequence[Words], width: float) -> float:
        return sum(
            len(self.lines(words, width)) * words.size * _LEADING + words.space_before
            for words in paragraphs
        )

    def cut(self, words: Words, width: float, height: float) -> Words:
        """Return `words`, ended with an ellipsis at the last line that fits."""
        lines, most = self.lines(words, width), max(1, int(height / (words.size * _LEADING) + 0.01))
        if len(lines) <= most:
            return words
        *whole, last = lines[:most]
        last = last[: self.letters_in(words, width) - 1].rstrip(",.: ")
        return replace(words, text=" ".join([*whole, f"{last}…"]), lead="")

    def fitted(self, paragraphs: Sequence[Words], width: float, height: float) -> list[Words]:
        """Return the paragraphs in type small enough to fit, or else with the longest cut."""
        own = [*paragraphs]
        while self.height(own, width) > height and min(words.size for words in own) > SMALLEST:
            own = [replace(w, size=0.95 * w.size, space_before=0.9 * w.space_before) for w in own]
        if (excess := self.height(own, width) - height) > 0:
            place = max(range(len(own)), key=lambda place: len(own[place].text))
            room = self.height([own[place]], width) - excess - own[place].space_before
            own[place] = self.cut(own[place], width, room)
        return own

    def paler(self, share: float) -> Color:
        """Return the text colour, blended towards the background by this share.

        Text and lines take this in place of transparency, which not every program draws well.
        The saturation falls too, since a lighter navy would otherwise be a bright blue.
        """
        brightness = -0.8 * share if self.is_dark else share
        return replace(self.ink, brightness=brightness, saturation=0.3 if share else 1)

    def hundredths(self, size: float) -> int:
        """Return a font size in the file's unit, rounded down to half a point."""
        return max(100, 50 * int(2 * size * self.scale))

    def paragraph(self, words: Words) -> str:
        """Return the XML of a paragraph."""
        size = self.hundredths(words.size)
        fill = (words.color or self.paler(0.33 * words.muted)).fill
        font = '<a:latin typeface="Consolas"/>' * words.is_code

        def run(text: str, bold: bool) -> str:
            style = f'<a:rPr sz="{size}" b="{bold:d}">{fill}{font}</a:rPr>'
            return f"<a:r>{style}<a:t>{escape(text)}</a:t></a:r>" if text else ""

        lines = (run(line, words.bold) for line in printable(words.text).split("\n"))
        lead = run(f"{printable(words.lead)} ", True) if words.lead else ""
        text = f'<a:br><a:rPr sz="{size}"/></a:br>'.join(lines)
        space = f'<a:spcPts val="{round(100 * words.space_before * self.scale)}"/>'
        indent = round(12_700 * words.indent * self.scale)
        return (
            f'<a:p><a:pPr algn="{words.align}" marL="{indent}"><a:spcBef>{space}</a:spcBef></a:pPr>'
            f'{lead}{text}<a:endParaRPr sz="{size}"/></a:p>'
        )
