"""Locates the files that are bundled with the app, and lists the sample tables."""

from dataclasses import dataclass
from pathlib import Path

import kmeans_resources


def resource(name: str) -> Path:
    return Path(kmeans_resources.__file__).parent / name


@dataclass(frozen=True)
class ExampleTable:
    file: str
    title: str
    about: str
    credit: str

    @property
    def path(self) -> Path:
        return resource("samples") / self.file


SAMPLES = (
    ExampleTable(
        "penguins.csv",
        "Penguins",
        "Four body measurements of 344 birds. Do the clusters match the species?",
        "K. Gorman, Palmer Station LTER. CC0.",
    ),
    ExampleTable(
        "donors_synthetic.csv",
        "Donors",
        "Skewed gifts from 2,400 donors. Compare with the raw values to see what a log does.",
        "Synthetic: generated, no real people.",
    ),
    ExampleTable(
        "diabetes.csv",
        "Diabetes patients",
        "Ten baseline measures of 442 patients, and their disease a year later.",
        "Efron et al. 2004, by way of scikit-learn.",
    ),
    ExampleTable(
        "patients_synthetic.csv",
        "Undiagnosed patients",
        "Few of 3,000 patients have a diagnosis. Find the group that resembles them.",
        "Synthetic: generated, no real people.",
    ),
    ExampleTable(
        "orders_synthetic.csv",
        "Order lines",
        "A shop's export, one line per item sold. One click makes it one row per customer.",
        "Synthetic: generated, no real people.",
    ),
    ExampleTable(
        "tilted_synthetic.csv",
        "Tilted groups",
        "Plain k-means cuts across these groups. Auto adapts the distance to them.",
        "Synthetic: generated.",
    ),
)
