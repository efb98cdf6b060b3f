// toprope fuzz: random calls of every operator, by scenario.
#include "harness.h"

#include "case/json.h"
#include "judge/route.h"
#include "judge/shrink.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { CASES_A_CELL = 200, MAX_COMBINATIONS = 1 << 20, MAX_FINDINGS = 1000 };
enum { MAX_SIZE = 1 << 26 };

// An operator in a scenario.
typedef struct {
    const tr_op *op;
    tr_scenario scenario;
    int64_t end; // if every dtype combination is tried: the index after its last case
} cell;

typedef struct {
    const tr_op *op;
    tr_result result; // of the first case with this cause
    int64_t cases;
} finding;

typedef struct {
    tr_harness harness;
    uint64_t seed;
    int64_t cases;
    unsigned scenarios; // a bit for each
    int64_t size;
    tr_dtype dtype;
    bool prints;
    cell *cell;
    int cells;
    finding *finding;
    int findings;
} fuzzer;

// Cases go round the cells, so that a short run is spread over all of them.
static const cell *cell_of(const fuzzer *f, int64_t index, int64_t *number)
{
    const cell *at = f->cell;
    if (!at->end) {
        *number = index / f->cells;
        return at + index % f->cells;
    }
    while (index >= at->end)
        at++;
    *number = at->end - 1 - index;
    return at;
}

static tr_text name_of(const fuzzer *f, int64_t index)
{
    int64_t number;
    const cell *at = cell_of(f, index, &number);
    tr_text name;
    snprintf(name.text, sizeof name.text, "%s %s %" PRId64, at->op->name,
             tr_scenario_names[at->scenario], number);
    return name;
}

static tr_status draw(const fuzzer *f, int64_t index, tr_case *c, tr_recipe *recipe)
{
    int64_t number;
    const cell *at = cell_of(f, index, &number);
    recipe->op = at->op;
    recipe->scenario = at->scenario;
    recipe->size = f->size;
    recipe->dtype = f->dtype;
    if (f->harness.route != TR_ANY_ROUTE)
        recipe->route = (tr_case_route)f->harness.route;
    else if (at->op->header)
        recipe->route = TR_ROUTE_ACLNN;
    else
        recipe->route =
            number % 2 && !f->harness.settings.is_foreign ? TR_ROUTE_GRAPH : TR_ROUTE_DIRECT;
    tr_status status = tr_draw_case(c, recipe, f->seed, number);
    if (status != TR_OK)
        tr_case_release(c);
    return status;
}

static bool make(void *context, int64_t index, tr_case *c, tr_result *result)
{
    tr_recipe recipe;
    return draw(context, index, c, &recipe) == TR_OK ||
           tr_conclude(result, TR_BAD_CASE, tr_last_cause(), "%s", tr_last_cause());
}

static bool take(void *context, const tr_result *result)
{
    fuzzer *f = context;
    int64_t number;
    const cell *at = cell_of(f, result->index, &number);
    tr_report_count(&f->harness.report, at->op, (int)at->scenario, result);
    if (result->verdict == TR_PASSED || result->verdict == TR_SKIPPED)
        return true;
    finding *same = f->finding;
    while (same < f->finding + f->findings &&
           (same->op != at->op || same->result.verdict != result->verdict ||
            strcmp(same->result.cause, result->cause) != 0))
        same++;
    if (same == f->finding + MAX_FINDINGS)
        return true;
    if (same == f->finding + f->findings)
        f->finding[f->findings++] = (finding){.op = at->op, .result = *result};
    if (result->index < same->result.index)
        same->result = *result;
    same->cases++;
    return true;
}

static bool remake(void *context, tr_case *c, tr_result *result)
{
    const fuzzer *f = context;
    tr_recipe recipe = {0};
    if (draw(f, result->index, c, &recipe) != TR_OK)
        return false;
    tr_recipe smaller = recipe;
    tr_shrink(&f->harness.settings, &smaller, result);
    if (memcmp(smaller.choice, recipe.choice, sizeof recipe.choice) == 0 &&
        smaller.scenario == recipe.scenario)
        return true; // it may be one that planning refuses, which cannot be replayed
    tr_case_release(c);
    return tr_replay_case(c, &smaller) == TR_OK;
}

static int by_first_case(const void *a, const void *b)
{
    int64_t first = ((const finding *)a)->result.index, second = ((const finding *)b)->result.index;
    return (first > second) - (first < second);
}

static void report_findings(fuzzer *f)
{
    qsort(f->finding, (size_t)f->findings, sizeof *f->finding, by_first_case);
    for (const finding *found = f->finding; found < f->finding + f->findings; found++) {
        int64_t number;
        const char *scenario =
            tr_scenario_names[cell_of(f, found->result.index, &number)->scenario];
        tr_text name = name_of(f, found->result.index);
        char *place = tr_format("fuzz seed %" PRIu64, f->seed);
        tr_entry entry = {.name = name.text,
                          .op = found->op->name,
                          .group = scenario,
                          .place = place,
                          .detail = found->result.detail,
                          .verdict = found->result.verdict,
                          .cases = found->cases};
        if (tr_is_finding(entry.verdict))
            tr_harness_finding(&f->harness, entry, &found->result, remake, f);
        else
            tr_report_add(&f->harness.report, entry);
        tr_print_entry(tr_last_entry(&f->harness.report));
        free(place);
    }
}

static tr_status print_cases(const fuzzer *f)
{
    for (int64_t index = 0; index < f->cases; index++) {
        tr_case c;
        tr_recipe recipe;
        TR_TRY(draw(f, index, &c, &recipe));
        tr_text name = name_of(f, index);
        c.name = name.text;
        cJSON *json = tr_case_json(&c);
        char *line = cJSON_PrintUnformatted(json);
        puts(line);
        free(line);
        cJSON_Delete(json);
        tr_case_release(&c);
    }
    return TR_OK;
}

static bool has_cell(const fuzzer *f, const tr_op *op, tr_scenario scenario)
{
    tr_case_route route =
        f->harness.route == TR_ANY_ROUTE ? tr_usual_route(op) : (tr_case_route)f->harness.route;
    if (!tr_is_on_route(op, route, f->harness.settings.is_foreign))
        return false;
    for (int i = 0; i < f->cells; i++)
        if (f->cell[i].op == op && f->cell[i].scenario == scenario)
            return false;
    return f->scenarios >> scenario & 1 && (route == TR_ROUTE_ACLNN || scenario != TR_NON_CONTIG);
}

static tr_status list_cells(fuzzer *f, int count, char **names)
{
    for (int scenario = 0; scenario < TR_SCENARIO_COUNT; scenario++)
        for (int i = 0; i < (count ? count : tr_op_count); i++) {
            const tr_op *op = count ? NULL : &tr_ops[i];
            if (count)
                TR_TRY(tr_lookup_op(names[i], &op));
            if (has_cell(f, op, (tr_scenario)scenario))
                f->cell[f->cells++] = (cell){op, (tr_scenario)scenario, 0};
        }
    if (!f->cells)
        return tr_fail(TR_INVALID, "nothing to run",
                       "no such operator is on that route, and only the aclnn route takes views");
    bool tries_every_dtype = !f->cases && f->scenarios == 1U << TR_DTYPES;
    for (int i = 0; tries_every_dtype && i < f->cells; i++)
        f->cell[i].end = f->cases +=
            tr_min64(tr_dtype_combinations(f->cell[i].op), MAX_COMBINATIONS);
    if (!f->cases)
        f->cases = (int64_t)CASES_A_CELL * f->cells;
    return TR_OK;
}

static void read_options(fuzzer *f, int argc, char **argv)
{
    static const struct option options[] = {TR_HARNESS_OPTIONS,      {"scenario", 1, NULL, 's'},
                                            {"cases", 1, NULL, 'n'}, {"seed", 1, NULL, 'r'},
                                            {"size", 1, NULL, 'z'},  {"dtype", 1, NULL, 'y'},
                                            {"print", 0, NULL, 'p'}, {0}};
    static const char *const dtype_names[] = {"f32", "f16", "bf16", NULL};
    static const tr_dtype dtypes[] = {TR_F32, TR_F16, TR_BF16};
    f->dtype = TR_F32;
    for (int option; (option = tr_next_option(argc, argv, options)) != -1;) {
        tr_harness_option(&f->harness, option);
        if (option == 's')
            f->scenarios |= 1U << tr_choice_option("scenario", tr_scenario_names);
        if (option == 'n')
            f->cases = tr_integer_option("cases", 1, (int64_t)1 << 40);
        if (option == 'r')
            f->seed = (uint64_t)tr_integer_option("seed", 0, INT64_MAX);
        if (option == 'z')
            f->size = tr_integer_option("size", 1, MAX_SIZE);
        if (option == 'y')
            f->dtype = dtypes[tr_choice_option("dtype", dtype_names)];
        f->prints |= option == 'p';
    }
    const unsigned typical = 1U << TR_NORMAL | 1U << TR_NON_CONTIG;
    if (!f->scenarios)
        f->scenarios = f->size ? typical : ~0U;
}

static int fuzz(int argc, char **argv)
{
    // Static, so that a leak checker in a worker can reach what it inherited.
    static fuzzer f;
    tr_harness_init(&f.harness, "fuzz", tr_scenario_names);
    f.harness.findings = "toprope-findings";
    read_options(&f, argc, argv);
    f.cell = tr_zeroed((size_t)tr_op_count * TR_SCENARIO_COUNT, sizeof *f.cell);
    f.finding = tr_zeroed(MAX_FINDINGS, sizeof *f.finding);
    tr_status status = list_cells(&f, argc - optind, argv + optind);
    if (status == TR_OK && f.prints)
        status = print_cases(&f);
    else if (status == TR_OK)
        status = tr_harness_run(&f.harness, (tr_case_batch){f.cases, &f, make, take, true});
    if (status != TR_OK)
        tr_complain_of_cause();
    report_findings(&f);
    free(f.cell);
    free(f.finding);
    return tr_harness_finish(&f.harness, status != TR_OK);
}

TR_COMMAND(
    fuzz, "Make random calls, and shrink those that fail",
    "[OP...] [OPTION...]\n\n"
    "  --scenario S       normal, dtypes, non_contig, multithread, boundary or invalid;\n"
    "                     may be repeated (default: all)\n"
    "  --cases N          in all (default: 200 for each operator and scenario; for dtypes\n"
    "                     alone, every combination)\n"
    "  --seed N           the same seed gives the same cases (default 0)\n"
    "  --size N           draw calls as programs make them, of about N elements, in the\n"
    "                     normal and non_contig scenarios\n"
    "  --dtype D          of those calls: f32 (default), f16 or bf16, or the nearest allowed\n"
    "  --findings DIR     where each finding's files go (default toprope-findings)\n"
    "  --print            print the cases as JSON lines, and run none\n" TR_HARNESS_USAGE,
    fuzz)
