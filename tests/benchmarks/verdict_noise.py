"""Generated tables that have no groups, each with one trait of real tables that can pass for some.

The verdict's constants were set on `TUNED_ON`, with seeds under 100. `UNSEEN` had no part in that.
"""

import numpy as np
import pandas as pd


def noise(family: str, rows: int, seed: int) -> pd.DataFrame:
    rng = np.random.default_rng([seed, rows, *family.encode()])
    values = (TUNED_ON | UNSEEN)[family](rng, rows, int(rng.choice([2, 3, 4, 6, 9, 14])))
    return pd.DataFrame(values).add_prefix("value_")


def _factors(rng, n, d, strongest=0.9):
    """Standard normal columns that share one to three hidden traits."""
    loadings = rng.normal(size=(rng.integers(1, 4), d))
    loadings *= rng.uniform(0.4, strongest, d) / np.linalg.norm(loadings, axis=0)
    own = np.sqrt(1 - (loadings**2).sum(axis=0)) * rng.normal(size=(n, d))
    return rng.normal(size=(n, len(loadings))) @ loadings + own


def _flags(rng, n, d):
    return (rng.random((n, d)) < rng.uniform(0.1, 0.6, d)).astype(int)


def _categories(rng, n, d):
    words = np.array(["pine", "oak", "birch", "elm", "ash", "yew"])
    shares = [rng.dirichlet(np.full(rng.integers(2, 7), 3.0)) for _ in range(d)]
    return np.column_stack([rng.choice(words[: len(p)], n, p=p) for p in shares])


def _ratings(rng, hidden, top=5):
    middles = rng.uniform(0.4, 0.8, hidden.shape[1])
    return np.rint(top * (middles + 0.25 * hidden)).clip(1, top).astype(int)


def _beside(*parts):
    return pd.concat(map(pd.DataFrame, parts), axis=1, ignore_index=True)


def _with_gaps(rng, values, share):
    return pd.DataFrame(values).mask(rng.random(np.shape(values)) < share)


TUNED_ON = {
    "normal": lambda rng, n, d: rng.normal(size=(n, d)),
    "correlated": lambda rng, n, d: rng.normal(size=(n, d)) @ rng.normal(size=(d, d)),
    "skewed": lambda rng, n, d: np.exp(_factors(rng, n, d) * rng.uniform(0.3, 1.3, d)),
    "heavy tails": lambda rng, n, d: _factors(rng, n, d) / np.sqrt(rng.chisquare(3, (n, 1))),
    "uniform": lambda rng, n, d: rng.random((n, d)),
    "tilted uniform": lambda rng, n, d: rng.random((n, d)) @ rng.normal(size=(d, d)),
    "counts": lambda rng, n, d: rng.poisson(np.exp(0.6 * _factors(rng, n, d) + rng.normal(size=d))),
    "many zeros": lambda rng, n, d: rng.lognormal(4, 1, (n, d)) * (1 - _flags(rng, n, d)),
    "ratings": lambda rng, n, d: _ratings(rng, _factors(rng, n, d + 2)),
    "flags": lambda rng, n, d: _flags(rng, n, d + 2),
    "related flags": lambda rng, n, d: (_factors(rng, n, d + 2, 0.7) > 0.3).astype(int),
    "categories": _categories,
    "mixed": lambda rng, n, d: _beside(
        _factors(rng, n, d), _flags(rng, n, 2), _categories(rng, n, 1)
    ),
    "curved": lambda rng, n, d: (x := _factors(rng, n, d)) + 0.4 * np.roll(x, 1, axis=1) ** 2,
    "gaps": lambda rng, n, d: _with_gaps(rng, _factors(rng, n, d + 1), 0.2),
}


def _wide(rng, n, d):
    return _factors(rng, n, 12 * d + 40, 0.6)


def _orders(rng, n, d):
    """A count, a price and their product, beside other amounts."""
    count, price = rng.geometric(0.25, n), rng.lognormal(3, 0.5, n)
    return _beside(count, price, count * price, rng.gamma(2, size=(n, d - 1)))


UNSEEN = {
    "exponential": lambda rng, n, d: rng.exponential(size=(n, d)),
    "Pareto": lambda rng, n, d: rng.pareto(1.5, (n, d)),
    "Laplace, tilted": lambda rng, n, d: rng.laplace(size=(n, d)) @ rng.normal(size=(d, d)),
    "independent heavy tails": lambda rng, n, d: rng.standard_t(2, (n, d)),
    "shares of a whole": lambda rng, n, d: rng.dirichlet(rng.uniform(1, 5, d + 1), n),
    "floors and ceilings": lambda rng, n, d: (70 + 25 * _factors(rng, n, d)).clip(20, 100).round(),
    "gains and losses": lambda rng, n, d: 500 * np.sinh(1.5 * _factors(rng, n, d) + 0.5),
    "overdispersed counts": lambda rng, n, d: rng.negative_binomial(1, 0.2, (n, d)),
    "products": _orders,
    "ratings to 10": lambda rng, n, d: _ratings(rng, _factors(rng, n, d + 2), 10),
    "even ratings to 3": lambda rng, n, d: rng.integers(1, 4, (n, d + 1)),
    "ratings with gaps": lambda rng, n, d: _with_gaps(
        rng, _ratings(rng, _factors(rng, n, d + 5), 7), 0.12
    ),
    "rare flags": lambda rng, n, d: (rng.random((n, 2 * d + 2)) < 0.12).astype(int),
    "categories with gaps": lambda rng, n, d: _with_gaps(rng, _categories(rng, n, d + 1), 0.15),
    "skewed with many gaps": lambda rng, n, d: _with_gaps(
        rng, rng.gamma(1.5, size=(n, d + 1)), 0.3
    ),
    "wide": _wide,
    "wide with gaps": lambda rng, n, d: _with_gaps(rng, _wide(rng, n, d), 0.15),
}
