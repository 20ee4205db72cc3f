"""PySpark's parent of all Python workers, made quicker to start; `conf/local.conf` names it."""

import runpy

from sparkfcm.spark.import_path import prefer_installed_pyspark

if __name__ == "__main__":
    prefer_installed_pyspark()
    runpy.run_module("pyspark.daemon", run_name="__main__")
