"""Writes the errors and notices of methods that are fitted on a sample of the rows."""

from collections.abc import Iterator

from kmeans_core.base.notices import Fix, Notice, UserError
from kmeans_core.base.wording import plural


def check_enough_rows(k: int, distinct: int) -> None:
    """Raise `UserError`, with a fix, if k exceeds the number of distinct rows."""
    if k > distinct:
        raise UserError(
            f"This method's sample holds only {plural(distinct, 'different row')}, too few "
            f"for {k} clusters. Ask for at most {distinct}, or use k-means.",
            Fix(f"Use {distinct}", "recipe", {"k": distinct}),
        )


def sample_notice(method: str, fitted: int, total: int, how: str) -> Iterator[Notice]:
    """Yield a notice if only `fitted` of the `total` rows were used. `how` says how others join."""
    if fitted < total:
        text = (
            f"The {method} was fitted on a random {fitted:,} of the {total:,} rows. "
            f"The others are labelled {how}."
        )
        yield Notice("sampled", text)
