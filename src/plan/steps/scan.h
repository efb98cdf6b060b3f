// Scan: running sums along one axis.
//
// Operands: out and in, of one shape. Each element of `in` is converted to out's dtype, added up in
// tr_scan_dtype, and each sum is converted back. A reverse scan is a scan of flipped views.
#pragma once

#include "plan/plan.h"
#include "plan/tiling.h"

typedef struct {
    int axis;
    bool is_exclusive; // out[i] leaves in[i] out
} tr_scan_params;

tr_status tr_scan(tr_plan *p, const tr_view *out, const tr_view *in, tr_scan_params scan);

static inline tr_dtype tr_scan_dtype(tr_dtype out)
{
    return out == TR_F32 ? TR_F64 : out == TR_C64 ? TR_C128 : tr_compute_dtype(out);
}

// The innermost loop of the nest is the scanned axis, and the next counts lines, each a scan of its
// own. A block may also cover the third. If the tile splits the scanned axis, it does so by the
// shape alone, unless the scan is in order.
typedef enum {
    TR_SCAN_ROWS,    // each line of out is dense
    TR_SCAN_COLUMNS, // neighbouring lines of out are neighbours in memory
    TR_SCAN_STRIDED,
    TR_SCAN_ROW_FOURS, // many dense rows of f32, in and out
} tr_scan_variant;

// Whether each line is added up from its start, so that no split changes a bit. If such a scan is
// split it is one strip, and each thread first adds up the blocks before its own.
bool tr_scan_is_in_order(const tr_tiling *tiling, tr_dtype out);

// The scratch is three buffers of this size: the lines' sums, the packed and the converted input.
enum { TR_SCAN_BUFFER_BYTES = 32 << 10 };
