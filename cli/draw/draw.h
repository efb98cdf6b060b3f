// Drawing whole cases: a sampler's call, and a scenario laid over it.
#pragma once

#include "sample/sample.h"

typedef enum {
    TR_NORMAL,
    TR_DTYPES,
    TR_NON_CONTIG,
    TR_MULTITHREAD,
    TR_BOUNDARY,
    TR_INVALID_CALLS,
    TR_SCENARIO_COUNT,
} tr_scenario;
extern const char *const tr_scenario_names[]; // ends with NULL

// Each subject has its own tape, so that a simpler dtype does not disturb the shapes.
typedef enum { TR_TAPE_DTYPES, TR_TAPE_SHAPES, TR_TAPE_LAYOUTS, TR_TAPE_COUNT } tr_tape_name;
enum { TR_TAPE_LENGTH = 512 };

// Every choice that made a case. 0 is the simplest choice, and the one made past a tape's end.
typedef struct {
    const tr_op *op;
    tr_scenario scenario;
    tr_case_route route;
    int64_t size;   // if not 0, the call is a typical one, of about so many elements
    tr_dtype dtype; // of a typical call, as far as its row allows
    uint64_t seed;  // of the data
    int length[TR_TAPE_COUNT];
    int64_t choice[TR_TAPE_COUNT][TR_TAPE_LENGTH];
} tr_recipe;

// Its sampler's, or the strictest if it has none.
tr_tolerance tr_tolerance_of(const tr_op *op);
// How many cases of the dtypes scenario try every combination once. Capped at INT64_MAX.
int64_t tr_dtype_combinations(const tr_op *op);

// Draws case `number` of the recipe's operator, scenario, route and size, and fills in the rest of
// the recipe. Initialises the case, which the caller releases even after a failure. Failure means a
// fault in the sampler.
tr_status tr_draw_case(tr_case *c, tr_recipe *recipe, uint64_t seed, int64_t number);
// The same from a recipe, which may have been edited. Fails if it no longer makes a sound case.
tr_status tr_replay_case(tr_case *c, tr_recipe *recipe);
