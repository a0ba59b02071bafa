"""Implements `--typing-tool` and `--questions`: a workbook that assigns new people to clusters."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kmeans_cli.terminal import say, say_grid
from kmeans_core.base.notices import UserError
from kmeans_core.base.progress import Progress
from kmeans_core.present import typing_tool as words
from kmeans_core.run.result import Result
from kmeans_core.store.typing_tool.short_forms import Version
from kmeans_core.store.typing_tool.versions import QuestionCount, Versions, find_versions


def add_typing_options(parser: ArgumentParser, workbook: Callable[[str], Path]) -> None:
    parser.add_argument(
        "--typing-tool",
        type=workbook,
        metavar="FILE.xlsx",
        help="write a workbook whose formulas give new people their segment",
    )
    parser.add_argument(
        "--questions",
        type=_question_count,
        metavar="N|all",
        help="how many questions it asks; by default the fewest that reproduce the segments",
    )


def _question_count(text: str) -> QuestionCount:
    if text == "all":
        return "all"
    if not text.isdecimal() or not int(text):
        raise ArgumentTypeError(f'"{text}" is neither a number from 1 nor "all"')
    return int(text)


def check_typing_options(options: Namespace) -> None:
    if options.questions and not options.typing_tool:
        raise UserError("--questions is the length of a typing tool. Give --typing-tool too.")


@dataclass(frozen=True)
class ChosenTool:
    """Holds the chosen version of the cluster-assigning workbook, and those of other lengths."""

    versions: Versions
    version: Version

    def write(self, path: Path, progress: Progress) -> None:
        from kmeans_core.present.typing_workbook import write_typing_tool

        write_typing_tool(self.versions, self.version, path, progress)

    def record(self) -> dict[str, Any]:
        """Return as JSON data the chosen questions, and the accuracy for each number of them."""
        return {
            "questions": [*self.version.questions],
            "hit_rate": self.version.hit_rate,
            "hit_rates": {str(len(v.questions)): v.hit_rate for v in self.versions.all},
        }

    def describe(self) -> None:
        say("", f"Typing tool. {words.version_in_words(self.versions, self.version)}")
        say_grid(words.hit_rate_grid(self.versions))
        say("", words.method_in_words(self.versions))


def chosen_typing_tool(result: Result, options: Namespace, progress: Progress) -> ChosenTool | None:
    """Build the cluster-assigning workbook's model if it was asked for, without writing a file."""
    if not options.typing_tool:
        return None
    versions = find_versions(result, progress)
    return ChosenTool(versions, versions.with_questions(options.questions))
