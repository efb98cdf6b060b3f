// Planning that all element-wise operators share: broadcasting, promotion and one map step.
#pragma once

#include "ops/rules.h"
#include "plan/steps/map.h"

// The shape of fn(inputs), and its promoted dtype. The operands broadcast with each other, and the
// parameters must expand to their shape.
tr_status tr_map_result(tr_plan *p, tr_fn fn, const tr_inputs *in, tr_view *result);
// Declares that `out` receives that result, and gives its dtype.
tr_status tr_declare_map(tr_plan *p, tr_fn fn, tr_view *out, const tr_inputs *in, tr_dtype *dtype);

// out = fn(inputs), with broadcasting and promotion.
tr_status tr_plan_map(tr_plan *p, tr_fn fn, tr_view *out, const tr_inputs *in);
// The same for a function that gives 0 or 1. out may have any dtype; an inferred one is bool.
tr_status tr_plan_predicate(tr_plan *p, tr_fn fn, tr_view *out, const tr_inputs *in);

// `in` rounded to `dtype` if that is a 16-bit float, which a step would not do. Else `in` itself.
tr_status tr_round_operand(tr_plan *p, const tr_view *in, tr_dtype dtype, tr_view *rounded);

// The number `value`, as an aclScalar would be: it promotes only what is of a lower class.
tr_status tr_make_number(tr_plan *p, tr_number value, tr_view *number);

// Real numbers that stand, in order, for the inputs that are NULL.
typedef struct {
    double value[TR_MAX_INPUTS];
} tr_constants;
#define TR_CONSTANTS(...) (&(const tr_constants){{__VA_ARGS__}})

typedef struct {
    tr_inputs in;
    tr_view number[TR_MAX_INPUTS];
} tr_completed_inputs;
tr_status tr_complete_inputs(tr_plan *p, tr_fn fn, const tr_inputs *in,
                             const tr_constants *constants, tr_completed_inputs *completed);

tr_status tr_plan_map_with(tr_plan *p, tr_fn fn, tr_view *out, const tr_inputs *in,
                           const tr_constants *constants);
tr_status tr_plan_predicate_with(tr_plan *p, tr_fn fn, tr_view *out, const tr_inputs *in,
                                 const tr_constants *constants);

// fn(inputs) in a new temporary of the compute type, so that it is not rounded to 16 bits.
tr_status tr_map_to_temporary(tr_plan *p, tr_fn fn, const tr_inputs *in, tr_view *temporary);

// Refuses an attribute that is below zero or NaN.
tr_status tr_check_not_negative(tr_plan *p, const char *name, double value);
