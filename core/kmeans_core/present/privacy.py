"""Keeps single people out of a report, which goes to someone who may not see the table."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from kmeans_core.base.arrays import Mask
from kmeans_core.insight.profiles.profile import CategoryProfile, NumberProfile, Profile
from kmeans_core.insight.rules.explain import Explanation, Node
from kmeans_core.prepare.defaults.roles import words_in
from kmeans_core.prepare.steps import CategoryStep
from kmeans_core.present.map_axes import Axis
from kmeans_core.run.result import Result
from kmeans_core.store.privacy import FEWEST_ROWS, WITHHELD, rare_levels

MOST_LEVELS = 20
_FEW_REGIONS = 7  # "North America" looks like a name too
_NAMES_PEOPLE = re.compile(
    r"address|client[ae]?|contact|customer|donor|e?mail|employee|id|kunde|kundin|member|nom(bre|e)?"
    r"|.*name|naam|pa[ctz]iente?|patientin|person|phone|pt|student|user"
)
_LIKE_A_NAME = re.compile(r"[A-ZÀ-Þ][\w'’.-]*(,? [A-ZÀ-Þ][\w'’.-]*){1,2}")


def with_discreet_names(result: Result) -> Result:
    """An automatic name describes its cluster, and so the few people in a tiny one."""
    tiny = np.flatnonzero(_is_tiny(result)).tolist()
    return result.renamed({**dict.fromkeys(tiny, "A few outlying rows"), **result.given_names})


def discreet_axis(axis: Axis, result: Result) -> Axis:
    """Without the rows of tiny clusters, and with no tick for a rare level."""
    hidden = np.append(_is_tiny(result), False)[result.labels]
    axis = replace(axis, values=np.where(hidden, np.nan, axis.values))
    if axis.column is None or not axis.levels:
        return axis
    counts = np.bincount(axis.column.categories()[0] + 1)[1:]
    levels = (name if n >= FEWEST_ROWS else "" for name, n in zip(axis.levels, counts, strict=True))
    return replace(axis, levels=tuple(levels))


def discreet_explanation(explanation: Explanation, result: Result) -> Explanation:
    """Without what sets a few rows apart, and with no rare level named."""
    rare = {
        step.name: rare_levels(result, step)
        for step in result.model.preparation.steps
        if isinstance(step, CategoryStep)
    }

    def reworded(text: str) -> str:
        for level in (level for name in rare if f"{name} is " in text for level in rare[name]):
            text = re.sub(rf"(?<= ){re.escape(level)}(?=$|[ ,)])", WITHHELD, text)
        return text

    def pruned(node: Node) -> Node:
        if node.question is None or node.yes is None or node.no is None:
            return node
        smaller, larger = sorted((node.yes, node.no), key=lambda side: side.rows)
        if smaller.rows < FEWEST_ROWS:
            return pruned(larger)
        question = reworded(node.question)
        return replace(node, question=question, yes=pruned(node.yes), no=pruned(node.no))

    rules = (
        tuple(
            replace(r, text=reworded(r.text)) for r in own if r.matched >= FEWEST_ROWS and not tiny
        )
        for own, tiny in zip(explanation.rules, _is_tiny(result), strict=True)
    )
    return replace(explanation, tree=pruned(explanation.tree), rules=tuple(rules))


def discreet(found: Profile) -> Profile:
    """Without the figures of a few rows. "All rows" leaves them out too, or it would tell."""
    few = found.known[:-1] < FEWEST_ROWS
    known = np.append(found.known[:-1] * ~few, found.known[:-1] @ ~few)
    if isinstance(found, NumberProfile):
        means = np.where(few, np.nan, found.means[:-1])
        whole = np.nansum(means * known[:-1]) / known[-1] if known[-1] else np.nan
        effects = found.effects * (known > 0)
        return replace(found, known=known, means=np.append(means, whole), effects=effects)
    counts = found.counts[:-1] * ~few[:, None]
    counts = np.vstack([counts, counts.sum(axis=0)])
    rare = counts[-1] < FEWEST_ROWS
    if found.outcome is not None or not rare.any():
        return replace(found, known=known, counts=counts)
    levels = [level for level, is_rare in zip(found.levels, rare, strict=True) if not is_rare]
    if counts[-1, rare].any():
        levels.append("rare values")
    counts = np.column_stack([counts[:, ~rare], counts[:, rare].sum(axis=1)])[:, : len(levels)]
    return replace(found, known=known, counts=counts, levels=tuple(levels))


def fit_to_share(others: Iterable[Profile]) -> list[Profile]:
    """Of the columns that the user did not choose, those whose levels are not people."""
    return [discreet(found) for found in others if not _may_name_people(found)]


def _is_tiny(result: Result) -> Mask:
    return np.array(result.sizes) < FEWEST_ROWS


def _may_name_people(found: Profile) -> bool:
    if not isinstance(found, CategoryProfile) or found.outcome is not None:
        return False
    last_word = "".join(words_in(found.column.name)[-1:])
    like_names = sum(bool(_LIKE_A_NAME.fullmatch(level)) for level in found.levels)
    return (
        len(found.levels) > MOST_LEVELS
        or found.column.kind == "text"
        or found.counts[-1].max() < FEWEST_ROWS
        or bool(_NAMES_PEOPLE.fullmatch(last_word))
        or like_names > max(_FEW_REGIONS, 0.8 * len(found.levels))
        or any("@" in level for level in found.levels)
    )
