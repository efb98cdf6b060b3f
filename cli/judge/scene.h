// A case's memory on the host: each storage as it is before the call, between guard bytes.
#pragma once

#include "case/case.h"

enum { TR_GUARD_BYTES = 128, TR_FILLER = 0xcd };

typedef struct {
    const tr_tensor_spec *owner;
    const char *name;
    int64_t bytes; // of the whole allocation
    int64_t guard; // at each end; 0 if a view is meant to leave the allocation
    char *before;
    // The parts that are copied and checked: all of it, or of a vast storage the elements alone.
    tr_span *window;
    int64_t windows;
} tr_storage;

typedef struct {
    const tr_tensor_spec *spec;
    int param, member;
    const char *name;
    tr_param_kind kind; // never a list's, but that of its members
    int storage;
    bool fits;      // its view lies inside its storage, so that it has data
    int64_t bytes;  // of a dense copy
    char *input;    // dense copy, unless it is only an output
    char *want;     // dense expected values, once they are known
    char *terms;    // dense results for the inputs' absolute values, once they are needed
    char *wide;     // dense results with f32 in place of f16, once they are needed
    tr_view shape;  // that an output is expected to end with; of rank -1 until that is known
    double largest; // of its values and the inputs, once that is needed
} tr_operand;

// The dtype of `terms` and `wide`.
static inline tr_dtype tr_wide_dtype(const tr_operand *operand)
{
    return operand->spec->dtype == TR_F16 ? TR_F32 : operand->spec->dtype;
}

typedef struct {
    tr_case *c;
    tr_storage *storage;
    tr_operand *operand; // every tensor and list member, in the order of the signature
    int storages, operands;
    int first_operand[TR_MAX_PARAMS];
} tr_scene;

// Of a case whose outputs are known. Refuses one too large for memory before it allocates. The
// caller releases the scene even after a failure.
tr_status tr_scene_init(tr_scene *scene, tr_case *c);
void tr_scene_release(tr_scene *scene);

// On the graph routes a value such as an axis may be a host constant or a tensor on the device.
// The seed decides, so that both are tried.
static inline bool tr_is_on_host(const tr_scene *scene, const tr_operand *operand)
{
    return operand->kind == TR_PARAM_VALUE && scene->c->seed % 2 == 0;
}

// Fills each output's `want` from the reference back end. It plans on dense copies, so that it
// shares no handling of views or overlap with what it judges.
tr_status tr_expect_reference(tr_scene *scene);
// Replaces `want` where the case states values.
tr_status tr_expect_stated(tr_scene *scene);
void tr_expect_terms(tr_scene *scene);
void tr_expect_wide(tr_scene *scene);
