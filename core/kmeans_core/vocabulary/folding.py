"""Makes spellings comparable: letter case, accents and the ways of joining words."""

import re
import unicodedata

_ACCENTS = re.compile("[\u0300-\u036f]")
# Unicode treats these as letters of their own, so that decomposing leaves their strokes on.
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_HUMP = re.compile(r"(?<=[a-zà-ÿ])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-zà-ÿ])")
_WORD = re.compile(r"[^\W\d_]+")


def fold(text: str) -> str:
    """In lower case, without accents, and with single spaces: " Größe" gives "grosse"."""
    if not text.isascii():
        bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
        text = unicodedata.normalize("NFC", bare).translate(_STROKED)
    return " ".join(text.lower().split())


def folded_words(words: str) -> frozenset[str]:
    """A word list, written with commas between its entries."""
    return frozenset(fold(word) for word in words.split(","))


def words_in(name: str) -> list[str]:
    """The folded words of a name, as "customer" and "id" are in "CustomerID_2"."""
    return _WORD.findall(fold(_HUMP.sub(" ", name)))
