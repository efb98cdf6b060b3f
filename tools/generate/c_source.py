"""The generated C: public headers, entry points, the schema and the list of step kinds."""

import json
import re
import textwrap

from .table import KINDS, Kind, Operator, Param

BANNER = "/* Generated from toprope's operator table. */\n"
PHASE_ONE_TAIL = "uint64_t *workspaceSize, aclOpExecutor **executor"
PHASE_TWO = "void *workspace, uint64_t workspaceSize, aclOpExecutor *executor, aclrtStream stream"


def quoted(text: str | None) -> str:
    return "NULL" if text is None else json.dumps(text)


def prototypes(op: Operator) -> tuple[str, str]:
    params = "".join(f"{param.c_type}{param.name}, " for param in op.params)
    return (
        f"aclnnStatus {op.name}GetWorkspaceSize({params}{PHASE_ONE_TAIL})",
        f"aclnnStatus {op.name}({PHASE_TWO})",
    )


def declaration(op: Operator) -> str:
    comment = textwrap.fill(f"/* {op.doc} */", 100, subsequent_indent=" * ")
    lines = [textwrap.fill(f"{line};", 100, subsequent_indent="    ") for line in prototypes(op)]
    return "\n".join([comment, *lines, *op.declares.splitlines(), ""])


def public_header(path: str, operators: list[Operator]) -> str:
    guard = re.sub(r"\W", "_", path).upper()
    declarations = "\n".join(declaration(op) for op in operators)
    return f"""{BANNER}#ifndef {guard}
#define {guard}

#include "../aclnn/aclnn_base.h"

#ifdef __cplusplus
extern "C" {{
#endif

{declarations}
#ifdef __cplusplus
}}
#endif

#endif
"""


def entry_point(index: int, op: Operator) -> str:
    first, second = prototypes(op)
    values = ", ".join(f"{{.{KINDS[p.kind].value_member} = {p.name}}}" for p in op.params)
    return f"""
{first}
{{
    const tr_value given[] = {{{values}}};
    return tr_prepare(&tr_ops[{index}], given, workspaceSize, executor);
}}

{second}
{{
    return tr_execute(workspace, workspaceSize, executor, stream, &tr_ops[{index}]);
}}
"""


def includes(headers: list[str]) -> str:
    return "".join(f'#include "{header}"\n' for header in headers)


def entry_points(operators: list[Operator]) -> str:
    headers = sorted({header for op in operators for header in op.headers})
    functions = (entry_point(index, op) for index, op in enumerate(operators) if op.headers)
    return BANNER + includes([*headers, "runtime/executor.h"]) + "".join(functions)


def param_row(param: Param) -> str:
    fields = [
        quoted(param.name),
        quoted(param.c_type.strip()),
        f"TR_PARAM_{KINDS[param.kind].schema}",
        " | ".join(f"TR_SET(TR_{dtype.upper()})" for dtype in param.dtypes) or "0",
        str(param.optional).lower(),
        str(param.unsupported).lower(),
        "INT64_MIN" if param.least is None else str(param.least),
        "INT64_MAX" if param.most is None else str(param.most),
        quoted(param.fallback),
    ]
    return f"    {{{', '.join(fields)}}},\n"


def planner_arguments(op: Operator) -> list[tuple[str, Kind]]:
    """The names and kinds of what the plan function finds in `arg`."""
    kinds = [(param.name, KINDS[param.kind]) for param in op.params]
    if not op.foreach:
        return kinds
    members = [(name, KINDS[kind.member] if kind.member else kind) for name, kind in kinds]
    return [*members, ("member", KINDS["int"]), ("members", KINDS["int"])]


def plan_function(op: Operator) -> str:
    used = set(re.findall(r"\w+", " ".join(op.plan)))
    names = "".join(
        f"    {kind.planner_type}{name} = arg[{index}].{kind.arg_member};\n"
        for index, (name, kind) in enumerate(planner_arguments(op))
        if name in used
    )
    checks = "".join(f"    TR_TRY({call});\n" for call in op.plan[:-1])
    return f"""
static tr_status plan_{op.name}(tr_plan *p, const tr_arg *arg)
{{
{names}{checks}    return {op.plan[-1]};
}}
"""


def call_function(op: Operator) -> str:
    types = "".join(f"{param.c_type}, " for param in op.params)
    values = "".join(
        f"({param.c_type})value[{index}].{KINDS[param.kind].value_member}, "
        for index, param in enumerate(op.params)
    )
    return f"""
static aclnnStatus call_{op.name}(tr_any_function *function, const tr_value *value,
    {PHASE_ONE_TAIL})
{{
    typedef aclnnStatus phase_one({types}uint64_t *, aclOpExecutor **);
    return ((phase_one *)function)({values}workspaceSize, executor);
}}
"""


def operator_code(op: Operator) -> str:
    rows = "".join(param_row(param) for param in op.params)
    return f"""
static const tr_param params_{op.name}[] = {{
{rows}}};
_Static_assert(TR_COUNT_OF(params_{op.name}) <= TR_MAX_PARAMS, "too many parameters");
{plan_function(op)}{call_function(op) if op.headers else ""}"""


def operator_row(op: Operator) -> str:
    fields = [
        quoted(op.name),
        quoted(op.doc),
        quoted(op.headers[0] if op.headers else None),
        quoted(op.sample),
        f"params_{op.name}",
        str(len(op.params)),
        str(op.channels_first).lower(),
        str(op.foreach).lower(),
        f"plan_{op.name}",
        f"call_{op.name}" if op.headers else "NULL",
    ]
    return f"    {{{', '.join(fields)}}},\n"


def schema(operators: list[Operator], planner_headers: list[str]) -> str:
    return f"""{BANNER}{includes(planner_headers)}{"".join(map(operator_code, operators))}
const tr_op tr_ops[] = {{
{"".join(map(operator_row, operators))}}};
const int tr_op_count = {len(operators)};
"""


def step_kinds(kinds: list[str]) -> str:
    names = ", ".join(f"TR_STEP_{kind.upper()}" for kind in kinds)
    calls = " ".join(f"X({kind.upper()}, {kind})" for kind in kinds)
    return f"""/* Generated from the names of the headers in src/plan/steps. */
#pragma once

enum {{ {names}, TR_STEP_KIND_COUNT }};
#define TR_STEP_KINDS(X) {calls}
"""
