#include "plan/steps/reduce.h"

#include "plan/kinds.h"
#include "plan/steps/map.h"

enum {
    CACHED_PIECE = 4096, // one that is converted, searched twice or added up in f32
    DIRECT_PIECE = 16 << 10,
    WIDEST_COLUMNS = 2048,
    FEW_GROUPS = 32,
    MOST_PARTS = 64,
    PART_POINTS = 32 << 10, // the least in a block of split lines
    PART_LINE_BYTES = 512,  // the least of each line, so that the parts' totals are small beside it
    COST_PER_ELEMENT = 2,
};

static double value_of_nothing(tr_reduction reduction)
{
    switch (reduction) {
    case TR_REDUCE_MEAN:
    case TR_REDUCE_VARIANCE:
    case TR_REDUCE_DEVIATION:
        return __builtin_nan("");
    case TR_REDUCE_LOG_SUM_EXP:
        return -__builtin_inf();
    default:
        return reduction == TR_REDUCE_PRODUCT || reduction == TR_REDUCE_MIN;
    }
}

static tr_status add_reduce(tr_plan *p, tr_step_spec spec, tr_reduce_params reduce)
{
    if (tr_count(spec.operand[TR_REDUCED_IN]) == 0) {
        for (int i = 0; i < TR_REDUCED_IN; i++)
            if (spec.operand[i])
                TR_TRY(tr_fill(p, spec.operand[i], tr_real(value_of_nothing(reduce.reduction))));
        return TR_OK;
    }
    spec.kind = TR_STEP_REDUCE;
    spec.outputs = TR_REDUCED_IN;
    spec.params = &reduce;
    spec.params_size = sizeof reduce;
    return tr_add_step(p, &spec);
}

tr_status tr_reduce_pair(tr_plan *p, const tr_view *out, const tr_view *second, const tr_view *in,
                         tr_reduce_params reduce)
{
    return add_reduce(p, (tr_step_spec){.operands = TR_REDUCED_OTHER, .operand = {out, second, in}},
                      reduce);
}

tr_status tr_reduce(tr_plan *p, const tr_view *out, const tr_view *in, tr_reduce_params reduce)
{
    return tr_reduce_pair(p, out, NULL, in, reduce);
}

// `given`, or else the constant `idle`, with the shape of `in`.
static tr_status expand_term(tr_plan *p, const tr_view *given, double idle, tr_dtype dtype,
                             const tr_view *in, tr_view *term)
{
    tr_view constant;
    if (!given)
        TR_TRY(tr_scalar(p, dtype, tr_real(idle), &constant));
    *term = tr_expand(given ? given : &constant, in);
    return TR_OK;
}

tr_status tr_reduce_dot(tr_plan *p, const tr_view *out, const tr_view *sum_of_in,
                        tr_dot_terms terms, unsigned axes)
{
    tr_dtype dtype = tr_compute_dtype(tr_promote(terms.in->dtype, terms.other->dtype));
    tr_view other = tr_expand(terms.other, terms.in);
    tr_view center;
    tr_view scale;
    TR_TRY(expand_term(p, terms.center, 0, dtype, terms.in, &center));
    TR_TRY(expand_term(p, terms.scale, 1, dtype, terms.in, &scale));
    return add_reduce(
        p,
        (tr_step_spec){.operands = TR_REDUCED_OPERANDS,
                       .operand = {out, sum_of_in, terms.in, &other, &center, &scale}},
        (tr_reduce_params){.reduction = TR_REDUCE_DOT, .axes = axes, .dtype = dtype});
}

tr_status tr_reduce_distance(tr_plan *p, const tr_view *out, const tr_view *in,
                             const tr_view *other, unsigned axes, double order)
{
    return add_reduce(
        p, (tr_step_spec){.operands = TR_REDUCED_CENTER, .operand = {out, NULL, in, other}},
        (tr_reduce_params){TR_REDUCE_DISTANCE, axes, tr_compute_dtype(in->dtype), {order}});
}

// Whether a piece is read once, where it lies, and its length has no bearing on accuracy.
static bool is_direct(const tr_step *step)
{
    const unsigned simple = 1U << TR_REDUCE_SUM | 1U << TR_REDUCE_MEAN | 1U << TR_REDUCE_NORM |
                            1U << TR_REDUCE_MAX | 1U << TR_REDUCE_MIN;
    const tr_reduce_params *reduce = step->params;
    return (simple >> reduce->reduction & 1) &&
           reduce->dtype == step->operand[TR_REDUCED_IN].dtype &&
           tr_dtype_in(reduce->dtype, TR_SET(TR_BOOL) | TR_SET(TR_F32) | TR_SET(TR_F64));
}

static tr_line_spec spec_of(const tr_step *step)
{
    const tr_reduce_params *reduce = step->params;
    return (tr_line_spec){.axes = reduce->axes,
                          .leader = TR_REDUCED_IN,
                          .keeps_order = tr_finds_place(reduce->reduction),
                          .most_points = is_direct(step) ? DIRECT_PIECE : CACHED_PIECE,
                          .most_lines = WIDEST_COLUMNS};
}

void tr_reduce_lines(tr_lines *lines, const tr_step *step, const tr_tiling *tiling)
{
    tr_line_spec spec = spec_of(step);
    tr_nest nest = tiling->nest;
    nest.rank -= tiling->variant == TR_REDUCE_SPLIT_LINES;
    tr_lines_of(lines, &nest, step, &spec);
}

static int64_t count_parts(const tr_nest *nest, const tr_lines *lines, int64_t size)
{
    int64_t count = nest->shape[nest->rank - 1];
    int64_t groups = tr_nest_count(nest) / count * tr_ceil_div(count, lines->width);
    if (groups >= FEW_GROUPS)
        return 1;
    int64_t length = tr_max64(PART_POINTS / lines->width, PART_LINE_BYTES / size);
    return tr_min64(tr_min64(MOST_PARTS / groups, lines->pieces.blocks), lines->length / length);
}

static void split_lines(tr_tiling *tiling, int64_t pieces, int64_t parts)
{
    tr_nest *nest = &tiling->nest;
    int loop = nest->rank++;
    nest->shape[loop] = pieces;
    for (int i = 0; i < nest->operands; i++)
        nest->stride[i][loop] = 0;
    tiling->tile[loop] = tr_ceil_div(pieces, parts);
    tiling->variant = TR_REDUCE_SPLIT_LINES;
}

// A strip narrower than a few vectors takes as long as a whole one.
static int64_t columns_in_block(const tr_tiling *tiling, int64_t most)
{
    const int64_t strip = 32;
    return tr_min64(tr_round_up(tr_block_points(tiling, most), strip), most);
}

void tr_tile_reduce(const tr_step *step, int cores, tr_tiling *tiling)
{
    static const char *const names[2][2] = {{"rows", "columns"}, {"split rows", "split columns"}};
    tr_line_spec spec = spec_of(step);
    tr_nest *nest = &tiling->nest;
    tr_lines lines;
    tr_nest_lines(nest, step, &spec);
    tr_lines_of(&lines, nest, step, &spec);
    const tr_view *in = &step->operand[TR_REDUCED_IN];
    tr_tiling_begin(tiling, cores, tr_capped_mul(tr_count(in), COST_PER_ELEMENT));
    int inner = nest->rank - 1;
    int64_t parts = count_parts(nest, &lines, tr_dtype_size(in->dtype));
    tiling->tile[inner] = lines.width;
    if (parts > 1)
        split_lines(tiling, lines.pieces.blocks, parts);
    else if (lines.is_across)
        tr_grow_tile(tiling, inner, inner, columns_in_block(tiling, lines.width));
    tiling->kernel = names[parts > 1][lines.is_across];
    tiling->scratch = TR_REDUCE_ARRAYS * tr_line_values_bytes(&lines) +
                      TR_REDUCE_BUFFERS * tr_piece_bytes(&lines);
    tr_tiling_end(tiling);
}
