"""Reads the operator table, src/ops/table/*.ini. docs/design.md describes a row."""

import configparser
import re
from dataclasses import dataclass, replace
from pathlib import Path

INTEGERS = ["u8", "i8", "u16", "i16", "u32", "i32", "u64", "i64"]
FLOATS = ["f16", "bf16", "f32", "f64"]
COMPLEX = ["c64", "c128"]
DTYPES = ["bool", *INTEGERS, *FLOATS, *COMPLEX, "i4"]
DTYPE_SETS = {
    "ALL": ["bool", *INTEGERS, *FLOATS, *COMPLEX],
    "NUMBERS": [*INTEGERS, *FLOATS, *COMPLEX],
    "ORDERED": ["bool", *INTEGERS, *FLOATS],
    "REALS": [*INTEGERS, *FLOATS],
    "INEXACT": [*FLOATS, *COMPLEX],
    "INTEGERS": INTEGERS,
    "FLOATS": FLOATS,
    "INDEX": ["i32", "i64"],
} | {dtype: [dtype] for dtype in DTYPES}


@dataclass(frozen=True)
class Kind:
    """How one kind of parameter is spelled in C."""

    schema: str  # TR_PARAM_<schema>
    public_type: str
    value_member: str  # of tr_value
    planner_type: str
    arg_member: str  # of tr_arg
    has_dtypes: bool = False
    member: str | None = None  # the kind of a list's members


KINDS = {
    "in": Kind("IN", "const aclTensor *", "tensor", "const tr_view *", "view", True),
    "out": Kind("OUT", "aclTensor *", "tensor", "tr_view *", "view", True),
    "inout": Kind("INOUT", "aclTensor *", "tensor", "tr_view *", "view", True),
    "value": Kind("VALUE", "const aclTensor *", "tensor", "int64_t ", "integer", True),
    "list": Kind("LIST", "const aclTensorList *", "list", "tr_views ", "list", True, "in"),
    "outs": Kind(
        "OUT_LIST", "const aclTensorList *", "list", "tr_outputs ", "outputs", True, "out"
    ),
    "inouts": Kind(
        "INOUT_LIST", "const aclTensorList *", "list", "tr_outputs ", "outputs", True, "inout"
    ),
    "scalar": Kind("SCALAR", "const aclScalar *", "scalar", "const tr_view *", "view", True),
    "scalars": Kind(
        "SCALARS", "const aclScalarList *", "scalars", "tr_views ", "list", True, "scalar"
    ),
    "bools": Kind("BOOLS", "const aclBoolArray *", "bools", "tr_bools ", "bools"),
    "floats": Kind("FLOATS", "const aclFloatArray *", "floats", "tr_floats ", "floats"),
    "ints": Kind("INTS", "const aclIntArray *", "ints", "tr_ints ", "ints"),
    "int": Kind("INT", "int64_t ", "integer", "int64_t ", "integer"),
    "uint64": Kind("INT", "uint64_t ", "integer", "uint64_t ", "integer"),
    "int32": Kind("INT", "int32_t ", "integer", "int64_t ", "integer"),
    "int8": Kind("INT", "int8_t ", "integer", "int64_t ", "integer"),
    "bool": Kind("BOOL", "bool ", "integer", "bool ", "integer"),
    "double": Kind("REAL", "double ", "real", "double ", "real"),
    "float": Kind("REAL", "float ", "real", "double ", "real"),
    "dtype": Kind("DTYPE", "aclDataType ", "integer", "tr_dtype ", "dtype", True),
    "string": Kind("STRING", "const char *", "string", "const char *", "string"),
}

KEYS = {
    *("doc", "args", "plan", "header", "sample"),
    *("channels_first", "declares", "in_place", "foreach", "const_outputs"),
}

PARAM = re.compile(
    r"(?P<kind>\w+) (?:(?P<least>-?\d+)\.\.(?P<most>-?\d+)? |(?P<dtypes>[\w|]+) )?"
    r"(?P<name>\w+)(?P<mark>[?!])?(?: = (?P<fallback>\S+))?"
)


@dataclass(frozen=True)
class Param:
    name: str
    kind: str
    c_type: str
    dtypes: list[str]
    optional: bool
    unsupported: bool
    least: int | None
    most: int | None
    fallback: str | None


@dataclass(frozen=True)
class Operator:
    name: str
    family: str
    doc: str
    params: list[Param]
    plan: list[str]
    headers: list[str]  # none for a graph operator
    sample: str
    channels_first: bool
    foreach: bool  # the plan is for one member of each list
    declares: str  # C text that follows its prototypes


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


def parse_dtypes(text: str) -> list[str]:
    chosen = {dtype for name in text.split("|") for dtype in DTYPE_SETS[name]}
    return [dtype for dtype in DTYPES if dtype in chosen]


def parse_param(text: str, const_outputs: bool) -> Param:
    match = PARAM.fullmatch(" ".join(text.split()))
    if not match:
        raise ValueError(f"cannot read the parameter {text!r}")
    kind = KINDS[match["kind"]]
    is_const = const_outputs and match["kind"] == "out"
    return Param(
        name=match["name"],
        kind=match["kind"],
        c_type=KINDS["in"].public_type if is_const else kind.public_type,
        dtypes=parse_dtypes(match["dtypes"] or "ALL") if kind.has_dtypes else [],
        optional=match["mark"] is not None,
        unsupported=match["mark"] == "!",
        least=int(match["least"]) if match["least"] else None,
        most=int(match["most"]) if match["most"] else None,
        fallback=match["fallback"],
    )


def parse_headers(row: configparser.SectionProxy) -> list[str]:
    if not row.name.startswith("aclnn"):
        return []
    names = row.get("header", snake_case(row.name.removeprefix("aclnn")))
    return [f"aclnnop/aclnn_{name.strip()}.h" for name in names.split(",")]


def parse_row(family: str, row: configparser.SectionProxy) -> Operator:
    if unknown := row.keys() - KEYS:
        raise ValueError(f"there is no key {min(unknown)}")
    const_outputs = row.getboolean("const_outputs", False)
    # A comma inside brackets belongs to a default such as [1,1].
    params = re.split(r",(?![^\[]*\])", row["args"])
    return Operator(
        name=row.name,
        family=family,
        doc=" ".join(row["doc"].split()),
        params=[parse_param(text, const_outputs) for text in params],
        plan=[" ".join(call.split()) for call in row["plan"].split(";")],
        headers=parse_headers(row),
        sample=row.get("sample", "broadcast"),
        channels_first=row.getboolean("channels_first", False),
        foreach=row.getboolean("foreach", False),
        declares=row.get("declares", ""),
    )


def in_place_twin(op: Operator, name: str) -> Operator:
    """The operator with its first parameter in the place of `out`."""
    first, out = op.params[0], {param.name: param for param in op.params}["out"]
    dtypes = [dtype for dtype in first.dtypes if dtype in out.dtypes]
    changed = replace(first, kind="inout", c_type=KINDS["inout"].public_type, dtypes=dtypes)
    return replace(
        op,
        name=op.name.replace("aclnn", "aclnnInplace", 1) if name == "yes" else name,
        doc=f"{op.name} in place: {first.name} is also its out.",
        params=[changed, *(param for param in op.params[1:] if param is not out)],
        plan=[re.sub(r"\bout\b", first.name, call) for call in op.plan],
        declares="",
    )


def parse_rows(path: Path, row: configparser.SectionProxy) -> list[Operator]:
    try:
        op = parse_row(path.stem, row)
        in_place = row.get("in_place", "no")
        return [op] if in_place == "no" else [op, in_place_twin(op, in_place)]
    except KeyError as error:
        raise SystemExit(f"{path}: [{row.name}]: {error} is missing or unknown") from error
    except ValueError as error:
        raise SystemExit(f"{path}: [{row.name}]: {error}") from error


def read_table(folder: Path) -> list[Operator]:
    """Every operator, sorted by name."""
    operators: dict[str, Operator] = {}
    for path in sorted(folder.glob("*.ini")):
        table = configparser.ConfigParser(interpolation=None)
        table.read(path, encoding="utf-8")
        for op in (op for name in table.sections() for op in parse_rows(path, table[name])):
            if op.name in operators:
                raise SystemExit(f"{path}: [{op.name}] is also in {operators[op.name].family}.ini")
            operators[op.name] = op
    return [operators[name] for name in sorted(operators)]
