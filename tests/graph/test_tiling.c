// For any shape, up to 2^63 - 1 elements, and any number of cores, a call is refused or its blocks
// cover the output exactly once. Every row of the table is tried, with no data.
#include "backend/cpu/pool.h"
#include "graph/forms.h"
#include "graph/program.h"
#include "ops/form.h"
#include "plan/kinds.h"
#include "plan/overlap.h"
#include "plan/tiling.h"
#include "support/layout.h"

enum { CALLS_PER_OPERATOR = 3000, CHAINS = 3000, BLOCKS_SAMPLED = 4 };

static int64_t steps_seen[TR_STEP_KIND_COUNT], huge_steps_seen[TR_STEP_KIND_COUNT];
static const char *current;
#define CHECK(condition) ((condition) ? (void)0 : report(step, #condition))

static void report(const tr_step *step, const char *condition)
{
    for (int i = 0; i < step->operands; i++)
        print_error("  %s\n", view_text(&step->operand[i]).text);
    fail_msg("%s, %s step: %s does not hold", current, tr_step_name(step->kind), condition);
}

// Around powers of two, and often all that the other extents leave.
static tr_view draw_shape(rng *r, tr_dtype dtype)
{
    tr_view view = {.rank = (int)random_in(r, 0, one_in(r, 4) ? TR_MAX_RANK : 4), .dtype = dtype};
    int64_t room = (INT64_MAX / tr_dtype_size(dtype)) >> (one_in(r, 2) ? 0 : random_in(r, 0, 58));
    for (int k = 0, first = (int)random_in(r, 0, TR_MAX_RANK); k < view.rank; k++) {
        int64_t near = ((int64_t)1 << random_in(r, 0, one_in(r, 3) ? 62 : 8)) + random_in(r, -1, 1);
        int64_t extent = k == view.rank - 1 && one_in(r, 2) ? room : tr_min64(near, room);
        view.shape[(first + k) % view.rank] = extent;
        room /= tr_max64(extent, 1);
    }
    return view;
}

// A shape that operators often want beside `base`.
static tr_view draw_relative(rng *r, tr_view base)
{
    if (one_in(r, 2))
        return base;
    if (base.rank > 1 && one_in(r, 3))
        return tr_swap_axes(&base, base.rank - 2, base.rank - 1);
    for (int dropped = one_in(r, 2) ? base.rank - 1 : 0; dropped > 0; dropped--)
        base = tr_drop_axis(&base, 0);
    for (int axis = 0; axis < base.rank; axis++)
        if (one_in(r, 3))
            base.shape[axis] = 1;
    return base;
}

static tr_dtype draw_dtype(rng *r, tr_dtype_set allowed, tr_dtype preferred)
{
    while (!tr_dtype_in(preferred, allowed))
        preferred = (tr_dtype)random_in(r, 0, TR_DTYPE_COUNT - 1);
    return preferred;
}

static aclTensor draw_tensor(rng *r, const tr_param *param, tr_view view)
{
    static int64_t zero;
    if (param->is_optional && (param->is_unsupported || one_in(r, 2)))
        return tr_absent();
    view.dtype = draw_dtype(r, param->dtypes, view.dtype);
    view.rank = param->kind == TR_PARAM_VALUE ? 0 : view.rank;
    int a = (int)random_in(r, 0, tr_max64(view.rank - 1, 0));
    int b = one_in(r, 3) ? (int)random_in(r, 0, a) : a;
    view = tr_swap_axes(&view, a, b);
    tr_make_dense(&view);
    view = tr_swap_axes(&view, a, b);
    aclTensor tensor = tr_describe(&view, &zero);
    tensor.on_host = param->kind == TR_PARAM_VALUE;
    return tensor;
}

static void check_blocks(rng *r, const tr_step *step, const tr_tiling *tiling)
{
    const tr_nest *nest = &tiling->nest;
    int64_t blocks = 1;
    for (int loop = 0; loop < nest->rank; loop++) {
        CHECK(nest->shape[loop] >= 1 && tiling->tile[loop] >= 1);
        CHECK(!__builtin_mul_overflow(blocks, (nest->shape[loop] - 1) / tiling->tile[loop] + 1,
                                      &blocks));
    }
    CHECK(tiling->blocks == blocks);
    for (int k = 0; k < BLOCKS_SAMPLED; k++) {
        int64_t index = k ? random_in(r, 0, blocks - 1) : blocks - 1;
        tr_block block, next;
        tr_block_at(tiling, index, &block);
        int64_t number = 0;
        for (int loop = 0; loop < nest->rank; loop++) {
            int64_t tile = tiling->tile[loop];
            CHECK(block.origin[loop] % tile == 0 && block.origin[loop] < nest->shape[loop]);
            CHECK(block.extent[loop] == tr_min64(tile, nest->shape[loop] - block.origin[loop]));
            number = number * ((nest->shape[loop] - 1) / tile + 1) + block.origin[loop] / tile;
        }
        CHECK(number == index);
        tr_block_next(tiling, &block);
        tr_block_at(tiling, index + 1 == blocks ? 0 : index + 1, &next);
        CHECK(memcmp(block.origin, next.origin, nest->rank * sizeof(int64_t)) == 0);
        CHECK(memcmp(block.offset, next.offset, nest->operands * sizeof(int64_t)) == 0);
    }
}

// The loops that move the output must reach as many distinct places as it has, and no others.
static void check_cover(const tr_step *step, const tr_tiling *tiling)
{
    const tr_view *out = &step->operand[0];
    int64_t size = tr_dtype_size(out->dtype);
    tr_view reached = {.dtype = out->dtype, .offset = out->offset + tiling->nest.start[0] / size};
    for (int loop = 0; loop < tiling->nest.rank; loop++) {
        if (tiling->nest.stride[0][loop] == 0)
            continue;
        reached.shape[reached.rank] = tiling->nest.shape[loop];
        reached.stride[reached.rank++] = tiling->nest.stride[0][loop] / size;
    }
    tr_span whole = {0}, span = {0};
    CHECK(tr_checked_span(out, &whole) && tr_checked_span(&reached, &span));
    CHECK(span.first >= whole.first && span.end <= whole.end);
    CHECK(tr_self_overlap(&reached) != TR_OVERLAPS);
    CHECK(tr_capped_mul(tr_count(&reached), tiling->unit) == tr_count(out));
}

// The blocks of the other kinds divide an input, and all may write any part of the output.
static bool divides_output(tr_step_kind kind)
{
    return kind != TR_STEP_COMPACT && kind != TR_STEP_FIND && kind != TR_STEP_SCATTER &&
           kind != TR_STEP_SORT;
}

static void check_plan(rng *r, const tr_plan *p)
{
    current = p->name;
    for (const tr_step *step = p->first; step; step = step->next) {
        int cores = (int)random_in(r, 1, one_in(r, 2) ? 8 : TR_MAX_THREADS);
        tr_tiling tiling;
        tr_tile(step, cores, &tiling);
        CHECK(tiling.threads >= 1 && tiling.threads <= cores && tiling.scratch >= 0);
        check_blocks(r, step, &tiling);
        if (divides_output(step->kind) && step->operand[0].slot != TR_NO_SLOT)
            check_cover(step, &tiling);
        steps_seen[step->kind]++;
        huge_steps_seen[step->kind] += tr_count(&step->operand[0]) > INT64_MAX / 64;
    }
}

static int draw_attrs(rng *r, const tr_op *op, tr_dtype dtype, toprope_attr *attr)
{
    static const int64_t ints[] = {0, 1, 1, 2, 2, 2, -1};
    bool takes_defaults = one_in(r, 2);
    int count = 0;
    for (const tr_param *param = op->param; param < op->param + op->params; param++) {
        if (!tr_is_attribute(param->kind) || param->kind == TR_PARAM_STRING ||
            param->is_unsupported || (param->fallback && (takes_defaults || one_in(r, 2))))
            continue;
        attr[count++] = (toprope_attr){
            .name = param->name,
            .kind = tr_is_array(param->kind) || param->kind == TR_PARAM_SCALARS ? TOPROPE_ATTR_INTS
                                                                                : TOPROPE_ATTR_INT,
            .integer = param->kind == TR_PARAM_DTYPE ? tr_dtype_to_acl(dtype) : random_in(r, -1, 2),
            .ints = ints + random_in(r, 0, 5),
            .count = (size_t)random_in(r, 1, 2)};
    }
    return count;
}

static void try_call(rng *r, const tr_op *op)
{
    static const tr_dtype dtypes[] = {TR_U8, TR_I32, TR_F16, TR_F32, TR_F32, TR_C128};
    tr_view base =
        draw_shape(r, draw_dtype(r, op->param[0].dtypes | TR_SET(TR_F32), RANDOM_PICK(r, dtypes)));
    int inputs = 0;
    for (int i = 0; i < op->params; i++)
        inputs += tr_is_input(op->param[i].kind);
    tr_call call;
    assert_ok(tr_begin_call(&call, op, inputs, tr_output_count(op)));
    for (int i = 0; i < inputs; i++)
        call.input[i] = draw_tensor(r, call.input_param[i], i ? draw_relative(r, base) : base);
    for (int i = 0; i < call.outputs; i++)
        call.output[i] =
            one_in(r, 4) ? draw_tensor(r, call.output_param[i], base) : tr_describe_form(ANYTHING);
    toprope_attr attr[TR_MAX_PARAMS];
    tr_plan p;
    if (tr_plan_call(&p, &call, attr, draw_attrs(r, op, base.dtype, attr)) != TR_OK)
        return;
    check_plan(r, &p);
    tr_plan_release(&p);
}

static void try_chains(rng *r)
{
    toprope_graph *g = new_graph();
    assert_ok(toprope_graph_add_input(g, "a", ANYTHING));
    assert_ok(toprope_graph_add_input(g, "b", ANYTHING));
    assert_ok(ADD_NODE(g, "sum", "Add", "a", "b"));
    assert_ok(ADD_NODE(g, "product", "Mul", "sum", "a"));
    assert_ok(toprope_graph_add_output(g, "product"));
    for (int i = 0; i < CHAINS; i++) {
        tr_view a = draw_shape(r, one_in(r, 2) ? TR_U8 : TR_F16);
        tr_view b = draw_relative(r, a);
        toprope_tensor feeds[2] = {0};
        tr_set_form(&feeds[0], &a);
        tr_set_form(&feeds[1], &b);
        if (toprope_graph_compile(g, feeds, 2, NULL) == ACL_SUCCESS)
            check_plan(r, &g->programs->plan);
    }
    assert_ok(toprope_graph_destroy(g));
}

static void blocks_cover_the_output_once(void **state)
{
    (void)state;
    tr_set_log_level(TR_LOG_OFF);
    for (const tr_op *op = tr_ops; op < tr_ops + tr_op_count; op++) {
        rng r = {strlen(op->doc)};
        for (int i = 0; i < CALLS_PER_OPERATOR; i++)
            try_call(&r, op);
    }
    try_chains(&(rng){1});
    for (tr_step_kind kind = 0; kind < TR_STEP_KIND_COUNT; kind++)
        print_message("%s: %lld steps, %lld of them near the limit\n", tr_step_name(kind),
                      (long long)steps_seen[kind], (long long)huge_steps_seen[kind]);
    const tr_step_kind reachable[] = {TR_STEP_MAP, TR_STEP_SCAN, TR_STEP_GATHER, TR_STEP_ROPE,
                                      TR_STEP_CHAIN};
    for (size_t i = 0; i < TR_COUNT_OF(reachable); i++)
        assert_true(huge_steps_seen[reachable[i]] > 0);
    assert_true(steps_seen[TR_STEP_FIND] > 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(blocks_cover_the_output_once)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
