// Fused attention.
#include "sample/sample.h"

#include <math.h>

enum { MOST_WIDTH = 160, MOST_LENGTH = 300, MOST_PATTERN = 512 };
typedef enum { BSND, BNSD, BSH } layout;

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
    tr_set_shape(s, "pseShift", tr_draw_broadcast(s, scores));
    hide_a_run(s, "pseShift", z.keys, -INFINITY);
    tr_shape rows = TR_SHAPE(z.queries, z.keys + tr_chance(s, 4));
    tr_shape leading[] = {
        {0}, TR_SHAPE(z.batch), TR_SHAPE(z.batch, 1), tr_shape_part(scores, 0, 2)};
    tr_set_shape(s, "attenMask", tr_shape_join(leading[tr_draw(s, 0, 3)], rows));
    hide_a_run(s, "attenMask", z.keys, 1);
}

// Scores stay within a few units, where their own rounding moves a weight by a few ulps.
TR_SAMPLER(attention, .ulps = 32, .terms = TR_TERMS_LARGEST)
{
    static const char *const layouts[] = {[BSND] = "BSND", [BNSD] = "BNSD", [BSH] = "BSH"};
    sizes z = draw_sizes(s);
    layout given = (layout)tr_draw(s, BSND, BSH);
    int64_t heads = z.key_heads * z.group;
    int64_t values = z.keys + tr_break_rule(s, "there are more values than keys");
    tr_shape key = shape_in(given, z.batch, z.key_heads, z.keys, z.depth);
    tr_shape value = shape_in(given, z.batch, z.key_heads, values, z.width);
    tr_set_shape(s, "query", shape_in(given, z.batch, heads, z.queries, z.depth));
    tr_set_list(s, "key", &key, 1);
    tr_set_list(s, "value", &value, 1);
    tr_set_range(s, "query|key", -2, 2);
    set_masks(s, z);
    tr_set_string(s, "inputLayout", tr_break_rule(s, "unknown layout") ? "TND" : layouts[given]);
    tr_set_int(s, "numHeads", heads);
    tr_set_int(s, "numKeyValueHeads", z.group == 1 && tr_chance(s, 2) ? 0 : z.key_heads);
    tr_set_real(s, "scaleValue", tr_draw_real(s, -1, 1) / sqrt((double)z.depth));
    tr_set_int(s, "softmaxLseFlag", tr_break_rule(s, "the log-sum-exp is asked for"));
    if (z.depth % 16 != 0 || z.width != z.depth || tr_dtype_of(s, "query") != TR_F16)
        tr_mark_extension(s);
}
