// toprope ops: the operators, their signatures and their dtypes.
#include "command.h"

#include "backend/cuda_coverage.h"
#include "case/case.h"
#include "draw/draw.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { SAMPLED_CALLS = 64, MOST_REASONS = 8 };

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

// The distinct reasons for which an operator's calls leave a GPU.
typedef struct {
    int calls, trips, reasons;
    tr_text reason[MOST_REASONS];
} coverage;

static void add_reason(coverage *found, const tr_step *step, const char *obstacle)
{
    tr_text reason;
    snprintf(reason.text, sizeof reason.text, "%s step: %s", tr_step_name(step->kind), obstacle);
    for (int i = 0; i < found->reasons; i++)
        if (strcmp(found->reason[i].text, reason.text) == 0)
            return;
    if (found->reasons < MOST_REASONS)
        found->reason[found->reasons++] = reason;
}

static void add_call(coverage *found, tr_case *c)
{
    tr_plan plan;
    if (tr_case_plan(c, &plan) != TR_OK)
        return;
    bool has_trip = false;
    for (const tr_step *step = plan.first; step; step = step->next) {
        const char *obstacle = tr_cuda_obstacle(step);
        if (obstacle)
            add_reason(found, step, obstacle);
        has_trip |= obstacle != NULL;
    }
    found->calls += plan.first != NULL;
    found->trips += has_trip;
    tr_plan_release(&plan);
}

// Steps depend on the arguments, so this plans the calls that the fuzzer would make.
static void print_coverage(const tr_op *op)
{
    coverage found = {0};
    for (int number = 0; number < SAMPLED_CALLS; number++) {
        tr_recipe recipe = {
            .op = op, .scenario = number % 2 ? TR_DTYPES : TR_NORMAL, .route = tr_usual_route(op)};
        tr_case c;
        if (tr_draw_case(&c, &recipe, 0, number / 2) == TR_OK)
            add_call(&found, &c);
        tr_case_release(&c);
    }
    printf("%-44s %s", op->name,
           !found.trips                ? "card"
           : found.trips < found.calls ? "mixed"
                                       : "host");
    for (int i = 0; i < found.reasons; i++)
        printf("%s%s", i ? "; " : "  ", found.reason[i].text);
    putchar('\n');
}

static int ops(int argc, char **argv)
{
    static const struct option options[] = {{"cuda", no_argument, NULL, 'c'}, {0}};
    bool wants_cuda = false;
    while (tr_next_option(argc, argv, options) != -1)
        wants_cuda = true;
    for (int i = 0; optind == argc && i < tr_op_count; i++)
        (wants_cuda ? print_coverage : print_signature)(&tr_ops[i]);
    for (int i = optind; i < argc; i++) {
        const tr_op *op;
        if (tr_lookup_op(argv[i], &op) != TR_OK)
            return tr_complain_of_cause();
        if (i > optind && !wants_cuda)
            putchar('\n');
        (wants_cuda ? print_coverage : print_operator)(op);
    }
    return TR_EXIT_OK;
}

TR_COMMAND(
    ops, "List the operators, or show one's signature and dtypes",
    "[--cuda] [NAME...]\n\n"
    "  --cuda  Say where each runs with TOPROPE_DEVICE=cuda, judged by sample calls: on the\n"
    "          card, on the host by a round trip, or mixed, by its arguments\n",
    ops)
