"""The command line: finds the jobs, parses a call, and turns the outcome into an exit status.

A job is a module of this package with `add_arguments(parser)` and `run(args)`. Its docstring's
first line is its help and the rest is its epilog. It imports heavy libraries inside `run`,
and has `needs_spark(args)` if some of its calls start no session.
"""

import argparse
import importlib
import logging
import os
import pkgutil
import sys
from collections.abc import Callable, Sequence
from types import ModuleType

import sparkfcm
from sparkfcm import commands
from sparkfcm.commands.console.parser import Parser
from sparkfcm.commands.console.progress import StderrHandler, show
from sparkfcm.errors import SparkfcmError, UsageError
from sparkfcm.progress import WATCHER

DONE, FAILED, WRONG_CALL, INTERRUPTED, READER_GONE = 0, 1, 2, 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    """Run one job and return its exit status."""
    return exit_status(lambda: _run(parse(sys.argv[1:] if argv is None else argv)))


def exit_status(action: Callable[[], int]) -> int:
    """Return the status of `action`, or of the way it failed, which is reported in one line."""
    try:
        return action()
    except SystemExit as stop:  # argparse's way to end after --help
        return int(stop.code or DONE)
    except SparkfcmError as error:
        print(f"sparkfcm: error: {error}", file=sys.stderr)
        return WRONG_CALL if isinstance(error, UsageError) else FAILED
    except KeyboardInterrupt:
        print("sparkfcm: interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:  # as in `sparkfcm sql ... | head`; Python flushes once more at exit
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return READER_GONE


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
    logger.setLevel(logging.DEBUG if args.verbose else logging.INFO)
    watching = WATCHER.set(show)
    try:
        args.job_module.run(args)
        sys.stdout.flush()
    except SparkfcmError:
        logger.debug("The job stopped here:", exc_info=True)
        raise
    finally:
        WATCHER.reset(watching)
        logger.removeHandler(handler)
        logger.setLevel(level)
    return DONE
