"""Runs one command, and turns a user's mistake into one line and exit status 2."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence

from kmeans_cli import commands
from kmeans_cli.arguments import parser
from kmeans_cli.terminal import tell
from kmeans_core.base.notices import UserError
from kmeans_core.present.shell_quoting import restored_words
from kmeans_core.store.export.write import WouldOverwriteLists
from kmeans_core.tables.write import WouldOverwriteSource

MISTAKE, INTERRUPTED = 2, 130


def main(arguments: Sequence[str] | None = None) -> int:
    atexit.register(gc.freeze)  # skip the garbage collection at exit, which takes 30 ms
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # Write UTF-8 to pipes and files. On Windows they default to a code page that lacks most
            # letters.
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="replace")
    try:
        words = sys.argv[1:] if arguments is None else arguments
        options = parser().parse_args(restored_words(words))
        getattr(commands, options.command)(options)
        sys.stdout.flush()
    except WouldOverwriteSource as error:
        tell(f"kmeans-cli: {error} (Replace it: --overwrite-source)")
        return MISTAKE
    except WouldOverwriteLists as error:
        tell(f"kmeans-cli: {error} (Replace them: --overwrite-lists)")
        return MISTAKE
    except UserError as error:
        tell(f"kmeans-cli: {error}", error.fixes)
        return MISTAKE
    except MemoryError:
        tell("kmeans-cli: There is not enough memory. Use --sample, or fewer columns.")
        return MISTAKE
    except KeyboardInterrupt:
        return INTERRUPTED
    # The program reading our output has closed the pipe, as `head` does. Discard further output, or
    # Python reports an error at exit.
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0


if __name__ == "__main__":
    sys.exit(main())
