// Tables of embeddings, and losses over classes.
#include "sample/sample.h"

#include <string.h>

enum { MOST_BAGS = 12 };

// Indices into a table of `rows`, or now and then past it.
static void draw_indices(tr_sample *s, const char *names, tr_shape shape, int64_t rows)
{
    tr_set_shape(s, names, shape);
    bool is_outside = tr_shape_count(shape) && tr_break_data(s, "an index is out of range");
    tr_set_range(s, names, is_outside ? (double)rows : 0, (double)(rows - !is_outside));
}

// Leaves a budget for as many indices as the table has rows.
static tr_shape draw_table(tr_sample *s, const char *names)
{
    tr_shape table = tr_nonempty(tr_draw_shape(s, 2, 2));
    tr_set_shape(s, names, table);
    tr_scale_budget(s, table.extent[0] * 2);
    return table;
}

TR_SAMPLER(embedding, .ulps = 0)
{
    int64_t rows = draw_table(s, "weight").extent[0];
    draw_indices(s, "indices", tr_draw_shape(s, 0, TR_MAX_RANK - 1), rows);
}

TR_SAMPLER(embedding_backward, .ulps = 0)
{
    tr_shape grad = tr_draw_shape(s, 1, TR_MAX_RANK);
    int64_t *width = &grad.extent[grad.rank - 1];
    *width = tr_nonempty(grad).extent[grad.rank - 1];
    tr_shape indices = tr_shape_part(grad, 0, grad.rank - 1);
    int64_t rows = tr_draw(s, 1, 4 * tr_shape_count(indices) + 2);
    tr_set_shape(s, "grad", grad);
    tr_set_int(s, "numWeights", rows);
    tr_set_int(s, "paddingIdx", tr_chance(s, 2) ? tr_draw(s, 0, rows) : -1);
    draw_indices(s, "indices", indices, rows);
}

TR_SAMPLER(embedding_renorm, .ulps = 16)
{
    int64_t rows = draw_table(s, "self").extent[0];
    draw_indices(s, "indices", tr_draw_shape(s, 0, 2), rows);
    tr_set_real(s, "maxNorm", tr_draw_real(s, 0.5, 20));
    tr_set_real(s, "normType", (double)tr_draw(s, 1, 3));
}

TR_SAMPLER(embedding_bag, .ulps = 1)
{
    int64_t rows = draw_table(s, "weight").extent[0];
    tr_shape indices = tr_draw_shape(s, 1, 1);
    draw_indices(s, "indices", indices, rows);
    double offset[MOST_BAGS] = {0};
    int64_t count = tr_draw(s, 1, MOST_BAGS);
    for (int64_t k = 1; k < count; k++)
        offset[k] = (double)tr_min64((int64_t)offset[k - 1] +
                                         tr_draw(s, 0, 2 * indices.extent[0] / count + 1),
                                     indices.extent[0]);
    tr_set_shape(s, "offsets", TR_SHAPE(count));
    tr_set_values(s, "offsets", offset, count);
    tr_set_int(s, "paddingIdx", tr_chance(s, 2) ? tr_draw(s, 0, rows - 1) : -1);
    if (tr_int_of(s, "mode") != 0)
        tr_set_present(s, "perSampleWeights", false);
    tr_set_shape(s, "perSampleWeights", indices);
    tr_set_dtype(s, "perSampleWeights", tr_dtype_of(s, "weight"));
}

// Scores with the classes along axis 1, their targets and weights. Returns the targets' shape.
static tr_shape draw_scores(tr_sample *s, int least_rank, int most_rank)
{
    tr_shape scores = tr_draw_shape(s, least_rank, most_rank);
    int axis = scores.rank > 1;
    int64_t classes = scores.extent[axis] = tr_nonempty(scores).extent[axis];
    tr_shape target =
        tr_shape_join(tr_shape_part(scores, 0, axis), tr_shape_part(scores, axis + 1, scores.rank));
    tr_set_shape(s, "self|x|logProb", scores);
    tr_set_range(s, "self|x|logProb", -6, 0);
    tr_set_shape(s, "target", target);
    int64_t ignored = tr_draw(s, -1, 1);
    tr_set_int(s, "ignoreIndex", ignored);
    tr_set_range(s, "target", ignored < 0 ? -1 : 0, (double)classes - 1);
    if (tr_shape_count(target) && classes < 200 && tr_break_data(s, "a target is no class"))
        tr_set_range(s, "target", (double)classes + 1, (double)classes + 1);
    bool is_long = tr_has(s, "weight") && tr_break_rule(s, "there is a weight too many");
    tr_set_shape(s, "weight", TR_SHAPE(classes + is_long));
    tr_set_range(s, "weight|totalWeight", 0.25, 2);
    tr_set_shape(s, "totalWeight", (tr_shape){0});
    return target;
}

TR_SAMPLER(nll_loss, .ulps = 4)
{
    bool is_2d = strstr(tr_sampled_op(s)->name, "2d");
    tr_shape target = draw_scores(s, is_2d ? 4 : 1, is_2d ? 4 : 2);
    tr_set_shape(s, "gradOutput", tr_int_of(s, "reduction") ? (tr_shape){0} : target);
}

TR_SAMPLER(class_entropy, .ulps = 32, .terms = TR_TERMS_LARGEST)
{
    static const char *const reductions[] = {"mean", "sum", "none"};
    tr_shape target = draw_scores(s, 2, 2);
    int64_t reduction = tr_draw(s, 0, 2);
    tr_set_string(s, "reduction", reductions[reduction]);
    tr_set_shape(s, "gradLoss", reduction == 2 ? target : TR_SHAPE(1));
    tr_set_real(s, "labelSmoothing", (double)tr_draw(s, 0, 4) / 4);
    tr_set_dtype(s, "gradLoss|weight", tr_dtype_of(s, "x|logProb"));
}
