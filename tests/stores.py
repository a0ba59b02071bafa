"""Makes the sales of 120 invented stores, which differ in size and follow three patterns."""

import numpy as np
import pandas as pd


def weekly_sales(noise=0.08):
    """Return sales of shape (stores, 52), and each store's pattern."""
    rng, weeks = np.random.default_rng(5), np.arange(52)
    summer, december = np.exp(-(((weeks - 28) / 7) ** 2)), np.exp(-(((weeks - 50) / 4) ** 2))
    shapes = np.array([1 + 0.8 * summer, 1 + 1.2 * december, 1.4 - 0.7 * weeks / 51])
    patterns, sizes = np.arange(120) % 3, rng.lognormal(8, 0.7, (120, 1))
    return (sizes * shapes[patterns] * rng.lognormal(0, noise, (120, 52))).round(2), patterns


def sales_lines():
    """Return the same sales with a line for each store and week, and each store's pattern."""
    sales, patterns = weekly_sales()
    stores, mondays = [f"S{n:03}" for n in range(120)], pd.date_range("2024-01-01", None, 52, "7D")
    lines = {"Store": np.repeat(stores, 52), "Date": np.tile(mondays, 120), "Sales": sales.ravel()}
    return pd.DataFrame(lines), patterns


RANKED = {
    "Usual": "mode(Group)",
    "Often": "mode(Visit)",
    "First": "first(Amount, Date)",
    "Last": "last(Amount, Date)",
    "Low": "percentile(Amount, 0)",
    "High": "percentile(Amount, 90%)",
    "Top": "percentile(Amount, 1)",
}


def purchases(seed=0):
    """Return 900 purchases by 40 customers, with gaps, and with ties in every column."""
    rng = np.random.default_rng(seed)
    hours = rng.choice(rng.integers(0, 24 * 1500, 700), 900)
    lines = {
        "Id": [f"C{n:02}" for n in rng.integers(0, 40, 900)],
        "Date": pd.Timestamp("2020-12-20") + pd.to_timedelta(hours, "h"),
        "Group": rng.choice(["Coffee", "Cocoa", "O'Tea", None], 900, p=[0.5, 0.3, 0.15, 0.05]),
        "Visit": rng.choice([-1.5, 0, 2, 10], 900),
        "Amount": np.where(rng.random(900) < 0.1, np.nan, rng.integers(1, 30, 900) * 1.25),
    }
    lines = pd.DataFrame(lines)
    lines.loc[lines.Id == "C00", "Date"] = pd.Timestamp("2022-02-02")
    return lines
