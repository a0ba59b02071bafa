"""Provides a report's colours as "#rrggbb", and cleans text for Office files.

Safe on any thread.
"""

import re

from PySide6.QtGui import QColor

from kmeans_core.present.report.blocks import Report
from kmeans_gui.base import theme

PAPER = theme.LIGHT
SHARPNESS = 2  # pictures are rendered at this multiple of their layout size
NO_CLUSTER_COLOR = theme.cluster_color(None).name()
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b-\x1f\ud800-\udfff\ufffe\uffff]")


def cluster_fill(report: Report, cluster: int | None) -> str:
    """Return a cluster's colour, or grey for None and for a cluster that only another run has."""
    if cluster is None or cluster >= len(report.colors):
        return NO_CLUSTER_COLOR
    return theme.palette_color(report.colors[cluster]).name()


def text_color_on(fill: str) -> str:
    return theme.ink_on(QColor(fill)).name()


def shade_fill(shade: float) -> str:
    return theme.shade_color(shade, PAPER).name()


def printable(text: str) -> str:
    """Return `text` with a space for each control character except the line break, as XML needs."""
    return _NOT_IN_XML.sub(" ", text.replace("\r\n", "\n").replace("\t", " "))
