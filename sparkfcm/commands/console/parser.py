"""An argument parser whose flags can also come from a TOML file."""

import argparse
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NoReturn

from sparkfcm.errors import UsageError


class Parser(argparse.ArgumentParser):
    """Raises `UsageError` instead of exiting. Its subcommands' parsers are of this class too."""

    def __init__(self, **options: Any) -> None:
        options.setdefault("formatter_class", argparse.RawDescriptionHelpFormatter)
        options.setdefault("allow_abbrev", False)
        super().__init__(**options)

    def error(self, message: str) -> NoReturn:
        raise UsageError(f"{message} (see `{self.prog} --help`)")

    def add_shared_options(self) -> None:
        """Give `--config` and `--verbose` to each command that has no subcommands of its own."""
        groups = [a for a in self._actions if isinstance(a, argparse._SubParsersAction)]
        for group in groups:
            for subparser in group.choices.values():
                subparser.add_shared_options()
        if not groups:
            self.add_argument(
                "--config",
                action=_ReadConfig,
                default={},
                metavar="FILE.toml",
                help="take flags' values from this file; the command line wins",
            )
            self.add_argument(
                "--verbose", action="store_true", help="show Spark's own logs, and tracebacks"
            )

    def parse_call(self, argv: Sequence[str]) -> argparse.Namespace:
        """Parse `argv`, taking from its `--config` file the flags that it does not give."""
        args = self.parse_args(argv)
        if not args.config:
            return args
        # The first pass took the defaults off the configured flags, so this one sets only
        # those of them that were typed.
        return argparse.Namespace(**(args.config | vars(self.parse_args(argv))))


class _ReadConfig(argparse.Action):
    """Reads a file's values by their flags' own rules, and makes those flags optional."""

    def __call__(
        self,
        parser: argparse.ArgumentParser,
        namespace: argparse.Namespace,
        path: Any,
        option_string: str | None = None,
    ) -> None:
        flags = {
            option.removeprefix("--"): action
            for action in parser._actions
            for option in action.option_strings
            if option.startswith("--") and action.dest not in ("help", self.dest)
        }
        values: dict[str, Any] = {}
        for key, value in _read_toml(path).items():
            name = key.replace("_", "-")
            if name not in flags:
                known = ", ".join(flags)
                raise UsageError(f"{path}: `{parser.prog}` has no flag {key!r}; it has {known}")
            flag = flags[name]
            try:
                values |= _interpret(parser, flag, f"--{name}", value)
            except (ValueError, argparse.ArgumentError) as error:
                raise UsageError(f"{path}: {key} = {value!r}: {error}") from error
            flag.required, flag.default = False, argparse.SUPPRESS
        namespace.config = namespace.config | values


def _read_toml(path: str) -> dict[str, Any]:
    try:
        return tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise UsageError(f"cannot read --config {path}: {error.strerror}") from error
    except ValueError as error:
        raise UsageError(f"{path} is not a UTF-8 TOML file: {error}") from error


def _interpret(
    parser: argparse.ArgumentParser, flag: argparse.Action, option: str, value: Any
) -> dict[str, Any]:
    """Return what typing `option` with `value` would have stored."""
    stored = argparse.Namespace()
    if flag.nargs == 0:
        if not isinstance(value, bool):
            raise ValueError("expected true or false")
        flag(parser, stored, [], option)
        return {flag.dest: getattr(stored, flag.dest) == value}
    items = value if isinstance(value, list) else [value]
    if flag.nargs in ("+", "*"):
        flag(parser, stored, [_convert(parser, flag, item) for item in items], option)
    else:
        for item in items if isinstance(flag, argparse._AppendAction) else [value]:
            flag(parser, stored, _convert(parser, flag, item), option)
    return {flag.dest: getattr(stored, flag.dest, [])}


def _convert(parser: argparse.ArgumentParser, flag: argparse.Action, value: Any) -> Any:
    if flag.type in (None, str) and not isinstance(value, str):
        raise ValueError("expected one string, in quotes")
    if type(value) not in (str, int, float):
        raise ValueError("expected one number or string")
    converted = parser._get_value(flag, str(value))
    parser._check_value(flag, converted)
    return converted
