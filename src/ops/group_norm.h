// Group norm. An absent tensor is NULL.
#pragma once

#include "ops/normalise.h"
#include "plan/steps/row_grad.h"

// The sizes that a caller repeats must be self's own.
tr_status tr_check_group_norm_sizes(tr_plan *p, const tr_view *self, int64_t batch,
                                    int64_t channels, int64_t plane);
// For a self that passed tr_check_group_norm_sizes.
tr_status tr_plan_group_norm(tr_plan *p, const tr_view *self, int64_t groups, tr_affine affine,
                             tr_view *out, tr_view *mean, tr_view *rstd);

// The gradients of the input, the weight and the bias, of which any may be NULL, from two sums over
// each plane. That takes two passes in any layout, but many small steps. All the views are split.
bool tr_suits_plane_sums(const tr_view *split);
tr_status tr_add_group_gradients(tr_plan *p, tr_row_grad_inputs of, tr_view *gradient[3]);

// [N, C, ...] as [N, groups, C / groups, ...].
tr_status tr_split_groups(tr_plan *p, const tr_view *x, int64_t groups, tr_view *split);
// [C] as a view that broadcasts to such a split.
tr_view tr_group_factor(const tr_view *factor, const tr_view *split);
// Appends axes of extent 1.
tr_view tr_pad_to_rank(tr_view view, int rank);

static inline unsigned tr_group_axes(const tr_view *split)
{
    return (1U << split->rank) - (1U << 2);
}
