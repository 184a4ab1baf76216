"""The commands and their exit status. Only the chosen command's module is imported."""

import argparse
import gc
import io
import signal
import sys
import traceback
from collections.abc import Sequence
from importlib import import_module

from predcheck import __version__
from predcheck.errors import InputError
from predcheck.registry import CHECKS

_BAD_INPUT, _FAULT, _SIGNALLED = 2, 3, 128
_STOPS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_COMMANDS = {
    "report": "run the checks of a spec file and write one report",
    "init": "write a starter spec for your files",
    "demo": "simulate example data and write their reports",
    "verify": "check this installation against known values",
}


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="predcheck",
        description="Check a model's predictions against data.",
        epilog="Exit status: 0 done, 1 a stated criterion is not met, 2 bad input, 3 a fault in predcheck.",
    )
    parser.add_argument("--version", action="version", version=f"predcheck {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    checks = {check.command: (check.name, check.summary) for check in CHECKS.values()}
    for command, summary in {
        **{command: summary for command, (_, summary) in checks.items()},
        **_COMMANDS,
    }.items():
        own = commands.add_parser(command, help=summary, description=summary, allow_abbrev=False)
        if command == chosen:
            own.set_defaults(check=checks.get(command, [None])[0])
            import_module(f"predcheck.cli.{'check' if command in checks else command}").configure(own)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    arguments = sys.argv[1:] if arguments is None else arguments
    try:
        given = _parser(arguments[0] if arguments else None).parse_args(arguments)
        return int(given.run(given))
    except (InputError, OSError) as error:
        print(f"predcheck: {error}", file=sys.stderr)
        return _BAD_INPUT
    except KeyboardInterrupt as stop:
        return _SIGNALLED + int(stop.args[0] if stop.args else signal.SIGINT)
    except Exception:  # Python's own status would be 1, which CI reads as a criterion not met.
        traceback.print_exc()
        return _FAULT


def _stop(number: int, frame: object) -> None:
    """Unwind, which ends Quarto and removes temporary folders. A second signal must not cut that short."""
    for each in _STOPS:
        signal.signal(each, signal.SIG_IGN)
    raise KeyboardInterrupt(number)


def program() -> int:
    """`main` as a process of its own."""
    # Imports and drawing make millions of long-lived objects, which the collector would rescan.
    gc.set_threshold(200_000)
    for each in _STOPS:
        if signal.getsignal(each) != signal.SIG_IGN:  # As under nohup.
            signal.signal(each, _stop)
    status = main()
    gc.freeze()
    return status
