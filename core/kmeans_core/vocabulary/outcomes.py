"""Lists the words, other than yes and no, for a two-way outcome whose rate can be reported."""

TEST_RESULTS = {
    **dict.fromkeys(("positive", "pos", "positiv", "positif", "positivo"), True),
    **dict.fromkeys(("negative", "neg", "negativ", "negatif", "negativo"), False),
}
