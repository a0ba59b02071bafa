"""An untidy table of order lines, and random formulas for it with pandas' answers beside them."""

import numpy as np
import pandas as pd

TOWNS = ["Ayr", "Ely", "St Ives", "Écully", "O'Hare", "50%_off"]


def order_lines(seed, rows=400, customers=60):
    """What the cells mean."""
    rng = np.random.default_rng(seed)
    customer = rng.integers(1000, 1000 + customers, rows)
    frame = pd.DataFrame(
        {
            "Customer": customer.astype(float),
            "Order": [
                f"A{c}-{n}" for c, n in zip(customer, rng.integers(4, size=rows), strict=True)
            ],
            "Day": pd.Timestamp("2023-01-01")
            + pd.to_timedelta(rng.integers(9e5, size=rows), "min"),
            "Qty": rng.integers(-2, 9, rows).astype(float),
            "Unit price": rng.integers(0, 400, rows) / 8,
            "Town": rng.choice(TOWNS, rows),
            "Sex": np.where(customer % 2, "F", "M"),
        }
    )
    for name in ("Customer", "Day", "Qty", "Unit price", "Town"):
        frame[name] = frame[name].mask(rng.random(rows) < 0.06)
    return frame


def as_typed(frame):
    """The cells as a file has them, with some towns in capitals or with a space after them."""
    cells = frame.astype({"Customer": "Int64", "Qty": "Int64"})
    place = np.arange(len(frame))
    cells["Town"] = frame.Town.mask(place % 7 == 0, frame.Town.str.upper())
    cells["Town"] = cells.Town.mask(place % 11 == 0, cells.Town + " ")
    return cells


class Formulas:
    """Each method gives a formula and its value in each row. Conditions may be unknown (NA)."""

    def __init__(self, frame, seed):
        self.frame, self.rng = frame, np.random.default_rng(seed)

    def _one_of(self, *ways):
        return ways[self.rng.integers(len(ways))]

    def number(self, depth=3):
        f = self.frame
        if depth == 0:
            day, typed = f.Day.dt.normalize(), int(self.rng.integers(-3, 9))
            return self._one_of(
                ("qty", f.Qty),
                ("[Unit price]", f["Unit price"]),
                (str(typed), pd.Series(float(typed), f.index)),
                ("days_since(Day)", (day.max() - day).dt.days),
                ("days_since(Day, '2024-02-29')", (pd.Timestamp("2024-02-29") - day).dt.days),
                ("YEAR(Day) - month(Day)", f.Day.dt.year - f.Day.dt.month),
                ("day(Day) * weekday(Day)", f.Day.dt.day * (f.Day.dt.day_of_week + 1)),
            )
        (a, x), (b, y), (c, z) = (*(self.number(depth - 1) for _ in "ab"), self.test(depth - 1))
        pair = pd.concat([x, y], axis=1)
        with np.errstate(all="ignore"):
            text, values = self._one_of(
                (f"({a}) + ({b})", x + y),
                (f"({a}) - ({b})", x - y),
                (f"({a}) * ({b})", x * y),
                (f"({a}) / ({b})", x / y.where(y != 0)),
                (f"-(({a})^2)", -(x**2)),
                (f"sqrt({a})", np.sqrt(x)),
                (f"ln(abs({a}))", np.log(x.abs().where(x != 0))),
                (f"round({a}, 1)", np.sign(x) * np.floor(np.round(x.abs() * 10, 9) + 0.5) / 10),
                (f"floor({a})", np.floor(np.round(x, 9))),
                (f"sum({a}; {b})", pair.sum(axis=1, min_count=1)),
                (f"Average({a}, {b})", pair.mean(axis=1)),
                (f"min({a}, {b})", pair.min(axis=1)),
                (f"max({a}, {b})", pair.max(axis=1)),
                (f"count({a}, {b})", pair.count(axis=1)),
                (f"ifblank({a}, {b})", x.fillna(y)),
                (f"if({c}, {a}, {b})", x.where(z.fillna(False), y).where(z.notna())),
                (f"({c}) * 1", z.astype("Float64")),
            )
        return text, pd.Series(values.to_numpy(float, na_value=np.nan), f.index)

    def test(self, depth=2):
        f = self.frame
        town, day = f.Town.fillna("").str.lower(), f.Day.dt.normalize()
        if depth == 0:
            in_spring = day.between("2023-03-01", "2023-05-31").astype("boolean").mask(day.isna())
            text, holds = self._one_of(
                ("town = 'ÉCULLY'", town == "écully"),
                ('Town <> "O\'Hare"', town != "o'hare"),
                ("Town in ('ayr', 'St Ives')", town.isin(["ayr", "st ives"])),
                ("Town not in ('Ely', 'Ayr')", ~town.isin(["ely", "ayr"])),
                ("Town starts with 'e'", town.str.startswith("e")),
                ("Town ends with 'LY'", town.str.endswith("ly")),
                ("Town does not contain '%_'", ~town.str.contains("%_")),
                (
                    "left(Town, 2) & right(Order, 1) = 'ay1'",
                    (town == "ayr") & (f.Order.str[-1] == "1"),
                ),
                ("Town is blank", town == ""),
                ("Qty is not blank", f.Qty.notna()),
                ("Qty not in (1, 2, -1)", ~f.Qty.isin([1, 2, -1])),
                ("Day between 2023-03-01 and '2023-05-31'", in_spring),
            )
            return text, holds.astype("boolean")
        (a, x), (b, y) = (self.number(depth - 1) for _ in "ab")
        (c, p), (d, q) = (self.test(depth - 1) for _ in "cd")
        x, y = (values.round(9).astype("Float64") for values in (x, y))
        text, holds = self._one_of(
            (f"{a} > {b}", x > y),
            (f"{a} <= {b}", x <= y),
            (f"{a} = {b}", (x == y).fillna(False)),
            (f"{a} != {b}", (x != y).fillna(True)),
            (f"({c}) and ({d})", p & q),
            (f"OR({c}, {d})", p | q),
            (f"not ({c})", ~p.fillna(False)),
        )
        return text, holds.astype("boolean")

    def summary(self):
        """A formula, and a function that gives its value for each customer of some of the rows."""
        (a, x), (c, z) = self.number(1), self.test(0)
        f, last = self.frame, self.frame.Day.max().normalize()
        holds = z.fillna(False).astype(bool)
        text, values, combine = self._one_of(
            (f"sum({a})", x, lambda by: by.sum(min_count=1)),
            (f"sum(if({c}, {a}))", x.where(holds), lambda by: by.sum()),
            (f"mean({a})", x, lambda by: by.mean()),
            (f"max({a}) - min({a})", x, lambda by: by.max() - by.min()),
            (f"count({a})", x, lambda by: by.count()),
            (f"count({c}) / count()", holds, lambda by: by.mean()),
            ("distinct(Order)", f.Order, lambda by: by.nunique()),
            ("distinct(Town)", f.Town, lambda by: by.nunique()),
            ("only(Qty)", f.Qty, lambda by: by.min().where(by.nunique() == 1)),
            ("days_since(Day)", f.Day, lambda by: (last - by.max().dt.normalize()).dt.days),
        )
        return text, lambda rows: combine(values[rows].groupby(f.Customer[rows], sort=False))
