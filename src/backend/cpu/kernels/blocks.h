// Running the blocks of a task one at a time.
#pragma once

#include "backend/cpu/kernel.h"

TR_INLINE void for_each_block(const tr_work *work, int64_t begin, int64_t end, void *scratch,
                              void (*run)(const tr_work *work, const tr_block *block,
                                          void *scratch))
{
    tr_block block;
    tr_block_at(&work->tiling, begin, &block);
    for (int64_t index = begin; index < end; index++, tr_block_next(&work->tiling, &block))
        run(work, &block, scratch);
}
