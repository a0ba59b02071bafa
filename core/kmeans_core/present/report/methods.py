"""Writes a report's methods: paragraphs to paste into a paper, and then what repeats the run."""

from collections.abc import Iterator, Sequence
from importlib.metadata import version

import numpy as np

from kmeans_core.base.notices import UserError
from kmeans_core.base.wording import APP_NAME, join_names, number, plural
from kmeans_core.insight import stability
from kmeans_core.insight.profiles.profile import CategoryProfile
from kmeans_core.insight.verdict.structure import NOT_ROUND, TOO_FEW
from kmeans_core.methods.catalog import criterion_of_k_from
from kmeans_core.methods.k_scores import Criterion
from kmeans_core.methods.mixture.fit import Mixture
from kmeans_core.prepare.steps import CategoryStep
from kmeans_core.present.centers import sums_of_squares
from kmeans_core.present.report.blocks import Text
from kmeans_core.present.report.checks import shown_replication
from kmeans_core.present.report.disclosure import Disclosure
from kmeans_core.present.report.references import REFERENCES
from kmeans_core.present.report.variables import variables_in_words
from kmeans_core.present.sentences import table_title
from kmeans_core.present.summary.inference import design_in_words
from kmeans_core.recipe.recipe import SETTINGS, Recipe
from kmeans_core.run.result import Result
from kmeans_core.run.segments.refitting import is_plain_k_means
from kmeans_core.store.privacy.people import tiny_clusters
from kmeans_core.tables.values.display import day_text

_OF_THE_DATA = ("steps", "excluded_rows")
# The settings that the methods text states together with the fit. Settings in none of these tuples
# are stated before it.
_OF_THE_FIT = ("method", "covariance", "distance", "size_limit", "row_weight")
_AFTER_THE_FIT = ("edits", "moves")
# A list of variables with more characters than this gets a paragraph of its own.
_LONGEST_LIST_INLINE = 240


def methods_blocks(shown: Disclosure) -> tuple[list[Text], list[str]]:
    """Return the paragraphs of the methods section, and the references that they cite."""
    result, cited = shown.described, set[str]()
    variables = variables_in_words(result, shown.masked)
    is_inline = len(variables) <= _LONGEST_LIST_INLINE
    software = f"{APP_NAME} {version('kmeans-studio')}"
    paragraphs = {
        "Cluster analysis": [
            *_about_preparation(result, variables if is_inline else "", cited),
            *_about_fit(result, cited),
            *_about_k(shown, cited),
            *_settings(result.recipe, *_AFTER_THE_FIT),
            f"The software was {software}, with seed {result.recipe.seed}.",
        ],
        "Validation": [*_about_firmness(shown, cited), *_about_replication(shown, cited)],
        "Statistical tests": [*_about_tests(shown, cited)],
        "Variables": [] if is_inline else [f"{variables}."],
        "Data": [*about_data(result), *_about_codes(result, shown.summary.table.columns)],
        "Notes": [notice.text for notice in shown.result.notices],
    }
    texts = [
        Text(shown.masked(" ".join(filter(None, said))), lead=lead)
        for lead, said in paragraphs.items()
        if said
    ]
    is_whole = result.recipe == shown.result.recipe
    but = "" if is_whole else ", once the withheld values are put back"
    texts += [Text(f"This line repeats the run{but}:", lead="Command"), Text(shown.command, "code")]
    return texts, [text for author, text in REFERENCES.items() if author in cited]


def _settings(recipe: Recipe, *names: str) -> list[str]:
    return [SETTINGS[name].sentence(recipe.in_effect(name)) for name in names]


def about_data(result: Result) -> Iterator[str]:
    """Yield sentences on the source file, any sampling and the steps."""
    source, working = result.source, result.working
    rows = plural(source.source_rows or source.n_rows, "row")
    yield f"The source was {table_title(source)}, with {rows}."
    if source.source_rows and not working.of_whole_file:
        yield f"A seeded random sample of {source.n_rows:,} was read."
    yield from _settings(result.recipe, *_OF_THE_DATA)
    for period in working.shaping.periods:
        yield f"Time since a date was counted to {day_text(period.last)}, the last {period.column}."
    if working.steps:
        n_rows = result.table.source_rows if working.is_from_database else None
        yield f"That gave {plural(n_rows or result.table.n_rows, 'row')}."
        if n_rows:
            yield f"A seeded random sample of {result.table.n_rows:,} of them was clustered."


def _about_codes(result: Result, described: Sequence[str]) -> Iterator[str]:
    """Yield a sentence that lists the codes treated as missing in columns not clustered on."""
    unused = (choice for choice in map(result.recipe.choice, described) if not choice.used)
    if marked := [
        f"{' and '.join(c.missing_values)} in {c.name}" for c in unused if c.missing_values
    ]:
        yield f"In other variables, these values were missing: {join_names(marked, len(marked))}."


def _cases(result: Result, count: int) -> str:
    """Return a count with the user's word for the rows, or else with the standard "cases"."""
    return plural(count, "case") if result.rows_are == "rows" else result.counted(count)


def _about_preparation(result: Result, variables: str, cited: set[str]) -> Iterator[str]:
    recipe, steps, method = result.recipe, result.model.preparation.steps, result.recipe.algorithm
    verb = "assigned to clusters" if recipe.kept_from else "clustered"
    listed = f": {variables}" if variables else " (listed below)"
    cases = _cases(result, result.rows_used)
    yield f"We {verb} {cases} on {plural(len(steps), 'variable')}{listed}."
    categories = sum(isinstance(step, CategoryStep) for step in steps)
    # Do not mention scaling for a likelihood method, which it does not affect unless it clips
    # extreme values.
    is_scaled = not method.maximizes_likelihood or recipe.in_effect("scale") == "clipped"
    if categories < len(steps) and is_scaled:
        yield from _settings(recipe, "scale")
    if categories and not method.maximizes_likelihood:
        yield "Each categorical variable was dummy-coded, with the weight of one variable."
    if any(result.table.column(step.name).missing for step in steps):
        if recipe.missing == "partial" and method.maximizes_likelihood:
            yield "Missing values were handled by full-information maximum likelihood."
        else:
            cited.update(["Dixon"] * (recipe.missing == "partial"))
            yield from _settings(recipe, "missing")
    if left_out := result.table.n_rows - result.rows_used:
        yield f"In all, {left_out:,} of {result.table.n_rows:,} had no cluster."
    stated = "scale", "missing", *_OF_THE_DATA, *_OF_THE_FIT, *_AFTER_THE_FIT
    yield from _settings(recipe, *(name for name in SETTINGS if name not in stated))


def _about_fit(result: Result, cited: set[str]) -> Iterator[str]:
    recipe = result.recipe
    if fitted := recipe.locked_on:
        yield "The clusters were fitted and then locked, and these cases were placed in them."
        if fitted.steps != recipe.steps:
            yield f"The steps before the fit were: {SETTINGS['steps'].words(fitted.steps)}."
    elif recipe.kept_from:
        yield (
            f"The clusters are those found in {recipe.kept_from}, with that file's preparation. "
            "Nothing was fitted to these cases."
        )
    cited.update(recipe.algorithm.papers)
    mixture = result.model.labeller if isinstance(result.model.labeller, Mixture) else None
    idle = "covariance" if mixture and not mixture.shapes.size else ""
    yield from _settings(recipe, *(name for name in _OF_THE_FIT if name != idle))
    if mixture and (count := len(mixture.items)):
        which = "All variables" if idle else f"Answers ({plural(count, 'variable')})"
        yield f"{which} were modelled as nominal, and as independent within a class."
    if mixture and (fit := mixture.statistics) and fit.k > 1 and not recipe.kept_from:
        entropy = "" if fit.entropy is None else f", relative entropy {fit.entropy:.2f}"
        yield (
            f"The best log-likelihood, {number(fit.log_likelihood, 2)}, was reached in "
            f"{fit.starts_at_best} of {plural(fit.starts, 'start')} (n = {fit.n:,}, "
            f"{plural(fit.parameters, 'parameter')}, BIC {number(fit.bic, 2)}{entropy}). "
            "Each case was assigned to its most probable class."
        )


def _about_k(shown: Disclosure, cited: set[str]) -> Iterator[str]:
    result, recipe, progress = shown.result, shown.result.recipe, shown.progress
    method = recipe.algorithm
    if recipe.kept_from:
        return
    before = " before any edit" if recipe.in_effect("edits") else ""
    found = f"The number of clusters{before}, {result.fitted_k},"
    if method.k_is_ceiling:
        yield f"{found} was settled by the method itself, from up to {recipe.k or recipe.k_max}."
        return
    suggestion = result.suggestion or shown.findings.clusterer(progress).suggestion(progress)
    method = criterion_of_k_from(method, recipe.distance)
    criterion = suggestion.criterion or Criterion(method.k_criterion, method.k_papers)
    cited.update(criterion.papers)
    sample = _on_a_sample(suggestion.sample_size, result)
    how = f"by {criterion.words}, with up to {recipe.k_max} clusters tried{sample}"
    if result.suggestion:
        yield f"{found} was chosen {how}."
    elif suggestion.k == result.fitted_k:
        yield f"{found} was set by the analyst, and agreed with the choice {how}."
    else:
        yield f"{found} was set by the analyst; {suggestion.k} would have been chosen {how}."


def _about_firmness(shown: Disclosure, cited: set[str]) -> Iterator[str]:
    result, findings, progress = shown.result, shown.findings, shown.progress
    if result.k > 1:
        cited.update(("Rousseeuw", "Hennig"))
        if result.recipe.algorithm.lowers_cost:
            share = sums_of_squares(result, ~tiny_clusters(result)).between_share
            yield f"Of the total sum of squares, {share:.1%} lay between the clusters."
        silhouette = findings.silhouette(progress)
        yield (
            f"The mean silhouette width (Rousseeuw 1987) was {number(silhouette.overall, 2)}"
            f"{_on_a_sample(silhouette.sample_size, result)}."
        )
        scores = findings.stability(progress).per_cluster
        ends = dict.fromkeys(number(end(scores), 2) for end in (np.nanmin, np.nanmax))
        draws = "bootstrap samples" if is_plain_k_means(result) else "random subsamples"
        yield (
            f"The clusters' mean Jaccard similarity to their best matches in {stability.DRAWS} "
            f"{draws} (Hennig 2007) was {' to '.join(ends)}."
        )
    if (verdict := findings.clusterer(progress).verdict(progress)) is not TOO_FEW:
        cited.add("Helgeson")
        level = {"clear": "clear", "weak": "weak", "none": "no"}[verdict.level]
        said = f"gave {level} evidence of distinct groups"
        if verdict is NOT_ROUND:
            said = "showed no clear spherical groups, though gaps lay between the clusters"
        yield (
            "A comparison of k-means solutions with those of simulated unimodal data with like "
            f"correlations (after Helgeson et al. 2021) {said}."
        )


def _about_replication(shown: Disclosure, cited: set[str]) -> Iterator[str]:
    try:
        found = shown_replication(shown)
    except UserError:
        # Say nothing here of a replication that failed. Its own section, if chosen, gives the
        # reason.
        return
    if found:
        cited.add("McIntyre")
        first, rest = found.rows
        yield (
            f"For replication (McIntyre and Blashfield 1980), clusters found in "
            f"{found.discovery.words} (n = {first:,}) classified the other "
            f"{_cases(shown.result, rest)}, which were also clustered independently. The two "
            f"partitions had an adjusted Rand index of {found.agreement:z.2f} "
            f"and a Cohen's κ of {found.kappa:z.2f}."
        )


def _about_tests(shown: Disclosure, cited: set[str]) -> Iterator[str]:
    result, summary, style = shown.result, shown.summary, shown.view.table_style
    recipe, tests = result.recipe, summary.table.tests.values()
    if not (tests or summary.outcome):
        return
    if design := shown.findings.design(shown.progress):
        cited.add("Lumley 2004")
        freedom = design.freedom(design.totals(result.labels, result.k, None))
        yield (
            f"Variances allowed for {design_in_words(recipe)} by Taylor linearisation (Lumley "
            f"2004), with the analysed cases as a subpopulation ({freedom:,} degrees of freedom)."
        )
    elif recipe.row_weight:
        yield "Variances allowed for the weights by linearisation, but for no strata or units."
    if tests:
        yield from _tests_made(shown, cited, is_design_based=design is not None)
        pairs = ", and across the pairs of clusters within a variable" * any(t.pairs for t in tests)
        cited.add("Holm")
        yield f"P-values were corrected by Holm's (1979) method across the variables{pairs}."
        yield "They treat each case's cluster as known."
    if (outcome := summary.outcome) and outcome.is_rate:
        cited.add("Korn 1998" if design else "Wilson")
        whose = "Korn and Graubard's (1998)" if design else "Wilson's (1927)"
        yield f"The 95% confidence intervals of proportions are {whose}."
    elif outcome:
        yield "The 95% confidence intervals of means are Student's."
    if style != "plain":
        yield "Descriptive statistics use observed values only."


def _tests_made(shown: Disclosure, cited: set[str], *, is_design_based: bool) -> Iterator[str]:
    """Yield a sentence that names the tests which the table has, and no others."""
    tests, evidence = shown.summary.table.tests, shown.summary.evidence
    of_shares = {name for name in tests if isinstance(evidence.named(name), CategoryProfile)}
    by_ranks = {tests[name].by_ranks for name in tests.keys() - of_shares}
    # The description of each statistical test used, keyed by the paper that it cites.
    named: dict[str, str] = {}
    if False in by_ranks and is_design_based:
        named["Korn 1990"] = "adjusted Wald F tests of means (Korn and Graubard 1990)"
    elif False in by_ranks:
        named["Welch"] = "Welch's (1951) analysis of variance"
    skewed = " for skewed variables" * (shown.view.table_style != "median")
    if True in by_ranks and shown.result.recipe.design_columns:
        named["Lumley"] = f"design-based rank tests{skewed} (Lumley and Scott 2013)"
    elif True in by_ranks:
        named["Kruskal"] = f"rank tests{skewed} (Kruskal and Wallis 1952)"
    if of_shares and shown.result.recipe.design_columns:
        named["Rao"] = "χ² tests with the second-order correction of Rao and Scott (1984)"
    elif of_shares:
        named["Pearson"] = "Pearson's χ² tests"
    cited.update(named)
    yield f"Variables not used for clustering were compared by {join_names([*named.values()])}."


def _on_a_sample(size: int, result: Result) -> str:
    return "" if size >= result.rows_used else f" on a random sample of {size:,}"
