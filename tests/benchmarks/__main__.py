"""`python -m tests.benchmarks [NAME ...]` prints benchmarks as Markdown tables.

A name is a module of this folder, or a key of the `BENCHMARKS` that each module defines.
"""

import argparse
import compileall
import pkgutil
from importlib import import_module
from pathlib import Path

from tests.benchmarks.harness import Skipped


def main() -> None:
    found = [
        (module.name, name, benchmark)
        for module in pkgutil.iter_modules([str(Path(__file__).parent)])
        if module.name != "__main__"
        for name, benchmark in _benchmarks_of(module.name).items()
    ]
    known = sorted({name for entry in found for name in entry[:2]})
    parser = argparse.ArgumentParser("python -m tests.benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    names = set(parser.parse_args().names)
    if unknown := names.difference(known):
        parser.error(f"no benchmark is called {min(unknown)}; choose from {', '.join(known)}")
    for folder in ("core", "kmeans_gui"):  # as an installed package is, and as the peers are
        compileall.compile_dir(Path(__file__).parents[2] / folder, quiet=1)
    for module, name, benchmark in found:
        if not names or names & {module, name}:
            print(f"\n### {name}\n", flush=True)
            try:
                benchmark()
            except Skipped as reason:
                print(f"Skipped: {reason}.")


def _benchmarks_of(module: str) -> dict:
    return getattr(import_module(f"tests.benchmarks.{module}"), "BENCHMARKS", {})


if __name__ == "__main__":
    main()
