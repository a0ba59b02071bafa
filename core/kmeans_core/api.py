"""The whole job in one call. The command line builds its recipe here too."""

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import SILENT, Progress
from kmeans_core.run.clusterer import run
from kmeans_core.run.result import Result
from kmeans_core.run.set_up import recipe_for
from kmeans_core.tables.options import ReadOptions
from kmeans_core.tables.read import from_dataframe, read_table

if TYPE_CHECKING:
    from pandas import DataFrame


def cluster(
    data: "str | PathLike[str] | DataFrame",
    k: int | None = None,
    *,
    reading: ReadOptions | None = None,
    progress: Progress = SILENT,
    **settings: Any,
) -> Result:
    """Read, prepare and cluster a file or a data frame. `settings` are those of `recipe_for`."""
    if isinstance(data, str | PathLike):
        table = read_table(Path(data), reading or ReadOptions(), progress)
    else:
        from pandas import DataFrame

        try:
            frame = data if isinstance(data, DataFrame) else DataFrame(data)
        except (TypeError, ValueError):
            raise UserError("Give a file's path, a data frame or an array of rows.") from None
        table = from_dataframe(frame)
    return run(table, recipe_for(table, k=k, progress=progress, **settings), progress)
