"""Names a table of stacked files, and each of the files in it."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from kmeans_core.base.wording import plural


def stack_name(files: Sequence[Path]) -> str:
    """Return a name for the table that these files are stacked into, such as "12 files"."""
    return files[0].name if len(files) == 1 else plural(len(files), "file")


def file_labels(files: Sequence[Path]) -> list[str]:
    """Return each file's name, with as many of its folders as tell it from the others."""
    parts = [file.absolute().parts for file in files]
    labels = [each[-1] for each in parts]
    for depth in range(2, max(map(len, parts)) + 1):
        uses = Counter(labels)
        labels = [
            "/".join(each[-depth:]) if uses[label] > 1 else label
            for label, each in zip(labels, parts, strict=True)
        ]
    return labels
