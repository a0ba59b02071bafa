"""Seeded shapes in two and three dimensions, after those that papers on clustering use.

No package ships the published sets. A family is wholly in the tuning or the test set, so do not
add, drop or rename one. Each function returns one array of points for each group.
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

TURN = 2 * np.pi
# A family's tables: the rows in a usual group, the blur, and the share of rows that are noise.
_VARIANTS = {"small": (150, 0.8, 0.0), "large": (450, 1.1, 0.0), "noisy": (300, 1.0, 0.05)}


class Pen:
    """Draws one group at a time. `size` multiplies the usual number of rows."""

    def __init__(self, seed, rows, blur):
        self.rng, self._rows, self._blur = np.random.default_rng(seed), rows, blur

    def blob(self, center, spread, size=1.0, angle=0.0):
        points = self.rng.normal(size=(self._count(size), len(center))) * spread * self._blur
        cos, sin = np.cos(angle), np.sin(angle)
        points[:, :2] = points[:, :2] @ [[cos, sin], [-sin, cos]]
        return points + center

    def box(self, low, high, size=1.0):
        return self.rng.uniform(low, high, (self._count(size), len(low)))

    def disc(self, center, radius, size=1.0):
        lengths = radius * self.rng.random((self._count(size), 1)) ** (1 / len(center))
        return center + lengths * self._directions(size, len(center))

    def shell(self, center, radius, width, size=1.0):
        return self.blob(center, width, size) + radius * self._directions(size, len(center))

    def curve(self, path, width, size=1.0):
        """Return points around `path`, a function from [0, 1] to coordinates."""
        points = np.column_stack(np.broadcast_arrays(*path(self.rng.random(self._count(size)))))
        return points + self.blob(np.zeros(points.shape[1]), width, size)

    def line(self, start, end, width, size=1.0):
        return self.curve(lambda t: (start + np.outer(t, np.subtract(end, start))).T, width, size)

    def arc(self, center, radius, start, end, width, size=1.0):
        """Return part of a circle; `start` and `end` are in whole turns."""
        arc = self.curve(lambda t: _polar(radius, start + (end - start) * t), width, size)
        return arc + center

    def spaced(self, count, dimensions, gap):
        """Return random centres in the unit box, no two nearer than `gap`."""
        centers = []
        while len(centers) < count:
            center = self.rng.random(dimensions)
            if all(np.linalg.norm(center - other) > gap for other in centers):
                centers.append(center)
        return centers

    def _directions(self, size, dimensions):
        points = self.rng.normal(size=(self._count(size), dimensions))
        return points / np.linalg.norm(points, axis=1, keepdims=True)

    def _count(self, size):
        return int(self._rows * size)


def _polar(radius, turns):
    return radius * np.cos(TURN * turns), radius * np.sin(TURN * turns)


def _spirals(pen, arms, turns, width):
    return [
        pen.curve(lambda t, a=a: _polar(0.2 + t**0.6, turns * t**0.6 + a / arms), width, 1.5)
        for a in range(arms)
    ]


def _corner(pen, x, y):
    return np.vstack([pen.line((x, y), end, 0.2, 0.5) for end in ((5 * x, y), (x, 5 * y))])


_FAMILIES = {
    "arcs_nested": lambda p: [p.arc((0, 0), r, 0, 0.5, 0.1, r / 2) for r in (1, 2, 3)],
    "arcs_over_blob": lambda p: [p.arc((0, 0), 3, -0.05, 0.55, 0.2, 1.5), p.blob((0, 0), 0.5)],
    "bars_crosswise": lambda p: [p.line((-4, 5), (4, 5), 0.2), p.line((0, -3), (0, 3.4), 0.2)],
    "bars_parallel": lambda p: [p.line((i, 0), (i + 4, 8), 0.1) for i in range(4)],
    "blobs_12": lambda p: [p.blob(c, 0.04, 0.4) for c in p.spaced(12, 2, 0.2)],
    "blobs_20": lambda p: [p.blob(c, 0.028, 0.3) for c in p.spaced(20, 2, 0.15)],
    "blobs_3d_5": lambda p: [p.blob(c, 0.09, 0.7) for c in p.spaced(5, 3, 0.45)],
    "blobs_3d_8": lambda p: [p.blob(c, 0.07, 0.5) for c in p.spaced(8, 3, 0.4)],
    "boxes_four": lambda p: [p.box((x, y), (x + 2, y + 1)) for x in (0, 2.4) for y in (0, 1.3)],
    "boxes_uneven": lambda p: [
        p.box((0, 0), (4, 4), 3),
        p.box((4.6, 0), (5.6, 1), 0.4),
        p.box((4.6, 2), (5.6, 4), 0.6),
    ],
    "corners": lambda p: [_corner(p, x, y) for x in (-1, 1) for y in (-1, 1)],
    "crescents": lambda p: [p.arc((0, 0), 1, 0, 0.5, 0.07), p.arc((1, 0.5), 1, 0.5, 1, 0.07)],
    "densities_mouse": lambda p: [
        p.blob((0, 0), 1, 3),
        *(p.blob((x, 2.9), 0.35, 0.7) for x in (-2.2, 2.2)),
    ],
    "densities_three": lambda p: [
        p.blob((x, x % 3), s) for x, s in ((0, 0.3), (4, 0.7), (11, 1.6))
    ],
    "discs_bridged": lambda p: [
        np.vstack([p.disc((x, 0), 1), p.line((x / 2, 0), (0, 0), 0.03, 0.03)]) for x in (-1.6, 1.6)
    ],
    "discs_uneven": lambda p: [p.disc((0, 0), 2, 3), *(p.disc((3, y), 0.6, 0.4) for y in (-1, 1))],
    "ellipses_5": lambda p: [
        p.blob(c, (0.08, 0.02), 0.7, p.rng.random() * TURN) for c in p.spaced(5, 2, 0.35)
    ],
    "ellipses_9": lambda p: [
        p.blob(c, (0.055, 0.018), 0.5, p.rng.random() * TURN) for c in p.spaced(9, 2, 0.25)
    ],
    "face": lambda p: [
        *(p.blob((x, 1), 0.15, 0.4) for x in (-1, 1)),
        p.line((0, -0.4), (0, 0.5), 0.06, 0.4),
        p.arc((0, 0), 1.5, 0.58, 0.92, 0.07),
    ],
    "fence": lambda p: [p.shell((0, 0), 4, 0.15, 2), *(p.blob((x, 0), 0.35) for x in (-1.4, 1.4))],
    "grid_16": lambda p: [p.blob((x, y), 0.17, 0.3) for x in range(4) for y in range(4)],
    "grid_6": lambda p: [p.blob((x, y), 0.22, 0.6) for x in range(3) for y in range(2)],
    "helices": lambda p: [
        p.curve(lambda t, a=a: (*_polar(1, 1.5 * t + a), 4 * t), 0.09, 1.5) for a in (0, 0.5)
    ],
    "hollow_ball": lambda p: [p.shell((0, 0, 0), r, 0.12, r) for r in (1, 3)],
    "rings_apart": lambda p: [p.shell(c, 1, 0.07) for c in ((0, 0), (2.8, 0), (1.4, 2.5))],
    "rings_nested": lambda p: [p.shell((0, 0), r, 0.09, r / 1.5) for r in (1, 2, 3)],
    "spirals_2": lambda p: _spirals(p, 2, 1.25, 0.025),
    "spirals_4": lambda p: _spirals(p, 4, 0.5, 0.025),
    "waves": lambda p: [p.curve(lambda t, y=y: (9 * t, np.sin(9 * t) + y), 0.12) for y in (0, 2)],
    "wedge_and_blobs": lambda p: [
        p.curve(lambda t: (8 * t - 4, np.abs(8 * t - 4)), 0.18, 2),
        *(p.blob(c, 0.35, 0.5) for c in ((0, 3.2), (-3.6, 0), (3.6, 0))),
    ],
}


def shape_families() -> Iterator[dict[str, pd.DataFrame]]:
    """Yield each family's tables by name. The column "group" has the truth, and 0 marks noise."""
    for seed, (family, draw) in enumerate(_FAMILIES.items()):
        tables = {}
        for variant, (rows, blur, noise_share) in _VARIANTS.items():
            pen = Pen([seed, rows], rows, blur)
            groups = draw(pen)
            points = np.vstack(groups)
            noise = pen.box(points.min(0), points.max(0), noise_share * len(points) / rows)
            frame = pd.DataFrame(np.vstack([noise, points]).round(4)).add_prefix("V")
            frame["group"] = np.repeat(range(len(groups) + 1), [*map(len, [noise, *groups])])
            tables[f"{family}_{variant}"] = frame.sample(frac=1, random_state=seed)
        yield tables
