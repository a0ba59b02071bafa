"""Checks a cluster's name and sentence against its rows, without the code that wrote them.

It lists all that would be true to say of the cluster, from means of its own. A text
passes if it consists of those statements and nothing else. Only the columns' labels and transforms
come from the app.
"""

import re
from collections import defaultdict
from itertools import permutations

import numpy as np

from kmeans_core.insight.profiles.short_labels import labels_of
from kmeans_core.prepare.transforms import FORMS
from kmeans_core.vocabulary.cells import yes_or_no

# For each degree, the words of a name for a mean below and above the average. {} is a label.
_EXTREME = (
    "low {}|{}: low|few {}|younger|older {}|{} ranked higher",
    "high {}|{}: high|many {}|older|recent {}|{} ranked lower",
)
_VERY = (
    "very low {}|{}: very low|very few {}|much younger|much older {}|{} ranked much higher",
    "very high {}|{}: very high|very many {}|much older|very recent {}|{} ranked much lower",
)
_FAIRLY = (
    "fairly low {}|{}: fairly low|fairly few {}|slightly younger|{} ranked a little higher",
    "fairly high {}|{}: fairly high|quite a few {}|slightly older|{} ranked a little lower",
)
_MEDIUM = "medium {}|{}: medium|some {}|{} ranked as usual|are near the average in {}"
# The verbs of a sentence, with their objects for a mean below and above the average.
_COMPARED = (
    ("have", "lower {}", "higher {}"),
    ("have", "fewer {}", "more {}"),
    ("are", "lower on “{}”", "higher on “{}”"),
    ("rank", "{} higher", "{} lower"),
)


class TrueWords:
    """Holds the true statements about one cluster, as the objects that fit each frame."""

    def __init__(self, result, cluster, text):
        """List the statements. To be quick, those on categories that `text` lacks are left out."""
        self._result, self._cluster, self._frames = result, cluster, defaultdict(set)
        self._labels = labels_of(result.table.columns)
        self._distances, self._sides = {}, {}
        for step in result.model.preparation.steps:
            column = result.table.column(step.name)
            if column.numbers is None:
                if any(word in text.lower() for word in self._labels[step.name].lower().split()):
                    self._of_levels(step.name, *column.categories())
            else:
                self._of_numbers(column, FORMS[step.form].apply)
        self._of_families()
        if not any(abs(own[cluster]) >= 0.5 for own in self._distances.values()):
            self._add("near the average|stand out in no single column", "")

    def hold(self, text):
        """Return whether a name, or a sentence without its subject, is made of true statements."""
        text, parts = text.lower(), []
        for frame, objects in self._frames.items():
            found = "|".join(re.escape(each) for each in _with_pairs(objects, text) if each in text)
            if any(each in text for each in objects) or found:
                pattern = re.escape(frame).replace(r"\{\}", "\0")
                pattern = pattern.replace("\0", f"(?:{found})(?:(?:, | and | or )(?:{found}))*")
                parts.append(re.sub(r"^have\\ ", "(?:have )?", pattern))
        part = "|".join(parts)
        return bool(re.fullmatch(f"(?:{part})(?:, (?:and )?(?:{part}))*", text))

    def _add(self, frames, *objects):
        for frame in frames.split("|"):
            self._frames[frame].update(each.lower() for each in objects)

    def _aliases(self, name):
        label = self._labels[name].lower()
        bare = re.sub(r"\s*\([^()]*\)$", "", label)
        return {label, bare, bare.removeprefix("number of ")}

    def _means(self, values):
        """Return each cluster's mean (NaN for another with under five values), and that of all."""
        values, labels = np.asarray(values, float), self._result.labels
        weights = self._result.prepared.table_weights
        weights = np.ones(len(labels)) if weights is None else weights
        known, means = (labels >= 0) & ~np.isnan(values), np.full(self._result.k, np.nan)
        for at in range(self._result.k):
            rows = known & (labels == at)
            if rows.sum() >= (1 if at == self._cluster else 5):
                means[at] = np.average(values[rows], weights=weights[rows])
        return means, np.average(values[known], weights=weights[known])

    def _of_numbers(self, column, form):
        means, whole = self._means(column.numbers)
        if np.isnan(means[self._cluster]):
            return
        seen = form(column.numbers)
        _, variance = self._means((seen - self._means(seen)[1]) ** 2)
        distances = (form(means) - form(np.array([whole]))) / (variance**0.5 or np.inf)
        self._distances[column.name] = distances
        own, aliases = means[self._cluster], self._aliases(column.name)
        self._of_degrees(distances, aliases)
        values = set(column.numbers[~np.isnan(column.numbers)])
        for label in aliases:
            if own == 0:
                self._add("no {}", label)
                self._add("have {}", f"no {label}")
            if order := column.style.order:
                answer = order[int(own + 0.5) - 1]
                self._add("{}", *_with_level(label, answer))
                self._add("answer {} on average", f"“{answer}” to “{label}”")
            for end, place in (("first", 1), ("last", max(values))):
                if abs(own - place) <= 0.5:
                    self._add(f"{{}} ranked {end}", label)
                    self._add("typically rank {}", f"{label} {end}")
        if " around " in self._result.names[self._cluster]:
            figures = [column.format.text(own, decimals) for decimals in range(5)]
            self._add("{}", *(f"{label} around {text}" for label in aliases for text in figures))
        if values <= {0, 1}:
            self._of_levels(column.name, np.nan_to_num(column.numbers, nan=-1), ("0", "1"))

    def _of_degrees(self, distances, aliases):
        own = distances[self._cluster]
        is_high = int(own > 0)
        beyond = (distances - own) * np.sign(own)
        names = [self._result.names[other].lower() for other in np.flatnonzero(beyond > 0.16)]
        said = [_FAIRLY[is_high]] if abs(own) >= 0.29 else []
        # "High" needs every clearly higher cluster to be called "very high".
        if all(re.search("very|much", name) for name in names):
            said += [_EXTREME[is_high], *([_VERY[is_high]] if abs(own) >= 0.5 else [])]
        if abs(own) < 0.31 and np.nanmin(distances) < own < np.nanmax(distances):
            said.append(_MEDIUM)
            self._add("are near the average in {}", *(f"“{label}”" for label in aliases))
        for frame in "|".join(said).split("|") if said else ():
            if "{}" in frame or "age" in aliases:
                self._add(frame, *(aliases if "{}" in frame else [""]))
        if (beyond <= 0).all():
            self._add(f"have the {('lowest', 'highest')[is_high]} {{}}", *aliases)
        for verb, *objects in (*_COMPARED, *[("are", "younger", "older")] * ("age" in aliases)):
            words = [objects[is_high].replace("{}", label) for label in aliases]
            words += [f"much {each}" for each in words if abs(own) >= 0.99]
            self._add(f"{verb} {{}} than average|{verb} {{}} than the rest", *words)
            self._add(f"{verb} {{}}", *words)  # the last clause may say "than average" for all

    def _of_levels(self, name, codes, levels):
        if len(levels) == 1:  # an empty tick is a no
            codes, levels = codes + 1, ("no", "yes")
        for code, level in enumerate(levels):
            shares, whole = self._means(np.where(codes < 0, np.nan, codes == code))
            own = shares[self._cluster]
            answer = {"1": True, "0": False}.get(level, yes_or_no(level))
            for label in self._aliases(name):
                if own <= 0.05:
                    self._add("{}", f"{label}: not {level}")
                    self._add("seldom have {}", *(f"“{w}”" for w in _with_level(label, level)))
                if own > whole:
                    self._of_a_share(label, level, answer, own)

    def _of_a_share(self, label, level, answer, share):
        often = "" if share >= 0.75 else "mostly " if share > 0.5 else "more often "
        frame = "mostly {0}" if share > 0.5 else "{0} more often than average"
        self._add("{}", *_with_level(label, often + level))
        self._add(frame.format("have {}"), *(f"“{w}”" for w in _with_level(label, level)))
        if answer is None:
            return
        word = "yes" if answer else "no"
        self._add("{}", *_with_level(label, often + word))
        self._add(frame.format(f"have a {word} for {{}}"), f"“{label}”")
        denials = f"{often}no {{}}|{often}not {{}}" if share > 0.5 else "less often {}"
        self._add(
            f"{often}{{}}" if answer else denials, label, re.sub(r"(.*) \((\w+)\)", r"\2 \1", label)
        )

    def _of_families(self):
        families, rules = defaultdict(set), self._result.model.preparation.rules
        for name in self._distances:
            label = min(self._aliases(name), key=len)
            last, stem = label.split()[-1], re.sub(r"[ _.]*\d+$", "", label)
            families["values throughout"].add(name)
            if stem != label:
                families[f"{stem} overall"].add(name)
            else:
                families[re.sub("ys$", "ies", last.removesuffix("s") + "s") + " overall"].add(name)
            if any(name in battery for battery in rules.batteries):
                families["ratings overall"].add(name)
        for label, names in families.items():
            table = np.array([self._distances[name] for name in names])
            own = table[:, self._cluster]
            ends = sorted((self._labels[name] for name in names), key=lambda n: (len(n), n))
            if abs(np.sign(own).sum()) == len(own) or (
                abs(own.mean()) < 0.3 > np.abs(own).max() / 2
            ):
                self._of_degrees(table.mean(axis=0), {label, f"{ends[0]} to {ends[-1]}".lower()})


def _with_level(label, level):
    """Return the ways to write a label with a level. A level that holds its label stands alone."""
    return [f"{label}: {level}", f"{label} {level}", *([level] if label in level.lower() else [])]


def _with_pairs(labels, text):
    """Return the labels, and pairs such as "bill length and depth" that share a word."""
    found = {*labels}
    near = [label.split() for label in labels if " " in label and label.split()[-1] in text]
    for one, other in permutations(near, 2) if " and " in text else ():
        if one[:-1] == other[:-1]:
            found.add(f"{' '.join(one)} and {other[-1]}")
        if one[-1] == other[-1]:
            found.add(f"{' '.join(one[:-1])} and {' '.join(other)}")
    return found
