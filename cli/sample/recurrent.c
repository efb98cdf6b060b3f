// LSTM and GRU networks, and their gradients.
#include "sample/sample.h"

#include <string.h>

enum { MOST_LAYERS = 2, MOST_PASSES = 2 * MOST_LAYERS, MOST_PARAMS = 4 * MOST_PASSES };

static void set_alike(tr_sample *s, const char *names, tr_shape shape, int count)
{
    tr_shape shapes[MOST_PARAMS];
    for (int i = 0; i < count; i++)
        shapes[i] = shape;
    tr_set_list(s, names, shapes, count);
}

TR_SAMPLER(recurrent, .ulps = 64, .terms = TR_TERMS_LARGEST)
{
    const bool is_gru = strstr(tr_sampled_op(s)->name, "GRU") != NULL;
    const int directions = 1 + (int)tr_int_of(s, "bidirectional");
    const int layers = (int)tr_draw(s, 1, MOST_LAYERS), passes = layers * directions;
    int64_t time = tr_draw(s, 1, 5), batch = tr_chance(s, 12) ? 0 : tr_draw(s, 1, 7);
    int64_t features = tr_draw(s, 1, 20), width = tr_draw(s, 1, 20);
    if (tr_is_typical(s)) {
        const tr_shape all = tr_draw_shape(s, 3, 3);
        time = all.extent[0];
        batch = tr_ceil_div(all.extent[1], 8);
        features = width = tr_ceil_div(all.extent[2], 4);
    }
    const int64_t rows = (is_gru ? 3 : 4) * width;
    tr_set_int(s, "numLayers", layers);

    tr_shape params[MOST_PARAMS];
    int count = 0;
    for (int pass = 0; pass < passes; pass++) {
        params[count++] = TR_SHAPE(rows, pass < directions ? features : directions * width);
        params[count++] = TR_SHAPE(rows, width);
        for (int bias = 0; bias < 2 * tr_int_of(s, "hasBiases"); bias++)
            params[count++] = TR_SHAPE(rows);
    }
    if (tr_break_rule(s, "a parameter has a row too many"))
        params[tr_draw(s, 0, count - 1)].extent[0]++;
    tr_set_list(s, "params", params, count);

    tr_set_present(s, "batchSizes",
                   !is_gru && batch > 0 && !tr_is_typical(s) && !tr_int_of(s, "batchFirst") &&
                       tr_chance(s, 2));
    tr_set_shape(s, "batchSizes", TR_SHAPE(time));
    tr_set_range(s, "batchSizes", 0, (double)batch);
    const tr_shape steps =
        tr_int_of(s, "batchFirst") ? TR_SHAPE(batch, time) : TR_SHAPE(time, batch);
    const tr_shape state = TR_SHAPE(passes, batch, width), kept = TR_SHAPE(time, batch, width);
    tr_set_shape(s, "input",
                 tr_shape_join(tr_has(s, "batchSizes") ? TR_SHAPE(time * batch) : steps,
                               TR_SHAPE(features)));
    tr_set_shape(s, "dy", tr_shape_join(steps, TR_SHAPE(directions * width)));
    tr_set_shape(s, is_gru ? "hx|dh" : "dh|dc", state);
    if (!is_gru)
        set_alike(s, "hx", state, 2);
    set_alike(s, "i|j|f|o|h|c|tanhC|r|z|n|hn", kept, passes);
    const char *const kept_outputs = "iOut|jOut|fOut|oOut|hOut|cOut|tanhCOut|rOut|zOut|nOut|hnOut";
    const tr_shape inferred = {.rank = TR_UNKNOWN_RANK};
    set_alike(s, "dparamsOut", inferred, count);
    if (tr_int_of(s, "train"))
        set_alike(s, kept_outputs, inferred, passes);
    else
        tr_set_present(s, kept_outputs, false);

    tr_set_dtype(s, "params|hx|dy|dh|dc|i|j|f|o|h|c|tanhC|r|z|n|hn", tr_dtype_of(s, "input"));
    tr_set_range(s, "input|hx|dy|dh|dc|j|h|c|tanhC|n|hn", -1, 1);
    tr_set_range(s, "i|f|o|r|z", 0, 1);
    tr_set_range(s, "params", -0.5, 0.5);
}
