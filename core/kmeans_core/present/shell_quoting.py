"""Quotes a command's words so that the user's shell reads them back unchanged."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

# PowerShell stops interpreting a line after this word. cmd passes the word on to `kmeans-cli`,
# which ignores it.
STOP_PARSING = "--%"
# A Windows batch file drops a lone percent sign, and no escape works both there and at a prompt. So
# this option names a word that stands for the sign in the rest of the line.
PERCENT_AS = "--percent-as"

_SAFE_WITHOUT_QUOTES = re.compile(r"[\w./\\:=+-]+")
_POWERSHELL_READS_INSIDE_QUOTES = re.compile('[$`"“”„]')


def command_line(program: str, words: Sequence[str]) -> str:
    """Return a command line that is safe to paste into this system's shell."""
    if os.name == "nt":
        words = without_percent_signs(words)
        if any(map(_POWERSHELL_READS_INSIDE_QUOTES.search, words)):
            program += f" {STOP_PARSING}"
    return f"{program} {shell_join(words)}"


def without_percent_signs(words: Sequence[str]) -> list[str]:
    """Return the words with a stand-in for each percent sign, which `restored_words` undoes."""
    if not any("%" in word for word in words):
        return list(words)
    stand_in = "{percent}"
    while any(stand_in in word for word in words):
        stand_in = stand_in.replace("}", "_}")
    return [PERCENT_AS, stand_in, *(word.replace("%", stand_in) for word in words)]


def restored_words(words: Sequence[str]) -> list[str]:
    """Return the words that `command_line` was given, from those that a shell passed on."""
    words = [word for word in words if word != STOP_PARSING]
    if words[:1] == ["--"]:  # a batch file drops the % of "--%", which leaves "--"
        del words[0]
    if len(words) > 2 and words[0] == PERCENT_AS:
        return [word.replace(words[1], "%") for word in words[2:]]
    return words


def with_findable_program(line: str) -> str:
    """Return the line with its program's full path, if the program is not on the user's PATH.

    That is so for the macOS app and for a clone's own environment. A path that needs quotes on
    Windows is not used, since PowerShell would take it for a text.
    """
    program, _, rest = line.partition(" ")
    path = shutil.which(program, path=Path(sys.executable).parent)
    if not path or shutil.which(program) or (os.name == "nt" and shell_join([path]) != path):
        return line
    return f"{shell_join([path])} {rest}"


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
