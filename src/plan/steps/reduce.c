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

tr_status tr_reduce(tr_plan *p, const tr_view *out, const tr_view *in, tr_reduce_params reduce)
{
    if (tr_count(in) == 0)
        return tr_fill(p, out, tr_real(reduce.reduction == TR_REDUCE_MEAN ? __builtin_nan("") : 0));
    return tr_add_step(p, &(tr_step_spec){.kind = TR_STEP_REDUCE,
                                          .outputs = 1,
                                          .operands = 2,
                                          .operand = {out, in},
                                          .params = &reduce,
                                          .params_size = sizeof reduce});
}

static tr_line_spec spec_of(const tr_step *step)
{
    const tr_reduce_params *reduce = step->params;
    bool is_direct = (reduce->dtype == TR_F32 || reduce->dtype == TR_F64) &&
                     reduce->dtype == step->operand[1].dtype &&
                     reduce->reduction != TR_REDUCE_ARGMAX;
    return (tr_line_spec){.axes = reduce->axes,
                          .leader = 1,
                          .keeps_order = reduce->reduction == TR_REDUCE_ARGMAX,
                          .most_points = is_direct ? DIRECT_PIECE : CACHED_PIECE,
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
    nest->stride[0][loop] = nest->stride[1][loop] = 0;
    tiling->tile[loop] = tr_ceil_div(pieces, parts);
    tiling->variant = TR_REDUCE_SPLIT_LINES;
}

void tr_tile_reduce(const tr_step *step, int cores, tr_tiling *tiling)
{
    static const char *const names[2][2] = {{"rows", "columns"}, {"split rows", "split columns"}};
    tr_line_spec spec = spec_of(step);
    tr_nest *nest = &tiling->nest;
    tr_lines lines;
    tr_nest_lines(nest, step, &spec);
    tr_lines_of(&lines, nest, step, &spec);
    tr_tiling_begin(tiling, cores, tr_capped_mul(tr_count(&step->operand[1]), COST_PER_ELEMENT));
    int inner = nest->rank - 1;
    int64_t parts = count_parts(nest, &lines, tr_dtype_size(step->operand[1].dtype));
    tiling->tile[inner] = lines.width;
    if (parts > 1)
        split_lines(tiling, lines.pieces.blocks, parts);
    else if (lines.is_across)
        tr_grow_tile(tiling, inner, inner, tr_block_points(tiling, lines.width));
    tiling->kernel = names[parts > 1][lines.is_across];
    tiling->scratch = TR_REDUCE_ARRAYS * tr_line_values_bytes(&lines) +
                      TR_REDUCE_BUFFERS * tr_piece_bytes(&lines);
    tr_tiling_end(tiling);
}
