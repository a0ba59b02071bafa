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
