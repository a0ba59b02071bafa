"""Implements the commands. `main` calls the function that has the command's name."""

import math
from argparse import Namespace
from typing import Any

import numpy as np

from kmeans_cli.arguments import AFTER_THE_LOCK, export_options, given_input
from kmeans_cli.reporting import write_asked_report
from kmeans_cli.targets import check_saving, check_targets
from kmeans_cli.terminal import (
    TerminalProgress,
    say,
    say_grid,
    say_json,
    say_table,
    tell,
    tell_notices,
)
from kmeans_cli.typing_tool import check_typing_options, chosen_typing_tool
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import Progress
from kmeans_core.base.wording import number, plural, shortened
from kmeans_core.methods.mixture.statistics import FitStatistics
from kmeans_core.methods.size_limits.limit import EqualTotal
from kmeans_core.prepare.defaults.advice import advise
from kmeans_core.prepare.defaults.formats import guess_formats
from kmeans_core.present import mixture_fits, result_grids, sentences
from kmeans_core.present.details import details_of
from kmeans_core.present.replication import (
    replication_grid,
    replication_headline,
    replication_notes,
    replication_record,
)
from kmeans_core.recipe.choices import TRANSFORMS
from kmeans_core.recipe.recipe import SETTINGS
from kmeans_core.run.auto.choose import AutoChoice
from kmeans_core.run.clusterer import Clusterer, run
from kmeans_core.run.compare.fit_table import fit_table, fits_tried, has_fit_table
from kmeans_core.run.compare.replication import Discovery, replicate
from kmeans_core.run.findings import Findings
from kmeans_core.run.set_up import place_in_locked, set_up
from kmeans_core.run.working_table import WorkingTables
from kmeans_core.shape.steps import joins_in
from kmeans_core.store.export.write import write_export
from kmeans_core.store.model_file import (
    MODEL_SUFFIX,
    joined_tables_of,
    load_model,
    notices_of_moves,
    save_model,
    sql_for,
)
from kmeans_core.store.overwriting import protect_fitted_file
from kmeans_core.store.project import PROJECT_SUFFIX, Project, save_project
from kmeans_core.tables.read import read_table
from kmeans_core.tables.table import Column, Table, numbers_of


def inspect(options: Namespace) -> None:
    """Print how a file is read, and which of its columns would be used."""
    progress = TerminalProgress()
    table = _read(options, progress)
    if options.json:
        columns = [
            {"name": c.name, "kind": c.kind, "missing": c.missing, "mean": _json_number(_mean(c))}
            for c in table.columns
        ]
        say_json({"rows": table.n_rows, "columns": columns}, list(table.notices))
        return
    advice, formats = advise(table, progress), guess_formats(table)
    lines = [["Column", "Kind", "Missing", "Mean", "By default"]]
    for column in table.columns:
        entry = advice[column.name]
        default = "Used" if entry.use else f"Not used. {entry.use_reason}"
        if entry.use and entry.transform != "none":
            default += f", with a {TRANSFORMS[entry.transform].lower()}"
        mean = column.with_format(formats.get(column.name, "")).format.text(_mean(column))
        lines.append(
            [shortened(column.name, 44), column.kind, f"{column.missing:,}", mean, default]
        )
    say(f"{table.name}: {plural(table.n_rows, 'row')}, {plural(len(table.columns), 'column')}", "")
    say_table(lines, left=(0, 1, 4))


def cluster(options: Namespace) -> None:
    """Cluster a table, write the requested files, and print the result."""
    if options.details and not options.json:
        raise UserError("--details adds figures to the JSON. Give --json too.")
    progress = TerminalProgress()
    check_typing_options(options)
    check_targets(options)
    wanted = export_options(options)
    table = _read(options, progress)
    tables = WorkingTables(table)
    chosen = _set_up(tables, options, progress)
    recipe = chosen.recipe
    brief = options.k is not None and options.output is not None
    # Keep the clusterer only if scores follow, since they reuse its work. Otherwise free its
    # memory.
    clusterer = None if brief else Clusterer(tables, recipe, progress)
    result = clusterer.result(recipe, progress) if clusterer else run(tables, recipe, progress)
    if options.lock is not None:
        later = _settings({name: getattr(options, name) for name in AFTER_THE_LOCK})
        result, clusterer = place_in_locked(result, progress, **later), None
    result = result.with_names(dict(options.name))
    findings, notices = Findings(result, clusterer), list(result.notices)
    check_saving(options, result)
    fits = _fits_to_show(findings, options, progress)
    replication = None
    if options.replicate is not None:
        replication = replicate(findings, Discovery.typed(options.replicate), progress)
    typing_tool = chosen_typing_tool(result, options, progress)
    # Save the model first, so that if that is refused, no other file has been written.
    if options.save_model:
        save_model(result, options.save_model, overwrite_source=options.overwrite_source)
        notices += notices_of_moves(result)
    if typing_tool:
        typing_tool.write(options.typing_tool, progress)
    if options.output:
        exported = write_export(result, options.output, wanted, progress)
        notices += exported.notices
        if options.output not in exported.rows:
            for file, rows in exported.rows.items():
                tell(f"Wrote {plural(rows, 'row')} to {file}.")
    if options.save:
        save_project(Project(table, result.recipe, result), options.save, progress)
    write_asked_report(options, findings, progress)
    for join in joins_in(result.working.steps):
        tell(f"{join.description()}.")
    tell_notices(notices)
    if options.json:
        record = _cluster_record(findings, progress)
        if result.fit:
            record["fit"] = mixture_fits.fit_record(result.fit)
            record["starts"] = {"run": result.fit.starts, "at_best": result.fit.starts_at_best}
        if fits:
            record["fit_table"] = [*map(mixture_fits.whole_fit_record, fits)]
        if options.details:
            details = details_of(findings, progress)
            for own, more in zip(record["clusters"], details.pop("clusters"), strict=True):
                own |= more
            record |= details
        if replication:
            record["replication"] = replication_record(replication)
        if typing_tool:
            record["typing_tool"] = typing_tool.record()
        say_json(record, [*table.notices, *notices])
    else:
        _describe(findings, chosen, progress, brief=brief)
        if fits:
            say_grid(mixture_fits.fits_grid(fits))
            say("", *mixture_fits.notes_on_fits(fits))
        if replication:
            say("", replication_headline(replication), *replication_notes(replication, result))
            say_grid(replication_grid(replication, result.names))
        if typing_tool:
            typing_tool.describe()


def _fits_to_show(
    findings: Findings, options: Namespace, progress: Progress
) -> list[FitStatistics]:
    """Return a mixture's fit statistics by k: all if asked for, or those tried to choose k."""
    if options.fit_table or options.bootstrap_test:
        return fit_table(findings, progress, bootstrap=options.bootstrap_test)
    is_on_auto = has_fit_table(findings.result) and findings.result.suggestion
    return fits_tried(findings, progress) if is_on_auto else []


def apply(options: Namespace) -> None:
    """Label a file with a saved model, and print the clusters' shares."""
    from kmeans_core.store.apply import apply_to_file

    saved = load_model(options.model)
    if not options.overwrite_source:
        protect_fitted_file(options.model, options.output)
    applied = apply_to_file(
        saved, given_input(options), options.output,
        guard_formulas=options.guard_formulas, overwrite_source=options.overwrite_source,
            label_source=options.label_source,
        join=options.join, held=joined_tables_of(options.model),
        progress=TerminalProgress(),
    )  # fmt: skip
    tell_notices([*notices_of_moves(options.model), *applied.notices])
    say(sentences.applied_in_words(applied))
    say_grid(result_grids.applied_grid(applied))


def refresh(options: Namespace) -> None:
    from kmeans_cli import refreshing

    refreshing.refresh(options)


def sql(options: Namespace) -> None:
    """Print a saved model's scoring query."""
    query = sql_for(
        options.model, options.table, options.dialect, private=options.private,
        label_column=options.label_column, join=options.join, view=options.view,
    )  # fmt: skip
    tell_notices(notices_of_moves(options.model))
    print(query)


def _read(options: Namespace, progress: Progress) -> Table:
    for file in options.files:
        if file.suffix.lower() in (PROJECT_SUFFIX, MODEL_SUFFIX):
            raise UserError(f"{file.name} is saved work, not a table. Use apply or sql on it.")
    table = read_table(given_input(options), progress=progress)
    tell_notices(table.notices)
    return table


def _set_up(tables: WorkingTables, options: Namespace, progress: Progress) -> AutoChoice:
    marks: dict[str, list[str]] = {}
    for name, value in options.missing_value:
        marks.setdefault(name, []).append(value)
    given = {name: getattr(options, name) for name in SETTINGS} | (options.lock or {})
    return set_up(
        tables,
        columns=options.columns,
        log=options.log,
        sqrt=options.sqrt,
        weights=dict(options.weight),
        kinds=dict(options.kind),
        missing_values=marks,
        orders={name: levels for name, *levels in options.order},
        progress=progress,
        **_settings(given),
    )


def _settings(given: dict[str, Any]) -> dict[str, Any]:
    """Convert the options that the user gave to the run's settings, keyed by name."""
    return {n: SETTINGS[n].from_arguments(v) for n, v in given.items() if v is not None}


def _describe(findings: Findings, chosen: AutoChoice, progress: Progress, *, brief: bool) -> None:
    result = findings.result
    clusters, cost = plural(result.k, "cluster"), number(result.cost, 2)
    say(f"{clusters}. {sentences.rows_in_words(result)}. Cost {cost}.")
    say(*chosen.in_words())
    if result.suggestion:
        say(result.suggestion.reason)
    if result.fit:
        say(mixture_fits.fit_in_words(result.fit))
    if not brief:
        say(sentences.trust_in_words(findings, progress))
    say("")
    rules = None if brief else findings.explanation(progress).rules
    for index, name in enumerate(result.names):
        say(f"Cluster {index + 1}: {name}")
        for rule, figures in (
            sentences.rules_in_words(rules[index], result.rows_are) if rules else ()
        ):
            say(f"    {rule}", f"        {figures}")
    others = [] if brief else findings.other_profiles(progress)
    say_grid(result_grids.profile_grid(result, findings.used_profiles(progress), others))


def _cluster_record(findings: Findings, progress: Progress) -> dict[str, Any]:
    result = findings.result
    means = {
        column.name: result.groups.means(numbers_of(column))
        for column in result.table.columns
        if column.kind == "number"
    }
    totals = None
    if isinstance(limit := result.recipe.size_limit, EqualTotal) and limit.column in means:
        totals = result.groups.sums(numbers_of(result.table.column(limit.column)))[0]
    clusters = [
        {
            "cluster": index + 1,
            "name": name,
            "size": result.sizes[index],
            **({"share": result.shares[index]} if result.recipe.row_weight else {}),
            **({} if totals is None else {"total": _json_number(totals[index])}),
            "means": {column: _json_number(values[index]) for column, values in means.items()},
        }
        for index, name in enumerate(result.names)
    ]
    return {
        "rows": result.table.n_rows,
        "rows_used": result.rows_used,
        "columns": [choice.name for choice in result.recipe.used],
        "k": result.k,
        "cost": result.cost,
        "structure": findings.verdict(progress).level,
        "clusters": clusters,
    }


def _mean(column: Column) -> float:
    if column.kind != "number" or column.missing == len(numbers_of(column)):
        return math.nan
    return float(np.nanmean(numbers_of(column)))


def _json_number(value: float) -> float | None:
    return float(value) if math.isfinite(value) else None
