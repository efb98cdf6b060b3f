/* Shape inference and tiling of one operator call, with no data and no device. */
#ifndef TOPROPE_EXPLAIN_H
#define TOPROPE_EXPLAIN_H

#include "types.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Tensors go by position and the other arguments by name.
 *
 * Of an input, only dtype, rank and dims are read, and host data if the operator needs its value,
 * as it does an axis's. TOPROPE_UNKNOWN stands for an optional input that is left out. A tensor
 * list takes all the inputs that the operator's other tensors leave over.
 *
 * What an output leaves open (ACL_DT_UNDEFINED, or TOPROPE_ANY as its rank or an extent) is filled
 * in, and the rest is checked. Its bytes become its size. */
typedef struct {
    const char *op; /* "Cumsum" or "aclnnCumsumV2" */
    const toprope_tensor *inputs;
    int input_count;
    const toprope_attr *attrs;
    int attr_count;
    toprope_tensor *outputs;
    int output_count;
} toprope_call;

/* One step of a plan. Its blocks are the boxes that cover its loops, in row-major order. */
typedef struct {
    const char *kind;                /* "map", "scan", ... */
    const char *kernel;              /* the shape of loop that runs it */
    int rank;                        /* the number of loops that are left once axes are merged */
    int64_t loops[TOPROPE_MAX_RANK]; /* their extents, the outermost first */
    int64_t full[TOPROPE_MAX_RANK];  /* a block's extents */
    int64_t tail[TOPROPE_MAX_RANK];  /* those of the last block along each loop */
    int64_t unit;                    /* output elements at each point of the loops */
    int64_t blocks;
    int threads;
    int64_t scratch_bytes; /* for each thread */
} toprope_step;

/* Runs the checks of a real call, and completes call->outputs. */
aclError toprope_infer(const toprope_call *call);

/* As toprope_infer, and tiles the plan for this many cores; 0 means this process's. *count gets the
 * number of steps, which is 0 if there is nothing to compute or the call is refused. The first
 * `capacity` of them are written to steps. */
aclError toprope_tile(const toprope_call *call, int cores, toprope_step *steps, int capacity,
                      int *count);

#ifdef __cplusplus
}
#endif

#endif
