// The scan step. A block is some lines; few long lines are also split along their length.
#include "backend/cpu/kernels/scan.h"

#include "backend/cpu/kernels/loops.h"
#include "backend/cpu/kernels/move.h"

#include <math.h>
#include <stdlib.h>

enum {
    PIECE_BYTES = 8 << 10, // of packed input at a time
    PREFETCH_STEPS = 256,
    MOST_SHARES = 4,         // of one strip; further threads would save next to nothing
    PIECE_STEPS = 64,        // a multiple of every vector's length, so pieces change no rounding
    ROUND_BYTES = 128 << 10, // for each thread: they stay in its cache between the two passes
};

static tr_scan_loop *loop_for(tr_dtype dtype)
{
    if (tr_dtype_in(dtype, TR_FLOATS))
        return tr_dtype_in(dtype, TR_HALVES) ? TR_KERNEL(scan_f32) : TR_KERNEL(scan_f64);
    static tr_scan_loop *const by_size[] = {[1] = TR_KERNEL(scan_u8),
                                            [2] = TR_KERNEL(scan_u16),
                                            [4] = TR_KERNEL(scan_u32),
                                            [8] = TR_KERNEL(scan_u64)};
    return by_size[tr_dtype_size(dtype)];
}

// Complex lines are scanned as their real parts and then their imaginary parts, whose sums start
// `lines` doubles later.
static void scan_panel(tr_panel panel, int64_t lines)
{
    if (!tr_dtype_in(panel.dtype, TR_COMPLEX)) {
        loop_for(panel.dtype)(&panel);
        return;
    }
    panel.dtype = panel.dtype == TR_C64 ? TR_F32 : TR_F64;
    TR_KERNEL(scan_f64)(&panel);
    panel.in += tr_dtype_size(panel.dtype);
    panel.out = panel.out ? panel.out + tr_dtype_size(panel.dtype) : NULL;
    panel.sums = (double *)panel.sums + lines;
    TR_KERNEL(scan_f64)(&panel);
}

// Moves the panel's input into the scratch, with out's dtype and in out's order.
static void pack_input(tr_panel *panel, tr_dtype given, char *scratch)
{
    bool is_by_line = panel->variant != TR_SCAN_COLUMNS;
    bool is_reversed = panel->variant == TR_SCAN_ROWS && panel->out_step < 0;
    int along = is_by_line;
    int64_t extent[2];
    int64_t stride[2];
    extent[along] = panel->steps;
    extent[!along] = panel->lines;
    stride[along] = is_reversed ? -panel->in_step : panel->in_step;
    stride[!along] = panel->in_line;
    const char *first = panel->in + (is_reversed ? (panel->steps - 1) * panel->in_step : 0);

    tr_rows rows = {(char *)first, stride[0], given, false};
    if (stride[1] != tr_dtype_size(given) || given == panel->dtype) {
        tr_box box = {2, extent, tr_dtype_size(given)};
        rows = (tr_rows){scratch + TR_SCAN_BUFFER_BYTES, extent[1] * box.size, given, false};
        tr_move_box(&box, rows.data, NULL, first, stride, false);
    }
    int64_t size = tr_dtype_size(panel->dtype);
    if (given != panel->dtype) {
        tr_rows to = {scratch + (int64_t)2 * TR_SCAN_BUFFER_BYTES, extent[1] * size, panel->dtype,
                      false};
        tr_convert_rows(&to, &rows, extent[0], extent[1], false);
        rows = to;
    }
    panel->in = rows.data + (is_reversed ? (panel->steps - 1) * size : 0);
    panel->in_line = is_by_line ? rows.stride : size;
    panel->in_step = !is_by_line ? rows.stride : is_reversed ? -size : size;
}

static tr_panel piece_of(tr_panel whole, int64_t line, int64_t lines, int64_t step, int64_t steps)
{
    tr_dtype sum_dtype = tr_scan_dtype(whole.dtype);
    tr_panel piece = whole;
    piece.lines = tr_min64(lines, whole.lines - line);
    piece.steps = tr_min64(steps, whole.steps - step);
    piece.in += line * whole.in_line + step * whole.in_step;
    piece.out = whole.out ? whole.out + line * whole.out_line + step * whole.out_step : NULL;
    piece.sums =
        (char *)whole.sums + line * tr_dtype_size(sum_dtype == TR_C128 ? TR_F64 : sum_dtype);
    return piece;
}

// Pieces are long where the input is, unless it lies across out's order: then they are square.
static void scan_in_pieces(tr_panel whole, tr_dtype given, char *scratch)
{
    int64_t points = PIECE_BYTES / tr_max64(tr_dtype_size(given), tr_dtype_size(whole.dtype));
    int64_t steps = tr_min64(whole.steps, points);
    if (whole.lines > 1 && tr_abs64(whole.in_line) < tr_abs64(whole.in_step))
        steps = whole.variant == TR_SCAN_COLUMNS
                    ? tr_max64(points / whole.lines, 1)
                    : tr_max64((points / whole.lines) & -PIECE_STEPS, PIECE_STEPS);
    else if (whole.variant == TR_SCAN_COLUMNS)
        steps = PIECE_STEPS;
    int64_t lines = points / steps;
    for (int64_t line = 0; line < whole.lines; line += lines) {
        for (int64_t step = 0; step < whole.steps; step += steps) {
            tr_panel piece = piece_of(whole, line, lines, step, steps);
            pack_input(&piece, given, scratch);
            scan_panel(piece, whole.lines);
        }
    }
}

// Prefetches the input `ahead` steps further on.
static void scan_block(const tr_work *work, const tr_block *block, void *sums, bool writes,
                       int64_t ahead, char *scratch)
{
    const tr_job *job = work->job;
    const tr_tiling *tiling = &work->tiling;
    const tr_scan_params *scan = job->step->params;
    tr_panel panel = {.out = writes ? job->data[0] + block->offset[0] : NULL,
                      .in = job->data[1] + block->offset[1],
                      .out_step = tr_loop_stride(tiling, 0, 0),
                      .in_step = tr_loop_stride(tiling, 1, 0),
                      .out_line = tr_loop_stride(tiling, 0, 1),
                      .in_line = tr_loop_stride(tiling, 1, 1),
                      .steps = tr_block_extent(tiling, block, 0),
                      .lines = tr_block_extent(tiling, block, 1),
                      .ahead = ahead * tr_loop_stride(tiling, 1, 0),
                      .spreads = ahead > PREFETCH_STEPS,
                      .sums = sums,
                      .dtype = job->step->operand[0].dtype,
                      .variant = (tr_scan_variant)tiling->variant,
                      .is_exclusive = scan->is_exclusive,
                      .streams = work->streams};
    if (panel.steps == 0)
        return;
    if (tiling->packed)
        scan_in_pieces(panel, job->step->operand[1].dtype, scratch);
    else
        scan_panel(panel, panel.lines);
    vec_fence(work->streams);
}

static tr_dtype sum_dtype_of(const tr_work *work)
{
    return tr_scan_dtype(work->job->step->operand[0].dtype);
}

static size_t sums_bytes(const tr_work *work)
{
    int64_t lines = work->tiling.tile[work->tiling.nest.rank - 2];
    return (size_t)(lines * tr_dtype_size(sum_dtype_of(work)));
}

static void scan_whole_lines(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const tr_work *work = context;
    tr_block block;
    TR_FOR_BLOCKS (index, &block, &work->tiling, begin, end) {
        tr_block panel = block;
        for (int64_t turn = 0; turn < tr_block_extent(&work->tiling, &block, 2); turn++) {
            scan_block(work, &panel, memset(scratch, 0, sums_bytes(work)), true, PREFETCH_STEPS,
                       scratch);
            tr_block_shift(&work->tiling, &panel, 2);
        }
    }
}

typedef struct {
    const tr_work *work;
    int threads;
} shared_strip;

// A later thread has more to add up first, and so gets less to scan.
static int64_t start_of_share(const shared_strip *strip, int64_t thread)
{
    const double ratio = 0.55; // of the time saved by only adding up
    const tr_tiling *tiling = &strip->work->tiling;
    int along = tiling->nest.rank - 1;
    double part = (1 - pow(ratio, (double)thread)) / (1 - pow(ratio, strip->threads));
    return tr_min64(llround(part * (double)tiling->blocks) * tiling->tile[along],
                    tiling->nest.shape[along]);
}

static void scan_shares(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const shared_strip *strip = context;
    const tr_tiling *tiling = &strip->work->tiling;
    int along = tiling->nest.rank - 1;
    int64_t first = start_of_share(strip, begin);
    tr_block block;
    tr_block_at(tiling, 0, &block);
    block.extent[along] = first;
    scan_block(strip->work, &block, memset(scratch, 0, sums_bytes(strip->work)), false, 0, scratch);
    for (int i = 0; i < tiling->nest.operands; i++)
        block.offset[i] += first * tiling->nest.stride[i][along];
    block.extent[along] = start_of_share(strip, end) - first;
    scan_block(strip->work, &block, scratch, true, 0, scratch);
}

static tr_status scan_shared_strip(const tr_work *work)
{
    bool is_in_place = work->job->data[0] == work->job->data[1];
    shared_strip strip = {work, is_in_place ? 1 : (int)tr_min64(work->tiling.threads, MOST_SHARES)};
    return tr_parallel(strip.threads, strip.threads, (size_t)work->tiling.scratch, scan_shares,
                       &strip);
}

// Some consecutive blocks of a split scan. The first pass adds each block up; the second scans it
// from the sum of the blocks before. Each has a slot in `sums`, a cache line apart.
typedef struct {
    const tr_work *work;
    int64_t first, blocks;
    char *sums;
    int64_t slot_bytes;
    bool writes;
} scan_round;

static void run_pass(const void *context, int64_t begin, int64_t end, void *scratch)
{
    const scan_round *round = context;
    const tr_tiling *tiling = &round->work->tiling;
    int64_t next_round = tiling->tile[tiling->nest.rank - 1] * round->blocks;
    tr_block block;
    tr_block_at(tiling, round->first + begin, &block);
    for (int64_t i = begin; i < end; i++, tr_block_next(tiling, &block)) {
        char *sums = round->sums + i * round->slot_bytes;
        if (!round->writes)
            memset(sums, 0, sums_bytes(round->work));
        scan_block(round->work, &block, sums, round->writes, next_round, scratch);
    }
}

// Turns each block's own sums into those of the blocks before it on its lines.
static void carry_sums(const scan_round *round, int64_t blocks, char *carry, char *spare)
{
    const tr_tiling *tiling = &round->work->tiling;
    int along = tiling->nest.rank - 1;
    int64_t blocks_per_line = tr_ceil_div(tiling->nest.shape[along], tiling->tile[along]);
    tr_dtype dtype = sum_dtype_of(round->work);
    size_t bytes = sums_bytes(round->work);
    for (int64_t i = 0; i < blocks; i++) {
        char *sums = round->sums + i * round->slot_bytes;
        if ((round->first + i) % blocks_per_line == 0)
            memset(carry, 0, bytes);
        memcpy(spare, sums, bytes);
        memcpy(sums, carry, bytes);
        tr_rows total = {.data = carry, .dtype = dtype};
        tr_map_rows(TR_FN_add, dtype, (tr_rows[]){total, total, {.data = spare, .dtype = dtype}}, 1,
                    tiling->tile[along - 1], false);
    }
}

static tr_status run_rounds(scan_round *round)
{
    int64_t most = round->blocks;
    const tr_tiling *tiling = &round->work->tiling;
    char *carry = round->sums + most * round->slot_bytes;
    for (; round->first < tiling->blocks; round->first += most) {
        int64_t blocks = tr_min64(most, tiling->blocks - round->first);
        round->writes = false;
        TR_TRY(tr_parallel(blocks, tiling->threads, (size_t)tiling->scratch, run_pass, round));
        carry_sums(round, blocks, carry, carry + round->slot_bytes);
        round->writes = true;
        TR_TRY(tr_parallel(blocks, tiling->threads, (size_t)tiling->scratch, run_pass, round));
    }
    return TR_OK;
}

static tr_status scan_split_lines(const tr_work *work)
{
    const int64_t *tile = work->tiling.tile + work->tiling.nest.rank - 2;
    int64_t block_bytes = tile[0] * tile[1] * tr_dtype_size(work->job->step->operand[0].dtype);
    int64_t most = work->tiling.threads * tr_ceil_div(ROUND_BYTES, block_bytes);
    scan_round round = {.work = work,
                        .blocks = most,
                        .slot_bytes = tr_round_up((int64_t)sums_bytes(work), CACHE_LINE)};
    round.sums = aligned_alloc(CACHE_LINE, (size_t)((most + 2) * round.slot_bytes));
    if (!round.sums)
        return tr_fail(TR_NO_MEMORY, "scan", "no host memory for the partial sums");
    tr_status status = run_rounds(&round);
    free(round.sums);
    return status;
}

TR_CPU_STEP(scan)(const tr_job *job)
{
    tr_work work;
    tr_work_init(&work, job);
    const tr_tiling *tiling = &work.tiling;
    int along = tiling->nest.rank - 1;
    if (tiling->tile[along] < tiling->nest.shape[along])
        return tr_scan_is_in_order(tiling, job->step->operand[0].dtype) ? scan_shared_strip(&work)
                                                                        : scan_split_lines(&work);
    return tr_run_work(&work, scan_whole_lines, &work);
}
