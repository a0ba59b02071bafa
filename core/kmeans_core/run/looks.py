"""Defines a cluster's look: the name, note and colour that the user knows it by."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count

# The order in which clusters take the palette's colours. Projects store a colour's index, so the
# palette keeps its own order. The first ten here are far from each other by CIEDE2000.
COLOR_ORDER = (0, 1, 2, 3, 9, 13, 19, 17, 8, 14, 7, 5, 4, 6, 15, 10, 11, 12, 16, 18)


@dataclass(frozen=True)
class Look:
    name: str = ""  # the name that the user gave; if empty, the automatic name is used
    note: str = ""
    color: int | None = None  # the colour's index in the palette; None takes a free one


def colors_of(looks: Sequence[Look]) -> tuple[int, ...]:
    """Return each cluster's colour. One without takes its number's, or the first free one."""
    taken = {look.color for look in looks}
    colors = [
        usual if look.color is None and usual not in taken else look.color
        for look, usual in zip(looks, _in_order(), strict=False)
    ]
    used = set(colors)
    free = (color for color in _in_order() if color not in used)
    return tuple(next(free) if color is None else color for color in colors)


def _in_order() -> Iterator[int]:
    """Yield the colours in `COLOR_ORDER` for ever. Each further round has higher indices."""
    for start in count(0, len(COLOR_ORDER)):
        yield from (start + color for color in COLOR_ORDER)
