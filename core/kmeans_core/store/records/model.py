"""A saved model as the JSON of docs/projects.md, every key spelled out."""

from typing import Any

import numpy as np

from kmeans_core.base.arrays import Floats
from kmeans_core.methods.kmeans.fit import NearestCenter
from kmeans_core.methods.labeller import Labeller
from kmeans_core.methods.mixture.fit import Mixture
from kmeans_core.methods.spectral.fit import Neighbours
from kmeans_core.prepare.preparation import CategoryStep, NumberStep, Preparation, Step
from kmeans_core.prepare.transforms import FORMS
from kmeans_core.run.model import Model
from kmeans_core.store.privacy import DiscreetStep
from kmeans_core.store.records.container import Record
from kmeans_core.store.saved_model import ModelColumn, SavedModel
from kmeans_core.tables.options import ReadOptions


def model_record(saved: SavedModel) -> Record:
    model = saved.model
    clusters = zip(model.names, model.sizes, model.labeller.centers.tolist(), strict=True)
    return {
        "method": saved.method,
        "columns": [
            _column_record(column) | _step_record(step)
            for column, step in zip(saved.columns, model.preparation.steps, strict=True)
        ],
        "metric": None if model.metric is None else model.metric.tolist(),
        "clusters": [
            {"name": name, "size": size, "center": center} for name, size, center in clusters
        ],
        **_labeller_record(model.labeller),
        "separator": saved.reading.separator,
        "decimal": saved.reading.decimal,
        "day_first": saved.reading.day_first,
        "far_distance": saved.far_distance,
        "label_column": saved.label_column,
    }


def model_from(record: Record) -> SavedModel:
    """Raises one of Python's own errors if the record does not hold together."""
    steps = tuple(_step_from(column) for column in record["columns"])
    width = sum(step.width for step in steps)
    metric = None if record["metric"] is None else _array(record["metric"], width, -1)
    clusters = record["clusters"]
    centers = _array(
        [cluster["center"] for cluster in clusters],
        len(clusters),
        width if metric is None else metric.shape[1],
    )
    model = Model(
        Preparation(steps),
        metric,
        _labeller_from(record, centers),
        tuple(str(cluster["name"]) for cluster in clusters),
        tuple(int(cluster["size"]) for cluster in clusters),
    )
    return SavedModel(
        model,
        record["method"],
        tuple(_column_from(column) for column in record["columns"]),
        ReadOptions(
            separator=record["separator"], decimal=record["decimal"], day_first=record["day_first"]
        ),
        _number(record["far_distance"]),
        record["label_column"],
    )


def _column_record(column: ModelColumn) -> Record:
    return {
        "name": column.name,
        "kind": column.kind,
        "missing_values": column.missing_values,
        "missing_ranges": np.nan_to_num(column.missing_ranges).tolist(),  # JSON has no infinity
        "numeric_codes": column.numeric_codes,
        "unit": column.unit,
        "written_as": column.written_as,
        "spellings": column.spellings,
    }


def _column_from(record: Record) -> ModelColumn:
    return ModelColumn(
        name=record["name"],
        kind=record["kind"],
        missing_values=tuple(record["missing_values"]),
        missing_ranges=tuple((low, high) for low, high in record["missing_ranges"]),
        numeric_codes=record["numeric_codes"],
        unit=record["unit"],
        written_as=record["written_as"],
        spellings=tuple((str(cell), str(level)) for cell, level in record["spellings"]),
    )


def _step_record(step: Step) -> Record:
    if isinstance(step, NumberStep):
        return {"fill": step.fill, "form": step.form, "center": step.center, "factor": step.factor}
    return {
        "fill": step.fill,
        "levels": step.levels,
        "pooled": step.pooled,
        "rare_slot": step.rare_slot if isinstance(step, DiscreetStep) else None,
        "shares": step.shares,
        "factor": step.factor,
    }


def _step_from(record: Record) -> Step:
    name, fill, factor = record["name"], record["fill"], _number(record["factor"])
    if record["kind"] in ("number", "date"):
        if record["form"] not in FORMS:
            raise ValueError(f"unknown form for {name}")
        fill = None if fill is None else _number(fill)
        center = _number(record["center"])
        return NumberStep(name, record["form"], center, factor, fill, record["kind"] == "date")
    levels, pooled, rare_slot = (
        tuple(record["levels"]),
        tuple(record["pooled"]),
        record["rare_slot"],
    )
    has_pool = bool(pooled) or rare_slot == len(levels)
    shares = tuple(_array(record["shares"], len(levels) + has_pool).tolist())
    if fill not in (None, *levels, *pooled) or rare_slot not in (None, *range(len(shares))):
        raise ValueError(f"unknown level for {name}")
    if rare_slot is None:
        return CategoryStep(name, levels, pooled, shares, factor, fill)
    return DiscreetStep(name, levels, pooled, shares, factor, fill, rare_slot=rare_slot)


def _labeller_record(labeller: Labeller) -> Record:
    """What a method needs beside the centres."""
    if isinstance(labeller, Mixture):
        mixture = {
            "weights": labeller.weights.tolist(),
            "axes": labeller.axes.tolist(),
            "covariances": labeller.shapes.tolist(),
        }
        return {"mixture": mixture}
    if isinstance(labeller, Neighbours):
        points, labels = labeller.landmarks.tolist(), labeller.landmark_labels.tolist()
        return {"landmarks": {"points": points, "labels": labels}}
    return {}


def _labeller_from(record: Record, centers: Floats) -> Labeller:
    k, width = centers.shape
    match record["method"]:
        case "kmeans":
            return NearestCenter(centers)
        case "mixture" | "bayesian":
            mixture = record["mixture"]
            axes = _array(mixture["axes"], width, -1)
            shapes = _array(mixture["covariances"], k, axes.shape[1], axes.shape[1])
            return Mixture(centers, _array(mixture["weights"], k), axes, shapes)
        case "spectral":
            labels = np.array(record["landmarks"]["labels"], np.int32)
            points = _array(record["landmarks"]["points"], len(labels), width)
            return Neighbours(centers, points, labels)
    raise ValueError("unknown method")


def _array(values: Any, *shape: int) -> Floats:
    """Finite numbers of this shape, where -1 is any length."""
    array = np.array(values, np.float64)
    fits = all(wanted in (-1, found) for wanted, found in zip(shape, array.shape, strict=True))
    if not (fits and np.isfinite(array).all()):
        raise ValueError(f"not finite numbers of shape {shape}")
    return array


def _number(value: Any) -> float:
    return float(_array(value))
