"""Quotes a command's words so that the user's shell reads them back unchanged."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

# Even between quotes, a Windows batch file acts on %, and PowerShell on $, ` and quotation marks.
# No escape works in both and at a prompt. So after this option, a command spells the signs by name.
NAMED_SIGNS = "--named-signs"
_NAMES = {
    "%": "{percent}",
    "$": "{dollar}",
    "`": "{backtick}",
    '"': "{quote}",
    "“": "{left-quote}",
    "”": "{right-quote}",
    "„": "{low-quote}",
}
_ALL_NAMES = _NAMES | {"{": "{brace}"}  # so that a user's own "{percent}" stays as it is
# PowerShell stops interpreting a line after this word. cmd passes it on, so it is ignored.
STOP_PARSING = "--%"

_SAFE_WITHOUT_QUOTES = re.compile(r"[\w./\\:=+-]+")


def command_line(program: str, words: Sequence[str]) -> str:
    """Return a command line that is safe to paste into this system's shell."""
    return f"{program} {shell_join(with_named_signs(words) if os.name == 'nt' else words)}"


def with_named_signs(words: Sequence[str]) -> list[str]:
    """Return the words with a name for each sign that a Windows shell would act on."""
    if _NAMES.keys().isdisjoint("".join(words)):
        return list(words)
    return [NAMED_SIGNS, *(word.translate(str.maketrans(_ALL_NAMES)) for word in words)]


def restored_words(words: Sequence[str]) -> list[str]:
    """Return the words that `command_line` was given, from those that a shell passed on."""
    words = [word for word in words if word != STOP_PARSING]
    if words[:1] != [NAMED_SIGNS]:
        return words
    signs = {name: sign for sign, name in _ALL_NAMES.items()}
    return [re.sub(r"\{[a-z-]+\}", lambda m: signs.get(m[0], m[0]), word) for word in words[1:]]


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
