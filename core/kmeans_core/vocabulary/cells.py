"""Lists the words in cells that mean missing, no answer, yes or no, or that name a data type.

Whole columns are compared with these lists in Arrow and in SQL, which can lower a letter's case but
cannot fold its accent. So the lists are in lower case, with each word both accented and bare.
"""

from kmeans_core.vocabulary.folding import fold, folded_words


def _spellings(words: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each for word in words.split() for each in (word, fold(word))))


MISSING_WORDS = (
    *("", "na", "n/a", "n.a.", "n.a", "n/d", "n.d.", "nd", "k.a.", "nan", "nat", "<na>", "null"),
    *("(null)", "\\n", "none", "nil", "missing", "unknown", "blank", "(blank)", "no data"),
    *("not available", "not applicable", "-", "--", "---", "–", "—", ".", "..", "...", "…", "?"),
    ":",  # Eurostat writes this for a missing value
    *("#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!"),
    *("#calc!", "#nv", "#wert!", "#zahl!", "#bezug!", "#n/d", "#valeur!", "#¡valor!", "#error!"),
    # Stata and SAS write .a to .z and ._ for missing values.
    *(f".{letter}" for letter in "abcdefghijklmnopqrstuvwxyz_"),
)
# The words for a missing value that only programs write. A person's "None" or "unknown" may be an
# answer.
GAP_MARKS = ("na", "n/a", "#n/a", "<na>", "nan", "null", "(null)", "\\n")

# The words for yes: people's answers, then what a spreadsheet writes for TRUE in its own language.
YES_WORDS = _spellings(
    "yes y t ja oui sí sì sim tak да "
    "true wahr vrai verdadero verdadeiro vero waar prawda sant истина"
)
NO_WORDS = _spellings(
    "no n f nein non não nee nej nie нет false falsch faux falso onwaar fałsz falskt ложь"
)
ANSWERS = {1.0: (*YES_WORDS, "1"), 0.0: (*NO_WORDS, "0")}


# A value label means "no answer" if it starts with one of these phrases, or is a word of the next
# list.
NO_ANSWER_PHRASES = (
    *("don't know", "dont know", "don’t know", "don`t know", "don´t know", "do not know"),
    *("refused", "no answer", "not applicable", "not answered", "not asked", "not stated"),
    *("prefer not", "inapplicable", "keine angabe", "weiß nicht", "weiss nicht", "ne sait pas"),
)
NO_ANSWER_WORDS = ("dk", "na", "n/a", "missing", "unknown")
NO_ANSWER = rf"(?i)[\W\d]*(({'|'.join(NO_ANSWER_PHRASES)})\b|({'|'.join(NO_ANSWER_WORDS)})\W*$)"

# The endings that may follow an amount, such as K, and what each multiplies it by.
SHORT_SCALES = {
    **dict.fromkeys(("k", "tsd", "thousand"), 1e3),
    **dict.fromkeys(("m", "mn", "mio", "million"), 1e6),
    **dict.fromkeys(("b", "bn", "mrd", "billion"), 1e9),
    **dict.fromkeys(("t", "tn", "trillion"), 1e12),
}
CREDIT_WORDS, DEBIT_WORDS = ("cr",), ("dr", "db")
# Eurostat's flags on numbers, such as p for provisional and e for estimated.
FLAG_LETTERS = "bcdefnprsuz"

# The names of data types that Orange, databases and data loggers write in a row under the column
# names.
TYPE_WORDS = folded_words(
    "continuous, discrete, string, time, c, d, s, t, numeric, nominal, ordinal, categorical, real,"
    "number, integer, int, bigint, long, float, double, decimal, text, str, char, varchar,"
    "character, factor, object, category, bool, boolean, logical, date, datetime, timestamp"
)
ROLE_WORDS = folded_words("class, meta, ignore, weight, c, m, i, w")


def yes_or_no(text: str) -> bool | None:
    """Return True for "Yes", "WAHR" or "1", False for their opposites, and otherwise None."""
    word = fold(text)
    return next((bool(number) for number, words in ANSWERS.items() if word in words), None)
