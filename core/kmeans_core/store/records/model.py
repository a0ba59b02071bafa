"""Converts a saved model to and from the JSON described in docs/file-formats.md."""

import math
from dataclasses import dataclass, field
from typing import Any

from kmeans_core.base.records import BadRecord, Record, array_from, from_record, to_record
from kmeans_core.methods.catalog import METHODS
from kmeans_core.methods.size_limits.priced_centers import PricedCenters
from kmeans_core.prepare.preparation import Preparation, RowRules
from kmeans_core.prepare.steps import CategoryStep, ColumnStep, NumberStep
from kmeans_core.prepare.transforms import FORMS
from kmeans_core.run.anchors import Anchors
from kmeans_core.run.model import Division, Model, PartMap
from kmeans_core.run.model_columns import JoinedSource, ModelColumn
from kmeans_core.shape.learned import Shaping
from kmeans_core.shape.steps import joins_in
from kmeans_core.store.privacy.masked_levels import MaskedCategoryStep
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.tables.options import ReadOptions

Matrix = list[list[float]]


@dataclass(frozen=True)
class _Cluster:
    name: str
    size: int
    center: list[float]


@dataclass(frozen=True)
class _Anchors:
    points: Matrix
    weights: list[float]


@dataclass(frozen=True)
class _Division:
    parts: tuple[int, ...]
    centers: Matrix


@dataclass(frozen=True)
class _Parts:
    centers: Matrix
    divisions: list[_Division]
    cluster_of_part: tuple[int, ...]
    sizes: tuple[int, ...]


@dataclass(frozen=True)
class _Model:
    """Mirrors the JSON keys that all models share. Each method adds its own keys."""

    method: str
    # For each column, the fields of its `ModelColumn` and of its preparation step.
    columns: list[dict[str, Any]]
    metric: Matrix | None
    clusters: list[_Cluster]
    separator: str | None
    decimal: str | None
    day_first: bool | None
    far_distance: float
    label_column: str
    row_rules: RowRules = field(default_factory=RowRules)
    anchors: _Anchors | None = None
    parts: _Parts | None = None
    shaping: Shaping = field(default_factory=Shaping)
    source_columns: tuple[ModelColumn, ...] = ()
    joined: tuple[JoinedSource, ...] = ()


def model_record(saved: SavedModel) -> Record:
    """Return the JSON record of a model."""
    model, reading, anchors = saved.model, saved.reading, saved.model.anchors
    columns = zip(saved.columns, model.preparation.steps, strict=True)
    clusters = zip(model.names, model.sizes, model.centers.tolist(), strict=True)
    parts = None
    if part_map := model.part_map:
        divisions = [_Division(each.parts, each.centers.tolist()) for each in part_map.divisions]
        parts = _Parts(
            model.labeller.centers.tolist(), divisions, part_map.cluster_of_part, part_map.sizes
        )
    stored = _Model(
        saved.method,
        [to_record(column) | to_record(step) for column, step in columns],
        None if model.metric is None else model.metric.tolist(),
        [_Cluster(*cluster) for cluster in clusters],
        reading.separator,
        reading.decimal,
        reading.day_first,
        saved.far_distance,
        saved.label_column,
        model.preparation.rules,
        _Anchors(anchors.points.tolist(), anchors.weights.tolist()) if anchors else None,
        parts,
        saved.shaping,
        saved.source_columns,
        saved.joined,
    )
    return to_record(stored) | model.labeller.record()


def model_from(record: Record) -> SavedModel:
    """Build a model from its JSON record. Raise `BadRecord` if the record is inconsistent."""
    stored = from_record(record, _Model)
    if stored.method not in METHODS:
        raise BadRecord(f'method: "{stored.method}" is not known')
    columns = [from_record(c, ModelColumn, f"columns[{i}]") for i, c in enumerate(stored.columns)]
    steps = map(_step_from, columns, stored.columns)
    preparation = Preparation(tuple(steps), stored.row_rules)
    numbers = {step.name for step in preparation.steps if isinstance(step, NumberStep)}
    column_sets = (*preparation.rules.batteries, *preparation.rules.series)
    grounds = (step.ground for step in preparation.steps if isinstance(step, NumberStep))
    latitudes = [ground.latitude for ground in grounds if ground]
    if not columns or not all(map(numbers.issuperset, (*column_sets, latitudes))):
        raise BadRecord("columns: A column is missing")
    if [each.name for each in stored.shaping.fields] != [c.name for c in stored.source_columns]:
        raise BadRecord("source_columns: Expected one for each of shaping.fields")
    joined_names = (
        [step.new_columns() for step in joins_in(stored.shaping.steps)],
        [[each.name for each in join.fields] for join in stored.shaping.joins],
        [[column.name for column in source.added] for source in stored.joined],
    )
    if any(names != joined_names[0] for names in joined_names):
        raise BadRecord("joined: Expected the columns of each step that joins a table")
    if {stored.decimal, *(source.reading.decimal for source in stored.joined)} - {None, ".", ","}:
        raise BadRecord("decimal: Expected a point or a comma")
    reading = ReadOptions(
        separator=stored.separator, decimal=stored.decimal, day_first=stored.day_first
    )
    model = _fitted_from(stored, record, preparation)
    far_distance = float(array_from(stored.far_distance, "far_distance"))
    return SavedModel(
        model,
        stored.method,
        tuple(columns),
        reading,
        far_distance,
        stored.label_column,
        stored.shaping,
        stored.source_columns,
        stored.joined,
    )


def _fitted_from(stored: _Model, record: Record, preparation: Preparation) -> Model:
    d = preparation.width
    metric = None if stored.metric is None else array_from(stored.metric, "metric", d, -1)
    width = d if metric is None else metric.shape[1]
    centers = array_from([cluster.center for cluster in stored.clusters], "clusters", -1, width)
    part_map, n_parts = None, len(centers)
    if parts := stored.parts:
        divisions = (
            Division(each.parts, array_from(each.centers, "parts.divisions", 2, width))
            for each in parts.divisions
        )
        part_map = PartMap(tuple(divisions), parts.cluster_of_part, centers, parts.sizes)
        centers = array_from(parts.centers, "parts.centers", -1, width)
        n_parts = len(centers) + 2 * len(parts.divisions)
        named = {*parts.cluster_of_part, -1} == {*range(-1, len(stored.clusters))}
        if not named or len(parts.cluster_of_part) != n_parts:
            raise BadRecord("parts.cluster_of_part: Expected a cluster for each part")
    anchors = None
    if preparation.rules.keeps_gaps:
        given = stored.anchors or _Anchors([], [])
        points = array_from(given.points, "anchors.points", n_parts, d)
        anchors = Anchors(points, array_from(given.weights, "anchors.weights", d))
    labeller = PricedCenters if "prices" in record else METHODS[stored.method].labeller
    return Model(
        preparation,
        metric,
        labeller.from_record(centers, record),
        tuple(cluster.name for cluster in stored.clusters),
        tuple(cluster.size for cluster in stored.clusters),
        anchors,
        part_map,
    )


def _step_from(column: ModelColumn, record: Record) -> ColumnStep:
    place = f'column "{column.name}"'
    if column.kind in ("number", "date"):
        number = from_record(record | {"is_date": column.kind == "date"}, NumberStep, place)
        figures = (
            number.center,
            number.factor,
            number.log_unit,
            number.fill or 0,
            *(number.limits or ()),
        )
        if number.form not in FORMS or number.log_unit <= 0 or not all(map(math.isfinite, figures)):
            raise BadRecord(f"{place}: Expected a known form and finite numbers")
        return number
    rare_slot = record.get("rare_slot")
    step = from_record(record, CategoryStep if rare_slot is None else MaskedCategoryStep, place)
    has_pool = bool(step.pooled) or rare_slot == len(step.levels)
    array_from([*step.shares, step.factor], place, len(step.levels) + has_pool + 1)
    is_level = step.fill in (None, *step.levels, *step.pooled)
    if not is_level or rare_slot not in (None, *range(step.width)):
        raise BadRecord(f"{place}: Expected one of its own levels")
    return step
