"""Writes the report as one HTML file, which needs no other file and runs no script."""

import base64
import math
from functools import partial
from typing import assert_never

from jinja2 import Environment, StrictUndefined
from PySide6.QtGui import QImage

from kmeans_core.base.wording import shortened
from kmeans_core.present.report import blocks
from kmeans_core.present.report.blocks import Pictures, Report, split_evenly
from kmeans_gui.base.assets import resource
from kmeans_gui.report import ink


def web_page_of(report: Report, pictures: Pictures) -> bytes:
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    template = environment.from_string(resource("report/report.html").read_text(encoding="utf-8"))
    page = template.render(
        report=report,
        pictures={picture: base64.b64encode(png).decode() for picture, png in pictures.items()},
        width_of=lambda picture: QImage.fromData(pictures[picture]).width() // ink.SHARPNESS,
        macro_for=_macro_for,
        fill=partial(ink.cluster_fill, report),
        ink=ink,
        evenly=split_evenly,
        shortened=shortened,
        is_known=math.isfinite,
        percent=lambda share: f"{100 * share:.1f}%",
    )
    return ink.printable(page).encode()


def _macro_for(block: blocks.Block) -> str:
    """Return the name of the template's macro that draws this kind of block."""
    match block:
        case blocks.Text():
            return "text"
        case blocks.Overview():
            return "overview"
        case blocks.Rates():
            return "rates"
        case blocks.ProfileChart():
            return "profile"
        case blocks.Cards():
            return "cards"
        case blocks.TableBlock():
            return "table"
        case blocks.Picture():
            return "picture"
        case _:
            assert_never(block)
