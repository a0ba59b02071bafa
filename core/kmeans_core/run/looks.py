"""What a user gives a cluster to know it by: a name, a note and a colour."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count


@dataclass(frozen=True)
class Look:
    name: str = ""  # empty keeps the automatic one
    note: str = ""
    color: int | None = None  # a place in the palette; None takes one that is free


def colors_of(looks: Sequence[Look]) -> tuple[int, ...]:
    """A cluster without a colour takes that of its number, or else the first that is free."""
    taken = {look.color for look in looks}
    colors = [
        number if look.color is None and number not in taken else look.color
        for number, look in enumerate(looks)
    ]
    used = set(colors)
    free = (color for color in count() if color not in used)
    return tuple(next(free) if color is None else color for color in colors)
