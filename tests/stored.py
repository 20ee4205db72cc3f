"""Small stores, written through the real writer."""

import pyarrow as pa

from sparkfcm.spark.io.tables.stream import Rows
from sparkfcm.spark.io.tables.writer import writing


def rows_of(layout, table, batch, *rows):
    return Rows(table, batch, pa.Table.from_pylist(list(rows), layout.table(table).schema))


def stage(writer, items, **options):
    def produce(inputs):
        for _ in inputs:
            yield from items

    return writer.stage(writer.spark.range(1, numPartitions=1), produce, **options)


def publish(spark, where, layout, items, batches=None, **options):
    with writing(spark, where, layout) as writer:
        staged = stage(writer, items, **options)
        for batch in batches or sorted({item.batch for item in items}):
            writer.publish(staged, batch, input_fingerprint="inputs")
