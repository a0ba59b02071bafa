"""What the methods that fit on a sample tell the user."""

from collections.abc import Iterator

from kmeans_core.base.notices import Fix, Notice, UserError
from kmeans_core.base.wording import counted


def check_enough_rows(k: int, distinct: int) -> None:
    if k > distinct:
        raise UserError(
            f"This method's sample holds only {counted(distinct, 'different row')}, too few "
            f"for {k} clusters. Ask for at most {distinct}, or use k-means.",
            Fix(f"Use {distinct}", "recipe", {"k": distinct}),
        )


def sample_notice(method: str, fitted: int, total: int, how: str) -> Iterator[Notice]:
    if fitted < total:
        text = (
            f"The {method} was fitted on a random {fitted:,} of the {total:,} rows. "
            f"The others are labelled {how}."
        )
        yield Notice("sampled", text)
