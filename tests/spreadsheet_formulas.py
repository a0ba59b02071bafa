"""Compares seeded random formulas with LibreOffice Calc.

`python -m tests.spreadsheet_formulas COUNT [SEED]` prints each formula on which the two differ.
The table has no blanks, since a blank is deliberately not 0 here.
"""

import re
import subprocess
import sys
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import openpyxl

from kmeans_core.run.working_table import run_steps
from kmeans_core.shape.formula.tokens import FormulaError
from kmeans_core.shape.steps import Compute
from kmeans_core.tables.read import read_text

NAMES = ["Qty", "Price", "Paid", "Big", "Rate", "Town", "Seen"]
ROWS = [
    (6, 2.55, 15.3, 4e10, 0.1, "St Ives", date(2024, 2, 29)),
    (3, 411.5, 1234.5, 123456789.125, 0.25, "Acme Ltd.", date(2023, 12, 31)),
    (-2, 1.005, -2.01, 4e13, 0.07, "Acme Ltd", date(1955, 3, 25)),
    (0, 0.1, 0.3, -987654.321, 0.6, "ELY", date(2024, 1, 1)),
    (11, 11.29, 124.19, 1e6, 1.0, "Ely", date(2000, 6, 15)),
    (7, 0.145, 2.5, 0.5, 0.035, "Ayr", date(2024, 3, 10)),
]
TYPED = ["0", "1", "2", "3", "0.1", "2.5", "100", "15%", "1e3"]


def as_csv():
    lines = [
        f"{qty},{price},{paid},{big:.3f},{100 * rate:g}%,{town},{seen}"
        for qty, price, paid, big, rate, town, seen in ROWS
    ]
    return "\n".join([",".join(NAMES), *lines])


class SpreadsheetFormulas:
    """Writes formulas that both programs take, with few parentheses so that precedence counts."""

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)

    def _fill(self, depth, *templates):
        """Pick a template, and fill each N, C and T with a number, a condition and a text."""
        ways = {"N": self.number, "C": self.condition, "T": self.text}
        template = templates[self.rng.integers(len(templates))]
        return re.sub(r"\b[NCT]\b", lambda gap: ways[gap[0]](depth - 1), template)

    def number(self, depth):
        if depth <= 0:
            dates = ["year(Seen)", "month(Seen)", "day(Seen)"]
            return self._fill(0, *NAMES[:5], *NAMES[:3], *TYPED, *dates, "(Qty*Price-Paid)")
        places = self.rng.choice([-2, 0, 1, 2, 2, 3, 10, 14])
        return self._fill(
            depth,
            *("N+N", "N-N", "N*N", "N/N", "(N+N)", "(N-N)", "-N", "N^2", "(N)^3", "Price^-Qty"),
            *("abs(N)", "sqrt(N)", "ln(N)", "log10(N)", "exp(Rate)", "power(N,2)", "int(N)"),
            *(f"round(N,{places})", f"round(N*N,{places})", "if(C,N,N)", "(C)*N"),
            *("sum(N,N,N)", "average(N,N)", "min(N,N)", "max(N,N)"),
        )

    def condition(self, depth):
        if depth <= 0:
            return self._fill(1, "N>N", "N=N", "Qty*Price=Paid", 'Town="ely"')
        return self._fill(depth, "N>N", "N<=N", "N=N", "N<>N", "and(C,C)", "or(C,C)", "not(C)")

    def text(self, depth):
        if depth <= 0:
            return self._fill(0, "Town", '"x"', '" - "', '"x"&Qty*Price', '"x"&Price/7')
        return self._fill(depth, "T&T", "(T&T)", "left(T,3)", "right(T,4)", "if(C,T,T)")

    def any(self):
        kind = self.rng.choice([self.number] * 4 + [self.condition, self.text])
        return kind(self.rng.integers(1, 4))


def in_libreoffice(formulas, folder):
    """Return each formula's value in each row, from one run of LibreOffice."""
    book = openpyxl.Workbook()
    for row in ROWS:
        book.active.append(row)
    for formula in formulas:
        cells = []
        for row in range(1, len(ROWS) + 1):
            cells.append(f"={formula}")
            for letter, name in zip("ABCDEFG", NAMES, strict=True):
                cells[-1] = re.sub(rf"\b{name}\b", f"{letter}{row}", cells[-1])
        book.active.append(cells)
    book.save(folder / "in.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "out"]
    subprocess.run([*command, "in.xlsx"], cwd=folder, check=True, capture_output=True)
    sheet = openpyxl.load_workbook(folder / "out" / "in.xlsx", data_only=True).active
    return list(sheet.iter_rows(min_row=len(ROWS) + 1, max_col=len(ROWS), values_only=True))


def _agrees(ours, theirs):
    if isinstance(theirs, str) and theirs.startswith("#"):
        return True  # an error spreads in a spreadsheet, where a blank here may be skipped
    if isinstance(ours, str):
        return ours == (theirs or "").strip()
    return bool(np.isclose(ours, float(theirs), rtol=1e-13, atol=0))


def compare(count, seed, folder):
    """Return the formulas that differ, each with both answers, and how many were refused."""
    random, source = SpreadsheetFormulas(seed), read_text(as_csv())
    formulas = [random.any() for _ in range(count)]
    differences, refused = [], 0
    for formula, theirs in zip(formulas, in_libreoffice(formulas, folder), strict=True):
        try:
            column = run_steps(source, [Compute("New", formula)]).table.column("New")
        except FormulaError as error:
            if not error.problem.endswith("whichever you mean."):
                raise
            refused += 1
            continue
        ours = column.texts(range(len(ROWS)))
        if column.numbers is not None:
            ours = (column.numbers / (100 if column.suffix == "%" else 1)).tolist()
        if pairs := [pair for pair in zip(ours, theirs, strict=True) if not _agrees(*pair)]:
            differences.append((formula, pairs[0]))
    return differences, refused


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        found, n_refused = compare(int(sys.argv[1]), int([*sys.argv, 0][2]), Path(temporary))
    print(*found, f"{len(found)} differ, and {n_refused} were refused.", sep="\n")
