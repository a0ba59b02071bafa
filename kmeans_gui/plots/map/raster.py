"""Turns millions of points into pixels with NumPy."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from PySide6.QtGui import QColor, QTransform

from kmeans_core.base.arrays import Floats, Ints, slices

_BLOCK = 65_536  # the rows drawn at a time, few enough to stay in the processor's cache
_OPAQUE_FROM = 8  # a pixel with this many rows is fully opaque
_ALPHAS = np.linspace(165, 255, _OPAQUE_FROM + 1).astype(np.uint32) << 24


class Raster:
    """Records which row shows at each pixel, so that recolouring need not visit every row."""

    def __init__(
        self, x: Floats, y: Floats, to_pixels: QTransform, width: int, height: int
    ) -> None:
        # A one-pixel border collects the points that are outside the view or NaN, and is cropped
        # later.
        self._shape = height + 2, width + 2
        top = np.full(self._shape, -1, np.int32)
        pixels = np.empty(len(x), np.intp)
        numbers = np.arange(_BLOCK, dtype=np.int32)
        for rows in slices(len(x), _BLOCK):
            down = _pixel(y[rows], to_pixels.m22(), to_pixels.dy(), height)
            down *= width + 2
            down += _pixel(x[rows], to_pixels.m11(), to_pixels.dx(), width)
            pixels[rows] = down
            top.ravel()[pixels[rows]] = numbers[: len(down)] + rows.start
        self._taken = np.flatnonzero(top >= 0)
        self._rows = top.ravel()[self._taken]
        self._alphas = _ALPHAS[np.minimum(np.bincount(pixels)[self._taken], _OPAQUE_FROM)]
        self.top = top[1:-1, 1:-1]  # the table row that is drawn on top at each pixel, or -1

    def image(self, codes: Ints, palette: Sequence[QColor], dot: int) -> NDArray[np.uint32]:
        """Return an ARGB image of shape (height, width), with points `dot` pixels wide."""
        colors = np.array([color.rgb() & 0xFFFFFF for color in palette], np.uint32)
        whole = np.zeros(self._shape, np.uint32)
        whole.ravel()[self._taken] = colors[codes[self._rows]] | self._alphas
        image = np.ascontiguousarray(whole[1:-1, 1:-1])
        # Grow the dots a pixel at a time. Alpha is the top byte, so the maximum takes the denser
        # pixel.
        for grown in range(dot - 1):
            near, far = (slice(1, None), slice(-1))[:: 1 if grown % 2 else -1]
            image[near] = np.maximum(image[near], image[far])
            image[:, near] = np.maximum(image[:, near], image[:, far])
        return image


def _pixel(values: Floats, scale: float, shift: float, size: int) -> NDArray[np.uint32]:
    placed = values * scale
    placed += shift + 1
    # Clamp the points outside the image to its border. NaN and overflowing values are cast to 0 or
    # to an end of the range, and a negative number read as unsigned is huge, so the upper bound
    # alone catches them all.
    with np.errstate(invalid="ignore"):
        whole = placed.astype(np.int32).view(np.uint32)
    return np.minimum(whole, size + 1, out=whole)
