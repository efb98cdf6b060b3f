#include "ops/embedding.h"

#include "ops/arrange.h"
#include "ops/axes.h"
#include "ops/distance.h"
#include "ops/fill.h"
#include "ops/gather.h"
#include "ops/scatter.h"
#include "plan/steps/map.h"
#include "plan/steps/reduce.h"

#include <inttypes.h>
#include <math.h>

tr_status tr_plan_embedding(tr_plan *p, const tr_view *weight, const tr_view *indices, tr_view *out)
{
    if (weight->rank != 2)
        return tr_refuse(p, "weight has rank %d; it must be a matrix", weight->rank);
    return tr_plan_gather(p, weight, indices, (tr_gather_options){.dim = 0}, out);
}

static tr_view matrix_form(tr_dtype dtype, int64_t rows, int64_t cols)
{
    return (tr_view){.rank = 2, .shape = {rows, cols}, .dtype = dtype};
}

// Replaces `rows` with a copy in its compute type, each row combined with its own operand.
static tr_status combine_rows(tr_plan *p, tr_fn fn, tr_view *rows, const tr_view *operands)
{
    const tr_view given = *rows;
    tr_view column = tr_spread(operands, 0, &given);
    TR_TRY(tr_temporary_like(p, given, tr_compute_dtype(given.dtype), rows));
    return tr_map(p, fn, rows->dtype, rows, TR_INPUTS(&given, &column));
}

// To spare an f32 copy of a 16-bit table that few rows touch, each row is first added at the place
// of the last one with its index. Only those places are left in the table.
static tr_status add_few_rows(tr_plan *p, const tr_view *table, const tr_view *picks,
                              const tr_view *rows)
{
    tr_view sums;
    tr_view places;
    tr_view last;
    TR_TRY(tr_counting_vector(p, rows->shape[0], &places));
    TR_TRY(tr_temporary_like(p, tr_vector_form(TR_I64, table->shape[0]), TR_I64, &last));
    TR_TRY(tr_scatter_entries(p, &last, 0, picks, &places, TR_SCATTER_REPLACE));
    TR_TRY(tr_picked_entries(p, &last, 0, picks, &places));
    TR_TRY(tr_temporary_like(p, *rows, table->dtype, &sums));
    TR_TRY(tr_sum_entries(p, &sums, 0, &places, rows));
    TR_TRY(tr_fill(p, table, tr_integer(0)));
    return tr_scatter_entries(p, table, 0, picks, &sums, TR_SCATTER_REPLACE);
}

tr_status tr_plan_embedding_backward(tr_plan *p, const tr_view *grad, const tr_view *indices,
                                     int64_t rows, int64_t padding, bool scales_by_frequency,
                                     tr_view *out)
{
    TR_TRY(tr_check_rank(p, grad, 1, TR_MAX_RANK));
    tr_view result = matrix_form(grad->dtype, rows, grad->shape[grad->rank - 1]);
    TR_TRY(tr_output(p, out, &result, TR_OUT_EXACT));
    tr_view terms;
    tr_view picks;
    TR_TRY(tr_merge_axes(p, grad, 0, grad->rank - 1, &terms));
    TR_TRY(tr_flat_input(p, indices, &picks));
    if (terms.shape[0] != picks.shape[0])
        return tr_refuse(p, "grad of shape %s must have a row for each of the %" PRId64 " indices",
                         tr_shape_text(grad).text, picks.shape[0]);
    if (out->shape[1] == 0)
        return TR_OK;
    if (scales_by_frequency) {
        tr_view frequency;
        TR_TRY(tr_tally(p, &picks, rows, &frequency));
        TR_TRY(tr_picked_entries(p, &frequency, 0, &picks, &frequency));
        TR_TRY(combine_rows(p, TR_FN_div, &terms, &frequency));
    }
    bool are_few = tr_dtype_in(out->dtype, TR_HALVES) && terms.shape[0] < rows / 2;
    TR_TRY(are_few ? add_few_rows(p, out, &picks, &terms)
                   : tr_sum_entries(p, out, 0, &picks, &terms));
    tr_view unused = tr_slice(out, 0, padding, padding >= 0 && padding < rows, 1);
    return tr_fill(p, &unused, tr_integer(0));
}

tr_status tr_plan_embedding_renorm(tr_plan *p, const tr_view *weight, const tr_view *indices,
                                   double most, double order)
{
    TR_TRY(tr_check_rank(p, weight, 2, 2));
    if (weight->shape[1] == 0)
        return TR_OK;
    tr_view picks;
    tr_view rows;
    TR_TRY(tr_flat_input(p, indices, &picks));
    TR_TRY(tr_check_indices(p, &picks, weight->shape[0], true, &picks));
    TR_TRY(tr_picked_entries(p, weight, 0, &picks, &rows));
    TR_TRY(tr_limit_norms(p, &rows, 0, order, most, &rows));
    return tr_scatter_entries(p, weight, 0, &picks, &rows, TR_SCATTER_REPLACE);
}

// The looked-up rows and their bags. One more bag than the caller's takes the rows left out.
typedef struct {
    tr_view rows, bag, sizes;
    int64_t count;
} bagged;

static tr_status check_bags(tr_plan *p, const tr_view *weight, tr_bags bags)
{
    TR_TRY(tr_check_rank(p, weight, 2, 2));
    TR_TRY(tr_check_rank(p, bags.indices, 1, 1));
    TR_TRY(tr_check_rank(p, bags.offsets, 1, 1));
    if (bags.offsets->shape[0] < bags.has_last_offset)
        return tr_refuse(p, "offsets is empty, so it cannot include the last offset");
    if (bags.offsets->shape[0] == INT64_MAX || bags.indices->shape[0] == INT64_MAX)
        return tr_refuse(p, "indices and offsets must each be shorter than 2^63 - 1");
    if (!bags.factors)
        return TR_OK;
    if (bags.mode != TR_BAG_SUM || !tr_same_shape(bags.factors, bags.indices))
        return tr_refuse(p, "perSampleWeights needs mode 0, and the shape of indices, %s",
                         tr_shape_text(bags.indices).text);
    return tr_check_same_dtype(p, weight, bags.factors);
}

// The outputs that only a backward pass reads have the shapes that each client gives them.
static tr_status declare_bags(tr_plan *p, const tr_view *weight, tr_bags bags, int64_t count,
                              tr_bag_outputs out)
{
    tr_view values = matrix_form(weight->dtype, count, weight->shape[1]);
    TR_TRY(tr_output(p, out.values, &values, TR_OUT_EXACT));
    bool is_skipped = out.bag_of_index->rank == 1 && out.bag_of_index->shape[0] == 0;
    tr_view numbers = tr_vector_form(TR_I64, is_skipped ? 0 : bags.indices->shape[0]);
    TR_TRY(tr_output(p, out.bag_of_index, &numbers, TR_OUT_ANY_DTYPE));
    bool has_last = tr_same_shape(out.sizes, bags.offsets);
    tr_view sizes = tr_vector_form(TR_I64, has_last ? bags.offsets->shape[0] : count);
    TR_TRY(tr_output(p, out.sizes, &sizes, TR_OUT_ANY_DTYPE));
    tr_view largest = bags.mode == TR_BAG_MAX            ? values
                      : out.largest->rank == TR_INFERRED ? tr_vector_form(TR_I64, 0)
                                                         : *out.largest;
    largest.dtype = TR_I64;
    return tr_output(p, out.largest, &largest, TR_OUT_ANY_DTYPE);
}

static tr_status fill_bags(tr_plan *p, const tr_view *weight, tr_bags bags,
                           const tr_view *bag_of_index, bagged *b)
{
    tr_view ends = tr_slice(bags.offsets, 0, 1, tr_max64(bags.offsets->shape[0] - 1, 0), 1);
    TR_TRY(tr_number_segments(p, &ends, bags.indices->shape[0], &b->bag));
    if (tr_count(bag_of_index))
        TR_TRY(tr_assign(p, bag_of_index, &b->bag));
    if (bags.padding >= 0) {
        tr_view is_padding;
        TR_TRY(tr_flag_equal(p, bags.indices, bags.padding, &is_padding));
        TR_TRY(tr_fill_under(p, &b->bag, &b->bag, &is_padding, tr_integer(b->count)));
    }
    TR_TRY(tr_tally(p, &b->bag, b->count + 1, &b->sizes));
    b->sizes.shape[0] = b->count;
    return tr_picked_entries(p, weight, 0, bags.indices, &b->rows);
}

static tr_status add_bags(tr_plan *p, tr_bags bags, bagged *b, const tr_view *out)
{
    if (bags.factors)
        TR_TRY(combine_rows(p, TR_FN_mul, &b->rows, bags.factors));
    tr_view sums = matrix_form(tr_compute_dtype(out->dtype), b->count + 1, out->shape[1]);
    TR_TRY(tr_temporary(p, &sums));
    TR_TRY(tr_sum_entries(p, &sums, 0, &b->bag, &b->rows));
    sums.shape[0] = b->count;
    if (bags.mode == TR_BAG_SUM)
        return tr_assign(p, out, &sums);
    tr_view divisor;
    TR_TRY(tr_at_least_one(p, &b->sizes, &divisor));
    divisor = tr_spread(&divisor, 0, out);
    return tr_map(p, TR_FN_div, sums.dtype, out, TR_INPUTS(&sums, &divisor));
}

// The index that gave each of `best`: the first of equal ones, or 0 if there is none. The rows are
// scattered last to first, those that lost to the spare bag.
static tr_status name_largest(tr_plan *p, const tr_view *indices, const bagged *b,
                              const tr_view *best, const tr_view *out)
{
    tr_view rivals;
    tr_view lost;
    tr_view bags;
    tr_view names;
    tr_view found;
    TR_TRY(tr_picked_entries(p, best, 0, &b->bag, &rivals));
    TR_TRY(tr_temporary_like(p, b->rows, TR_BOOL, &lost));
    TR_TRY(tr_map(p, TR_FN_ne, best->dtype, &lost, TR_INPUTS(&b->rows, &rivals)));
    tr_view own = tr_spread(&b->bag, 0, &lost);
    TR_TRY(tr_temporary_like(p, lost, TR_I64, &bags));
    TR_TRY(tr_fill_under(p, &bags, &own, &lost, tr_integer(b->count)));
    TR_TRY(tr_as_dtype(p, indices, TR_I64, &names));
    TR_TRY(tr_filled(p, *best, TR_I64, 0, &found));
    names = tr_spread(&names, 0, &lost);
    names = tr_flip(&names, 0);
    bags = tr_flip(&bags, 0);
    TR_TRY(tr_scatter(p, &found, &names, &bags, 0, TR_SCATTER_REPLACE));
    found.shape[0] = b->count;
    return tr_assign(p, out, &found);
}

static tr_status compare_bags(tr_plan *p, tr_bags bags, const bagged *b, tr_bag_outputs out)
{
    tr_view best = matrix_form(b->rows.dtype, b->count + 1, b->rows.shape[1]);
    TR_TRY(tr_temporary(p, &best));
    TR_TRY(tr_fill(p, &best, tr_real(-INFINITY)));
    TR_TRY(tr_scatter_entries(p, &best, 0, &b->bag, &b->rows, TR_SCATTER_LARGEST));
    TR_TRY(name_largest(p, bags.indices, b, &best, out.largest));
    tr_view is_empty;
    TR_TRY(tr_flag_equal(p, &b->sizes, 0, &is_empty));
    is_empty = tr_spread(&is_empty, 0, out.values);
    best.shape[0] = b->count;
    return tr_fill_under(p, out.values, &best, &is_empty, tr_integer(0));
}

tr_status tr_plan_embedding_bag(tr_plan *p, const tr_view *weight, tr_bags bags, tr_bag_outputs out)
{
    TR_TRY(check_bags(p, weight, bags));
    bagged b = {.count = bags.offsets->shape[0] - bags.has_last_offset};
    TR_TRY(declare_bags(p, weight, bags, b.count, out));
    TR_TRY(fill_bags(p, weight, bags, out.bag_of_index, &b));
    tr_view sizes = tr_slice(out.sizes, 0, 0, b.count, 1);
    tr_view spare = tr_slice(out.sizes, 0, b.count, out.sizes->shape[0] - b.count, 1);
    TR_TRY(tr_assign(p, &sizes, &b.sizes));
    TR_TRY(tr_fill(p, &spare, tr_integer(0)));
    if (bags.mode == TR_BAG_MAX)
        return compare_bags(p, bags, &b, out);
    TR_TRY(tr_fill(p, out.largest, tr_integer(0)));
    return add_bags(p, bags, &b, out.values);
}
