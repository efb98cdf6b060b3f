// Tables of embeddings: looking rows up, alone or in bags, and what training does to them.
#pragma once

#include "ops/rules.h"
#include "plan/steps/bag.h"

tr_status tr_plan_embedding(tr_plan *p, const tr_view *weight, const tr_view *indices,
                            tr_view *out);
// `padding` is a row that gets no gradient, or is not a row.
tr_status tr_plan_embedding_backward(tr_plan *p, const tr_view *grad, const tr_view *indices,
                                     int64_t rows, int64_t padding, bool scales_by_frequency,
                                     tr_view *out);
tr_status tr_plan_embedding_renorm(tr_plan *p, const tr_view *weight, const tr_view *indices,
                                   double most, double order);

typedef struct {
    const tr_view *indices, *offsets, *factors; // factors may be NULL
    tr_bag_mode mode;
    bool has_last_offset;
    int64_t padding; // a row that is left out of every bag, if it is not negative
} tr_bags;

typedef struct {
    tr_view *values, *bag_of_index, *sizes, *largest;
} tr_bag_outputs;

tr_status tr_plan_embedding_bag(tr_plan *p, const tr_view *weight, tr_bags bags,
                                tr_bag_outputs out);
