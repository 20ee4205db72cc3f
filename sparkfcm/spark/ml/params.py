"""What all stages' Params share: keyword arguments, accessors, and checked values."""

import re
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any, Self

from pyspark.ml.param import Param, Params, TypeConverters

from sparkfcm.errors import UsageError
from sparkfcm.extraction.options import ExtractOptions
from sparkfcm.serving.calls import flags_as_keywords
from sparkfcm.settings import Setting
from sparkfcm.spark.internals import declare_param


def column_param(name: str, doc: str) -> Any:
    return declare_param(name, doc, TypeConverters.toString)


def camel_case(name: str) -> str:
    return re.sub("_(.)", lambda after: after[1].upper(), name)


_STAND_INS = {"dev": "devCol", "entities": "EntityClassifier"}
flags_as_params = partial(flags_as_keywords, lambda name: _STAND_INS.get(name, camel_case(name)))


class Stage(Params):
    """Takes its Params as keywords, and has `getName` and `setName` for each.

    One that is not set has the default of the job's flag. A subclass gets a Param for each of
    the `settings` in its class statement.
    """

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self.setParams(**params)

    def __init_subclass__(cls, settings: dict[str, Setting] | None = None) -> None:
        super().__init_subclass__()
        for setting in (settings or {}).values():
            name, convert = camel_case(setting.name), partial(_checked, setting)
            setattr(cls, name, declare_param(name, setting.help, convert))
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
        held = {param.name: value for param, value in self.extractParamMap().items()}
        values = {name: held.get(camel_case(name)) for name in names}
        return {name: value for name, value in values.items() if value is not None}


def _checked(setting: Setting, value: Any) -> Any:
    """Lists and dicts stay as given, which is how Spark saves them. A path becomes its content."""
    converted = setting.check(value)
    is_plain = isinstance(converted, tuple) and not isinstance(value, str | Path)
    return value if is_plain else converted


def _add_accessors(stage: type[Stage], name: str) -> None:
    def get_value(self: Stage) -> Any:
        return self.getOrDefault(name) if self.isDefined(name) else None

    def set_value(self: Stage, value: Any) -> Stage:
        return self.setParams(**{name: value})

    suffix = name[0].upper() + name[1:]
    setattr(stage, f"get{suffix}", get_value)
    setattr(stage, f"set{suffix}", set_value)


class HasExtractOptions(Stage, settings=ExtractOptions.offered()):
    def _options(self) -> ExtractOptions:
        return ExtractOptions(**self._given(ExtractOptions.model_fields))
