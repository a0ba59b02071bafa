"""Defines the core's messages to the user: notices beside a result, and errors instead of one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class Fix:
    """A button beside a message to the user, which mends the problem that the message reports.

    `changes` are new values for fields of the `Recipe` or of the `ReadOptions`. With the target
    "action" the front end does what `changes["name"]` says, such as "import-options".
    """

    label: str
    target: Literal["recipe", "reading", "action"]
    changes: Mapping[str, Any] = field(default_factory=dict)
    # The command-line flag and values that make this fix, if `changes` does not imply them.
    option: tuple[str, ...] = ()


@dataclass(frozen=True)
class Notice:
    """One thing that the user should know. Tests assert on `name`; `text` is plain text."""

    name: str
    text: str
    fixes: tuple[Fix, ...] = ()
    rows: Sequence[int] = ()  # the table rows concerned, counted from 0


class UserError(ValueError):
    """A problem that the user can mend. Its one line names the cause and the way out."""

    def __init__(self, text: str, *fixes: Fix) -> None:
        super().__init__(text)
        self.fixes = fixes
