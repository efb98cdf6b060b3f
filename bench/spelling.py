"""Pieces that the peers' spellings share."""

ONNX_TYPES = {
    "f32": 1,
    "u8": 2,
    "i8": 3,
    "u16": 4,
    "i16": 5,
    "i32": 6,
    "i64": 7,
    "bool": 9,
    "f16": 10,
    "f64": 11,
    "u32": 12,
    "u64": 13,
    "bf16": 16,
}


def onnx_cast(target: str, source: str, dtype: str) -> str:
    return f"{target} = Cast<to = {ONNX_TYPES[dtype]}>({source})\n"


def onnx_widened(nodes: str, inputs: dict[str, str], compute: str, out: str) -> str:
    """`nodes` run in the dtype `compute`, with a cast for each operand that has another.

    `inputs` gives dtypes by name. In `nodes`, write those names and `result` in braces.
    """
    names = {name: name if dtype == compute else f"{name}_wide" for name, dtype in inputs.items()}
    before = "".join(onnx_cast(new, old, compute) for old, new in names.items() if new != old)
    if out == compute:
        return before + nodes.format(**names, result="result")
    return before + nodes.format(**names, result="wide") + onnx_cast("\nresult", "wide", out)
