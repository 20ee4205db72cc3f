"""PySpark's parent of all Python workers, made quicker to start; `conf/local.conf` names it."""

import socket

from sparkfcm.spark.import_path import prefer_installed_pyspark


def main() -> None:
    prefer_installed_pyspark()
    from pyspark import daemon

    work = daemon.worker

    def work_until_dropped(connection: socket.socket, authenticated: bool) -> int:
        """The JVM drops a worker whose task has failed, and reports that failure itself."""
        try:
            return work(connection, authenticated)
        except ConnectionError:
            return 1

    daemon.worker = work_until_dropped  # type: ignore[assignment]
    daemon.manager()


if __name__ == "__main__":
    main()
