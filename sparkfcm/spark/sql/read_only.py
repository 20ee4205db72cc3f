"""Judges a statement by its parsed plan, before Spark resolves or runs any part of it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from typing import Any

from py4j.java_gateway import JavaObject
from pyspark.errors import AnalysisException, ParseException
from pyspark.sql import SparkSession

from sparkfcm.errors import SparkfcmError
from sparkfcm.spark.internals import java, session_state

_LOGICAL = "org.apache.spark.sql.catalyst.plans.logical"
_REPORTS = ("Describe", "Explain", "Show")

_NOT_A_QUERY = "Give a query, or DESCRIBE, EXPLAIN or SHOW."
_REFUSED_NODES = {
    "ScriptTransformation": "TRANSFORM ... USING would run a program.",
    # Statements that Spark does not class as commands, and that EXPLAIN could hold.
    "Call": _NOT_A_QUERY,
    "CompoundBody": _NOT_A_QUERY,
    "InsertIntoDir": _NOT_A_QUERY,
    "UnresolvedExecuteImmediate": _NOT_A_QUERY,
}
_CALL_JAVA = {"reflect", "try_reflect", "java_method"}
_OPEN_FILES = {"from_protobuf", "to_protobuf", "from_xml"}  # a descriptor's, or an XSD's


def check_only_reads(spark: SparkSession, statement: str) -> None:
    """Refuse a statement that writes, runs code, or reads anything but tables."""
    parser = session_state(spark).sqlParser()
    plan = parser.parsePlan(statement)
    if not (plan.nodeName().startswith(_REPORTS) or _is_query(parser, statement)):
        raise _refusal(_NOT_A_QUERY)
    _check_tree(spark, parser, plan)


def _check_tree(spark: SparkSession, parser: Any, tree: JavaObject) -> None:
    for name, is_command, node in _parts(spark, tree):
        if is_command and not name.startswith(_REPORTS):
            raise _refusal(_NOT_A_QUERY)
        if name in _REFUSED_NODES:
            raise _refusal(_REFUSED_NODES[name])
        if name == "UnresolvedFunction":
            _check_function(node.nameParts().last().lower())
        if name == "UnresolvedRelation":
            _check_relation(spark, node)
        if name.endswith("WithUnresolvedIdentifier"):
            _check_tree(spark, parser, _with_name_filled_in(parser, node))


def _with_name_filled_in(parser: Any, node: JavaObject) -> Any:
    """The table, column or call that an IDENTIFIER('name') stands for."""
    given = node.identifierExpr()
    if given.nodeName() != "Literal":
        raise _refusal("Give IDENTIFIER one string, not an expression.")
    parts = parser.parseMultipartIdentifier(given.toString())
    if node.nodeName().startswith("Plan"):
        return node.planBuilder().apply(parts, node.children())
    return node.exprBuilder().apply(parts, node.otherExprs())


def _is_query(parser: Any, statement: str) -> bool:
    """Judge a valid statement by Spark's grammar of queries, which has no closing semicolon."""
    for text in (statement, statement.rpartition(";")[0].rstrip("; \n")):
        with suppress(ParseException):
            parser.parseQuery(text)
            return True
    return False


def _parts(spark: SparkSession, plan: JavaObject) -> Iterator[tuple[str, bool, JavaObject]]:
    """Every case class in the plan, with its name and whether it is a command.

    This follows each node's fields, since its `children` leave out subqueries, the definitions of
    a WITH, and the statement under an EXPLAIN.
    """
    load = java(spark).org.apache.spark.util.Utils.getContextOrSparkClassLoader().loadClass

    @cache
    def extends(name: str, *parents: str) -> bool:
        return any(load(parent).isAssignableFrom(load(name)) for parent in parents)

    waiting = [plan]
    while waiting:
        node = waiting.pop()
        name = node.getClass().getName()
        if not name.startswith(("scala.", "org.apache.spark.")) or "$Lambda" in name:
            continue
        if extends(name, "scala.collection.Iterable"):
            items = node.iterator()
        elif extends(name, "scala.Product") and not name.endswith(".Literal"):
            is_command = extends(name, f"{_LOGICAL}.Command", f"{_LOGICAL}.ParsedStatement")
            yield name.rpartition(".")[2], is_command, node
            items = node.productIterator()
        else:
            continue
        while items.hasNext():
            if isinstance(item := items.next(), JavaObject):
                waiting.append(item)


def _check_function(name: str) -> None:
    if name in _CALL_JAVA:
        raise _refusal(f"{name}() would run Java code.")
    if name in _OPEN_FILES:
        raise _refusal(f"{name}() can open a file.")


def _check_relation(spark: SparkSession, relation: JavaObject) -> None:
    """Spark takes a two-part name that no catalog has for a format and a path."""
    parts = relation.multipartIdentifier().mkString("\0").split("\0")
    if relation.options():
        raise _refusal("A table's options could name a file; leave out WITH (...).")
    if len(parts) > 1 and not _in_catalog(spark, parts):
        raise _refusal(f"{'.'.join(parts)} is no table, and files cannot be read by their path.")


def _in_catalog(spark: SparkSession, parts: list[str]) -> bool:
    # Some catalogs, such as Delta's, say that any path is a table.
    if all(re.fullmatch(r"[\w-]+", part) for part in parts):
        with suppress(AnalysisException):
            return spark.catalog.tableExists(".".join(f"`{part}`" for part in parts))
    return False


def _refusal(reason: str) -> SparkfcmError:
    return SparkfcmError(f"`sql` only reads tables. {reason}")
