"""The walk through one run, in docs/architecture.md, names only functions that exist."""

import pkgutil
import re
from pathlib import Path


def test_the_walk_through_one_run_names_real_functions():
    page = (Path(__file__).parents[2] / "docs/architecture.md").read_text(encoding="utf-8")
    walk = page.split("## One run")[1].split("\n## ")[0]
    names = re.findall(r"`(\w+(?:\.\w+)+)`", walk)
    assert len(names) > 15
    for name in names:
        assert callable(pkgutil.resolve_name(f"kmeans_core.{name}")), name
