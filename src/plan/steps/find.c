#include "plan/steps/find.h"

#include "plan/kinds.h"

enum {
    BLOCK_ROWS = 4096,
    // Most rows are dismissed by their first cache line, however long they are.
    MOST_BYTES_PER_ROW = 64,
};

tr_status tr_find(tr_plan *p, const tr_view *out, const tr_view *key, const tr_view *table,
                  const tr_view *labels)
{
    return tr_add_step(p, &(tr_step_spec){.kind = TR_STEP_FIND,
                                          .outputs = 1,
                                          .operands = labels ? 4 : 3,
                                          .operand = {out, key, table, labels}});
}

void tr_tile_find(const tr_step *step, int cores, tr_tiling *tiling)
{
    static const char *const names[] = {"rows", "columns", "strided"};
    const tr_view *table = &step->operand[TR_FIND_TABLE];
    int64_t row_bytes = table->shape[1] * (int64_t)sizeof(int32_t);
    tiling->nest = (tr_nest){.operands = 1};
    tr_nest_insert(&tiling->nest, 0, table, 0);
    tr_tiling_begin(tiling, cores, table->shape[0] * tr_min64(row_bytes, MOST_BYTES_PER_ROW));
    tiling->variant = table->stride[1] == 1   ? TR_FIND_ROWS
                      : table->stride[0] == 1 ? TR_FIND_COLUMNS
                                              : TR_FIND_STRIDED;
    tiling->kernel = names[tiling->variant];
    tiling->unit = 0;
    tiling->scratch = row_bytes;
    tr_grow_tile(tiling, 0, 0, tr_block_points(tiling, BLOCK_ROWS));
    tr_tiling_end(tiling);
}
