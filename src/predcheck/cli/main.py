"""The commands and their exit status. Only the chosen command's module is imported, so --help is quick."""

import argparse
import gc
import io
import signal
import sys
import traceback
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pkgutil import resolve_name

from predcheck import __version__
from predcheck.errors import InputError
from predcheck.registry import CHECKS

_BAD_INPUT = 2
_FAULT = 3
_SIGNALLED = 128
"""As in a shell, the signal's number is added to this."""
# Windows has no SIGHUP.
_STOP_SIGNALS = [stop for stop in signal.Signals if stop.name in ("SIGINT", "SIGTERM", "SIGHUP")]


@dataclass(frozen=True)
class _Command:
    """A command that is not a single check."""

    name: str
    summary: str
    configure_place: str
    """As "module:name", the function that adds its flags to a parser and sets the default `run`."""


_COMMANDS = (
    _Command(
        "report", "run the checks of a spec file and write one report", "predcheck.cli.report:configure"
    ),
    _Command("init", "write a starter spec for your files", "predcheck.cli.init:configure"),
    _Command("demo", "simulate example data and write their reports", "predcheck.cli.demo:configure"),
    _Command("verify", "check this installation against known values", "predcheck.cli.verify:configure"),
)


def _parser(chosen: str | None) -> argparse.ArgumentParser:
    """A parser that lists every command, but knows the flags of only the chosen one."""
    parser = argparse.ArgumentParser(
        prog="predcheck",
        description="Check a model's predictions against data.",
        epilog="Exit status: 0 done, 1 a stated criterion is not met, 2 bad input, 3 a fault in predcheck.",
    )
    parser.add_argument("--version", action="version", version=f"predcheck {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def add_command(name: str, summary: str) -> argparse.ArgumentParser:
        return subparsers.add_parser(name, help=summary, description=summary, allow_abbrev=False)

    for check in CHECKS.values():
        subparser = add_command(check.command, check.summary)
        if check.command == chosen:
            from predcheck.cli.check import configure

            configure(subparser, check)
    for command in _COMMANDS:
        subparser = add_command(command.name, command.summary)
        if command.name == chosen:
            resolve_name(command.configure_place)(subparser)
    return parser


def main(arguments: Sequence[str] | None = None) -> int:
    """Run a command, and give its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")  # A console may lack characters such as the minus sign.
    if arguments is None:
        arguments = sys.argv[1:]
    chosen = arguments[0] if arguments else None
    try:
        given = _parser(chosen).parse_args(arguments)
        return int(given.run(given))
    except (InputError, OSError) as error:
        print(f"predcheck: {error}", file=sys.stderr)
        return _BAD_INPUT
    except KeyboardInterrupt as stop:
        signal_number = stop.args[0] if stop.args else signal.SIGINT
        return _SIGNALLED + int(signal_number)
    except Exception:  # Python's own status would be 1, which CI reads as a criterion not met.
        traceback.print_exc()
        return _FAULT


def _unwind(signal_number: int, frame: object) -> None:
    """Unwinding ends Quarto and removes temporary folders. A second signal must not cut that short."""
    for stop in _STOP_SIGNALS:
        signal.signal(stop, signal.SIG_IGN)
    raise KeyboardInterrupt(signal_number)


def _print_warning(message: Warning | str, *_place: object, **_stream: object) -> None:
    """Python would add a file's name and a line of source, which mean nothing to a command's user."""
    print(f"predcheck: {message}", file=sys.stderr)


def program() -> int:
    """`main` as a process of its own."""
    # Imports and drawing make millions of long-lived objects, which the collector would rescan.
    gc.set_threshold(200_000)
    for stop in _STOP_SIGNALS:
        is_ignored = signal.getsignal(stop) == signal.SIG_IGN  # As under nohup.
        if not is_ignored:
            signal.signal(stop, _unwind)
    warnings.showwarning = _print_warning
    status = main()
    gc.freeze()  # Nor need it scan them as Python exits.
    return status
