"""The brackets of CoNLL-U's `Entity=`: `(7-person` opens a mention and `7)` closes it."""

import re
from collections import Counter, defaultdict

from sparkfcm.formats.records import Record
from sparkfcm.formats.token_spans import Entity

_BRACKET = re.compile(r"(\(?)([^()]+)(\)?)")
_PART = re.compile(r"\[(\d+)/(\d+)\]")


class Brackets:
    """Collects one document's mentions. A discontinuous one runs from first part to last."""

    def __init__(self, record: Record, declared: str | None) -> None:
        names = (declared or "eid-etype").split("-")
        self._id = next((i for i, name in enumerate(names) if name in ("eid", "GRP")), 0)
        self._type = next((i for i, name in enumerate(names) if name in ("etype", "entity")), None)
        self._record = record
        self._open: dict[str, list[tuple[int, str | None, int]]] = defaultdict(list)
        self._closed: list[Entity] = []

    def read(self, value: str, first: int, last: int, down: int) -> None:
        """Take one line's brackets, which open at token `first` and close at token `last`."""
        for opens, body, closes in _BRACKET.findall(value):
            part = _PART.search(body)
            fields = dict(enumerate(_PART.sub("", body).split("-")))
            name = fields.get(self._id, fields[0])
            if opens and (part is None or part[1] == "1"):
                kind = None if self._type is None else fields.get(self._type)
                self._open[name].append((first, kind, down))
            if not opens and not closes:
                raise self._record.error(f"Entity={value[:40]} has no bracket", down)
            if closes and (part is None or part[1] == part[2]):
                if not self._open[name]:
                    raise self._record.error(f"entity {name} closes but never opened", down)
                start, kind, _ = self._open[name].pop()
                self._closed.append((start, last, kind))

    def finish(self, skipped: Counter[str]) -> list[Entity]:
        for name, unclosed in self._open.items():
            if unclosed:
                raise self._record.error(f"entity {name} opens but never closes", unclosed[0][2])
        entities = [entity for entity in self._closed if entity[0] <= entity[1]]
        skipped["mentions of empty nodes"] += len(self._closed) - len(entities)
        return sorted(entities, key=lambda entity: entity[:2])
