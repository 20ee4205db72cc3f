"""A user's table of names and the entities that they stand for, in every document."""

import hashlib
import os
from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from sparkfcm.errors import UsageError
from sparkfcm.extraction.identity.names import Names, fold_names
from sparkfcm.formats.aliases import Alias, read_aliases
from sparkfcm.primitives.hashing import hash_pairs, hash_strings

_SCHEMA = pa.schema([(name, pa.string()) for name in ("name", "type", "entity")])


class Aliases(NamedTuple):
    """As bytes, which are quick to hash and to send, and depend only on what the table means."""

    packed: bytes

    @classmethod
    def of(cls, given: Any) -> Self:
        """From the path of a file, or a dict from alias to entity."""
        if isinstance(given, cls):
            return given
        if isinstance(given, Mapping):
            rows = [Alias(str(alias), str(entity), "") for alias, entity in given.items()]
        elif isinstance(given, str | os.PathLike):
            rows = read_aliases(given)
        else:
            raise UsageError(f"--aliases takes a file's path or a dict, not {given!r:.40}")
        columns = list(zip(*sorted((*key, to) for key, to in _entities(rows).items()), strict=True))
        table = pa.record_batch(columns or [()] * len(_SCHEMA), schema=_SCHEMA)
        return cls(table.serialize().to_pybytes())

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.packed).hexdigest()[:16]

    def look_up(self, names: Names) -> pa.Array:
        """Each mention's entity, or null. A row for its type comes before one for any type."""
        keys, entities = _index(self)
        if not len(keys):
            return pa.nulls(len(names.key), pa.string())
        found = []
        for types in (names.type, np.zeros_like(names.type)):
            wanted = hash_pairs(names.key, types)
            places = keys.searchsorted(wanted).clip(max=len(keys) - 1)
            found.append(pa.array(places, mask=(keys[places] != wanted) | names.is_pronoun))
        return entities.take(pc.coalesce(*found))


def _entities(rows: list[Alias]) -> dict[tuple[str, str], str]:
    """By folded name and type. An entity's own name stands for it too, if for nothing else."""
    listed: dict[tuple[str, str], str] = {}
    for row, name in zip(rows, _folded([row.alias for row in rows]), strict=True):
        if (other := listed.setdefault((name, row.type), row.entity)) != row.entity:
            raise UsageError(
                f"--aliases gives {row.alias!r} to both {other!r} and {row.entity!r}; keep one, "
                "or tell them apart in a column `type`"
            )
    implied: dict[tuple[str, str], set[str]] = {}
    for row, name in zip(rows, _folded([row.entity for row in rows]), strict=True):
        if (name, "") not in listed:
            implied.setdefault((name, row.type), set()).add(row.entity)
    return {key: min(named) for key, named in implied.items() if len(named) == 1} | listed


def _folded(names: list[str]) -> list[str]:
    return list(fold_names(pa.array(names, pa.string())).to_pylist())


@lru_cache(maxsize=2)
def _index(aliases: Aliases) -> tuple[np.ndarray, pa.Array]:
    """The sorted hashes of name and type, and the entity of each."""
    table = pa.ipc.read_record_batch(pa.py_buffer(aliases.packed), _SCHEMA)
    keys = hash_pairs(hash_strings(table["name"]), hash_strings(table["type"]))
    order = keys.argsort()
    return keys[order], table["entity"].take(order)
