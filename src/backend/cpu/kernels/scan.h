// The scan loops of each type that sums are kept in. Integers use the unsigned ones.
#pragma once

#include "backend/cpu/kernel.h"
#include "plan/steps/scan.h"

// Some lines to scan. Strides are in bytes; out and in have one dtype, and the variant's layout.
typedef struct {
    char *out; // NULL to update only the sums
    const char *in;
    int64_t out_step, in_step; // along a line
    int64_t out_line, in_line; // between lines
    int64_t steps, lines;
    int64_t ahead; // from an element of a row to the input that is worth prefetching
    bool spreads;  // that is a whole row, best fetched from its four quarters by turns
    void *sums;    // of what came before, for each line; updated
    tr_dtype dtype;
    tr_scan_variant variant;
    bool is_exclusive, streams;
} tr_panel;

typedef void tr_scan_loop(const tr_panel *panel);
tr_scan_loop TR_KERNEL(scan_u8), TR_KERNEL(scan_u16), TR_KERNEL(scan_u32), TR_KERNEL(scan_u64),
    TR_KERNEL(scan_f32), TR_KERNEL(scan_f64);

// Scans the first steps of each whole group of four lines, adding in order, and returns how many.
#define tr_scan_row_fours TR_KERNEL(scan_row_fours)
int64_t tr_scan_row_fours(const tr_panel *shared);
