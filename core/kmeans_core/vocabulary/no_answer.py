"""What a survey's label says where a person gave no answer, in lower case."""

# A label starts with one of these, as in "Prefer not to say".
NO_ANSWER_PHRASES = (
    *("don't know", "don’t know", "dont know", "do not know", "refused", "no answer", "prefer not"),
    *("not applicable", "not answered", "not asked", "not stated", "inapplicable"),
    *("keine angabe", "weiß nicht", "weiss nicht", "ne sait pas"),
)
# These are the whole label.
NO_ANSWER_WORDS = ("dk", "na", "n/a", "missing", "unknown")
