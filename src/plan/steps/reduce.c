#include "plan/steps/reduce.h"

#include "plan/kinds.h"
#include "plan/steps/map.h"

enum {
    CACHED_PIECE = 4096, // one that is converted, searched twice or added up in f32
    DIRECT_PIECE = 16 << 10,
    WIDEST_COLUMNS = 1024,
    WIDEST_PAIRS = 2048,
    COLUMN_STRIP = 32, // a narrower one takes as long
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

// Whether a piece is read once, where it lies, and its length has no bearing on accuracy.
static bool is_direct(const tr_step *step)
{
    const unsigned simple = 1U << TR_REDUCE_SUM | 1U << TR_REDUCE_MEAN | 1U << TR_REDUCE_NORM |
                            1U << TR_REDUCE_NANSUM | 1U << TR_REDUCE_PRODUCT | 1U << TR_REDUCE_MAX |
                            1U << TR_REDUCE_MIN | 1U << TR_REDUCE_RANGE;
    const tr_reduce_params *reduce = step->params;
    tr_dtype_set dtypes =
        TR_SET(TR_BOOL) | TR_SET(TR_F32) | TR_SET(TR_F64) |
        (tr_finds_extreme(reduce->reduction) || reduce->reduction == TR_REDUCE_PRODUCT ? TR_HALVES
                                                                                       : 0);
    return (simple >> reduce->reduction & 1) &&
           reduce->dtype == step->operand[TR_REDUCED_IN].dtype &&
           tr_dtype_in(reduce->dtype, dtypes);
}

// Sums in f64 fill a vector with half as many elements.
static bool adds_short_rows(const tr_reduce_params *reduce)
{
    bool adds = reduce->reduction == TR_REDUCE_SUM || reduce->reduction == TR_REDUCE_MEAN ||
                (reduce->reduction == TR_REDUCE_NORM && reduce->order == 2);
    return adds && (reduce->dtype == TR_F32 || reduce->dtype == TR_F64);
}

tr_line_spec tr_reduce_line_spec(const tr_step *step)
{
    const tr_reduce_params *reduce = step->params;
    bool has_pairs = reduce->reduction == TR_REDUCE_VARIANCE ||
                     reduce->reduction == TR_REDUCE_DEVIATION || reduce->reduction == TR_REDUCE_DOT;
    return (tr_line_spec){.axes = reduce->axes,
                          .leader = TR_REDUCED_IN,
                          .keeps_order = tr_finds_place(reduce->reduction),
                          .turns_below = adds_short_rows(reduce) ? TR_NARROWEST_ROW : 0,
                          .most_points = is_direct(step) ? DIRECT_PIECE : CACHED_PIECE,
                          .column_points = has_pairs ? DIRECT_PIECE : 0,
                          .most_lines = has_pairs ? WIDEST_PAIRS : WIDEST_COLUMNS};
}

static int64_t count_parts(const tr_tiling *tiling, const tr_lines *lines, int64_t size)
{
    if (lines->pieces.blocks == 1)
        return 1;
    int64_t groups = 1;
    for (int loop = 0; loop < tiling->nest.rank; loop++)
        groups *= tr_ceil_div(tiling->nest.shape[loop], tiling->tile[loop]);
    if (groups >= FEW_GROUPS)
        return 1;
    int64_t length = tr_max64(PART_POINTS / lines->width, PART_LINE_BYTES / size);
    return tr_min64(tr_min64(MOST_PARTS / groups, lines->pieces.blocks), lines->length / length);
}

static void split_lines(tr_tiling *tiling, const tr_lines *lines, int64_t parts)
{
    int64_t pieces = lines->pieces.blocks;
    tr_nest *nest = &tiling->nest;
    int loop = nest->rank++;
    nest->shape[loop] = pieces;
    for (int i = 0; i < nest->operands; i++)
        nest->stride[i][loop] = 0;
    tiling->tile[loop] = tr_ceil_div(pieces, parts);
    tiling->variant = TR_REDUCE_SPLIT_LINES;
    tiling->kernel = lines->is_across ? "split columns" : "split rows";
}

void tr_tile_reduce(const tr_step *step, int cores, tr_tiling *tiling)
{
    tr_line_spec spec = tr_reduce_line_spec(step);
    tr_lines lines;
    tr_tiling_begin_lines(tiling, &lines, step, &spec, cores, COST_PER_ELEMENT);
    int64_t size = tr_dtype_size(step->operand[TR_REDUCED_IN].dtype);
    int64_t parts = count_parts(tiling, &lines, size);
    if (parts > 1)
        split_lines(tiling, &lines, parts);
    else if (lines.is_across)
        tr_share_groups(tiling, &lines, COLUMN_STRIP);
    tiling->scratch = TR_REDUCE_ARRAYS * tr_line_values_bytes(&lines) +
                      TR_REDUCE_BUFFERS * tr_piece_bytes(&lines);
    tr_tiling_end(tiling);
}
