#include "plan/steps/scan.h"

#include "plan/kinds.h"
#include "plan/strips.h"

enum {
    NARROWEST_COLUMNS = 8,
    MANY_ROWS = 16,
    TINY_PANEL = 64, // elements: setting the loops up would cost more than running them
    READ_STRIP_BYTES = 256,
    SPLIT_STEPS = 256, // the fewest in a block, and a multiple of every vector's length
    FEW_STRIPS = 4,
    SPLIT_ELEMENTS = 1 << 16,     // a smaller scan is not worth a second pass
    SPLIT_BYTES = 32 << 10,       // in one block of a split scan
    LONG_SPLIT_BYTES = 128 << 10, // where there are many, for longer streams from memory
    MANY_SPLITS = 64,
    BLOCK_BYTES = 64 << 10,
    TINY_BLOCK_BYTES = 4 << 10, // and so its sums fit in their buffer
    IN_ORDER_BYTES = 8 << 20,   // reading so much again costs little, since it is in the cache
    IN_ORDER_STEPS = 16,
    COST_PER_ELEMENT = 16,
};

tr_status tr_scan(tr_plan *p, const tr_view *out, const tr_view *in, tr_scan_params scan)
{
    return tr_add_step(p, &(tr_step_spec){.kind = TR_STEP_SCAN,
                                          .outputs = 1,
                                          .operands = 2,
                                          .in_place = ~0U,
                                          .operand = {out, in},
                                          .params = &scan,
                                          .params_size = sizeof scan});
}

static tr_scan_variant choose_variant(const tr_nest *nest, tr_dtype out)
{
    int along = nest->rank - 1;
    int64_t size = tr_dtype_size(out);
    if (tr_dtype_in(out, TR_COMPLEX))
        return TR_SCAN_STRIDED;
    if (tr_abs64(nest->stride[0][along]) == size)
        return TR_SCAN_ROWS;
    bool is_wide = nest->shape[along - 1] >= NARROWEST_COLUMNS;
    return is_wide && nest->stride[0][along - 1] == size ? TR_SCAN_COLUMNS : TR_SCAN_STRIDED;
}

// Whether the input must be given out's dtype or layout first.
static bool packs_input(const tr_step *step, const tr_tiling *tiling)
{
    const tr_nest *nest = &tiling->nest;
    int dense = nest->rank - (tiling->variant == TR_SCAN_ROWS ? 1 : 2);
    return step->operand[0].dtype != step->operand[1].dtype ||
           (tiling->variant != TR_SCAN_STRIDED && nest->stride[0][dense] != nest->stride[1][dense]);
}

// The fewest lines that a block should hold, if lines lie side by side in memory.
static int64_t strip_width(const tr_tiling *tiling, int64_t size)
{
    const tr_nest *nest = &tiling->nest;
    int along = nest->rank - 1;
    if (tiling->variant == TR_SCAN_ROW_FOURS)
        return 4;
    for (int i = 0; i < nest->operands; i++)
        if (tr_abs64(nest->stride[i][along - 1]) < tr_abs64(nest->stride[i][along]))
            return tr_min64(nest->shape[along - 1],
                            (i == 0 ? TR_WRITTEN_STRIP_BYTES : READ_STRIP_BYTES) / size);
    return 1;
}

bool tr_scan_is_in_order(const tr_tiling *tiling, tr_dtype out)
{
    return tiling->variant == TR_SCAN_COLUMNS &&
           tr_nest_count(&tiling->nest) <= IN_ORDER_BYTES / tr_dtype_size(out);
}

static void tile_lines(tr_tiling *tiling, tr_dtype out)
{
    const tr_nest *nest = &tiling->nest;
    int along = nest->rank - 1;
    int64_t length = nest->shape[along];
    int64_t lines = tr_nest_count(nest) / length;
    int64_t size = tr_dtype_size(out);
    int64_t strip = strip_width(tiling, size);
    int64_t split_bytes =
        lines * length / MANY_SPLITS >= LONG_SPLIT_BYTES / size ? LONG_SPLIT_BYTES : SPLIT_BYTES;
    int64_t chunk = tr_max64((split_bytes / size / strip) & -SPLIT_STEPS, SPLIT_STEPS);
    bool is_large = lines * length >= SPLIT_ELEMENTS;
    bool is_in_order = tr_scan_is_in_order(tiling, out);
    bool splits = !is_in_order && lines / strip < FEW_STRIPS && length / 2 >= chunk && is_large;
    int64_t width = tr_block_points(tiling, BLOCK_BYTES / size) / length;
    // Wide strips of columns are long runs of memory; make only as many as there are threads.
    if (tiling->variant == TR_SCAN_COLUMNS)
        width = tr_ceil_div(lines, tiling->threads);
    width = tr_min64(width, TR_SCAN_BUFFER_BYTES / tr_dtype_size(tr_scan_dtype(out)) / 2);
    width = splits ? nest->shape[along - 1] : tr_round_up(tr_max64(width, 1), strip);
    tiling->tile[along - 1] = tr_min64(width, nest->shape[along - 1]);
    tiling->tile[along] = splits ? chunk : length;
    if (is_in_order && is_large && tiling->tile[along - 1] == lines && tiling->threads > 1)
        tiling->tile[along] = tr_min64(IN_ORDER_STEPS, length);
}

void tr_tile_scan(const tr_step *step, int cores, tr_tiling *tiling)
{
    static const char *const names[] = {"rows", "columns", "strided lines", "rows in fours"};
    const tr_scan_params *scan = step->params;
    tr_dtype out = step->operand[0].dtype;
    tr_nest *nest = &tiling->nest;
    tr_nest_of(nest, step->operand, 2, 1U << scan->axis);
    int64_t lines = tr_nest_count(nest);
    tr_nest_insert(nest, nest->rank, step->operand, scan->axis);
    int along = nest->rank - 1;
    int64_t length = nest->shape[along];
    bool is_tiny = along > 1 && nest->shape[along - 1] * length < TINY_PANEL;
    if (is_tiny)
        tr_nest_bring_longest(nest, along - 1);
    tr_tiling_begin(tiling, cores, tr_capped_mul(lines * length, COST_PER_ELEMENT));
    tiling->variant = (int)choose_variant(nest, out);
    tiling->packed = packs_input(step, tiling) ? 1U << 1 : 0;
    if (tiling->variant == TR_SCAN_ROWS && out == TR_F32 && !tiling->packed &&
        nest->shape[along - 1] >= MANY_ROWS)
        tiling->variant = TR_SCAN_ROW_FOURS;
    tiling->kernel = names[tiling->variant];
    tiling->scratch = (int64_t)3 * TR_SCAN_BUFFER_BYTES;

    int64_t size = tr_dtype_size(out);
    if (is_tiny) {
        tiling->tile[along] = length;
        tiling->tile[along - 2] = tr_min64(nest->shape[along - 2], TINY_PANEL);
        tr_grow_tile(tiling, along - 1, along - 1,
                     TINY_BLOCK_BYTES / size / length / tiling->tile[along - 2]);
    } else {
        tile_lines(tiling, out);
    }
    tr_tiling_end(tiling);
}
