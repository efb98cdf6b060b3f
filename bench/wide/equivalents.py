"""Reads equivalents.ini, whose first lines describe it."""

import configparser
import functools
import math
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SUFFIX = re.compile(r"(V\d|Scalar|Tensor|List|Self|Other|s)$")


@dataclass(frozen=True)
class Equivalent:
    name: str  # of the line
    expression: str
    settings: dict[str, Any]  # by parameter: a value, or a pair that bounds a tensor's data
    judged: int | None  # how many outputs to compare, if not all


def parse_line(name: str, text: str | None) -> Equivalent:
    expression, _, settings = " ".join((text or "op(*args)").split()).partition(" where ")
    given = eval(f"dict({settings})", {"inf": math.inf})
    judged = given.pop("judged", None)
    return Equivalent(name, expression, given, judged)


@functools.cache
def lines() -> dict[str, Equivalent]:
    table = configparser.ConfigParser(allow_no_value=True, delimiters="=", interpolation=None)
    table.optionxform = str  # type: ignore[assignment, method-assign]
    table.read(Path(__file__).with_suffix(".ini"), encoding="utf-8")
    rows = (row for section in table.values() for row in section.items())
    return {name: parse_line(name, text) for names, text in rows for name in names.split()}


def names_to_try(name: str) -> list[str]:
    """The operator's own name, and then those of ever plainer forms."""
    shorter = SUFFIX.sub("", name)
    plain = re.sub("^(Inplace|Foreach)", "", name)
    return [name, plain, *(names_to_try(shorter) if shorter != name else ())]


def equivalent_of(operator: str) -> Equivalent | None:
    names = [f"@{operator}", *names_to_try(operator.removeprefix("aclnn"))]
    found = next((lines()[name] for name in names if name in lines()), None)
    return found if found and found.expression != "none" else None
