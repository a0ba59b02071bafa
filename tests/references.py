"""Results that scikit-learn gave with 500 or more starts, on the reference data."""

from typing import NamedTuple


class Reference(NamedTuple):
    file: str
    columns: list[str]
    log: list[str]
    scale: str
    cost: float
    sizes: list[int]
    column: str
    means: dict[int, float]  # of `column`, by cluster


_GIFTS = ["AGE", "NUMCHLD", "TARGET_D", "LASTGIFT"]
_PIMA = [
    "Pregnancies", "Glucose", "BloodPressure", "SkinThickness", "Insulin", "BMI",
    "DiabetesPedigreeFunction", "Age",
]  # fmt: skip
_BODY = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
REFERENCES = [
    Reference(
        "kdd98_donors.csv",
        _GIFTS,
        [],
        "none",
        166_766.05,
        [483, 324, 226, 94, 8],
        "TARGET_D",
        {4: 112.5},
    ),
    Reference(
        "kdd98_donors.csv",
        _GIFTS,
        _GIFTS[2:],
        "zscore",
        1_478.69,
        [355, 275, 240, 212, 53],
        "NUMCHLD",
        {4: 2.26},
    ),
    Reference(
        "pima_diabetes.csv",
        _PIMA,
        [],
        "zscore",
        5_128.72,
        [491, 277],
        "Outcome",
        {0: 0.244, 1: 0.534},
    ),
    Reference(
        "penguins.csv",
        _BODY,
        [],
        "zscore",
        379.39,
        [132, 123, 87],
        "body_mass_g",
        {0: 3584.7, 1: 5076.0, 2: 3902.0},
    ),
]
