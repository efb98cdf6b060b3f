// An operator as the one node of a graph, through toprope's own C API.
#include "judge/execute.h"
#include "judge/route.h"

#include "toprope/graph.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    const tr_attempt *call;
    toprope_graph *graph;
    const char *source[TR_MAX_PARAMS];
    toprope_attr attr[TR_MAX_PARAMS];
    toprope_tensor feed[TR_MAX_PARAMS], result[TR_MAX_PARAMS];
    int sources, attrs, feeds, results;
} builder;

static toprope_tensor tensor_of(const tr_attempt *call, const tr_operand *operand)
{
    const tr_tensor_spec *spec = operand->spec;
    toprope_tensor tensor = {.dtype = tr_dtype_to_acl(spec->dtype),
                             .rank = spec->rank,
                             .data = call->device[operand->storage],
                             .bytes = (size_t)operand->bytes};
    memcpy(tensor.dims, spec->shape, sizeof tensor.dims);
    return tensor;
}

static toprope_attr attribute_of(const tr_attempt *call, int param)
{
    const char *name = call->scene->c->op->param[param].name;
    tr_spec spec;
    switch (tr_as_attribute(call->scene->c, param, &spec)) {
    case TR_PARAM_REAL:
        return (toprope_attr){name, TOPROPE_ATTR_REAL, .real = spec.real};
    case TR_PARAM_STRING:
        return (toprope_attr){name, TOPROPE_ATTR_STRING, .string = spec.string};
    case TR_PARAM_INTS:
        return (toprope_attr){name, TOPROPE_ATTR_INTS, .ints = spec.ints.value,
                              .count = (size_t)spec.ints.count};
    case TR_PARAM_FLOATS:
        return (toprope_attr){name, TOPROPE_ATTR_FLOATS, .floats = spec.floats.value,
                              .count = (size_t)spec.floats.count};
    case TR_PARAM_DTYPE:
        return (toprope_attr){name, TOPROPE_ATTR_INT, .integer = call->value[param].integer};
    default:
        return (toprope_attr){name, TOPROPE_ATTR_INT, .integer = spec.integer};
    }
}

static aclError add_argument(builder *b, int index)
{
    const tr_scene *scene = b->call->scene;
    const tr_param *param = &scene->c->op->param[index];
    bool is_given = scene->c->spec[index].state == TR_GIVEN;
    if (!tr_is_tensor(param->kind) && is_given)
        b->attr[b->attrs++] = attribute_of(b->call, index);
    if (tr_is_tensor(param->kind) && param->kind != TR_PARAM_OUT)
        b->source[b->sources++] = is_given ? param->name : NULL;
    if (!tr_is_tensor(param->kind) || !is_given)
        return ACL_SUCCESS;

    const tr_operand *operand = &scene->operand[scene->first_operand[index]];
    toprope_tensor tensor = tensor_of(b->call, operand);
    if (param->kind == TR_PARAM_OUT) {
        char source[32];
        snprintf(source, sizeof source, "node:%d", tr_output_place(scene->c->op, index));
        b->result[b->results++] = tensor;
        return toprope_graph_add_output(b->graph, source);
    }
    if (tr_is_on_host(scene, operand)) {
        tensor.data = operand->input;
        return toprope_graph_add_constant(b->graph, param->name, &tensor);
    }
    b->feed[b->feeds++] = tensor;
    return toprope_graph_add_input(b->graph, param->name, &tensor);
}

// A graph infers its results, so the check of what the case says of them is made here.
static aclError check_results(builder *b)
{
    toprope_tensor inferred[TR_MAX_PARAMS];
    TR_TRY(toprope_graph_infer(b->graph, b->feed, b->feeds, inferred, b->results));
    for (int i = 0; i < b->results; i++) {
        const toprope_tensor *stated = &b->result[i];
        if (inferred[i].dtype != stated->dtype || inferred[i].rank != stated->rank ||
            memcmp(inferred[i].dims, stated->dims, (size_t)stated->rank * sizeof(int64_t)) != 0)
            return tr_fail(TR_INVALID, b->call->scene->c->op->name,
                           "the graph infers another dtype or shape for output %d", i);
    }
    return ACL_SUCCESS;
}

static aclError build_and_run(builder *b)
{
    const tr_op *op = b->call->scene->c->op;
    TR_TRY(toprope_graph_create("case", &b->graph));
    for (int i = 0; i < op->params; i++)
        TR_TRY(add_argument(b, i));
    TR_TRY(toprope_graph_add_node(b->graph, "node", op->name, b->source, b->sources, b->attr,
                                  b->attrs));
    TR_TRY(check_results(b));
    return toprope_graph_run(b->graph, b->feed, b->feeds, b->result, b->results, b->call->stream);
}

void tr_call_graph(const tr_attempt *call)
{
    builder b = {.call = call};
    tr_enter_stage(TR_STAGE_EXECUTION);
    tr_note_status(call, "the graph", build_and_run(&b));
    tr_finish_call(call);
    toprope_graph_destroy(b.graph);
}
