#include "ops/embedding.h"

#include "ops/arrange.h"
#include "ops/distance.h"
#include "ops/gather.h"
#include "ops/layout.h"
#include "ops/scatter.h"
#include "plan/steps/map.h"
#include "plan/steps/scan.h"
#include "plan/steps/segments.h"
#include "plan/steps/sort.h"

#include <inttypes.h>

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

// A table whose rows are not dense is copied first, if enough of them will be read.
static tr_status table_for(tr_plan *p, const tr_view *given, int64_t reads, tr_view *table)
{
    enum { SHORT_ROW = 4, ROWS_PER_READ = 4 };
    *table = *given;
    bool is_scattered = given->stride[1] != 1 && given->shape[1] > SHORT_ROW;
    return is_scattered && reads > given->shape[0] / ROWS_PER_READ ? tr_dense_input(p, given, table)
                                                                   : TR_OK;
}

// Each row of out is a bag of the terms with its index, so it is written once.
static tr_status add_sorted_rows(tr_plan *p, const tr_view *terms, const tr_view *picks,
                                 tr_bag_mode mode, const tr_view *out)
{
    tr_view order;
    tr_view ends;
    tr_view table;
    TR_TRY(tr_temporary_like(p, *picks, TR_I32, &order));
    TR_TRY(tr_sort(p, &order, picks, (tr_sort_params){0}));
    TR_TRY(tr_tally(p, picks, out->shape[0], &ends));
    TR_TRY(tr_scan(p, &ends, &ends, (tr_scan_params){.axis = 0}));
    TR_TRY(table_for(p, terms, picks->shape[0], &table));
    const tr_view *view[TR_BAG_OPERANDS] = {out, NULL, NULL, &table, &order, &ends};
    return tr_bag(p, view, (tr_bag_params){mode, -1});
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

static tr_status divide_by_frequency(tr_plan *p, const tr_view *picks, int64_t rows, tr_view *terms)
{
    const tr_view given = *terms;
    tr_view frequency;
    TR_TRY(tr_tally(p, picks, rows, &frequency));
    TR_TRY(tr_picked_entries(p, &frequency, 0, picks, &frequency));
    frequency = tr_spread(&frequency, 0, &given);
    TR_TRY(tr_temporary_like(p, given, tr_compute_dtype(given.dtype), terms));
    return tr_map(p, TR_FN_div, terms->dtype, terms, TR_INPUTS(&given, &frequency));
}

// Bags cost something for each term and for each row of out, which only wide rows repay.
static tr_status add_rows(tr_plan *p, tr_view terms, const tr_view *picks, tr_bag_mode mode,
                          const tr_view *out)
{
    enum { WIDE_ROW = 16, WIDE_UNUSED_ROW = 128 };
    const bool are_few = picks->shape[0] < out->shape[0] / 2;
    if (out->shape[1] >= (are_few ? WIDE_UNUSED_ROW : WIDE_ROW) &&
        picks->shape[0] <= TR_LONGEST_SORT)
        return add_sorted_rows(p, &terms, picks, mode, out);
    if (mode == TR_BAG_MEAN)
        TR_TRY(divide_by_frequency(p, picks, out->shape[0], &terms));
    return are_few && tr_dtype_in(out->dtype, TR_HALVES) ? add_few_rows(p, out, picks, &terms)
                                                         : tr_sum_entries(p, out, 0, picks, &terms);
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
    TR_TRY(add_rows(p, terms, &picks, scales_by_frequency ? TR_BAG_MEAN : TR_BAG_SUM, out));
    tr_view unused = tr_slice(out, 0, padding, padding >= 0 && padding < rows, 1);
    return tr_fill(p, &unused, tr_integer(0));
}

// In place, with a factor of 1 for the rows that are not picked.
static tr_status renorm_whole_table(tr_plan *p, const tr_view *weight, const tr_view *picks,
                                    double most, double order)
{
    tr_view factors;
    tr_view picked;
    TR_TRY(tr_find_limiting_factors(p, weight, 0, order, most, &factors));
    TR_TRY(tr_picked_entries(p, &factors, 0, picks, &picked));
    TR_TRY(tr_fill(p, &factors, tr_integer(1)));
    TR_TRY(tr_scatter_entries(p, &factors, 0, picks, &picked, TR_SCATTER_REPLACE));
    return tr_map(p, TR_FN_mul, weight->dtype, weight, TR_INPUTS(weight, &factors));
}

tr_status tr_plan_embedding_renorm(tr_plan *p, const tr_view *weight, const tr_view *indices,
                                   double most, double order)
{
    TR_TRY(tr_check_rank(p, weight, 2, 2));
    if (weight->shape[1] == 0 || tr_count(indices) == 0)
        return TR_OK;
    tr_view picks;
    tr_view rows;
    tr_view factors;
    TR_TRY(tr_flat_input(p, indices, &picks));
    TR_TRY(tr_check_indices(p, &picks, weight->shape[0], true, &picks));
    if (weight->shape[0] > 0 && picks.shape[0] >= weight->shape[0] / 2)
        return renorm_whole_table(p, weight, &picks, most, order);
    TR_TRY(tr_picked_entries(p, weight, 0, &picks, &rows));
    TR_TRY(tr_find_limiting_factors(p, &rows, 0, order, most, &factors));
    TR_TRY(tr_map(p, TR_FN_mul, rows.dtype, &rows, TR_INPUTS(&rows, &factors)));
    return tr_scatter_entries(p, weight, 0, &picks, &rows, TR_SCATTER_REPLACE);
}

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

static tr_status join_bags(tr_plan *p, const tr_view *weight, tr_bags bags, const tr_view *ends,
                           tr_bag_outputs out)
{
    tr_view sizes = tr_slice(out.sizes, 0, 0, out.values->shape[0], 1);
    tr_view values = *out.values;
    tr_view table;
    tr_bag_params bag = {bags.mode, bags.padding};
    TR_TRY(table_for(p, weight, bags.indices->shape[0], &table));
    if (table.shape[1] == 0) { // only the sizes are wanted
        values.shape[1] = table.shape[1] = 1;
        bag.mode = TR_BAG_SUM;
        TR_TRY(tr_temporary(p, &values));
        TR_TRY(tr_spread_number(p, &table, table.dtype, tr_integer(0), &table));
    }
    const tr_view *names = bag.mode == TR_BAG_MAX ? out.largest : NULL;
    const tr_view *view[] = {&values, names, &sizes, &table, bags.indices, ends, bags.factors};
    TR_TRY(tr_bag(p, view, bag));
    return names ? TR_OK : tr_fill(p, out.largest, tr_integer(0));
}

tr_status tr_plan_embedding_bag(tr_plan *p, const tr_view *weight, tr_bags bags, tr_bag_outputs out)
{
    TR_TRY(check_bags(p, weight, bags));
    int64_t count = bags.offsets->shape[0] - bags.has_last_offset;
    TR_TRY(declare_bags(p, weight, bags, count, out));
    tr_view ends = tr_slice(bags.offsets, 0, 1, tr_max64(bags.offsets->shape[0] - 1, 0), 1);
    if (tr_count(out.bag_of_index))
        TR_TRY(tr_number_by_ends(p, out.bag_of_index, &ends));
    tr_view checked;
    if (ends.shape[0] == count) // then some indices may be in no bag
        TR_TRY(tr_check_indices(p, bags.indices, weight->shape[0], false, &checked));
    tr_view spare = tr_slice(out.sizes, 0, count, out.sizes->shape[0] - count, 1);
    TR_TRY(tr_fill(p, &spare, tr_integer(0)));
    return join_bags(p, weight, bags, &ends, out);
}
