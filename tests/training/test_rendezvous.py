from contextlib import closing
from http.client import HTTPConnection

import psutil
import pytest

from sparkfcm.errors import SparkfcmError
from sparkfcm.training.distributed.horovod import host_rendezvous, interface_of


def ask(server, method, path, body=None):
    with closing(HTTPConnection(server.host, server.port)) as connection:
        connection.request(method, path, body)
        response = connection.getresponse()
        return response.status, response.read()


def test_the_secret_is_demanded():
    with host_rendezvous("127.0.0.1") as server, host_rendezvous("127.0.0.1") as other_run:
        path = f"/{server.secret}/global/0"
        assert ask(server, "GET", path) == (404, b"")
        assert ask(server, "PUT", path, b"address") == (200, b"")
        for wrong in ("/global/0", f"/{other_run.secret}/global/0", "/"):
            for method in ("GET", "PUT", "DELETE"):
                assert ask(server, method, wrong) == (403, b"")
        assert ask(server, "GET", path) == (200, b"address")


def test_it_listens_only_on_its_address_and_only_while_open():
    def listening(port):
        sockets = psutil.Process().net_connections()
        return [s.laddr.ip for s in sockets if s.status == "LISTEN" and s.laddr.port == port]

    with host_rendezvous("127.0.0.1") as server:
        assert listening(server.port) == ["127.0.0.1"]
    assert listening(server.port) == []


def test_the_interface_follows_from_the_address():
    loopback = psutil.net_if_addrs()[interface_of("127.0.1.1")]
    assert "127.0.0.1" in [entry.address for entry in loopback]
    with pytest.raises(SparkfcmError, match=r"192\.0\.2\.77.*SPARK_LOCAL_IP"):
        interface_of("192.0.2.77")
