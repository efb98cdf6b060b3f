// toprope explain: a call's outputs, steps and blocks, worked out from its shapes alone.
#include "command.h"

#include "backend/cpu/pool.h"
#include "case/json.h"
#include "plan/fuse.h"
#include "plan/kinds.h"
#include "plan/steps/map.h"
#include "plan/summary.h"
#include "runtime/launch.h"

#include <inttypes.h>
#include <stdio.h>

static const char usage[] = "[--cores N] [--json] OPERATOR ARGUMENT...\n"
                            "\n"
                            "  --cores N   plan for N cores, not this machine's\n"
                            "  --json      print one JSON object\n"
                            "\n"
                            "  toprope explain Cumsum 'x=i32[105,2239]' axis=1\n"
                            "\n"
                            "Exits with 1 if the call is refused.\n";

static int outputs_in(const tr_case *c, int param)
{
    return tr_is_output(c->op->param[param].kind) ? c->spec[param].tensors : 0;
}

static const char *function_of(const tr_step *step)
{
    return step->kind == TR_STEP_MAP ? tr_fns[((const tr_map_params *)step->params)->fn].name
                                     : NULL;
}

static int64_t temporary_bytes(const tr_plan *p)
{
    int64_t bytes = 0;
    for (int i = 0; i < p->slots; i++)
        if (p->slot[i]->kind == TR_SLOT_TEMPORARY && tr_is_used(p->slot[i]))
            bytes += tr_min64(p->slot[i]->span.end, INT64_MAX - bytes);
    return bytes;
}

static void print_extents(const char *before, const int64_t *extent, int rank, const char *after)
{
    tr_buffer text = {0};
    tr_print_integers(&text, extent, rank);
    printf("%s%s%s", before, text.text, after);
    tr_buffer_release(&text);
}

static void print_step(const tr_step *step, int number, int cores)
{
    toprope_step s = tr_summarise(step, cores);
    const char *function = function_of(step);
    printf("step %d: %s%s%s\n", number, s.kind, function ? " " : "", function ? function : "");
    printf("  kernel       %s\n", s.kernel);
    print_extents("  merged axes  ", s.loops, s.rank, "");
    if (s.unit > 1)
        printf(", with %" PRId64 " elements at each point", s.unit);
    printf("\n  blocks       %" PRId64 " on %d thread%s\n", s.blocks, s.threads,
           s.threads == 1 ? "" : "s");
    print_extents("  full block   ", s.full, s.rank, "\n");
    print_extents("  tail block   ", s.tail, s.rank, "\n");
    printf("  scratch      %" PRId64 " bytes for each thread\n", s.scratch_bytes);
}

static void print_plan(tr_case *c, const tr_plan *p, int cores)
{
    printf("%s on %d core%s\n", c->op->name, cores, cores == 1 ? "" : "s");
    for (int i = 0; i < c->op->params; i++) {
        for (int member = 0; member < outputs_in(c, i); member++) {
            const tr_tensor_spec *out = &c->spec[i].tensor[member];
            printf("output %s: ", tr_tensor_name(c, i, member));
            print_extents(tr_dtype_name(out->dtype), out->shape, out->rank, "\n");
        }
    }
    if (!p->first)
        puts("no steps: there is nothing to compute");
    int number = 1;
    for (const tr_step *step = p->first; step; step = step->next)
        print_step(step, number++, cores);
    if (temporary_bytes(p))
        printf("intermediates: %" PRId64 " bytes\n", temporary_bytes(p));
}

static cJSON *step_json(const tr_step *step, int cores)
{
    toprope_step s = tr_summarise(step, cores);
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "kind", s.kind);
    if (function_of(step))
        cJSON_AddStringToObject(json, "function", function_of(step));
    cJSON_AddStringToObject(json, "kernel", s.kernel);
    tr_add_json_integers(json, "merged_axes", s.loops, s.rank);
    tr_add_json_integer(json, "unit", s.unit);
    tr_add_json_integer(json, "blocks", s.blocks);
    tr_add_json_integer(json, "threads", s.threads);
    tr_add_json_integers(json, "full", s.full, s.rank);
    tr_add_json_integers(json, "tail", s.tail, s.rank);
    tr_add_json_integer(json, "scratch_bytes", s.scratch_bytes);
    return json;
}

static void add_plan(cJSON *json, tr_case *c, const tr_plan *p, int cores)
{
    cJSON *outputs = cJSON_AddObjectToObject(json, "outputs");
    for (int i = 0; i < c->op->params; i++) {
        for (int member = 0; member < outputs_in(c, i); member++) {
            const tr_tensor_spec *out = &c->spec[i].tensor[member];
            cJSON *output = cJSON_AddObjectToObject(outputs, tr_tensor_name(c, i, member));
            cJSON_AddStringToObject(output, "dtype", tr_dtype_name(out->dtype));
            tr_add_json_integers(output, "shape", out->shape, out->rank);
        }
    }
    cJSON *steps = cJSON_AddArrayToObject(json, "steps");
    for (const tr_step *step = p->first; step; step = step->next)
        cJSON_AddItemToArray(steps, step_json(step, cores));
    tr_add_json_integer(json, "intermediate_bytes", temporary_bytes(p));
}

static void print_json(tr_case *c, const tr_plan *p, tr_status status, int cores)
{
    cJSON *json = cJSON_CreateObject();
    cJSON_AddStringToObject(json, "operator", c->op->name);
    tr_add_json_integer(json, "cores", cores);
    tr_add_json_integer(json, "status", status);
    if (status == TR_OK)
        add_plan(json, c, p, cores);
    else
        cJSON_AddStringToObject(json, "cause", tr_last_cause());
    char *text = cJSON_PrintUnformatted(json);
    puts(text);
    cJSON_free(text);
    cJSON_Delete(json);
}

// The plan as a call runs it. There is one to release only if this succeeds.
static tr_status plan_as_run(tr_case *c, tr_plan *p)
{
    TR_TRY(tr_case_plan(c, p));
    tr_status status = tr_fuse_call(p);
    if (status != TR_OK)
        tr_plan_release(p);
    return status;
}

static int explain(int argc, char **argv)
{
    static const struct option options[] = {
        {"cores", required_argument, NULL, 'c'}, {"json", no_argument, NULL, 'j'}, {0}};
    int cores = tr_pool_threads();
    bool wants_json = false;
    for (int option; (option = tr_next_option(argc, argv, options)) != -1;) {
        if (option == 'c')
            cores = (int)tr_integer_option("cores", 1, TR_MAX_THREADS);
        else
            wants_json = true;
    }
    if (optind == argc)
        return tr_complain("name an operator; `toprope ops` lists them");
    tr_case c;
    if (tr_parse_call(&c, argc - optind, argv + optind) != TR_OK)
        return tr_complain_of_cause();

    tr_plan plan;
    tr_status status = plan_as_run(&c, &plan);
    if (wants_json)
        print_json(&c, &plan, status, cores);
    else if (status == TR_OK)
        print_plan(&c, &plan, cores);
    else
        printf("refused with %d: %s\n", status, tr_last_cause());
    if (status == TR_OK)
        tr_plan_release(&plan);
    tr_case_release(&c);
    return status == TR_OK ? TR_EXIT_OK : TR_EXIT_FINDINGS;
}

TR_COMMAND(explain, "Show a call's output shapes, steps and blocks, or why it is refused", usage,
           explain)
