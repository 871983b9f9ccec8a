"""The `lexprop` command: parse, join the MPI job, run, and turn an error into one message."""

import argparse
import gc
import logging
import os
import re
import signal
import sys
from functools import partial
from typing import Any, NoReturn

from lexprop.cli import frames, graph, inspection, results, solving, tagger, text
from lexprop.cli.options import Commands, add_command, format_flag, run_on_root
from lexprop.errors import InputError, StoppedBySignal, use_parameter_formatter
from lexprop.parallel.launch import Job, get_launcher_rank, get_srun_plugin
from lexprop.progress import log


class _Parser(argparse.ArgumentParser):
    """A parser that prints only on rank 0, and ends every help with an example."""

    def add_subparsers(self, **options: Any) -> Any:
        self.commands = super().add_subparsers(**options)
        return self.commands

    def format_help(self) -> str:
        if self.epilog is None:  # a group of commands shows the example of its first
            return f"{super().format_help()}\n{next(iter(self.commands.choices.values())).epilog}\n"
        return super().format_help()

    def print_help(self, file: Any = None) -> None:
        if get_launcher_rank() == 0:
            super().print_help(file)

    def error(self, message: str) -> NoReturn:
        line = f"lexprop: error: {message} (see {self.prog} --help)\n"
        self.exit(2, line if get_launcher_rank() == 0 else None)


class _LogFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return ("warning: " if record.levelno == logging.WARNING else "") + record.getMessage()


def build_parser() -> argparse.ArgumentParser:
    root = _Parser(
        prog="lexprop",
        description="Grow a compact lexicon from a few labelled items and a similarity graph.",
        epilog="example:\n  lexprop propagate edges.tsv seeds.tsv -o lexicon.tsv\n\n"
        "Every command also runs under mpiexec and srun.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    commands = root.add_subparsers(title="commands", metavar="COMMAND", required=True)
    text.add_expand_command(commands)
    text.add_lookup_command(commands)
    graph_builders = graph.add_graph_commands(commands)
    text.add_trigrams_command(graph_builders)
    frames.add_graph_command(graph_builders)
    text.add_seeds_command(commands)
    solving.add_propagate_command(commands)
    solving.add_tune_command(commands)
    solving.add_pick_command(commands)
    results.add_export_command(commands)
    results.add_evaluate_command(commands)
    results.add_info_command(commands)
    inspection.add_explain_command(commands)
    inspection.add_suggest_command(commands)
    inspection.add_report_command(commands)
    tagger.add_tagger_commands(commands)
    frames.add_frames_commands(commands)
    _add_pmi_command(commands)
    solving.add_junto_command(commands)
    return root


def _add_pmi_command(commands: Commands) -> None:
    summary = "print the value of srun's --mpi that suits the installed MPI"
    example = "srun --mpi=$(lexprop pmi) lexprop propagate ..."
    add_command(commands, "pmi", summary, example, run_on_root(lambda *_: print(get_srun_plugin())))


def _list_flags(command_parser: argparse.ArgumentParser) -> list[str]:
    """Return the long flags that the help lists. argparse has no public list of its options."""
    return re.findall(r"^  (?:\S+, )??\S*?(--[\w-]+)", command_parser.format_help(), re.MULTILINE)


def _format_option(flags: list[str], name: str, value: object) -> str:
    """Spell a parameter as its flag if that is among `flags`, and otherwise as a plain word."""
    option = format_flag(name, value)
    return option if format_flag(name) in flags else option.removeprefix("--")


def _describe_error(error: BaseException) -> tuple[str, int]:
    """Return the message and the exit status for `error`."""
    if isinstance(error, InputError):
        return str(error), 2
    if isinstance(error, OSError) and error.filename:
        user_errors = FileNotFoundError | IsADirectoryError | NotADirectoryError | PermissionError
        return f"{error.filename}: {error.strerror}", 2 if isinstance(error, user_errors) else 1
    if isinstance(error, KeyboardInterrupt):
        return "interrupted", 1
    if isinstance(error, OSError | StoppedBySignal | ArithmeticError):
        return str(error), 1
    return f"{type(error).__name__}: {error} (LEXPROP_TRACEBACK=1 shows where)", 1


def _print_error(error: BaseException, message: str) -> None:
    if os.environ.get("LEXPROP_TRACEBACK"):
        sys.excepthook(type(error), error, error.__traceback__)
    print(f"lexprop: error: {message}", file=sys.stderr, flush=True)


def run_command(argv: list[str] | None = None) -> int:
    """Run one command, and return its exit status."""
    args = build_parser().parse_args(argv)
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_LogFormatter())
    log.addHandler(handler)
    job = None
    try:
        job = Job(args.threads)
        # Before NumPy loads, or its BLAS starts a thread for every core in every rank.
        os.environ.setdefault("OPENBLAS_NUM_THREADS", str(job.world.threads))
        root_log_level = logging.WARNING if args.quiet else logging.INFO
        log.setLevel(root_log_level if job.world.rank == 0 else logging.ERROR)
        with use_parameter_formatter(partial(_format_option, _list_flags(args.command_parser))):
            args.run(args, job.world)
        sys.stdout.flush()
    except (Exception, KeyboardInterrupt) as error:
        message, status = _describe_error(error)
        if job is not None:
            job.report_failure(partial(_print_error, error, message), status)
        elif get_launcher_rank() == 0:
            _print_error(error, message)
        return status
    finally:
        log.removeHandler(handler)
    return 0


def main() -> NoReturn:
    # The libraries' imports create many long-lived objects. Garbage collection passes over them,
    # during the imports and at exit, would be a quarter of a small run.
    gc.set_threshold(200_000)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # exit silently when `head` closes the pipe
    status = run_command()
    gc.freeze()
    sys.exit(status)
