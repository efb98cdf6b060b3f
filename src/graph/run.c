#include "graph/run.h"

#include "graph/cache.h"
#include "ops/form.h"
#include "runtime/device.h"
#include "runtime/fetch.h"
#include "runtime/launch.h"
#include "runtime/regions.h"

typedef struct {
    toprope_graph *g;
    const tr_graph_call *call;
    tr_arena *arena;
    tr_feed *feed;
    void **data; // of the feeds, then of the results
} run;

static bool launches(const run *r)
{
    return r->call->mode == TR_GRAPH_RUN || r->call->mode == TR_GRAPH_RUN_ON_HOST;
}

static tr_status check_count(const run *r, const void *array, int given, int wanted,
                             const char *noun)
{
    if (given != wanted)
        return tr_fail(TR_INVALID, r->g->label, "it got %d %s, but takes %d", given, noun, wanted);
    return given && !array ? tr_fail(TR_NULL_ARGUMENT, r->g->label, "%s is null", noun) : TR_OK;
}

static tr_status read_value(const run *r, const tr_node *input, const void *data, tr_feed *feed)
{
    size_t bytes = tr_dense_bytes(&feed->view);
    if (bytes > TR_MAX_DECIDING_BYTES)
        return tr_fail(TR_INVALID, r->g->label,
                       "feed %s has %zu bytes; a value that decides shapes may have %d",
                       input->label, bytes, TR_MAX_DECIDING_BYTES);
    feed->value = bytes ? data : "";
    bool has_stream = r->call->mode == TR_GRAPH_RUN;
    if (!bytes || (!has_stream && !tr_is_known(data)))
        return TR_OK;
    void *copy = tr_arena_take(r->arena, bytes);
    if (!copy)
        return tr_graph_lacks_memory(r->g);
    feed->value = copy;
    return tr_fetch(copy, data, bytes, has_stream ? &r->call->stream : NULL, r->g->label,
                    input->label);
}

static tr_status bind_feed(const run *r, int i)
{
    const char *who = r->g->label;
    const tr_node *input = &r->g->node[r->g->input[i]];
    const toprope_tensor *given = &r->call->feeds[i];
    TR_TRY(tr_check_form(given, false, who, "feed", input->label));
    tr_view view = tr_describe_form(given).view;
    if (!tr_fits_form(&view, input->form))
        return tr_fail(TR_INVALID, who, "feed %d is %s, but input %s is %s", i,
                       tr_form_text(given).text, input->label, tr_form_text(input->form).text);
    // A scalar has the rank that the graph gave it, whether it comes as [] or as [1].
    if (input->form->rank != TOPROPE_ANY && input->form->rank != view.rank)
        view = (tr_view){.rank = input->form->rank, .shape = {1}, .dtype = view.dtype};
    r->feed[i] = (tr_feed){view, NULL};
    r->data[i] = given->data;
    if (launches(r) || input->decides_shapes)
        TR_TRY(tr_check_buffer(&view, given->data, given->bytes, who, "feed", input->label));
    return input->decides_shapes ? read_value(r, input, given->data, &r->feed[i]) : TR_OK;
}

// Later nodes may read a result, so two that shared memory would spoil each other.
static tr_status check_apart(const run *r, const tr_plan *p, int slot)
{
    uintptr_t first = (uintptr_t)r->data[slot];
    uintptr_t bytes = (uintptr_t)p->slot[slot]->span.end;
    for (int other = r->g->inputs; bytes && other < slot; other++) {
        uintptr_t other_bytes = (uintptr_t)p->slot[other]->span.end;
        uintptr_t ahead = (uintptr_t)r->data[other] - first;
        if (other_bytes && (ahead < bytes || -ahead < other_bytes))
            return tr_refuse(p, "results %d (%s) and %d (%s) overlap", other - r->g->inputs,
                             p->slot[other]->name, slot - r->g->inputs, p->slot[slot]->name);
    }
    return TR_OK;
}

static tr_status launch(const run *r, const tr_plan *p)
{
    int arguments = r->g->inputs + r->g->outputs;
    for (int slot = r->g->inputs; slot < arguments; slot++) {
        const toprope_tensor *result = &r->call->results[slot - r->g->inputs];
        TR_TRY(tr_check_buffer(&p->slot[slot]->view, result->data, result->bytes, p->name, "result",
                               p->slot[slot]->name));
        r->data[slot] = result->data;
        TR_TRY(check_apart(r, p, slot));
    }
    if (r->call->mode == TR_GRAPH_RUN)
        return tr_launch(p, r->data, r->call->stream);
    const tr_backend *backend;
    TR_TRY(tr_device_backend(&backend));
    return tr_run_on_host(backend, p, arguments, r->data);
}

static tr_status use_program(const run *r, const tr_program *program)
{
    if (launches(r))
        TR_TRY(launch(r, &program->plan));
    for (int i = 0; i < r->call->result_count; i++) {
        const tr_view *view = &program->plan.slot[r->g->inputs + i]->view;
        tr_set_form(&r->call->results[i], view);
        if (!launches(r))
            r->call->results[i].bytes = tr_dense_bytes(view);
    }
    if (r->call->stats)
        *r->call->stats =
            (toprope_graph_stats){program->steps, program->intermediate_bytes, r->g->compilations};
    return TR_OK;
}

static tr_status call_graph(run *r)
{
    toprope_graph *g = r->g;
    TR_TRY(check_count(r, r->call->feeds, r->call->feed_count, g->inputs, "feeds"));
    if (r->call->mode != TR_GRAPH_COMPILE)
        TR_TRY(check_count(r, r->call->results, r->call->result_count, g->outputs, "results"));
    r->feed = tr_arena_take(r->arena, (size_t)g->inputs * sizeof *r->feed);
    r->data = tr_arena_take(r->arena, (size_t)(g->inputs + g->outputs) * sizeof *r->data);
    if (!r->feed || !r->data)
        return tr_graph_lacks_memory(g);
    for (int i = 0; i < g->inputs; i++)
        TR_TRY(bind_feed(r, i));
    tr_program *program;
    TR_TRY(tr_hold_program(g, r->feed, &program));
    tr_status status = use_program(r, program);
    tr_drop_program(program);
    return status;
}

tr_status tr_use_graph(toprope_graph *g, const tr_graph_call *call)
{
    tr_arena arena;
    tr_arena_init(&arena);
    tr_status status = call_graph(&(run){g, call, &arena, NULL, NULL});
    tr_arena_release(&arena);
    return status;
}
