// toprope ops: the operators, their signatures and their dtypes.
#include "command.h"

#include "case/case.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static const char *const kind_names[] = {
    [TR_PARAM_IN] = "input",         [TR_PARAM_OUT] = "output",
    [TR_PARAM_INOUT] = "in place",   [TR_PARAM_VALUE] = "value",
    [TR_PARAM_LIST] = "list",        [TR_PARAM_SCALAR] = "scalar",
    [TR_PARAM_INTS] = "integers",    [TR_PARAM_INT] = "integer",
    [TR_PARAM_BOOL] = "bool",        [TR_PARAM_REAL] = "real",
    [TR_PARAM_DTYPE] = "dtype",      [TR_PARAM_STRING] = "string",
    [TR_PARAM_OUT_LIST] = "outputs", [TR_PARAM_INOUT_LIST] = "in places",
    [TR_PARAM_SCALARS] = "scalars",  [TR_PARAM_BOOLS] = "bools",
    [TR_PARAM_FLOATS] = "floats",
};

static void print_signature(const tr_op *op)
{
    printf("%s(", op->name);
    for (int i = 0; i < op->params; i++)
        printf("%s%s", i ? ", " : "", op->param[i].name);
    puts(")");
}

static void print_param(const tr_param *param)
{
    printf("  %-22s %-9s", param->name, kind_names[param->kind]);
    if (param->is_unsupported) {
        puts(" must be null");
        return;
    }
    if (param->dtypes)
        printf(" %s", tr_dtype_set_text(param->dtypes).text);
    if (tr_is_array(param->kind) && param->least != INT64_MIN)
        printf(" length");
    if (param->most != INT64_MAX)
        printf(" %" PRId64 " to %" PRId64, param->least, param->most);
    else if (param->least != INT64_MIN)
        printf(" %" PRId64 " or more", param->least);
    if (param->is_optional)
        printf(" (may be null)");
    if (param->fallback)
        printf(" (default %s)", param->fallback);
    putchar('\n');
}

static void print_operator(const tr_op *op)
{
    print_signature(op);
    printf("\n%s\n\n", op->doc);
    for (int i = 0; i < op->params; i++)
        print_param(&op->param[i]);
    if (!op->header) {
        puts("\nA graph operator: call it through aclopCompileAndExecute or in a graph.");
        return;
    }
    printf("\n#include <%s>\naclnnStatus %sGetWorkspaceSize(\n", op->header, op->name);
    for (int i = 0; i < op->params; i++)
        printf("    %s%s%s,\n", op->param[i].c_type, strchr(op->param[i].c_type, '*') ? "" : " ",
               op->param[i].name);
    puts("    uint64_t *workspaceSize, aclOpExecutor **executor);");
}

static int ops(int argc, char **argv)
{
    tr_next_option(argc, argv, (const struct option[]){{0}});
    for (int i = 0; optind == argc && i < tr_op_count; i++)
        print_signature(&tr_ops[i]);
    for (int i = optind; i < argc; i++) {
        const tr_op *op;
        if (tr_lookup_op(argv[i], &op) != TR_OK)
            return tr_complain_of_cause();
        if (i > optind)
            putchar('\n');
        print_operator(op);
    }
    return TR_EXIT_OK;
}

TR_COMMAND(ops, "List the operators, or show one's signature and dtypes", "[NAME...]\n", ops)
