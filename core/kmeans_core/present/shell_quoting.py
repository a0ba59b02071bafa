"""Joins a command's words into a line that the user's shell takes apart into the same words."""

import os
import re
import shlex
from collections.abc import Sequence

# After this word PowerShell passes the rest of a line on as cmd would. cmd passes the word itself
# on, and `kmeans-cli` ignores it.
STOP_PARSING = "--%"

_SAFE_WITHOUT_QUOTES = re.compile(r"[\w./\\:=+-]+")
_POWERSHELL_READS_INSIDE_QUOTES = re.compile('[$`"“”„]')


def command_line(program: str, words: Sequence[str]) -> str:
    if os.name == "nt" and any(map(_POWERSHELL_READS_INSIDE_QUOTES.search, words)):
        program += f" {STOP_PARSING}"
    return f"{program} {shell_join(words)}"


def shell_join(words: Sequence[str]) -> str:
    return " ".join(map(quoted_for_windows, words)) if os.name == "nt" else shlex.join(words)


def quoted_for_windows(word: str) -> str:
    """For cmd and PowerShell alike. `subprocess.list2cmdline` would leave R&D and age>65 bare."""
    if _SAFE_WITHOUT_QUOTES.fullmatch(word):
        return word
    # Backslashes are doubled before a quotation mark. The mark is doubled too, and not escaped,
    # since cmd knows no escape and would take what follows for text outside the quotes.
    return '"' + re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", word) + '"'
