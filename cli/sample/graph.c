// Graph operators that share no sampler with an aclnn operator.
#include "sample/sample.h"

enum { MAX_KEY_LENGTH = 24000, PATTERN_LENGTH = 61 };

TR_SAMPLER(one_dtype, .ulps = 4, .terms = TR_TERMS_OPERANDS)
{
    tr_set_dtype(s, "x2", tr_dtype_of(s, "x1"));
    tr_sample_broadcast(s);
}

// The key is all 1 and the table a pattern of mostly 1, so that rows agree with the key for a
// while, and some of them to the end.
static void draw_contents(tr_sample *s)
{
    double pattern[PATTERN_LENGTH];
    int64_t length = tr_draw(s, 1, PATTERN_LENGTH);
    int rarity = (int)tr_draw(s, 2, PATTERN_LENGTH);
    for (int64_t i = 0; i < length; i++)
        pattern[i] = tr_chance(s, rarity) ? 0 : 1;
    tr_set_range(s, "x", 1, 1);
    if (tr_chance(s, 2))
        tr_set_range(s, "data_seq", 0, 1);
    else
        tr_set_values(s, "data_seq", pattern, length);
}

TR_SAMPLER(map_index, .ulps = 0)
{
    tr_shape table = tr_draw_shape(s, 2, 2);
    int64_t rows = table.extent[1] ? table.extent[0] : 0;
    int64_t width = tr_min64(tr_nonempty(table).extent[1], MAX_KEY_LENGTH);
    if (tr_chance(s, 2))
        width = tr_min64(width, tr_draw(s, 1, 12));
    int64_t length = rows * width;
    if (tr_break_rule(s, "x is empty"))
        width = 0;
    else if (tr_break_rule(s, "x is too long"))
        length = width = MAX_KEY_LENGTH + 1;
    else if (width > 1 && tr_break_rule(s, "the length of x does not divide that of data_seq"))
        length++;
    tr_set_shape(s, "x", TR_SHAPE(width));
    tr_set_shape(s, "data_seq", TR_SHAPE(length));
    tr_set_shape(s, "level_index", TR_SHAPE(rows));
    tr_set_shape(s, "y", TR_SHAPE(1));
    draw_contents(s);
}
