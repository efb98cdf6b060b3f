"""The operator reference, docs/operators.md."""

from itertools import groupby

from .table import DTYPE_SETS, Operator, Param

INTRODUCTION = """# Operator reference

Generated from `src/ops/table` by `make docs`. `toprope ops NAME` prints the same for one operator.

Names that begin with `aclnn` are two-phase functions; the table gives the arguments of
`<name>GetWorkspaceSize` without its last two. The others are graph operators. Every tensor may be
any view of rank 8 or less. A default applies where an argument can be left out: in graphs, direct
calls and the `toprope` command. A `list` holds input tensors, `outs` outputs, and `inouts` tensors
that are changed in place.

| Set | Dtypes |
|---|---|
"""
SETS = {name: dtypes for name, dtypes in DTYPE_SETS.items() if name.isupper()}


def dtypes_text(dtypes: list[str]) -> str:
    named = (name for name, members in SETS.items() if members == dtypes)
    return next(named, ", ".join(dtypes))


def range_text(param: Param) -> str:
    if param.least is None:
        return ""
    text = f"{param.least} or more" if param.most is None else f"{param.least} to {param.most}"
    return f"length {text}" if "Array" in param.c_type else text


def allowed(param: Param) -> str:
    if param.unsupported:
        return "must be null"
    notes = [
        dtypes_text(param.dtypes),
        range_text(param),
        "may be null" if param.optional else "",
        f"default {param.fallback}" if param.fallback else "",
    ]
    return "; ".join(note for note in notes if note)


def section(op: Operator) -> str:
    header = f" Header: `{op.headers[0]}`." if op.headers else ""
    doc = op.doc.replace("*", r"\*")
    rows = "".join(f"| `{p.name}` | {p.kind} | {allowed(p)} |\n" for p in op.params)
    return (
        f"\n### {op.name}\n\n{doc}{header}\n\n| Argument | Kind | Allowed |\n|---|---|---|\n{rows}"
    )


def page(operators: list[Operator]) -> str:
    text = INTRODUCTION + "".join(f"| {name} | {', '.join(s)} |\n" for name, s in SETS.items())
    by_family = sorted(operators, key=lambda op: op.family)
    for family, members in groupby(by_family, key=lambda op: op.family):
        text += f"\n## {family.replace('_', ' ').capitalize()}\n" + "".join(map(section, members))
    return text
