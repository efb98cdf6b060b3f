// The loop shape, the blocks and the scratch of the resample step.
#include "plan/kinds.h"
#include "plan/steps/resample.h"
#include "plan/window_axes.h"

enum {
    VECTOR = TR_WINDOW_VECTOR_BYTES / sizeof(float), // the most elements in one
    NARROWEST_VECTOR_BYTES = 16,
    FEW_TAPS = 16,

    PACKED_BYTES = 24 << 10, // of out, and of x
    UNPACKED_BYTES = 256 << 10,
    MOST_PLACES = 512,
    MOST_SPAN = 1024,
    DENSE_LINES = 1024,
    PACKED_LINES = 256,
    CROSSED_LINES = 16,

    MOST_PICKS = 4096, // terms of a block whose vectors run along the axis
    MANY_LINES = 512,
    LEAST_SHARED_PLACES = 128,
    COST_PER_TERM = 3,
};

// Whether a vector can be loaded across the lines of this loop.
static bool is_dense(const tr_step *step, const tr_nest *nest, int operand, int loop)
{
    return nest->stride[operand][loop] == tr_dtype_size(step->operand[operand].dtype) &&
           nest->shape[loop] >= VECTOR;
}

// Out decides the order of the lines, unless it has no dense ones. Then x's come last or, if the
// last are too few for a vector, the most.
static void order_lines(const tr_step *step, tr_nest *nest)
{
    const int last = nest->rank - 1;
    if (is_dense(step, nest, TR_RESAMPLE_OUT, last))
        return;
    int best = last;
    for (int loop = last; loop > 0; loop--) {
        if (is_dense(step, nest, TR_RESAMPLE_X, loop)) {
            best = loop;
            break;
        }
        if (nest->shape[last] < VECTOR && nest->shape[loop] > nest->shape[best])
            best = loop;
    }
    tr_nest_move(nest, best, last);
}

static unsigned packed_operands(const tr_step *step, const tr_nest *nest)
{
    unsigned packed = 0;
    for (int i = 0; i < TR_RESAMPLE_VIEWS; i++)
        if (step->operand[i].slot != TR_NO_SLOT && !is_dense(step, nest, i, nest->rank - 1))
            packed |= 1U << i;
    return packed;
}

// About how many terms a place of out has.
static int64_t terms_per_place(const tr_resample_params *r)
{
    if (r->kind != TR_RESAMPLE_SPREAD)
        return tr_most_taps(r);
    return tr_ceil_div(tr_capped_mul(r->results, tr_most_taps(r)), r->samples);
}

// Compares the costs of a line, in eighths of a cycle.
static tr_resample_variant choose_variant(const tr_step *step, const tr_nest *nest, unsigned packed)
{
    enum { SHUFFLE = 2, GATHER = 5, SCATTER = 12, PACK = 7, UNPACK = 6, START = 40, SHORT = 120 };
    const tr_resample_params *r = step->params;
    const tr_view *x = &step->operand[TR_RESAMPLE_X];
    if (!(packed >> TR_RESAMPLE_X & 1) || step->operand[TR_RESAMPLE_X_INDEX].slot != TR_NO_SLOT ||
        terms_per_place(r) > FEW_TAPS || tr_most_taps(r) > FEW_TAPS)
        return TR_RESAMPLE_ACROSS;
    if (tr_nest_count(nest) / nest->shape[0] < VECTOR)
        return TR_RESAMPLE_ALONG;
    const double places = (double)nest->shape[0];
    const double x_places = (double)x->shape[r->axis];
    const double terms = (double)r->results * (double)tr_most_taps(r);
    const bool is_near = x->stride[r->axis] == 1 && x_places <= 2 * places;
    const bool scatters = step->operand[TR_RESAMPLE_OUT].stride[r->axis] != 1;
    const double along =
        (places + VECTOR / 2.0) * (double)(terms_per_place(r) * (is_near ? SHUFFLE : GATHER)) +
        places * scatters * SCATTER + (places < VECTOR ? SHORT : START);
    const double unpacking = places * (packed >> TR_RESAMPLE_OUT & 1) * UNPACK;
    const double across = x_places * PACK + terms * SHUFFLE + unpacking;
    const double gathered = terms * GATHER + unpacking;
    if (gathered < across && gathered < along && nest->shape[nest->rank - 1] >= VECTOR)
        return TR_RESAMPLE_GATHERED;
    return along < across ? TR_RESAMPLE_ALONG : TR_RESAMPLE_ACROSS;
}

static int64_t count_lines(const tr_tiling *tiling)
{
    int64_t lines = 1;
    for (int loop = 1; loop < tiling->nest.rank; loop++)
        lines *= tiling->tile[loop];
    return lines;
}

static bool packs_x(const tr_tiling *tiling)
{
    return tiling->packed >> TR_RESAMPLE_X;
}

// Whether one span always serves: only packed rows and the lists of terms limit it.
static bool sees_all(const tr_resample_params *r, const tr_tiling *tiling)
{
    return !packs_x(tiling) && r->kind != TR_RESAMPLE_SPREAD && tr_most_taps(r) <= FEW_TAPS;
}

static int64_t longest_span(const tr_resample_params *r, const tr_tiling *tiling, int64_t row_bytes)
{
    if (sees_all(r, tiling))
        return INT64_MAX;
    if (tiling->variant == TR_RESAMPLE_ALONG)
        return tr_min64(MOST_PICKS / tr_most_taps(r), MOST_SPAN);
    return packs_x(tiling) ? tr_min64(2 * (int64_t)PACKED_BYTES / row_bytes, MOST_SPAN) : MOST_SPAN;
}

// Values and indices are kept in whole vectors. Those across a run of lines come in pairs.
static int64_t count_partial_results(const tr_resample_params *r, const tr_tiling *tiling,
                                     int64_t pitch)
{
    const int64_t places = tiling->tile[0], lines = tiling->tile[tiling->nest.rank - 1];
    if (tiling->variant == TR_RESAMPLE_ALONG)
        return tr_round_up(places, VECTOR) * (sees_all(r, tiling) ? VECTOR : pitch);
    const int64_t runs = lines < VECTOR ? 1 : pitch / lines;
    return sees_all(r, tiling) ? 0 : places * (pitch + 2 * runs * VECTOR);
}

void tr_resample_lay_out(const tr_step *step, const tr_tiling *tiling, tr_resample_layout *layout)
{
    const tr_resample_params *r = step->params;
    const int64_t size = tr_dtype_size(r->compute);
    const int64_t places = tiling->tile[0];
    *layout = (tr_resample_layout){.pitch = tr_round_up(count_lines(tiling), VECTOR)};
    layout->span = tr_min64(longest_span(r, tiling, layout->pitch * size),
                            step->operand[TR_RESAMPLE_X].shape[r->axis]);
    for (int i = 0; i < TR_RESAMPLE_VIEWS; i++)
        if (tiling->packed >> i & 1)
            layout->rows[i] = tr_take_lines(
                &layout->bytes, (i < TR_RESAMPLE_X ? places : layout->span) * layout->pitch *
                                    tr_dtype_size(step->operand[i].dtype));
    // Up to three more taps than there are samples repeat an end.
    const bool spreads = r->kind == TR_RESAMPLE_SPREAD;
    const int64_t taps = tr_min64(tr_most_taps(r) - 3, spreads ? places : layout->span) + 3;
    const int64_t terms = (spreads ? layout->span : places) * taps;
    layout->lists = tr_take_lines(&layout->bytes, 2 * places * (int64_t)sizeof(int32_t));
    layout->terms = tr_take_lines(&layout->bytes, terms * (int64_t)sizeof(tr_resample_term));
    // A vector has as many picks as its longest list has terms, and only the last two overlap.
    const bool is_along = tiling->variant == TR_RESAMPLE_ALONG;
    const int64_t vectors = tr_ceil_div(places * size, NARROWEST_VECTOR_BYTES);
    const int64_t picks = spreads ? vectors + 2 * terms : vectors * taps;
    layout->picks = tr_take_lines(&layout->bytes, is_along ? picks * TR_RESAMPLE_PICK_BYTES : 0);
    layout->partial =
        tr_take_lines(&layout->bytes, 2 * count_partial_results(r, tiling, layout->pitch) * size);
}

// Each range of blocks lists its terms afresh, so a small step gives each thread just one.
static int64_t block_points(const tr_tiling *tiling, int64_t most)
{
    const int64_t share = tr_ceil_div(tr_nest_count(&tiling->nest), tiling->threads);
    return tr_even_extent(share, most);
}

static void grow_lines(tr_tiling *tiling, int64_t lines)
{
    const int last = tiling->nest.rank - 1;
    const int64_t *shape = tiling->nest.shape;
    tiling->tile[last] =
        tr_min64(tr_round_up(tr_even_extent(shape[last], lines), VECTOR), shape[last]);
    if (last > 1)
        tiling->tile[last - 1] = tr_even_extent(shape[last - 1], lines / shape[last]);
}

static void tile_along(const tr_resample_params *r, tr_tiling *tiling)
{
    const int64_t extent = tiling->nest.shape[0];
    int64_t places = MOST_PICKS / terms_per_place(r);
    if (r->kind == TR_RESAMPLE_SPREAD)
        places = tr_min64(places / 2, MOST_SPAN / tr_ceil_div(r->results, r->samples) - FEW_TAPS);
    // Listing costs as much as hundreds of lines, so with fewer the threads share the places.
    if (tr_nest_count(&tiling->nest) / extent < MANY_LINES)
        places =
            tr_min64(places, tr_max64(tr_ceil_div(extent, tiling->threads), LEAST_SHARED_PLACES));
    tiling->tile[0] = tr_even_extent(extent, places);
    const int64_t points = block_points(tiling, UNPACKED_BYTES / tr_dtype_size(r->compute));
    grow_lines(tiling, tr_round_up(tr_ceil_div(points, tiling->tile[0]), VECTOR));
}

// Threads share the outermost loop in memory, so each has the last step's results in its cache.
static int64_t shared_places(const tr_tiling *tiling)
{
    const tr_nest *nest = &tiling->nest;
    for (int loop = 1; loop < nest->rank; loop++)
        if (nest->stride[TR_RESAMPLE_OUT][loop] > tr_abs64(nest->stride[TR_RESAMPLE_OUT][0]) &&
            nest->shape[loop] > 1)
            return nest->shape[0];
    return tr_ceil_div(nest->shape[0], tiling->threads);
}

// The places of a block should see about one span of x.
static void tile_across(const tr_step *step, tr_tiling *tiling)
{
    const tr_resample_params *r = step->params;
    const tr_nest *nest = &tiling->nest;
    const int last = nest->rank - 1;
    const int64_t most_lines = tiling->packed ? PACKED_LINES : DENSE_LINES;
    const int64_t elements =
        (tiling->packed ? PACKED_BYTES : UNPACKED_BYTES) / tr_dtype_size(r->compute);
    const int64_t shrink =
        sees_all(r, tiling)
            ? 1
            : tr_ceil_div(step->operand[TR_RESAMPLE_X].shape[r->axis], nest->shape[0]);
    // An operand that is dense along the axis is transposed, which takes some of its length.
    const bool is_crossed =
        tr_abs64(nest->stride[TR_RESAMPLE_OUT][0]) < nest->stride[TR_RESAMPLE_OUT][last] ||
        tr_abs64(nest->stride[TR_RESAMPLE_X][0]) < tr_abs64(nest->stride[TR_RESAMPLE_X][last]);
    const int64_t least = is_crossed ? CROSSED_LINES : tr_min64(nest->shape[last], most_lines);
    // So is one that is dense along the axis together with a short loop, which is then taken whole.
    const int64_t runs =
        is_crossed && last > 1 && nest->shape[last - 1] < VECTOR ? nest->shape[last - 1] : 1;
    const bool uses_scratch = tiling->packed || !sees_all(r, tiling);
    const int64_t places =
        tr_min64(uses_scratch ? elements / least / runs : INT64_MAX, MOST_PLACES) / shrink;
    tiling->tile[0] = tr_even_extent(nest->shape[0], tr_min64(places, shared_places(tiling)));
    const int64_t points = block_points(tiling, elements / (packs_x(tiling) ? shrink : 1));
    const int64_t lines = tr_min64(points / tiling->tile[0] / runs & -CROSSED_LINES, most_lines);
    grow_lines(tiling, tr_max64(lines, least));
    if (runs > 1)
        tiling->tile[last - 1] = runs;
    // Nothing can be read around the last block's lines, so they must fill a vector.
    while (tiling->tile[last] < nest->shape[last] &&
           (nest->shape[last] - 1) % tiling->tile[last] + 1 < VECTOR)
        tiling->tile[last] = tr_min64(tiling->tile[last] + VECTOR, nest->shape[last]);
}

void tr_tile_resample(const tr_step *step, int cores, tr_tiling *tiling)
{
    static const char *const names[] = {"rows across the lines", "gathers across the lines",
                                        "picks along the lines"};
    const tr_resample_params *r = step->params;
    tr_nest *nest = &tiling->nest;
    tr_nest_of(nest, step->operand, TR_RESAMPLE_VIEWS, 1U << r->axis);
    const int64_t terms = tr_max64(tr_capped_mul(r->results, tr_most_taps(r)),
                                   step->operand[TR_RESAMPLE_OUT].shape[r->axis]);
    const int64_t all_terms = tr_capped_mul(tr_nest_count(nest), terms);
    tr_nest_insert(nest, 0, step->operand, r->axis);
    order_lines(step, nest);
    const unsigned packed = packed_operands(step, nest);
    tr_tiling_begin(tiling, cores, tr_capped_mul(all_terms, packed ? COST_PER_TERM : 1));
    tiling->variant = choose_variant(step, nest, packed);
    tiling->kernel = names[tiling->variant];
    if (tiling->variant == TR_RESAMPLE_ALONG) {
        tile_along(r, tiling);
    } else {
        tiling->packed =
            packed & ~((unsigned)(tiling->variant == TR_RESAMPLE_GATHERED) << TR_RESAMPLE_X);
        tile_across(step, tiling);
    }
    tr_resample_layout layout;
    tr_resample_lay_out(step, tiling, &layout);
    tiling->scratch = layout.bytes;
    tr_tiling_end(tiling);
}
