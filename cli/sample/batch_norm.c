// Batch normalisation and its pieces.
#include "sample/image.h"

static void set_statistics(tr_sample *s, int64_t channels)
{
    tr_set_shape(s, "weight|bias|runningMean|runningVar|saveMean|saveInvstd|mean|invstd",
                 TR_SHAPE(channels));
    tr_set_range(s, "weight|bias|runningMean|mean", -2, 2);
    tr_set_range(s, "runningVar|invstd", 0.25, 2);
    tr_set_real(s, "momentum", tr_draw_real(s, 0, 1));
    tr_set_real(s, "eps", tr_draw_real(s, 1.0 / 32, 0.125));
}

// The statistics that the mode reads.
static void require_statistics(tr_sample *s)
{
    if (!tr_int_of(s, "training"))
        tr_set_present(s, "runningMean|runningVar", true);
    else if (tr_has(s, "gradOut"))
        tr_set_present(s, "saveMean|saveInvstd", true);
}

TR_SAMPLER(batch_norm, .ulps = 256, .terms = TR_TERMS_LARGEST)
{
    const tr_shape shape = tr_draw_image(s, 2, (int)tr_draw(s, 0, 3));
    const int64_t channels = shape.extent[1];
    require_statistics(s);
    tr_set_image(s, "input|gradOut", shape, tr_chance(s, 4));
    tr_set_range(s, "input|gradOut", -2, 3);
    set_statistics(s, channels);
    if (tr_has(s, "gradOut")) {
        tr_set_range(s, "saveMean", -2, 2);
        tr_set_range(s, "saveInvstd", 0.25, 2);
    }
    if (tr_has(s, "outputMask"))
        tr_follow_output_mask(s);
    if (tr_has(s, "inputG")) {
        tr_set_present(s, "sumDy|sumDyXmu", tr_int_of(s, "inputG"));
        tr_set_present(s, "gradWeight", tr_int_of(s, "weightG"));
        tr_set_present(s, "gradBias", tr_int_of(s, "biasG"));
    }
    if (tr_has(s, "counter")) {
        tr_set_shape(s, "sumDy|sumDyXmu", TR_SHAPE(channels));
        tr_set_range(s, "sumDy|sumDyXmu", -8, 8);
        tr_set_shape(s, "counter", TR_SHAPE(tr_draw(s, 1, 4)));
        tr_set_range(s, "counter", 1, 9);
    }
    if (tr_has(s, "mean") && tr_break_rule(s, "the mean is too long"))
        tr_set_shape(s, "mean", TR_SHAPE(channels + 1));
}

TR_SAMPLER(batch_gather, .ulps = 64, .terms = TR_TERMS_LARGEST)
{
    const tr_shape parts = TR_SHAPE(tr_draw(s, 1, 5), tr_draw_image(s, 1, 1).extent[0]);
    set_statistics(s, parts.extent[1]);
    tr_set_shape(s, "input|mean|invstd|totalSum|totalSquareSum", parts);
    tr_set_range(s, "input|totalSum", -1, 1);
    tr_set_range(s, "totalSquareSum", 4, 9);
    tr_set_shape(s, "counts",
                 TR_SHAPE(parts.extent[0] + tr_break_rule(s, "there is a count too many")));
    tr_set_range(s, "counts", 2, 9);
}
