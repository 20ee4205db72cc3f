"""What all stages' Params share: keyword arguments, accessors, and checked values."""

import math
from collections.abc import Callable, Iterable
from typing import Any, Self

from pyspark.ml.param import Param, Params, TypeConverters

from sparkfcm.errors import UsageError
from sparkfcm.extraction.controls import Controls
from sparkfcm.serving.arguments import CONTROLS, make_controls

Converter = Callable[[Any], Any]


def param(name: str, doc: str, converter: Converter = TypeConverters.identity) -> Param[Any]:
    return Param(Params._dummy(), name, doc, converter)


def one_of(*choices: str) -> Converter:
    def convert(value: Any) -> Any:
        if value not in choices:
            raise TypeError(f"{value!r} is not one of {', '.join(choices)}")
        return value

    return convert


def between(kind: type, low: float, high: float = math.inf) -> Converter:
    def convert(value: Any) -> Any:
        number = TypeConverters.toInt(value) if kind is int else TypeConverters.toFloat(value)
        if not low <= number <= high:
            raise TypeError(f"{value!r} is not from {low} to {high}")
        return number

    return convert


def camel_case(name: str) -> str:
    first, *others = name.split("_")
    return first + "".join(map(str.title, others))


class Stage(Params):
    """Takes its Params as keywords, and has `getName` and `setName` for each.

    One that is not set has the default of the job's flag.
    """

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self.setParams(**params)

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        for name in dir(cls):
            if isinstance(getattr(cls, name, None), Param):
                _add_accessors(cls, name)

    def setParams(self, **params: Any) -> Self:
        for name in params:
            if not self.hasParam(name):
                known = ", ".join(known.name for known in self.params)
                raise UsageError(f"{type(self).__name__} has no Param {name!r}; it has {known}")
        return self._set(**params)

    def _given(self, names: Iterable[str]) -> dict[str, Any]:
        """The values that are set for some of the library's settings, by the library's names."""
        params = {name: camel_case(name) for name in names}
        defined = {n: p for n, p in params.items() if self.hasParam(p) and self.isDefined(p)}
        values = {name: self.getOrDefault(param) for name, param in defined.items()}
        return {name: value for name, value in values.items() if value is not None}


def _add_accessors(stage: type[Stage], name: str) -> None:
    def get_value(self: Stage) -> Any:
        return self.getOrDefault(name) if self.isDefined(name) else None

    def set_value(self: Stage, value: Any) -> Stage:
        return self.setParams(**{name: value})

    suffix = name[0].upper() + name[1:]
    setattr(stage, f"get{suffix}", get_value)
    setattr(stage, f"set{suffix}", set_value)


class HasControls(Stage):
    """A Param for each of extraction's controls."""

    def _controls(self) -> Controls:
        return make_controls(self._given(CONTROLS))


for _name in map(camel_case, CONTROLS):
    setattr(HasControls, _name, param(_name, "a control of extraction: see docs/python.md"))
