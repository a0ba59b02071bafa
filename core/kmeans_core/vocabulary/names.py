"""Splits a column's name into words, and says whether those name an id, people or an outcome."""

import re
from dataclasses import dataclass
from functools import lru_cache

from kmeans_core.vocabulary import amounts, columns, orders, people
from kmeans_core.vocabulary.folding import words_in

_THING_AND_NUMBER = re.compile(rf"({'|'.join(columns.NUMBERED_THINGS)})(id|key|no|nr|num|number)")
_ADDED_BY_EXPORT = re.compile(
    rf"cluster(_\d+)?({'|'.join(columns.ADDED_ENDINGS)}|_probability_\d+)"
)


@dataclass(frozen=True)
class Name:
    """Holds the words of a column's name, in lower case and without accents."""

    words: tuple[str, ...]
    subject: tuple[str, ...]  # the words before the first preposition, without single letters
    in_a_series: bool  # whether the name ends in a digit, as "item_3" does

    @property
    def head(self) -> str:
        """Return the noun that says what the column holds: "hours" in "Total hours on site"."""
        return self.subject[-1]

    @property
    def ends(self) -> set[str]:
        """Return the words of a column's name that may be its main noun.

        Those are the first and the last, since the noun comes first in "código postal".
        """
        return {self.subject[0], self.head}

    @property
    def joined(self) -> str:
        return "".join(self.words)

    def has(self, words: frozenset[str]) -> bool:
        return not words.isdisjoint(self.words)


@lru_cache(maxsize=1_024)
def parsed(name: str) -> Name:
    words = words_in(re.sub("(?i)\\bn[°º]", "no ", name)) or [""]
    stops = (at for at, word in enumerate(words) if at and word in columns.PREPOSITIONS)
    subject = words[: next(stops, len(words))]
    return Name(
        tuple(words),
        tuple([word for word in subject if len(word) > 1] or subject),
        name[-1:].isdigit(),
    )


def names_an_id(name: str) -> bool:
    """Return whether the name plainly says id, as "Customer ID" and "Kundennummer" do."""
    said = parsed(name)
    if said.ends & columns.IDS or said.words[-1] in columns.IDS:
        return True
    joined = said.joined
    return bool(_THING_AND_NUMBER.fullmatch(joined)) or joined.endswith(columns.NUMBER_ENDINGS)


def may_name_an_id(name: str) -> bool:
    """Return whether the name suits a column of unique values, as "Customer" and "Order ref" do."""
    said = parsed(name)
    numbered = said.has(columns.NUMBERED_THINGS) and said.words[-1] in columns.NUMBERS
    return names_an_id(name) or numbered or said.joined in columns.NUMBERED_THINGS


def id_words(name: str) -> set[str]:
    """Return the words of a column's name, with "customerid" or "Kundennummer" split in two."""
    words = set()
    for word in words_in(name):
        stems = (word.removesuffix(end) for end in orders.IDENTIFIERS if word.endswith(end))
        stem = next((s for s in stems if s in orders.CUSTOMERS or s in orders.OCCASIONS), None)
        is_whole = word in orders.CUSTOMERS or word in orders.OCCASIONS
        words |= {word} if is_whole or stem is None else {stem, word.removeprefix(stem)}
    return words


def names_people(name: str) -> bool:
    """Return whether the name is that of people's ids, such as "Patient" or "Customer No"."""
    rest = id_words(name) - orders.IDENTIFIERS
    return " ".join(words_in(name)) in orders.IDS_ALONE or (bool(rest) and rest <= orders.CUSTOMERS)


def may_name_personal_details(name: str) -> bool:
    """Return whether a column's name hints at personal details, as "Billing address" does."""
    last_word = parsed(name).words[-1]
    return last_word in people.PEOPLE or last_word.endswith(people.NAME_ENDINGS)


def row_noun(name: str) -> str | None:
    """Return what an id of this name identifies, such as "customers" for "CustID"."""
    stems = {word.removesuffix("id") for word in words_in(name) if word not in orders.IDENTIFIERS}
    return amounts.ROW_NOUNS.get(stems.pop()) if len(stems) == 1 else None


def key_noun(name: str) -> str | None:
    """Return a plural for rows that are grouped by this column: "countries" for "Country"."""
    if noun := row_noun(name):
        return noun
    if names_people(name):
        return "customers" if id_words(name) & orders.CUSTOMERS else "people" * (len(name) > 2)
    words = [word for word in words_in(name) if word not in orders.IDENTIFIERS | columns.NUMBERS]
    # Keep the word "code", to say "zip codes" and not "zips".
    if "code" in words_in(name) and words:
        words.append("code")
    if not (0 < len(words) <= 3 and name.isascii() and all(len(w) > 2 for w in words)):
        return None
    words[-1] = re.sub(r"(?<=\w{4})(?<![aiou])id$", "", words[-1])
    said = " ".join(words)
    if not said.replace(" ", "").isalpha():
        return None
    if re.search(r"(ss|us|x|ch|sh)$", said):
        return said + "es"
    return re.sub(r"(?<=[^aeiou])y$", "ie", said).removesuffix("s") + "s"


def singular(rows_are: str) -> str:
    """Return the singular of a word for rows, or "row" if it is no regular English plural."""
    if rows_are == "people":
        return "person"
    if re.search(r"(ss|x|ch|sh)es$", rows_are):
        return rows_are[:-2]
    return re.sub(r"ies$", "ys", rows_are)[:-1] if rows_are.endswith("s") else "row"


def names_money(name: str) -> bool:
    """Return whether the name is that of money, such as "Net sales", "Unit price" or "Amount"."""
    said = parsed(name)
    is_sum = said.head in amounts.SUMS and {*said.words} <= amounts.SUMS | amounts.DEALS
    is_named = is_sum or said.head in amounts.MONEY | amounts.PRICED | orders.PRICES
    return is_named and not said.has(amounts.NOT_MONEY)


def added_by_export(name: str) -> bool:
    """Return whether exported results add a column of this name, such as "cluster_distance"."""
    return _ADDED_BY_EXPORT.fullmatch(name) is not None


def names_a_year(name: str) -> bool:
    return parsed(name).has(columns.YEARS)


def names_an_outcome(name: str) -> bool:
    """Return whether a column's name is that of an outcome: "Churn" is, "Sales target" is not."""
    said = parsed(name)
    return said.head in columns.OUTCOMES and (said.head != "target" or len(said.subject) == 1)


def names_a_class(name: str) -> bool:
    """Return whether the name is that of a grouping, such as "Region", or of an outcome."""
    return parsed(name).head in columns.GROUPINGS or names_an_outcome(name)


def names_a_personal_trait(name: str) -> bool:
    return parsed(name).has(columns.PERSONAL_TRAITS)


def names_a_demographic(name: str) -> bool:
    """Return whether a column's name describes a person: "Age" does, "Age of domain" does not."""
    words = parsed(name).words
    for place, word in enumerate(words):
        if word in columns.DEMOGRAPHICS:
            owner = set(words[place + 2 :]) if words[place + 1 : place + 2] == ("of",) else set()
            return not owner or not owner.isdisjoint(orders.CUSTOMERS | columns.OF_A_PERSON)
    return False
