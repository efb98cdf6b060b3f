// What the files in kernels/ share. Each of them is compiled once for every instruction set, with
// TR_ISA as its name, so whatever one exports is named through TR_KERNEL.
#pragma once

#include "backend/cpu/pool.h"
#include "backend/job.h"
#include "plan/tiling.h"

#define TR_PASTE(name, isa) tr_##name##_##isa
#define TR_FOR_ISA(name, isa) TR_PASTE(name, isa)
#define TR_KERNEL(name) TR_FOR_ISA(name, TR_ISA)

// Each kind of step defines its entry point as TR_CPU_STEP(kind)(const tr_job *job) { ... }.
typedef tr_status tr_cpu_step(const tr_job *job);
#define TR_CPU_STEP(kind)              \
    tr_cpu_step TR_KERNEL(cpu_##kind); \
    tr_status TR_KERNEL(cpu_##kind)

// A job and its blocks: the context of the tasks of tr_run_blocks.
typedef struct {
    const tr_job *job;
    tr_tiling tiling;
    bool streams;       // the data outgrows the cache, so operand 0 is best written around it
    bool outgrows_core; // a thread's share does not fit in its own cache
} tr_work;

void tr_work_init(tr_work *work, const tr_job *job);

// Runs `task` over all the blocks, with the tiling's threads and scratch.
tr_status tr_run_work(const tr_work *work, tr_task *task, const void *context);

// Both of those, with the tr_work as the task's context.
tr_status tr_run_blocks(const tr_job *job, tr_task *task);

// A loop in which *block is each of the blocks [begin, end) in turn, and `index` its number.
#define TR_FOR_BLOCKS(index, block, tiling, begin, end)                                 \
    for (int64_t index = (tr_block_at(tiling, begin, block), (begin)); (index) < (end); \
         (index)++, tr_block_next(tiling, block))

// That loop, for a task that keeps nothing from one block to the next.
TR_INLINE void for_each_block(const tr_work *work, int64_t begin, int64_t end, void *scratch,
                              void (*run)(const tr_work *work, const tr_block *block,
                                          void *scratch))
{
    tr_block block;
    TR_FOR_BLOCKS (index, &block, &work->tiling, begin, end)
        run(work, &block, scratch);
}

// A block's extent and an operand's stride in bytes along a loop, counted from the innermost (0).
// Loops that the nest lacks have extent 1.
static inline int64_t tr_block_extent(const tr_tiling *tiling, const tr_block *block, int depth)
{
    return depth < tiling->nest.rank ? block->extent[tiling->nest.rank - 1 - depth] : 1;
}

static inline int64_t tr_loop_stride(const tr_tiling *tiling, int operand, int depth)
{
    const tr_nest *nest = &tiling->nest;
    return depth < nest->rank ? nest->stride[operand][nest->rank - 1 - depth] : 0;
}

// Moves a block's offsets one turn along a loop.
static inline void tr_block_shift(const tr_tiling *tiling, tr_block *block, int depth)
{
    for (int i = 0; i < tiling->nest.operands; i++)
        block->offset[i] += tr_loop_stride(tiling, i, depth);
}
