// Chains of f32 arithmetic, run with the value so far in vector registers. A map loop for each link
// would spend its time storing that value and loading it again.
#pragma once

#include "backend/cpu/kernels/loops.h"
#include "plan/steps/chain.h"

// One instruction of a machine whose only register is that value.
typedef struct {
    int code;
    char *const *data; // where its row's address is kept
    int64_t moves;     // all ones if the row is as long as the block; 0 for a buffer or a number
} tr_instruction;

typedef struct {
    int length;
    tr_instruction instruction[3 * TR_MAX_LINKS]; // at most a load, an operation and a store
    char *fixed[3 * TR_MAX_LINKS];                // the addresses of buffers and numbers
} tr_machine;

// For a chain of the variant TR_CHAIN_REGISTERS. The machine follows changes to each operand's
// `data`. `streamed` has a bit for each output that is written around the cache.
#define tr_build_machine TR_KERNEL(build_machine)
void tr_build_machine(tr_machine *m, const tr_chain_params *chain, const tr_rows *operand,
                      char *buffers, unsigned streamed);

// Runs the whole vectors of a block, and returns the elements that they hold.
#define tr_run_machine TR_KERNEL(run_machine)
int64_t tr_run_machine(const tr_machine *m, int64_t length);
