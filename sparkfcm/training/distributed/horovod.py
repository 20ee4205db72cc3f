"""The collective of several workers: Horovod over Gloo, on NumPy arrays without a copy."""

import importlib
import ipaddress
import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property
from io import BytesIO
from typing import Any

import numpy as np
import psutil

from sparkfcm.errors import SparkfcmError
from sparkfcm.installed import horovod_unusable, require_horovod
from sparkfcm.training.distributed.private_server import Endpoint, serve

# Horovod's own threads talk all the time, so only a stopped process or network is this silent.
_SILENCE_SECONDS = 120
# How long the ranks wait at one exchange for a peer that is alive but does not come.
_STALL_SECONDS = 1800
_POLL_SECONDS = 200e-6
# Those threads confer this often. At Horovod's 1 ms they take a sixth of a core from training.
_CYCLE_MILLISECONDS = 8


class ContactLost(Exception):
    """Another process of the training is gone. This is a symptom, never the cause."""


class Horovod:
    """One rank, which must be closed: a reused process would otherwise keep its old rank.

    torch loads in the background, and the ranks first meet at their first exchange, so each can
    take as long as it needs to read its shard. `meet` waits for all ranks, with no time limit, and
    returns their messages in rank order. `address` is this machine's IP address.
    """

    def __init__(
        self, rank: int, size: int, address: str, meet: Callable[[str], Sequence[str]]
    ) -> None:
        require_horovod()
        self.rank = rank
        self.size = size
        self._address = address
        self._interface = interface_of(address)
        self._meet = meet
        self._resources = ExitStack()
        loader = self._resources.enter_context(ThreadPoolExecutor(1))
        self._library = loader.submit(_import_horovod)

    def allreduce(self, array: np.ndarray) -> None:
        hvd = self._hvd
        # Under a name that repeats, Horovod skips negotiating a shape that it has just seen.
        self._exchange(hvd.allreduce_async_, array, op=hvd.Sum, name="sum")

    def allgather(self, array: np.ndarray) -> np.ndarray:
        # torch wraps only writable memory, though nothing here writes to it.
        return self._exchange(self._hvd.allgather_async, np.require(array, requirements=["C", "W"]))

    def close(self) -> None:
        self._resources.close()

    def _exchange(self, start: Callable[..., int], array: np.ndarray, **options: Any) -> np.ndarray:
        import torch

        hvd = self._hvd
        try:
            handle = start(torch.from_numpy(array), **options)
            # `synchronize` alone would spin on a core that a slower rank could use.
            while not hvd.poll(handle):
                time.sleep(_POLL_SECONDS)
            result: np.ndarray = hvd.synchronize(handle).numpy()
        except hvd.HorovodInternalError as error:
            if "Mismatched" in str(error):
                raise ValueError(f"the ranks disagree about an exchange: {error}") from None
            raise ContactLost(str(error)) from None
        return result

    @cached_property
    def _hvd(self) -> Any:
        """Horovod, once all ranks have joined."""
        hvd = self._library.result()
        os.environ.update(gloo_settings(self._find_rendezvous(), self._interface))
        os.environ.update(_rank_settings(self.rank, self.size))
        self._resources.callback(hvd.shutdown)
        try:
            hvd.init()
            joined_as = hvd.rank(), hvd.size()
        except ValueError as error:
            raise ContactLost(str(error)) from None
        if joined_as != (self.rank, self.size):
            raise RuntimeError(f"Horovod already runs in this process, as (rank, size) {joined_as}")
        return hvd

    def _find_rendezvous(self) -> Endpoint:
        invitation = ""
        if self.rank == 0:
            hosted = self._resources.enter_context(host_rendezvous(self._address))
            invitation = " ".join(map(str, hosted))
        host, port, secret = self._meet(invitation)[0].split()
        return Endpoint(host, int(port), secret)


def _import_horovod() -> Any:
    try:
        return importlib.import_module("horovod.torch")
    except Exception as error:  # A build for another torch fails in several ways.
        raise horovod_unusable(f"does not load ({error})") from error


def _rank_settings(rank: int, size: int) -> dict[str, str]:
    # Gloo's exchanges ignore which ranks share a machine, so each counts as a host of its own.
    settings = {
        "RANK": rank,
        "SIZE": size,
        "HOSTNAME": f"rank{rank}",
        "LOCAL_RANK": 0,
        "LOCAL_SIZE": 1,
        "CROSS_RANK": rank,
        "CROSS_SIZE": size,
        "CONTROLLER": "gloo",
        "CPU_OPERATIONS": "gloo",
        "CYCLE_TIME": _CYCLE_MILLISECONDS,
        "GLOO_TIMEOUT_SECONDS": _SILENCE_SECONDS,
        "STALL_CHECK_TIME_SECONDS": _STALL_SECONDS // 6,
        "STALL_SHUTDOWN_TIME_SECONDS": _STALL_SECONDS,
    }
    return {f"HOROVOD_{name}": str(value) for name, value in settings.items()}


class _Addresses:
    def __init__(self) -> None:
        self._values: dict[str, bytes] = {}

    def get(self, key: str) -> BytesIO | None:
        return BytesIO(self._values[key]) if key in self._values else None

    def put(self, key: str, blocks: Iterator[bytes]) -> None:
        self._values[key] = b"".join(blocks)


def host_rendezvous(address: str) -> AbstractContextManager[Endpoint]:
    """Serve the store in which Gloo's ranks learn each other's addresses.

    Horovod's own listens on every interface and trusts anyone, so rank 0 hosts this one.
    """
    return serve(_Addresses(), address)


def gloo_settings(rendezvous: Endpoint, interface: str) -> dict[str, str]:
    """The environment variables that lead Gloo to `rendezvous`."""
    host, port, secret = rendezvous
    return {
        # Gloo asks for http://ADDR:PORT/scope/key, so this ADDR puts the secret in every path.
        "HOROVOD_GLOO_RENDEZVOUS_ADDR": f"{host}:{port}/{secret}/gloo",
        "HOROVOD_GLOO_RENDEZVOUS_PORT": "0",
        "HOROVOD_GLOO_IFACE": interface,
    }


def interface_of(address: str) -> str:
    """Name the network interface with this IP address. A wrong name makes Gloo abort."""
    wanted = "127.0.0.1" if ipaddress.ip_address(address).is_loopback else address
    for name, entries in psutil.net_if_addrs().items():
        if any(entry.address == wanted for entry in entries):
            return str(name)
    raise SparkfcmError(
        f"an executor goes by the address {address}, which none of its network interfaces has; "
        "set SPARK_LOCAL_IP on that machine to an address of its own that the others can reach"
    )
