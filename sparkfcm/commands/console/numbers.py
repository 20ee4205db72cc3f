"""Argument types for numbers with a range."""

import argparse
import math
from collections.abc import Callable
from typing import TypeVar

Number = TypeVar("Number", int, float)


def ranged(kind: type[Number], lowest: float, highest: float = math.inf) -> Callable[[str], Number]:
    """An argparse type for a number from `lowest` to `highest`."""

    def number(text: str) -> Number:
        value = kind(text)
        if not (lowest <= value <= highest and math.isfinite(value)):
            limits = f"{lowest} or more" if highest == math.inf else f"from {lowest} to {highest}"
            raise argparse.ArgumentTypeError(f"{text} is not {limits}")
        return value

    return number


def share(text: str) -> float:
    value = float(text[:-1]) / 100 if text.endswith("%") else float(text)
    if not 0 <= value <= 1:
        raise argparse.ArgumentTypeError(f"{text} is not a share such as 5% or 0.05")
    return value
