"""Formats numbers and lists for people to read, the same in every locale."""

import math
import re
from collections.abc import Sequence

APP_NAME = "K-Means Studio"


def decimals_for(size: float, digits: int = 3) -> int:
    """Return how many decimals show `digits` significant figures of a number of this size."""
    if size == 0 or not math.isfinite(size):
        return 0
    return max(0, digits - 1 - math.floor(math.log10(abs(size))))


def number(value: float, decimals: int | None = None) -> str:
    """Format a number with thousands separators and about three figures: 1,479 or 0.0314."""
    if math.isnan(value):
        return "–"
    places = decimals_for(value) if decimals is None else decimals
    if places > 8 or abs(value) >= 1e15:
        return f"{value:.3g}"
    text = f"{value:z,.{places}f}"
    return text.rstrip("0").rstrip(".") if decimals is None and "." in text else text


def percent(share: float) -> str:
    """Format a share of 1 as a percentage. Only exactly 0 and 1 become 0% and 100%."""
    if math.isnan(share):
        return "–"
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share:.1%}" if 0 < share < 0.01 or 0.99 < share < 1 else f"{share:.0%}"


def shortened(text: str, limit: int = 40) -> str:
    """Return the text on one line, cut to `limit` characters with an ellipsis."""
    line = " ".join(text[: 4 * limit].split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def capitalised(words: str) -> str:
    """Return the words with a capital first letter, and the rest as they are."""
    return words[:1].upper() + words[1:]


def plural(count: int, noun: str) -> str:
    """Return a count with its noun, such as "1 row" or "1,494 rows"."""
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def join_names(names: Sequence[str], limit: int = 3, last: str = "and") -> str:
    """Join names as in "a, b and c", or past `limit` as in "a, b, c and 4 more"."""
    parts = [*names[:limit], f"{len(names) - limit:,} more"] if len(names) > limit else [*names]
    return f" {last} ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def level_label(label: str, level: str) -> str:
    """Join a column's label and one of its levels, as in "Region: North" or "Do you smoke? Yes".

    A level that already holds the label stands alone: "Non-smoker", not "Smoker: Non-smoker".
    """
    # Drop a word in brackets at the end of the label. It only says which question an item belongs
    # to, as in "Tea (buy)".
    item = re.sub(r" \([^\W\d]+\)$", "", label)
    as_words = rf"(?<!\w){re.escape(item.casefold())}(?!\w)"
    if len(item) > 2 and re.search(as_words, " ".join(level.casefold().split())):
        return level + label.removeprefix(item)
    return f"{label} {level}" if label.endswith(("?", ":")) else f"{label}: {level}"


def trait_by_trait(name: str, room: int) -> str:
    """Put a name such as "High spend, few visits" on two lines if it is too long for one."""
    traits = name.split(", ")
    suits = len(name) > room and len(traits) == 2 and max(map(len, traits)) <= room
    return ",\n".join(traits) if suits else name


def natural_key(name: str) -> tuple[str, str]:
    """Return a sort key that puts "week 2" before "week 10"."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(12), name.casefold()), name
