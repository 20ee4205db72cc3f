"""What the trainer needs from its peers, and from whoever started it."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

Arrays = Mapping[str, np.ndarray]


class Collective(Protocol):
    """Every rank makes the same calls in the same order, on float32/64 or int32/64 arrays."""

    rank: int
    size: int

    def allreduce(self, array: np.ndarray) -> None:
        """Replace a contiguous array by its sum over all ranks."""

    def allgather(self, array: np.ndarray) -> np.ndarray:
        """Join all ranks' arrays along the first axis, in rank order. Any may be empty."""


class SingleWorker:
    """The collective of a single worker, which needs no Horovod."""

    rank = 0
    size = 1

    def allreduce(self, array: np.ndarray) -> None:
        pass

    def allgather(self, array: np.ndarray) -> np.ndarray:
        return array


class Supervisor:
    """A rank's link to the process that started the training. This one keeps nothing."""

    def for_part(self, name: str) -> "Supervisor":
        """The link for one part of a model, which has its own checkpoint and names its reports."""
        return self

    def report(self, progress: Mapping[str, Any]) -> None:
        """Pass on JSON values that describe an epoch. Only rank 0 calls this."""

    def save_checkpoint(self, state: Arrays) -> None:
        """Keep `state` in place of the last checkpoint. Only rank 0 calls this."""

    def load_checkpoint(self) -> Arrays | None:
        """Return the last checkpoint of this same training, if any. Every rank calls this."""
        return None


class Rank(NamedTuple):
    """Where a worker stands: its peers, its supervisor and its local disk."""

    collective: Collective
    supervisor: Supervisor
    scratch: Path

    def for_part(self, name: str) -> "Rank":
        (self.scratch / name).mkdir()
        return Rank(self.collective, self.supervisor.for_part(name), self.scratch / name)
