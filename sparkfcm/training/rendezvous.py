"""Where Gloo's ranks learn each other's addresses.

Horovod's own rendezvous server listens on every interface and trusts anyone, so rank 0 hosts this.
"""

import ipaddress
from collections.abc import Iterator
from contextlib import AbstractContextManager
from io import BytesIO

import psutil

from sparkfcm.errors import SparkfcmError
from sparkfcm.training.private_server import Endpoint, serve


class _Addresses:
    def __init__(self) -> None:
        self._values: dict[str, bytes] = {}

    def get(self, key: str) -> BytesIO | None:
        return BytesIO(self._values[key]) if key in self._values else None

    def put(self, key: str, blocks: Iterator[bytes]) -> None:
        self._values[key] = b"".join(blocks)


def host_rendezvous(address: str) -> AbstractContextManager[Endpoint]:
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
