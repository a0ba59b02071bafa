"""Writes the formulas that read one person's answers and give the segment and a note."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlglot import exp

from kmeans_core.base.sql_nodes import Node, case
from kmeans_core.base.time_units import SECONDS_PER_DAY
from kmeans_core.run.model_columns import ModelColumn
from kmeans_core.run.spellings import other_spellings
from kmeans_core.run.sql.cells import marked_values
from kmeans_core.store.saved_model import SavedModel
from kmeans_core.store.sql.columns import CellReader
from kmeans_core.store.sql.query import label_and_notes
from kmeans_core.store.typing_tool.formulas import SheetStages, constant, if_missing
from kmeans_core.store.typing_tool.questions import Question
from kmeans_core.tables.options import ReadOptions
from kmeans_core.vocabulary.cells import ANSWERS, MISSING_WORDS

_SERIAL_OF_1970 = 25_569  # a spreadsheet's number for 1 January 1970
_DIGITS = "{{0,1,2,3,4,5,6,7,8,9}}"


@dataclass(frozen=True)
class Scoring:
    """Holds the spreadsheet formulas that give one person's segment, its name and a note."""

    stages: SheetStages
    segment: str  # the formula that gives the segment's number, or ""
    name: str
    note: str

    @property
    def size(self) -> int:
        """Return the total number of characters in the hidden cells' formulas."""
        return sum(map(len, self.stages.cells))


def scoring_formulas(saved: SavedModel, questions: Sequence[Question]) -> Scoring:
    """Return the model's formulas. `questions` describes its columns, in their order."""
    stages = SheetStages(len(questions))
    reader = _AnswerReader(stages, questions)
    label, notes, _ = label_and_notes(reader, saved)
    unreadable = stages.define("reason", case(reader.refusals)).name
    segment = stages.add_cell(f"IF(ISNA({unreadable}),{label.name},NA())")
    (names,) = stages.add_lookup([(name,) for name in saved.model.names])
    # Show a warning about an answer beside the model's own note, so that neither hides the other.
    doubt, note = (if_missing(stages.formula(case(n)), '""') for n in (reader.doubts, notes))
    return Scoring(
        stages,
        if_missing(segment, '""'),
        if_missing(f"INDEX({names},{segment})", '""'),
        stages.add_cell(if_missing(unreadable, f"{doubt}&{note}")),
    )


class _AnswerReader(CellReader):
    """Reads a sheet's cells as the app reads a file's, and lists what may be wrong with them."""

    def __init__(self, stages: SheetStages, questions: Sequence[Question]) -> None:
        super().__init__(stages)
        self._sheet = stages
        self._questions = {q.name: (f"{{{place}}}", q) for place, q in enumerate(questions)}
        # Refusals and doubts are pairs of a test and the note to show. A refusal leaves the person
        # without a segment.
        self.refusals: list[tuple[Node, Node]] = []
        self.doubts: list[tuple[Node, Node]] = []
        self._missing_words = stages.add_lookup([(word,) for word in MISSING_WORDS if word])[0]

    def code(self, column: ModelColumn, words: Mapping[int, list[str]], otherwise: int) -> Node:
        answer = self._questions[column.name][0]
        pairs = [(word, float(code)) for code, some in words.items() for word in some]
        blank = next(code for word, code in pairs if not word)
        key = self._key(answer)
        found = if_missing(self._looked_up(answer, key, pairs), str(otherwise))
        return exp.column(self._sheet.add_cell(f'IF({key}="",{constant(blank)},{found})'))

    def number(self, column: ModelColumn, reading: ReadOptions) -> Node:
        answer, question = self._questions[column.name]
        key = self._key(answer)
        pairs = _numbers_of_words(column)
        # `listed` is a number for a known word, "" for a mark of no answer, and otherwise #N/A.
        listed = self._sheet.add_cell(self._looked_up(answer, key, pairs)) if pairs else None
        takes_numbers = not column.order and column.written_as != "yes_no"
        value = _typed_number(answer, column, reading) if takes_numbers else "NA()"
        is_unknown = [f"NOT(ISNUMBER({answer}))"] * takes_numbers + [f'{key}<>""']
        if listed:
            value = f'IF(ISNA({listed}),{value},IF({listed}="",NA(),{listed}))'
            is_unknown.append(f"ISNA({listed})")
        value = self._sheet.add_cell(value)
        # Classify unknown text: 0 is no fault, 1 a word, and 2 text with a digit. That may be a
        # number in another notation, so it must not be taken for a missing answer.
        fault = self._sheet.add_cell(
            f"IF(AND({','.join(is_unknown)}),IF(SUMPRODUCT(--EXACT({self._missing_words},{key})),0,"
            f"IF(SUMPRODUCT(--ISNUMBER(FIND({_DIGITS},{key}))),2,1)),0)"
        )
        wanted = f"a {column.kind}, not text" if takes_numbers else "one of its listed answers"
        self._note(self.refusals, f"{fault}=2", f"No segment: {column.name} must be {wanted}")
        self._note(self.doubts, f"{fault}=1", f"{column.name} was not understood. ")
        if question.plausible:
            low, high = map(constant, question.plausible)
            unusual = f"{column.name} is outside its usual range: check it. "
            self._note(self.doubts, f"OR({value}<{low},{value}>{high})", unusual)
        return exp.column(value)

    def _note(self, notes: list[tuple[Node, Node]], test: str, words: str) -> None:
        notes.append((exp.column(test), self._sheet.text(words)))

    def _key(self, answer: str) -> str:
        """Add a hidden cell with the answer trimmed and in lower case, or blank for an error."""
        spaced = f'SUBSTITUTE({answer}&"",_xlfn.UNICHAR(160)," ")'
        return self._sheet.add_cell(f'IFERROR(LOWER(TRIM({spaced})),"")')

    def _looked_up(self, answer: str, key: str, pairs: Sequence[tuple[str, float | None]]) -> str:
        """Return a formula for the value of the first word that equals the answer, or #N/A.

        MATCH is not used, since it reads * and ? in an answer as wildcards. A word that is spelled
        exactly like the answer wins over one that only has the same key.
        """
        pairs = [pair for pair in pairs if pair[0].strip()]
        if not pairs:
            return "NA()"
        count = len(pairs)
        words, keys, values, ranks = self._sheet.add_lookup(
            [(word, _key_of(word), value, count - at) for at, (word, value) in enumerate(pairs)]
        )
        same = f'SUMPRODUCT(MAX(EXACT({words},{answer}&"")*{ranks}))'
        alike = f"SUMPRODUCT(MAX(EXACT({keys},{key})*{ranks}))"
        exact = self._sheet.add_cell(f"IFERROR({same},0)")
        rank = self._sheet.add_cell(f"IF({exact}>0,{exact},{alike})")
        found = f"INDEX({values},{count + 1}-{rank})"
        return f'IF({rank}=0,NA(),IF(ISNUMBER({found}),{found},""))'


def _key_of(word: str) -> str:
    return " ".join(filter(None, word.replace("\u00a0", " ").lower().split(" ")))


def _numbers_of_words(column: ModelColumn) -> list[tuple[str, float | None]]:
    """Return the words that a number column takes, each with its value or None for no answer."""
    pairs: list[tuple[str, float | None]] = [(mark, None) for mark in column.missing_values]
    places = {word: float(place) for place, word in enumerate(column.order, 1)}
    pairs += [*places.items(), *column.open_ends]
    if column.order:
        others = other_spellings(column.order, column.spellings)
        pairs += [(other, places[word]) for other, word in others if word in places]
    if column.written_as == "yes_no":
        pairs += [(word, value) for value, words in ANSWERS.items() for word in words]
    return pairs


def _typed_number(answer: str, column: ModelColumn, reading: ReadOptions) -> str:
    """Return a formula for a numeric cell in the app's units, or #N/A if it marks no answer."""
    value = answer
    if column.kind == "date":
        value = f"({answer}-{_SERIAL_OF_1970})"
    elif column.duration or column.unit == "%":
        value = f"ROUND({answer}*{SECONDS_PER_DAY if column.duration else 100},10)"
    codes = marked_values(column, reading)
    ranges = [*column.missing_ranges, *((code, code) for code in codes)]
    if tests := [f"AND({value}>={constant(a)},{value}<={constant(b)})" for a, b in ranges]:
        value = f"IF(OR({','.join(tests)}),NA(),{value})"
    return f"IF(ISNUMBER({answer}),{value},NA())"
