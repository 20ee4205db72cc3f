"""Reads documents of an earlier format as if this release had ingested them."""

from pyspark.sql import DataFrame
from pyspark.sql import functions as F

from sparkfcm.annotation.migration import SHAPED_VERSION, upgrade


def upgrade_frame(documents: DataFrame) -> DataFrame:
    """`annotation.migration.upgrade` for a DataFrame. Only its suspects pass through Python."""
    suspect = F.col("format_version").eqNullSafe(SHAPED_VERSION) & F.isnotnull("mentions")
    upgraded = documents.where(suspect).mapInArrow(
        lambda batches: map(upgrade, batches), documents.schema
    )
    return documents.where(~suspect).unionByName(upgraded)
