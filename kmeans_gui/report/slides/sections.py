"""Writes a report as slides: the cover, the main slides, and its sections as an appendix."""

import io
import textwrap
from collections.abc import Sequence
from typing import assert_never

from PySide6.QtGui import QImage

from kmeans_core.present.report import blocks
from kmeans_core.present.report.blocks import Pictures, Report, Section
from kmeans_gui.report.slides.deck import Deck, set_alt_text
from kmeans_gui.report.slides.main_slides import add_slide
from kmeans_gui.report.slides.tables import add_table, split_to_fit, under_lead
from kmeans_gui.report.slides.text import Words

_LONGEST_CODE = 700  # a command with more characters goes into the slide's notes
_LARGEST_SCALE = 0.75  # the most that a picture is enlarged, in points per pixel
# A paragraph with more characters is split, so that each part fits on a slide.
_CHARACTERS_A_PARAGRAPH = 1_300


def slides_of(report: Report, pictures: Pictures) -> bytes:
    deck = Deck(report)
    deck.cover(report.title, report.subtitle)
    for slide in report.slides:
        add_slide(deck, slide)
    if report.slides and report.sections:
        deck.cover("Appendix", "The technical detail, in which a segment is called a cluster")
    for section in report.sections:
        _add_section(deck, section, pictures)
    return deck.encoded()


def _add_section(deck: Deck, section: Section, pictures: Pictures) -> None:
    for block in section.blocks:
        match block:
            case blocks.TableBlock():
                add_table(deck, section, block)
            case blocks.Picture():
                _add_picture(deck, section, block.about, pictures[block])
            case blocks.Text():
                pass  # all of a section's paragraphs are added together, after this loop
            case blocks.Overview() | blocks.Rates() | blocks.ProfileChart() | blocks.Cards():
                raise ValueError("A deck tells this in its main slides; see `describe_deck`.")
            case _:
                assert_never(block)
    if texts := [block for block in section.blocks if isinstance(block, blocks.Text)]:
        _add_texts(deck, section, texts)


def _add_picture(deck: Deck, section: Section, about: str, png: bytes) -> None:
    slide, size = deck.slide(section.title), QImage.fromData(png).size()
    area = under_lead(deck, section.lead, slide)
    scale = min(area.width / size.width(), area.height / size.height(), _LARGEST_SCALE)
    place = deck.emus([area.left, area.top, scale * size.width(), scale * size.height()])
    set_alt_text(slide.shapes.add_picture(io.BytesIO(png), *place), about)


def _add_texts(deck: Deck, section: Section, texts: Sequence[blocks.Text]) -> None:
    paragraphs, in_notes = [], ""
    for text in texts:
        if text.style != "code":
            parts = textwrap.wrap(text.text, _CHARACTERS_A_PARAGRAPH, break_on_hyphens=False)
            paragraphs += [
                Words(part, lead=text.run_in * (not place), space_before=8)
                for place, part in enumerate(parts)
            ]
        elif len(text.text) <= _LONGEST_CODE:
            paragraphs.append(Words(text.text, 11, space_before=8, is_code=True))
        else:
            paragraphs.append(Words("It is in this slide's notes.", muted=True, space_before=8))
            in_notes = text.text
    heights = [deck.setter.height([words], deck.body.width) for words in paragraphs]
    runs = split_to_fit(heights, deck.body.height)
    for run in runs:
        slide = deck.slide(section.title, in_notes * (run is runs[-1]))
        deck.text(slide, deck.body, [paragraphs[place] for place in run])
