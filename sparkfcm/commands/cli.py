"""The command line: finds the jobs, parses a call, and turns the outcome into an exit status.

A job is a module of this package with `add_arguments(parser)` and `run(args)`. Its docstring's
first line is its help and the rest is its epilog. It imports heavy libraries inside `run`,
and has `needs_spark(args)` if some of its calls start no session.
"""

import argparse
import importlib
import logging
import pkgutil
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from types import ModuleType

import sparkfcm
from sparkfcm import commands
from sparkfcm.commands.console.parser import Parser
from sparkfcm.commands.console.progress import StderrHandler, show
from sparkfcm.commands.console.stopping import discard, stop_line, stoppable
from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.progress import WATCHER
from sparkfcm.spark.outages import outage

DONE, FAILED, WRONG_CALL, INTERRUPTED, READER_GONE = 0, 1, 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run one job and return its exit status. With no `argv`, be the process's program."""
    if argv is None:
        return stoppable(lambda: main(sys.argv[1:]))
    return exit_status(lambda: _run(parse(argv)))


def exit_status(action: Callable[[], int]) -> int:
    """Return the status of `action`, or of the way it failed, which is reported in one line."""
    try:
        try:
            return action()
        finally:
            _flush_results()
    except SystemExit as stop:  # argparse's way to end after --help
        return int(stop.code or DONE)
    except KeyboardInterrupt:
        sys.stderr.write(stop_line(INTERRUPTED))
        return INTERRUPTED
    except BrokenPipeError:  # as in `sparkfcm sql ... | head`
        return READER_GONE
    except Exception as failure:
        error = failure if isinstance(failure, SparkfcmError) else outage(failure) or failure
        if not isinstance(error, SparkfcmError | OSError):
            raise
        print(f"sparkfcm: error: {error}", file=sys.stderr)
        return WRONG_CALL if isinstance(error, UsageError) else FAILED


def _flush_results() -> None:
    try:
        sys.stdout.flush()
    except OSError as error:
        discard(sys.stdout.fileno())  # or Python would fail again when it flushes at exit
        if isinstance(error, BrokenPipeError):
            raise
        raise SparkfcmError(f"Cannot write to standard output: {error.strerror}.") from None


def parse(argv: Sequence[str]) -> argparse.Namespace:
    """Parse a call. The result's `job` is the job's name and `job_module` its module."""
    parser = Parser(
        prog="sparkfcm",
        description=sparkfcm.__doc__,
        epilog="example:\n  sparkfcm demo\n\n`sparkfcm JOB --help` describes a job.",
    )
    subparsers = parser.add_subparsers(dest="job", metavar="JOB", required=True)
    for name, job in find_jobs(argv[0] if argv else None).items():
        summary, _, epilog = (job.__doc__ or "").partition("\n")
        subparser = subparsers.add_parser(
            name, help=summary, description=summary, epilog=epilog.strip("\n")
        )
        subparser.set_defaults(job_module=job)
        job.add_arguments(subparser)
    parser.add_shared_options()
    return parser.parse_call(argv)


def find_jobs(wanted: str | None = None) -> dict[str, ModuleType]:
    """Import the job named `wanted` or, if there is none of that name, every job."""
    names = [module.name for module in pkgutil.iter_modules(commands.__path__)]
    modules = {
        name: importlib.import_module(f"{commands.__name__}.{name}")
        for name in ([wanted] if wanted in names else names)
    }
    jobs = {name: job for name, job in modules.items() if hasattr(job, "add_arguments")}
    return jobs or find_jobs()


def _run(args: argparse.Namespace) -> int:
    """Run a job with the library's log on standard error. At DEBUG, Spark's shows too."""
    logger = logging.getLogger("sparkfcm")
    handler, level = StderrHandler(), logger.level
    logger.addHandler(handler)
    logging.root.addFilter(_not_from_py4j)  # It logs each lost connection, besides raising it.
    logger.setLevel(logging.DEBUG if args.verbose else logging.INFO)
    watching = WATCHER.set(show)
    try:
        args.job_module.run(args)
    except Exception:
        logger.debug("The job stopped here:", exc_info=True)
        raise
    finally:
        WATCHER.reset(watching)
        logger.removeHandler(handler)
        logger.setLevel(level)
    return DONE


def _not_from_py4j(record: logging.LogRecord) -> bool:
    return Path(record.pathname).parent.name != "py4j"
