"""Defines a cluster's look: the name, note and colour that the user knows it by."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count


@dataclass(frozen=True)
class Look:
    name: str = ""  # the name that the user gave; if empty, the automatic name is used
    note: str = ""
    color: int | None = None  # the colour's index in the palette; None takes a free one


def colors_of(looks: Sequence[Look]) -> tuple[int, ...]:
    """Return each cluster's colour. One without takes its number's, or the first free one."""
    taken = {look.color for look in looks}
    colors = [
        number if look.color is None and number not in taken else look.color
        for number, look in enumerate(looks)
    ]
    used = set(colors)
    free = (color for color in count() if color not in used)
    return tuple(next(free) if color is None else color for color in colors)
