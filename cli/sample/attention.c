// Fused attention.
#include "sample/sample.h"

#include <math.h>
#include <string.h>

enum { MOST_WIDTH = 160, MOST_LENGTH = 300, MOST_PATTERN = 512, MOST_SEQUENCES = 3 };
typedef enum { BSND, BNSD, BSH, SBH, TND } layout;
static const char *const layouts[] = {"BSND", "BNSD", "BSH", "SBH", "TND"};

typedef struct {
    int64_t batch, key_heads, group, queries, keys, depth, width;
} sizes;

static sizes draw_sizes(tr_sample *s)
{
    tr_scale_budget(s, 16);
    tr_shape all = tr_draw_shape(s, 3, 3);
    int64_t depth = tr_min64(tr_nonempty(all).extent[2], MOST_WIDTH);
    if (tr_chance(s, 2))
        depth = tr_round_up(depth, 32);
    sizes z = {.queries = tr_min64(all.extent[0], MOST_LENGTH),
               .keys = tr_min64(all.extent[1], MOST_LENGTH),
               .depth = depth};
    z.batch = tr_draw(s, 1, 2);
    z.key_heads = tr_draw(s, 1, 3);
    z.group = tr_draw(s, 1, z.queries * z.keys < 64 && tr_chance(s, 4) ? 40 : 3);
    z.width = tr_chance(s, 3) ? tr_draw(s, 1, depth) : depth;
    if (tr_chance(s, 3)) {
        z.keys = tr_min64(z.keys * z.queries, MOST_LENGTH);
        z.queries = 1;
    }
    return z;
}

static tr_shape shape_in(layout given, int64_t batch, int64_t heads, int64_t length, int64_t width)
{
    return given == BSH    ? TR_SHAPE(batch, length, heads * width)
           : given == SBH  ? TR_SHAPE(length, batch, heads * width)
           : given == TND  ? TR_SHAPE(length, heads, width)
           : given == BSND ? TR_SHAPE(batch, length, heads, width)
                           : TR_SHAPE(batch, heads, length, width);
}

// A pattern one longer than a row of keys shifts from row to row, as a causal mask does.
static void hide_a_run(tr_sample *s, const char *name, int64_t keys, double hidden)
{
    double values[MOST_PATTERN];
    int64_t count = tr_max64(keys, 1) + tr_chance(s, 2);
    int64_t first = tr_draw(s, 0, count);
    int64_t end = tr_chance(s, 2) ? count : tr_draw(s, first, count);
    for (int64_t i = 0; i < count; i++)
        values[i] = i >= first && i < end ? hidden : isinf(hidden) ? (double)(i % 5) / 4 : 0;
    tr_set_values(s, name, values, count);
}

static void set_masks(tr_sample *s, sizes z)
{
    tr_shape scores = TR_SHAPE(z.batch, z.key_heads * z.group, z.queries, z.keys);
    tr_set_shape(s, "pseShift|pse", tr_draw_broadcast(s, scores));
    hide_a_run(s, "pseShift|pse", z.keys, -INFINITY);
    tr_shape rows = TR_SHAPE(z.queries, z.keys + tr_chance(s, 4));
    tr_shape leading[] = {
        {0}, TR_SHAPE(z.batch), TR_SHAPE(z.batch, 1), tr_shape_part(scores, 0, 2)};
    tr_set_shape(s, "attenMask", tr_shape_join(leading[tr_draw(s, 0, 3)], rows));
    hide_a_run(s, "attenMask", z.keys, 1);
}

static bool is_named(const tr_sample *s, const char *part)
{
    return strstr(tr_sampled_op(s)->name, part) != NULL;
}

static void draw_inference(tr_sample *s, sizes z)
{
    layout given = (layout)tr_draw(s, BSND, BSH);
    int64_t heads = z.key_heads * z.group;
    int64_t values = z.keys + tr_break_rule(s, "there are more values than keys");
    tr_shape key = shape_in(given, z.batch, z.key_heads, z.keys, z.depth);
    tr_shape value = shape_in(given, z.batch, z.key_heads, values, z.width);
    tr_set_shape(s, "query", shape_in(given, z.batch, heads, z.queries, z.depth));
    if (is_named(s, "Prompt")) {
        tr_set_shape(s, "key", key);
        tr_set_shape(s, "value", value);
    } else {
        tr_set_list(s, "key", &key, 1);
        tr_set_list(s, "value", &value, 1);
    }
    tr_set_range(s, "query|key", -2, 2);
    set_masks(s, z);
    tr_set_string(s, "inputLayout", tr_break_rule(s, "unknown layout") ? "TND" : layouts[given]);
    tr_set_int(s, "numHeads", heads);
    tr_set_int(s, "numKeyValueHeads", z.group == 1 && tr_chance(s, 2) ? 0 : z.key_heads);
    tr_set_real(s, "scaleValue", tr_draw_real(s, -1, 1) / sqrt((double)z.depth));
    if (z.depth % 16 != 0 || z.width != z.depth || tr_dtype_of(s, "query") != TR_F16)
        tr_mark_extension(s);
}

// Scores stay within a few units, where their own rounding moves a weight by a few ulps.
TR_SAMPLER(attention, .ulps = 32, .terms = TR_TERMS_LARGEST)
{
    draw_inference(s, draw_sizes(s));
    tr_set_int(s, "softmaxLseFlag", tr_break_rule(s, "the log-sum-exp is asked for"));
}

static void set_band(tr_sample *s, sizes z)
{
    tr_set_int(s, "preTokens", tr_chance(s, 4) ? INT64_MAX : tr_draw(s, 0, z.keys + 2) - 2);
    tr_set_int(s, "nextTokens", tr_draw(s, 0, z.queries + 2) - 2);
    tr_mark_extension(s); // the masks of the band modes have one fixed shape elsewhere
}

static void set_lengths(tr_sample *s, const char *name, int64_t batch, int64_t rows)
{
    const int64_t lengths[] = {tr_draw(s, 0, rows), tr_draw(s, 0, rows)};
    tr_set_ints(s, name, lengths, tr_draw(s, 0, batch));
}

TR_SAMPLER(padded_attention, .ulps = 32, .terms = TR_TERMS_LARGEST)
{
    sizes z = draw_sizes(s);
    draw_inference(s, z);
    set_band(s, z);
    set_lengths(s, "actualSeqLengths", z.batch, z.queries);
    set_lengths(s, "actualSeqLengthsKv", z.batch, z.keys);
}

static void set_ends(tr_sample *s, const char *name, int64_t sequences, int64_t rows)
{
    int64_t ends[MOST_SEQUENCES];
    for (int64_t i = 0; i < sequences; i++)
        ends[i] = i + 1 == sequences ? rows : tr_draw(s, i ? ends[i - 1] : 0, rows);
    tr_set_present(s, name, true);
    tr_set_ints(s, name, ends, sequences);
}

static void set_dropout(tr_sample *s, sizes z)
{
    int64_t bytes = tr_ceil_div(z.batch * z.key_heads * z.group * z.queries * z.keys, 8);
    bool drops = tr_chance(s, 2);
    tr_set_int(s, "seed", tr_draw(s, 0, 1000));
    tr_set_int(s, "offset", tr_draw(s, 0, 1000));
    if (drops && !tr_has(s, "seed"))
        tr_set_present(s, "dropMask", true);
    tr_set_shape(s, "dropMask", TR_SHAPE(bytes + tr_draw(s, 0, 1)));
    tr_set_real(s, "keepProb",
                tr_break_rule(s, "keepProb is 0") ? 0
                : drops                           ? tr_draw_real(s, 0.5, 1)
                                                  : 1);
}

static void draw_flash(tr_sample *s, sizes z)
{
    bool is_ragged = is_named(s, "VarLen") || is_named(s, "Unpadding");
    layout given = is_ragged ? TND : (layout)tr_draw(s, BSND, is_named(s, "V4") ? TND : SBH);
    int64_t heads = z.key_heads * z.group;
    tr_set_present(s, "prefix|qStartIdx|kvStartIdx|actualSeqQLen|actualSeqKvLen|softmaxIn", false);
    if (given == TND) {
        int64_t sequences = tr_draw(s, 1, MOST_SEQUENCES);
        z.batch = 1;
        set_ends(s, "actualSeqQLen", sequences, z.queries);
        set_ends(s, "actualSeqKvLen", sequences, z.keys);
        tr_set_present(s, "pse", false);
    }
    int64_t values = z.keys + tr_break_rule(s, "there are more values than keys");
    tr_set_shape(s, "query", shape_in(given, z.batch, heads, z.queries, z.depth));
    tr_set_shape(s, "key", shape_in(given, z.batch, z.key_heads, z.keys, z.depth));
    tr_set_shape(s, "value", shape_in(given, z.batch, z.key_heads, values, z.width));
    tr_set_shape(s, "dy|attentionIn", shape_in(given, z.batch, heads, z.queries, z.width));
    tr_set_shape(s, "softmaxMax|softmaxSum",
                 shape_in(given == TND ? TND : BNSD, z.batch, heads, z.queries, 8));
    tr_set_range(s, "query|key", -2, 2);
    set_masks(s, z);
    set_dropout(s, z);
    tr_set_string(s, "inputLayout", layouts[given]);
    tr_set_string(s, "softmaxOutLayout|softmaxInLayout", "");
    tr_set_int(s, "headNum", heads);
    set_band(s, z);
    tr_set_real(s, "scaleValue", tr_draw_real(s, -1, 1) / sqrt((double)z.depth));
}

TR_SAMPLER(flash, .ulps = 32, .terms = TR_TERMS_LARGEST)
{
    draw_flash(s, draw_sizes(s));
}

// The statistics are not those of the scores, which the formulas do not need. They keep each weight
// about as small as a true one.
TR_SAMPLER(flash_grad, .ulps = 64, .terms = TR_TERMS_LARGEST)
{
    sizes z = draw_sizes(s);
    draw_flash(s, z);
    tr_set_range(s, "value|dy|attentionIn", -1, 1);
    tr_set_range(s, "softmaxMax", 2, 3);
    tr_set_range(s, "softmaxSum", 1, 4);
}
