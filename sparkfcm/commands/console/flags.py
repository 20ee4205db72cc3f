"""Flags that several jobs have. Most derive from declared settings, and are None if not given."""

import argparse
from collections.abc import Callable
from functools import partial
from typing import Any, Literal, TypeVar, get_args, get_origin

from sparkfcm.formats.options import MAX_REJECTED
from sparkfcm.settings import Setting, Settings

S = TypeVar("S", bound=Settings)


def add_flags(
    parser: argparse.ArgumentParser, title: str, settings: dict[str, Setting], **own: dict[str, Any]
) -> None:
    """`own` has further arguments of `add_argument` for some settings, and maybe their `flag`."""
    group = parser.add_argument_group(title)
    for name, setting in settings.items():
        how: dict[str, Any] = {"flag": name.replace("_", "-"), "help": setting.help}
        how |= _by_type(setting) | setting.flag | own.get(name, {})
        group.add_argument(f"--{how.pop('flag')}", dest=name, default=None, **how)


def settings_of(kind: type[S], args: argparse.Namespace, **changes: Any) -> S:
    return kind.of(**{name: vars(args).get(name) for name in kind.model_fields} | changes)


def checked(setting: Setting, text: str) -> Any:
    try:
        return setting.check(text)
    except TypeError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _by_type(setting: Setting) -> dict[str, Any]:
    name, base, default, text, *_ = setting
    if default is True:
        flag = f"no-{name.replace('_', '-')}"
        return {"flag": flag, "action": "store_false", "help": f"do not {text}"}
    if default is False:
        return {"action": "store_true"}
    if isinstance(default, tuple | dict):
        repeated = {"action": "append", "help": f"{text}; may be repeated"}
        return {} if "nargs" in setting.flag else repeated
    while get_origin(base) not in (None, Literal):  # unwrap a range, or `| None`
        base = get_args(base)[0]
    how: dict[str, Any] = {"choices": get_args(base) or None}
    if base in (int, float):
        how = {"type": partial(checked, setting), "metavar": "N" if base is int else "X"}
    return how | {"help": text if default is None else f"{text} (default: {default})"}


def add_max_rejected(add_argument: Callable[..., argparse.Action]) -> None:
    add_argument(
        "--max-rejected",
        type=share,
        default=MAX_REJECTED,
        metavar="SHARE",
        help="fail a batch if more of its documents than this are bad, as in 5%% or 0.05 "
        "(default: %(default)s)",
    )


def share(text: str) -> float:
    value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    if not 0 <= value <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not a share such as 5% or 0.05")
    return value
