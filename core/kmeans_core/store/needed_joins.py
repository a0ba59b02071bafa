"""Takes out of a model the joined tables and columns that have no bearing on its labels."""

from collections.abc import Collection, Sequence
from dataclasses import replace

from msgspec import structs

from kmeans_core.shape.steps import Step, joins_in
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.tables.column_names import names_alike


def needed_tables(saved: SavedModel) -> list[str]:
    """Return the names of the joined tables without which the model cannot label a row."""
    return tables_behind(saved.shaping.steps, [column.name for column in saved.columns])


def tables_behind(steps: Sequence[Step], columns: Collection[str]) -> list[str]:
    """Return the names of the joined tables on which the rows or these columns depend."""
    return [*dict.fromkeys(step.table for step in joins_in(_needed_steps(steps, columns, ())[0]))]


def without_unused_joins(saved: SavedModel, keep: Collection[str] = ()) -> SavedModel:
    """Return the model without joined columns, or ones computed from them, that no label needs.

    The tables named in `keep` stay whole, if the rows still have their keys.
    """
    if not saved.joined:
        return saved
    from kmeans_core.shape.plan import plan_of  # imported late because it loads sqlglot

    steps, places = _needed_steps(saved.shaping.steps, [c.name for c in saved.columns], keep)
    joins, sources = [], []
    for step, place in zip(joins_in(steps), places, strict=True):
        names, join, source = step.new_columns(), saved.shaping.joins[place], saved.joined[place]
        zeros = tuple(name for name in join.zero_if_absent if name in names)
        fields = tuple(field for field in join.fields if field.name in names)
        joins.append(replace(join, fields=fields, zero_if_absent=zeros))
        sources.append(replace(source, added=tuple(c for c in source.added if c.name in names)))
    shaping = replace(saved.shaping, steps=tuple(steps), joins=tuple(joins))
    plan = plan_of(shaping)
    read, dates = plan.source_columns(), plan.dates_counted_to()
    return replace(
        saved,
        shaping=replace(
            shaping,
            fields=tuple(field for field in shaping.fields if field.name in read),
            periods=tuple(period for period in shaping.periods if period.column in dates),
        ),
        source_columns=tuple(column for column in saved.source_columns if column.name in read),
        joined=tuple(sources),
    )


def _needed_steps(
    steps: Sequence[Step], clustered: Collection[str], keep: Collection[str]
) -> tuple[list[Step], list[int]]:
    """Return the steps left after unneeded joins are dropped, and each kept join's old index."""
    # Find the columns that depend on a joined table which may be dropped. All other columns stay.
    optional: list[list[str]] = []
    so_far: list[str] = []
    for step in steps:
        if join := step.join:
            stays = join.table in keep and not _names_any(step.columns_named(), so_far)
            optional.append([] if stays else step.new_columns())
        else:
            optional.append(step.columns_resting_on(so_far))
        so_far += optional[-1]

    needed = set(clustered)
    kept: list[Step] = []
    places: list[int] = []
    for place, step in reversed([*enumerate(steps)]):
        if join := step.join:
            unused = [name for name in optional[place] if not _names_any(needed, [name])]
            columns = tuple(column for column in join.columns if column.name not in unused)
            rest: Step | None = structs.replace(join, columns=columns) if columns else None
            places += [len(joins_in(steps[:place]))] * bool(columns)
        else:
            rest = step.without_unused(optional[place], needed)
        if rest:
            kept.append(rest)
            needed |= rest.columns_named()
    return kept[::-1], places[::-1]


def _names_any(typed: Collection[str], names: list[str]) -> bool:
    return any(names_alike(each, names) for each in typed)
