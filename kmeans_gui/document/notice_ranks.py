"""Ranks the notices about a table and its result by how much they bear on the clusters."""

# The notices' names, from the most pressing group to the least. Any other notice ranks with the
# empty group, so that a new one is neither first nor buried.
_GROUPS: tuple[tuple[str, ...], ...] = (
    # Notices that the rows still need summarising, or say how they were summarised.
    ("repeating-id", "new-marks", "summary-form"),
    # Notices that the clusters mean something other than the user would assume.
    ("level-out", "series", "weights-ignored", "no-dense-groups", "outlier-cluster"),
    # Notices that the result may be wrong or biased until the user has decided something.
    (
        "code-for-unknown", "date-order", "decimal-mark", "ids-alike", "inner-totals",
        "left-out-differ", "mixed-units", "no-header", "no-structure", "not-numbers", "row-weight",
        "shared-rows", "survey-design", "unsaved-formulas",
    ),
    (),
    # Notices that only report a routine decision of the app.
    (
        "counted-to", "encoding", "filled", "header-rows", "mislabelled", "names-changed",
        "partly-known", "row-names", "same-names", "side-notes",
    ),
)  # fmt: skip
RANKS = {name: rank for rank, names in enumerate(_GROUPS) for name in names}


def rank_of(name: str) -> int:
    """Return the rank of the notice with this name, where 0 is shown first."""
    return RANKS.get(name, _GROUPS.index(()))
