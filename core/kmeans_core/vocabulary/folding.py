"""Makes spellings comparable: letter case, accents and the ways of joining words."""

import re
import unicodedata

_ACCENTS = re.compile("[\u0300-\u036f]")
# Letters such as ø are replaced by hand, since Unicode cannot split them into a plain letter and an
# accent.
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_HUMP = re.compile(r"(?<=[a-zà-ÿ])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-zà-ÿ])")
_WORD = re.compile(r"[^\W\d_]+")


def fold(text: str) -> str:
    """Return the text in lower case, without accents or extra spaces: " Größe" gives "grosse"."""
    if not text.isascii():
        bare = _ACCENTS.sub("", unicodedata.normalize("NFKD", text).casefold())
        text = unicodedata.normalize("NFC", bare).translate(_STROKED)
    return " ".join(text.lower().split())


def folded_words(words: str) -> frozenset[str]:
    """Return the set of words in a comma-separated list, in lower case and without accents."""
    return frozenset(fold(word) for word in words.split(","))


def words_in(name: str) -> list[str]:
    """Split a name into words, in lower case without accents: "CustomerID_2" gives customer, id."""
    return _WORD.findall(fold(_HUMP.sub(" ", name)))
