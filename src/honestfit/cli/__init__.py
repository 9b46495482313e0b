"""The command line. Results go to standard output; progress and errors to standard error."""

import gc
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from honestfit.cli.parser import build_parser
from honestfit.cli.streams import prepare_streams
from honestfit.errors import InputError
from honestfit.runtime.files import OUTPUTS
from honestfit.views.text import plain_text

_INPUT_ERROR, _INTERRUPTED, _CLOSED_PIPE = 2, 130, 141


def run_process() -> NoReturn:
    """Run the command as a process of its own, and exit with its status."""
    # Importing makes many objects and no garbage, so collecting it only slows a short job.
    gc.set_threshold(200_000)
    prepare_streams()
    status = main()
    gc.freeze()
    sys.exit(status)


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command line and return its exit status. An error is printed as one message."""
    try:
        parser = build_parser()
        options = vars(parser.parse_args(arguments))
        if options["command"] is None:
            parser.print_help()
            return 0
        if sys.stdout is None:
            if options.keys().isdisjoint(OUTPUTS):
                raise InputError("Standard output is closed. Open it, or name an output file.")
            sys.stdout = open(os.devnull, "w", encoding="utf-8")  # noqa: SIM115
        # The commands load numpy, scipy and polars, which --help does not need.
        from honestfit.cli.commands import run

        run(options)
    except InputError as error:
        return _fail(str(error), _INPUT_ERROR)
    except MemoryError:
        return _fail("The machine ran out of memory. Give a smaller --memory.", _INPUT_ERROR)
    except KeyboardInterrupt:
        return _fail("Interrupted. No file was left half written.", _INTERRUPTED)
    except OSError as error:
        # Python would try to flush again on leaving, and report the same failure.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        if isinstance(error, BrokenPipeError):
            return _CLOSED_PIPE
        where = error.filename or "the output"
        return _fail(f"Cannot use {where}: {error.strerror or error}.", _INPUT_ERROR)
    return 0


def _fail(message: str, status: int) -> int:
    print(f"honestfit: {plain_text(message)}", file=sys.stderr)
    return status
