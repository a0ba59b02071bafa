"""Writes a report's methods section, from which a reader can judge and repeat the run."""

from collections.abc import Iterator
from importlib.metadata import version

from kmeans_core.base.wording import APP_NAME, join_names, number, plural
from kmeans_core.insight import stability
from kmeans_core.insight.verdict import sample
from kmeans_core.methods.catalog import criterion_of_k_from
from kmeans_core.prepare.steps import CategoryStep, NumberStep
from kmeans_core.present.report.blocks import Text
from kmeans_core.present.report.disclosure import Disclosure
from kmeans_core.present.report.references import REFERENCES
from kmeans_core.present.sentences import table_title
from kmeans_core.recipe.recipe import SETTINGS, Recipe
from kmeans_core.run.result import Result
from kmeans_core.run.segments.refitting import is_plain_k_means
from kmeans_core.tables.values.display import day_text

_OF_THE_DATA = ("steps", "excluded_rows")
# The settings that the report lists as part of the fit. All others go under Preparation.
_OF_THE_FIT = ("method", "distance", "size_limit", "edits", "moves")


def methods_blocks(shown: Disclosure) -> tuple[list[Text], list[str]]:
    """Return the paragraphs of the methods section, and the references that they cite."""
    result, recipe = shown.result, shown.result.recipe
    cited = set[str]()
    of_preparation = (name for name in SETTINGS if name not in (*_OF_THE_DATA, *_OF_THE_FIT))
    if recipe.missing == "partial":
        cited.add("Dixon")
    paragraphs = {
        "Data": [*about_data(shown.described)],
        "Preparation": [*_about_columns(shown.described), *_settings(recipe, *of_preparation)],
        "Clustering": [*_about_fit(shown.described, cited)],
        "Number of clusters": [*_about_k(result, cited)],
        "Verdict": [*_about_verdict(result, cited)],
        "Separation and stability": [*_about_firmness(shown, cited)],
        "Figures": [*_about_figures(shown, cited)],
        "Notes": [notice.text for notice in result.notices],
    }
    texts = [
        Text(shown.masked(" ".join(filter(None, said))), lead=lead)
        for lead, said in paragraphs.items()
        if said
    ]
    but = "" if shown.described.recipe == recipe else ", once the withheld values are put back"
    software = f"{APP_NAME} {version('kmeans-studio')}. This line repeats the run{but}:"
    texts += [
        Text(software, lead="Software"),
        Text(shown.command, "code"),
    ]
    return texts, [text for author, text in REFERENCES.items() if author in cited]


def _settings(recipe: Recipe, *names: str) -> list[str]:
    return [SETTINGS[name].sentence(recipe.in_effect(name)) for name in names]


def about_data(result: Result) -> Iterator[str]:
    """Yield sentences on the source file, any sampling, the steps and the rows left out."""
    source, working = result.source, result.working
    rows = plural(source.source_rows or source.n_rows, "row")
    yield f"The source was {table_title(source)}, with {rows}."
    if source.source_rows and not working.of_whole_file:
        yield f"A seeded random sample of {source.n_rows:,} was read."
    yield from _settings(result.recipe, *_OF_THE_DATA)
    for period in working.shaping.periods:
        yield f"Time since a date was counted to {day_text(period.last)}, the last {period.column}."
    if working.steps:
        yield f"That gave {plural(result.table.n_rows, 'row')}."
    if left_out := result.table.n_rows - result.rows_used:
        yield f"{plural(left_out, 'row')} got no cluster."


def _about_columns(result: Result) -> Iterator[str]:
    recipe, steps = result.recipe, result.model.preparation.steps
    rows = plural(result.rows_used, "row")
    weighted = [] if recipe.why_no_weights else [c for c in recipe.used if c.weight != 1]
    marked = [choice for choice in recipe.columns if choice.missing_values]
    ordered: dict[tuple[str, ...], list[str]] = {}
    for choice in (choice for choice in recipe.used if choice.order):
        ordered.setdefault(choice.order, []).append(choice.name)

    names = [step.name for step in steps]
    titled = (_quoted(n) + ("" if recipe.title(n) == n else f" ({recipe.title(n)})") for n in names)
    yield f"{rows} were {'placed' if recipe.kept_from else 'clustered'} on {_every([*titled])}."
    for order, rated in ordered.items():
        which = "all of these" if rated == names and len(names) > 1 else _every(rated)
        yield f"In {which}, the answers {_every([*order])} counted as 1 to {len(order)}."
    categories = [step.name for step in steps if isinstance(step, CategoryStep)]
    lists = {
        "These values were read as missing": [
            f"{' and '.join(c.missing_values)} in {c.name}" for c in marked
        ],
        "Transforms": [
            f"{s.form_label} of {s.name}"
            for s in steps
            if isinstance(s, NumberStep) and s.form != "none"
        ],
        "Each of these categories became indicators that weigh as one column": (
            ["all of the columns"] if categories == names and len(names) > 1 else categories
        ),
        "Column weights": [f"{c.weight:g} for {c.name}" for c in weighted],
    }
    yield from (f"{lead}: {_every(items)}." for lead, items in lists.items() if items)


def _about_fit(result: Result, cited: set[str]) -> Iterator[str]:
    recipe = result.recipe
    if fitted := recipe.locked_on:
        yield "The clusters were fitted and then locked, and the rows above were placed in them."
        if fitted.steps != recipe.steps:
            yield f"The steps before the fit were: {SETTINGS['steps'].words(fitted.steps)}."
    elif recipe.kept_from:
        yield (
            f"The clusters are those found in {recipe.kept_from}, with that file's preparation. "
            "Nothing was fitted to these rows."
        )
    cited.update(recipe.algorithm.papers)
    yield from _settings(recipe, *_OF_THE_FIT)
    yield f"The seed was {recipe.seed}."
    yield f"The sum of squared distances to the centres is {number(result.cost, 2)}."


def _about_k(result: Result, cited: set[str]) -> Iterator[str]:
    recipe, method = result.recipe, result.recipe.algorithm
    if recipe.kept_from:
        return
    before = " before any edit" if recipe.in_effect("edits") else ""
    found = f"The number{before}, {result.fitted_k},"
    if method.k_is_ceiling:
        yield f"{found} was settled by the method itself, from up to {recipe.k or recipe.k_max}."
    elif (suggestion := result.suggestion) is None:
        yield f"{found} was chosen by the analyst."
    else:
        method = criterion_of_k_from(method, recipe.distance)
        cited.update(method.k_papers)
        rows = _some_rows(suggestion.sample_size, result)
        yield f"{found} was chosen automatically from 2 to {recipe.k_max}, on {rows}."
        yield f"The choice goes by {method.k_criterion}."
        yield suggestion.reason


def _about_verdict(result: Result, cited: set[str]) -> Iterator[str]:
    cited.update(("Tibshirani", "Helgeson"))
    yield (
        f"Whether there are groups at all was tested on {_some_rows(sample.VERDICT_ROWS, result)}. "
        "K-means was run at several numbers of clusters on them, and on simulated tables with like "
        "columns and correlations but no groups (a unimodal copula; Helgeson et al. 2021). "
        "As with the gap statistic (Tibshirani et al. 2001), groups are declared only where the "
        "real rows do clearly better, here by having fewer rows on the clusters' borders."
    )


def _about_firmness(shown: Disclosure, cited: set[str]) -> Iterator[str]:
    result, findings, progress = shown.result, shown.findings, shown.progress
    if result.k == 1:
        return
    cited.update(("Rousseeuw", "Hennig"))
    silhouette = findings.silhouette(progress)
    rows = _some_rows(silhouette.sample_size, result)
    yield f"The mean silhouette (Rousseeuw 1987) is {number(silhouette.overall, 2)}, on {rows}."
    draws = "random subsamples"
    if result.model.metric is not None:
        draws += ", each with its own distance"
    if is_plain_k_means(result):
        draws = "bootstrap samples"
        if result.rows_used > stability.MOST_DRAWN:
            draws += f" of a weighted sample of {stability.MOST_DRAWN:,} rows"
    yield (
        f"The stability is {number(findings.stability(progress).overall, 2)}: each cluster's "
        f"Jaccard overlap with its best match in new fits to {stability.DRAWS} {draws} (Hennig "
        f"2007), counted on {_some_rows(stability.STABILITY_ROWS, result)} and averaged by "
        "cluster size."
    )


def _about_figures(shown: Disclosure, cited: set[str]) -> Iterator[str]:
    yield "Means and shares are in the table's own units, and use observed cells only."
    if (outcome := shown.summary.outcome) and outcome.is_rate:
        cited.add("Wilson")
        yield "The intervals of rates are Wilson's (1927)."
    elif outcome:
        yield "The intervals of means are Student's."
    if shown.view.table_style != "plain" and shown.result.k > 1:
        cited.update(("Kruskal", "Holm"))
        test = "the rank test of Kruskal and Wallis (1952)"
        if shown.view.table_style == "mean":
            cited.add("Welch")
            test = (
                f"Welch's (1951) analysis of variance, or by {test} where a cluster has fewer rows "
                "than 25 times the column's squared skewness"
            )
        yield (
            f"Of the columns that had no say in the clusters, numbers were tested by {test}. "
            "Categories were tested by Pearson's χ² test. The corrected p-values are Holm's (1979)."
        )
        if shown.result.recipe.row_weight:
            cited.update(("Rao", "Lumley"))
            yield (
                "The χ² tests allow for the weights as in Rao and Scott (1984). Rank tests use "
                "weighted ranks (Lumley and Scott 2013) and each cluster's effective size."
            )


def _quoted(name: str) -> str:
    """Put a long column name in quotation marks, so that it stays distinct in a list."""
    return f"“{name}”" if len(name.split()) > 3 else name


def _some_rows(most: int, result: Result) -> str:
    if most >= result.rows_used:
        return f"all {plural(result.rows_used, 'row')}"
    return f"a seeded sample of {most:,} rows"


def _every(names: list[str]) -> str:
    return join_names(names, len(names))
