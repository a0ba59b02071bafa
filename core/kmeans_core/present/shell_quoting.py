"""Quotes a command's words so that the user's shell reads them back unchanged."""

import os
import re
import shlex
from collections.abc import Sequence

# PowerShell stops interpreting a line after this word. cmd passes the word on to `kmeans-cli`,
# which ignores it.
STOP_PARSING = "--%"

_SAFE_WITHOUT_QUOTES = re.compile(r"[\w./\\:=+-]+")
_POWERSHELL_READS_INSIDE_QUOTES = re.compile('[$`"“”„]')


def command_line(program: str, words: Sequence[str]) -> str:
    """Return a command line that is safe to paste into this system's shell."""
    if os.name == "nt" and any(map(_POWERSHELL_READS_INSIDE_QUOTES.search, words)):
        program += f" {STOP_PARSING}"
    return f"{program} {shell_join(words)}"


def shell_join(words: Sequence[str]) -> str:
    return " ".join(map(quoted_for_windows, words)) if os.name == "nt" else shlex.join(words)


def quoted_for_windows(word: str) -> str:
    """Quote a word for both cmd and PowerShell.

    `subprocess.list2cmdline` is not enough: it leaves R&D and age>65 unquoted.
    """
    if _SAFE_WITHOUT_QUOTES.fullmatch(word):
        return word
    # Double any backslashes before a quotation mark, and the mark itself. cmd has no backslash
    # escape, and would take the mark for the end of the quotes.
    return '"' + re.sub(r'(\\*)("|\Z)', r"\1\1\2\2", word) + '"'
