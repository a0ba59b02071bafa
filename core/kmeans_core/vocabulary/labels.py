"""Lists the words that help to shorten a column's name, and to use it in an English phrase."""

from kmeans_core.vocabulary.folding import folded_words

# Abbreviations that mean the same in every field, and are written out in a label.
ABBREVIATIONS = {
    **dict.fromkeys(("amt", "mnt"), "amount"),
    **dict.fromkeys(("trx", "txn"), "transactions"),
    **dict.fromkeys(("pct", "prc"), "percent"),
    **{"avg": "average", "cnt": "count", "freq": "frequency", "qty": "quantity", "num": "number"},
}
UNITS = folded_words("mm, cm, km, g, kg, mg, ml, lb, lbs, usd, eur, gbp")
ARTICLES = folded_words("a, an, the")
QUESTION_WORDS = folded_words(
    "how, what, which, who, where, when, why, do, does, did, are, is, have, has, would, will, can"
)
# Words that start a clause which can be cut from a long label, leaving a whole phrase.
CONJUNCTIONS = folded_words("when, because, while, if, although, whether, before, after, unless")
# Words that most survey questions have, and that so do not say what a question is about.
SURVEY_WORDS = (
    ARTICLES
    | QUESTION_WORDS
    | folded_words(
        "please, you, your, following, these, each, any, all, of, to, in, on, for, with, about, "
        "often, much, many, ever, rate, state, indicate, select, tell, us, extent, below, were"
    )
)
# The endings of English adjectives and participles, which take "not" where a noun takes "no".
ADJECTIVE_ENDINGS = ("ed", "ous", "ive", "able", "atic", "stic", "seen", "orne")
STATISTICS = folded_words("mean, average, median, total, worst, best, error, first, last")
SEXES = folded_words("sex, gender, sexe, sexo, geschlecht")
# Words in a date column's name that mark the latest contact and, in the next list, the first.
LATEST = folded_words("last, latest")
EARLIEST = folded_words("first, signup, joined, join, registered, registration, enrolled")
