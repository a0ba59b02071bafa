"""A small generated shop, as tables of a database and as the same rows in CSV files."""

import csv
import datetime
from decimal import Decimal

import numpy as np

LINES = (
    "invoice integer, customer bigint, email text, sku text, sold date, paid_at timestamp, "
    "quantity integer, price numeric(8, 2), weight double precision, region text, tags text"
)
PRODUCTS = "sku text, family text, cost numeric"
_TAGS = ["gift", "sale", "web", "bulk"]


def order_lines(n_customers=150, seed=0):
    """Return lines of three kinds of customer, with gaps, refunds and untidy spellings."""
    random, rows = np.random.default_rng(seed), []
    for customer in range(n_customers):
        kind, region = customer % 3, str(random.choice(["North", "South", "East"]))
        for _ in range(1 + random.poisson((1, 3, 6)[kind])):
            invoice = len(rows) + 1000
            day = datetime.date(2024, 12, 31) - datetime.timedelta(
                int(random.integers(330 >> kind))
            )
            time = datetime.datetime(*day.timetuple()[:3], int(random.integers(24)), 30)
            for _ in range(random.integers(1, 4)):
                email = f"c{customer}@example.com"
                rows.append(
                    (
                        invoice,
                        None if random.random() < 0.02 else 5000 + customer,
                        email.upper() if random.random() < 0.1 else email,
                        f"P{random.integers(22):02}",
                        day,
                        time,
                        int(random.integers(1, 4 + 4 * kind))
                        * (-1 if random.random() < 0.03 else 1),
                        Decimal(int(random.integers(100, 900 + 2500 * kind))) / 100,
                        None if random.random() < 0.05 else round(float(random.gamma(3)), 4),
                        f" {region.lower()}" if random.random() < 0.05 else region,
                        ";".join(tag for tag in _TAGS if random.random() < 0.4) or None,
                    )
                )
    return rows


def products():
    """Return all products but two."""
    return [
        (f"P{n:02}", ("Tools", "Toys", "Food")[n % 3], Decimal(50 + 7 * n) / 100) for n in range(20)
    ]


def write_csv(path, columns, rows):
    names = [each.split()[0] for each in columns.replace(", 2)", ")").split(", ")]
    with path.open("w", newline="") as file:
        csv.writer(file).writerows([names, *rows])
    return path
