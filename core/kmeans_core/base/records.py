"""Turns dataclasses into the JSON values of saved files and back, checked by their annotations."""

from pathlib import PurePath
from typing import Any, TypeVar

import msgspec
import numpy as np

from kmeans_core.base.arrays import Floats

Record = dict[str, Any]
Value = TypeVar("Value")


class BadRecord(Exception):
    """Says that a saved file is damaged. The message names the entry that is wrong."""


def to_record(value: object) -> Any:
    """Return a dataclass, array or container as plain values that can be written as JSON."""
    return msgspec.to_builtins(value, enc_hook=_plain, str_keys=True)


def from_record(record: object, kind: type[Value], place: str = "") -> Value:
    """Convert JSON values to the type `kind`, or raise an error that says where they are wrong.

    Keys that `kind` lacks are ignored, and a missing key takes its field's default.
    """
    try:
        return msgspec.convert(record, kind, str_keys=True)
    except msgspec.ValidationError as error:
        raise BadRecord(f"{place}: {error}" if place else str(error)) from error


def array_from(values: object, place: str, *shape: int) -> Floats:
    """Return saved numbers as an array, or raise `BadRecord` unless they are finite and fit
    `shape`.

    In `shape`, -1 allows any length.
    """
    try:
        array = np.array(values, np.float64)
        fits = all(wanted in (-1, found) for wanted, found in zip(shape, array.shape, strict=True))
    except (TypeError, ValueError):
        fits = False
    if not (fits and array.size and np.isfinite(array).all()):
        raise BadRecord(f"{place}: Expected finite numbers in the shape {shape}")
    return array


def _plain(value: object) -> object:
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, PurePath):
        return str(value)
    raise TypeError(f"{type(value).__name__} cannot be saved")
