// Random graphs must give the very bits that their nodes give one by one.
#include "core/element.h"
#include "graph/forms.h"
#include "runtime/device.h"
#include "support/random.h"

#include <stdio.h>
#include <stdlib.h>

enum { GRAPHS = 150, MAX_VALUES = 160, MAX_NODES = 45 };

typedef struct {
    rng rng;
    toprope_graph *graph;
    int64_t dims[3];
    bool is_plain;                    // all f32
    toprope_tensor value[MAX_VALUES]; // in host memory
    char name[MAX_VALUES][8];
    int values, feeds;
    toprope_tensor feed[MAX_VALUES];
} drawing;

static int keep(drawing *d, toprope_tensor value)
{
    assert_ok(toprope_measure(&value));
    value.data = calloc(1, value.bytes + 1);
    d->value[d->values] = value;
    snprintf(d->name[d->values], sizeof d->name[0], "%d", d->values % MAX_VALUES);
    return d->values++;
}

// A feed or a constant: a scalar, or of a shape that broadcasts to the graph's.
static int draw_leaf(drawing *d, aclDataType dtype, bool is_whole)
{
    toprope_tensor form = {.dtype = dtype, .rank = is_whole || one_in(&d->rng, 2) ? 3 : 0};
    for (int axis = 0; axis < form.rank; axis++)
        form.dims[axis] = is_whole || !one_in(&d->rng, 3) ? d->dims[axis] : 1;
    int leaf = keep(d, form);
    toprope_tensor *t = &d->value[leaf];
    for (size_t at = 0; at < t->bytes; at += aclDataTypeSize(dtype))
        tr_write(tr_dtype_from_acl(dtype), (char *)t->data + at, tr_real(3 * random_real(&d->rng)));
    if (!is_whole && one_in(&d->rng, 2)) {
        assert_ok(toprope_graph_add_constant(d->graph, d->name[leaf], t));
    } else {
        assert_ok(toprope_graph_add_input(d->graph, d->name[leaf], t));
        d->feed[d->feeds++] = *t;
    }
    return leaf;
}

// Adds the node, and works out its value in a graph of its own.
static int add_node(drawing *d, const char *op, const int *in, int count, toprope_attr attr)
{
    toprope_graph *alone = new_graph();
    const char *own[] = {"a", "b"};
    const char *sources[2];
    toprope_tensor feeds[2];
    for (int i = 0; i < count; i++) {
        sources[i] = d->name[in[i]];
        feeds[i] = d->value[in[i]];
        assert_ok(toprope_graph_add_input(alone, own[i], ANYTHING));
    }
    assert_ok(toprope_graph_add_node(alone, "y", op, own, count, &attr, attr.name != NULL));
    assert_ok(toprope_graph_add_output(alone, "y"));
    toprope_tensor form;
    assert_ok(toprope_graph_infer(alone, feeds, count, &form, 1));
    int node = keep(d, form);
    assert_ok(toprope_graph_run_on_host(alone, feeds, count, &d->value[node], 1));
    assert_ok(toprope_graph_destroy(alone));
    assert_ok(toprope_graph_add_node(d->graph, d->name[node], op, sources, count, &attr,
                                     attr.name != NULL));
    return node;
}

// Operators with scalar arguments, or with plans of several steps over parts of their tensors.
static int draw_composite(drawing *d, int in)
{
    static const struct {
        const char *op;
        toprope_attr attr;
    } choices[] = {
        {"aclnnTanh", {0}},
        {"aclnnElu", {0}},
        {"aclnnSoftplus", {0}},
        {"aclnnMuls", {"other", TOPROPE_ATTR_REAL, .real = 0.1}},
        {"aclnnClampMin", {"min", .integer = -1}},
        {"aclnnSoftmax", {"dim", .integer = 1}},
        {"aclnnTril", {0}},
    };
    int64_t pick = random_in(&d->rng, 0, TR_COUNT_OF(choices) - 1);
    return add_node(d, choices[pick].op, &in, 1, choices[pick].attr);
}

static bool suits_composites(const toprope_tensor *t)
{
    return t->rank == 3 &&
           (t->dtype == ACL_FLOAT || t->dtype == ACL_FLOAT16 || t->dtype == ACL_BF16);
}

static int draw_node(drawing *d, int last)
{
    static const char *const ops[] = {"Add", "Sub", "Mul", "MulNoNan", "aclnnAdd", "aclnnDiv"};
    static const aclDataType dtypes[] = {ACL_FLOAT, ACL_FLOAT16, ACL_BF16,     ACL_DOUBLE,
                                         ACL_INT8,  ACL_INT64,   ACL_COMPLEX64};
    rng *r = &d->rng;
    int in[2] = {one_in(r, 6) ? (int)random_in(r, 0, d->values - 1) : last,
                 (int)random_in(r, 0, d->values - 1)};
    if (!d->is_plain && one_in(r, 8))
        return add_node(d, "Cast", in, 1,
                        (toprope_attr){"dst_type", .integer = RANDOM_PICK(r, dtypes)});
    if (!d->is_plain && suits_composites(&d->value[in[0]]) && one_in(r, 3))
        return draw_composite(d, in[0]);
    if (one_in(r, 12))
        return add_node(d, "Identity", in, 1, (toprope_attr){0});
    if (one_in(r, 20))
        return add_node(d, "aclnnCumsumV2", in, 1, (toprope_attr){"dim", .integer = -1});
    const char *op = RANDOM_PICK(r, ops);
    aclDataType dtype = d->value[in[0]].dtype;
    if (one_in(r, 3) || (d->value[in[1]].dtype != dtype && op[0] != 'a'))
        in[1] = draw_leaf(d, dtype, false);
    return add_node(d, op, in, 2, (toprope_attr){0});
}

// Which of two NaNs an addition keeps may differ between the loops for whole and repeated operands.
static void assert_same(const toprope_tensor *got, const toprope_tensor *expected)
{
    tr_dtype dtype = expected->dtype == ACL_COMPLEX64 ? TR_F32 : tr_dtype_from_acl(expected->dtype);
    size_t size = (size_t)tr_dtype_size(dtype);
    for (size_t at = 0; at < expected->bytes; at += size) {
        const char *a = (const char *)got->data + at;
        const char *b = (const char *)expected->data + at;
        if (memcmp(a, b, size) != 0)
            assert_true(__builtin_isnan(tr_read(dtype, a).re) &&
                        __builtin_isnan(tr_read(dtype, b).re));
    }
}

// Returns the steps that fusion saved.
static int64_t check_graph(uint64_t seed, int64_t longest)
{
    static drawing d;
    d = (drawing){.rng = {seed}, .graph = new_graph(), .is_plain = seed % 2};
    for (int axis = 0; axis < 3; axis++)
        d.dims[axis] = random_in(&d.rng, 1, axis == (int)(seed % 3) ? longest : 4);
    int nodes = (int)random_in(&d.rng, 2, MAX_NODES);
    int output[MAX_NODES];
    toprope_tensor result[MAX_NODES];
    int outputs = 0;
    for (int i = 0, last = draw_leaf(&d, ACL_FLOAT, true); i < nodes; i++) {
        last = draw_node(&d, last);
        if (i < nodes - 1 && !one_in(&d.rng, 6))
            continue;
        assert_ok(toprope_graph_add_output(d.graph, d.name[last]));
        result[outputs] = d.value[last];
        result[outputs].data = malloc(d.value[last].bytes);
        output[outputs++] = last;
    }
    // The last result overwrites the first feed, where it fits.
    void *own = result[outputs - 1].data;
    if (d.feed[0].bytes >= result[outputs - 1].bytes)
        result[outputs - 1].data = d.feed[0].data;
    assert_ok(toprope_graph_run_on_host(d.graph, d.feed, d.feeds, result, outputs));
    for (int i = 0; i < outputs; i++) {
        assert_same(&result[i], &d.value[output[i]]);
        free(i == outputs - 1 ? own : result[i].data);
    }
    toprope_graph_stats stats;
    assert_ok(toprope_graph_compile(d.graph, d.feed, d.feeds, &stats));
    for (int i = 0; i < d.values; i++)
        free(d.value[i].data);
    assert_ok(toprope_graph_destroy(d.graph));
    return nodes - stats.steps;
}

static void fused_graphs_keep_their_bits(void **state)
{
    (void)state;
    for (int variant = 0; use_cpu_variant(variant); variant++) {
        int64_t saved = 0;
        for (int i = 0; i < GRAPHS; i++)
            saved += check_graph((uint64_t)variant * GRAPHS + i, 1500);
        assert_true(saved > (int64_t)GRAPHS * MAX_NODES / 4);
    }
}

static void so_they_do_on_the_reference(void **state)
{
    (void)state;
    assert_ok(tr_use_backend("reference"));
    for (int i = 0; i < GRAPHS; i++)
        check_graph(i, 9);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(fused_graphs_keep_their_bits),
                                       cmocka_unit_test(so_they_do_on_the_reference)};
    return cmocka_run_group_tests(tests, open_device, close_device);
}
