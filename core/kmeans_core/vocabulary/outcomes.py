"""Words for an outcome that has a rate, beside those for yes and no. They are folded."""

TEST_RESULTS = {
    **dict.fromkeys(("positive", "pos", "positiv", "positif", "positivo"), True),
    **dict.fromkeys(("negative", "neg", "negativ", "negatif", "negativo"), False),
}
