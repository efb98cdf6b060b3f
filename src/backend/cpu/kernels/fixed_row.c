#include "backend/cpu/kernels/fixed_row.h"

#include "backend/cpu/kernels/column_tile.h"

enum {
    // A step gives one vector of sums, with a span in each of its 16-byte parts.
    STEP_SPANS = VEC_BYTES / 16,
    STEP = STEP_SPANS * TR_MATMUL_SPAN,
    SPAN_BYTES = TR_MATMUL_SPAN * sizeof(float),
    QUADS = TR_MATMUL_SPAN / 4,

    MANTISSA_BITS = 15,
    EXPONENT_ONE = 1 << 23,
    EXPONENT_BIAS = 127,
    EXPONENT_REACH = 64, // a span's largest value is taken to be within this many binades of 1
};

// The words of set i belong to the weights that weights_at_top gives for it.
typedef struct {
    struct {
        vi16 mantissa;
        vi16 shift; // 1 << (e + the bits of a weight), for a value of mantissa << e units
    } set[4];
    vf32 unit;
} fixed_step;

typedef struct {
    int64_t k;
    float value;
} misfit;

struct tr_fixed_row {
    tr_dtype weights;
    int64_t depth, misfits;
    fixed_step *step;
    misfit *misfit; // room for one in each span
};

_Static_assert(sizeof(fixed_step) + STEP_SPANS * sizeof(misfit) <=
                       (size_t)STEP * TR_MATMUL_FIXED_BYTES &&
                   sizeof(tr_fixed_row) <= CACHE_LINE,
               "the scratch holds a fixed row");

TR_INLINE int weight_bits(tr_dtype weights)
{
    return weights == TR_I4 ? 4 : 8;
}

// A lane adds eight products, which with values of this many bits just fill its 31.
TR_INLINE int fixed_bits(tr_dtype weights)
{
    return 31 - 3 - (weight_bits(weights) - 1);
}

TR_INLINE vi32 power_bits(int exponent)
{
    return (vi32){0} + (EXPONENT_BIAS + exponent) * EXPONENT_ONE;
}

TR_INLINE vi32 exponent_bits(vf32 x)
{
    return (vi32)x & 0x7f800000;
}

TR_INLINE vf32 inverse_of_power(vi32 bits)
{
    return (vf32)(power_bits(0) - bits + power_bits(0));
}

// The unit of each span, in all the lanes of its part.
TR_INLINE vi32 unit_of(const vf32 quad[QUADS], tr_dtype weights)
{
    vi32 top = power_bits(-EXPONENT_REACH);
#pragma GCC unroll 8
    for (int j = 0; j < QUADS; j++)
        top = vi32_max(top, exponent_bits(quad[j]));
    for (int round = 0; round < 2; round++)
        top = vi32_max((vi32)vec_zip((vu8)top, (vu8)top, 4, false),
                       (vi32)vec_zip((vu8)top, (vu8)top, 4, true));
    return vi32_min(top, power_bits(EXPONENT_REACH)) - (fixed_bits(weights) - 1) * EXPONENT_ONE;
}

// Each value as its mantissa below its shift, with the mantissa 0 where `fits` comes back clear.
TR_INLINE vu8 split_values(vf32 x, vi32 unit, tr_dtype weights, vi32 *fits)
{
    vi32 own = vi32_max(unit, exponent_bits(x) - (MANTISSA_BITS - 1) * EXPONENT_ONE);
    vi32 is_in_range = own - unit <= (fixed_bits(weights) - MANTISSA_BITS) * EXPONENT_ONE;
    vi32 mantissa =
        __builtin_convertvector((vf32)((vi32)(x * inverse_of_power(own)) & is_in_range), vi32);
    *fits = __builtin_convertvector(mantissa, vf32) * (vf32)own == x;
    vi32 shift_bits = own - unit + power_bits(16 + weight_bits(weights));
    vi32 shift = __builtin_convertvector((vf32)(shift_bits & is_in_range), vi32);
    return (vu8)((mantissa & *fits & 0xffff) | shift);
}

static bool note_misfits(tr_fixed_row *row, const vf32 x[QUADS], const vi32 fits[QUADS], int64_t k)
{
    for (int64_t j = 0; j < QUADS; j++) {
        for (int64_t i = 0; i < F32_LANES && vec_any(~fits[j]); i++) {
            if (fits[j][i])
                continue;
            if (row->misfits == row->depth / TR_MATMUL_SPAN)
                return false;
            row->misfit[row->misfits++] =
                (misfit){k + i / 4 * TR_MATMUL_SPAN + 4 * j + i % 4, x[j][i]};
        }
    }
    return true;
}

// The `count` values at x, which are those from place k on. A missing span is zero.
static bool fix_step(tr_fixed_row *row, const char *x, int64_t k, int64_t count)
{
    const vi32 exists = count == STEP ? ~(vi32){0} : (vi32){-1, -1, -1, -1};
    vf32 quad[QUADS];
#pragma GCC unroll 8
    for (int64_t j = 0; j < QUADS; j++)
        quad[j] = (vf32)((vi32)vec_load_parts(x + 16 * j, count == STEP ? SPAN_BYTES : 0) & exists);
    vi32 unit = unit_of(quad, row->weights);
    vi32 fits[QUADS];
    vi32 all_fit = ~(vi32){0};
    vu8 words[QUADS];
#pragma GCC unroll 8
    for (int j = 0; j < QUADS; j++) {
        words[j] = split_values(quad[j], unit, row->weights, &fits[j]);
        all_fit &= fits[j];
    }
    vu8 ordered[QUADS]; // vector j has the values for word j of the four sets
#pragma GCC unroll 8
    for (int j = 0; j < QUADS; j++)
        ordered[j] = row->weights == TR_I4
                         ? words[j]
                         : vec_zip(words[j / 2], words[j / 2 + QUADS / 2], 8, j % 2);
    vec_transpose_parts(ordered, sizeof(int16_t));
    fixed_step *step = &row->step[k / STEP];
    memcpy(step->set, ordered, sizeof ordered);
    step->unit = (vf32)unit;
    return !vec_any(~all_fit) || note_misfits(row, quad, fits, k);
}

const tr_fixed_row *tr_fix_row(void *memory, const tr_rows *a, int64_t depth, tr_dtype weights)
{
    tr_fixed_row *row = memory;
    fixed_step *step = (fixed_step *)((char *)memory + CACHE_LINE);
    *row = (tr_fixed_row){weights, depth, 0, step, (misfit *)(step + tr_ceil_div(depth, STEP))};
    for (int64_t k = 0; k < depth; k += STEP)
        if (!fix_step(row, a->data + k * sizeof(float), k, tr_min64(STEP, depth - k)))
            return NULL;
    return row;
}

// A quarter of a step's weights, each in the top bits of a word: nibble i of each word of a span,
// or byte i % 2 of each word in its half i / 2. A lone span at a column's end fills both parts.
TR_INLINE vi16 weights_at_top(tr_dtype weights, const char *from, int i, int64_t spans)
{
    const int bits = weight_bits(weights);
    const int64_t span_bytes = TR_MATMUL_SPAN * bits / 8;
    vu8 words = weights == TR_I4 && spans == STEP_SPANS
                    ? vec_load(from)
                    : vec_load_parts(from + (int64_t)i * bits / 16 * 16, (spans - 1) * span_bytes);
    const int place = i * bits % 16;
    vu16 raised = (vu16)words << (16 - bits - place);
    return (vi16)(place == 0 ? raised : raised & (uint16_t)(0xffff << (16 - bits)));
}

TR_INLINE vf32 scales_of_spans(tr_dtype scales, const column_tile *b, int c, int64_t span,
                               int64_t spans)
{
    if (scales == TR_F16)
        return vf32_of_f16_parts(b->scale[c] + span * sizeof(uint16_t), spans);
    const float *scale = (const float *)b->scale[c];
    const int32_t *group = b->scales->group + span;
    return vf32_of_parts(&scale[group[0]], &scale[group[spans - 1]]);
}

// The high half of the product of a weight at the top and a shift is the weight, shifted.
TR_INLINE void add_step(tr_dtype weights, tr_dtype scales, vf32 sum[DOT_COLUMNS],
                        const fixed_step *a, const column_tile *b, int64_t span, int64_t spans)
{
    const int64_t at = span * (TR_MATMUL_SPAN * weight_bits(weights) / 8);
    prefetch_columns(b, at, STEP * weight_bits(weights) / 8);
    vi32 exact[DOT_COLUMNS] = {{0}};
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++) {
        vi16 shift = (vi16)vec_held((vi32)a->set[i].shift);
        vi16 mantissa = (vi16)vec_held((vi32)a->set[i].mantissa);
#pragma GCC unroll 4
        for (int c = 0; c < DOT_COLUMNS; c++) {
            vi16 at_top = weights_at_top(weights, b->weights[c] + at, i, spans);
            exact[c] =
                vec_held(exact[c] + vi16_dot_pairs(vi16_high_product(at_top, shift), mantissa));
        }
    }
#pragma GCC unroll 4
    for (int c = 0; c < DOT_COLUMNS; c++)
        sum[c] = vf32_fma(__builtin_convertvector(exact[c], vf32) * a->unit,
                          scales_of_spans(scales, b, c, span, spans), sum[c]);
}

TR_INLINE four_f32 misfit_products(tr_dtype weights, tr_dtype scales, const misfit *x,
                                   const column_tile *b)
{
    const int64_t span = (int64_t)((uint64_t)x->k / TR_MATMUL_SPAN);
    int32_t __attribute__((vector_size(sizeof(four_f32)))) whole = {0};
    four_f32 scale = {0};
#pragma GCC unroll 4
    for (int c = 0; c < DOT_COLUMNS; c++) {
        whole[c] = weights == TR_I4 ? tr_nibble(b->weights[c], x->k) : (int8_t)b->weights[c][x->k];
        scale[c] = scales_of_spans(scales, b, c, span, 1)[0];
    }
    return __builtin_convertvector(whole, four_f32) * scale * x->value;
}

TR_INLINE void multiply_columns(tr_dtype weights, tr_dtype scale_dtype, const tr_product *product,
                                const tr_fixed_row *a, const tr_matrix *b, const tr_scales *scales)
{
    const int64_t spans = a->depth / TR_MATMUL_SPAN;
    column_tile tile = start_column_tiles(b, scales, tr_in_bytes(weights, a->depth), product->cols);
    for (int64_t col = 0; col < tile.end; col += tile.step) {
        aim_column_tile(&tile, col);
        for (int c = 0; c < DOT_COLUMNS && scale_dtype == TR_F16; c++)
            vec_prefetch_run(tile.scale[c], (tile.lead_cols + tile.step) * scales->rows.stride,
                             spans * (int64_t)sizeof(uint16_t));
        vf32 sum[DOT_COLUMNS] = {{0}};
        const fixed_step *step = a->step;
        int64_t span = 0;
        for (; span + STEP_SPANS <= spans; span += STEP_SPANS)
            add_step(weights, scale_dtype, sum, step++, &tile, span, STEP_SPANS);
        if (span < spans)
            add_step(weights, scale_dtype, sum, step, &tile, span, 1);
        four_f32 total = vf32_four_sums(sum[0], sum[1], sum[2], sum[3]);
        for (int64_t i = 0; i < a->misfits; i++)
            total += misfit_products(weights, scale_dtype, &a->misfit[i], &tile);
        store_four_sums(product->sums.data, &tile, total, product->accumulates);
    }
}

void tr_multiply_fixed_row(const tr_product *product, const tr_fixed_row *a, const tr_matrix *b,
                           const tr_scales *scales)
{
    bool has_halves = scales->rows.dtype == TR_F16;
    if (a->weights == TR_I4 && has_halves)
        multiply_columns(TR_I4, TR_F16, product, a, b, scales);
    else if (a->weights == TR_I4)
        multiply_columns(TR_I4, TR_F32, product, a, b, scales);
    else if (has_halves)
        multiply_columns(TR_I8, TR_F16, product, a, b, scales);
    else
        multiply_columns(TR_I8, TR_F32, product, a, b, scales);
}
