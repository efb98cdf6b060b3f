// The words, numbers and brackets of the argument syntax.
#pragma once

#include "case/case.h"

typedef struct {
    const char *at;
    const char *who; // the argument, for messages
    tr_case *c;
} tr_scanner;

// Nested brackets of numbers, or one number as rank 0.
typedef struct {
    int rank;
    int64_t shape[TR_SPEC_RANK];
    const tr_number *value;
    int64_t count;
    tr_dtype dtype; // the widest spelling: bool, i64, u64, f64 or c128
} tr_literal;

// Reports that `what` should have come here.
tr_status tr_expected(const tr_scanner *s, const char *what);
void tr_skip_spaces(tr_scanner *s);
// Steps over spaces and `mark`, if it comes next.
bool tr_accept(tr_scanner *s, char mark);
// Steps over `word`, in any letter case, if it comes next and whole.
bool tr_accept_word(tr_scanner *s, const char *word);
// Letters, digits and underscores, or anything in quotes. NULL if neither comes next.
const char *tr_scan_word(tr_scanner *s);
// A name that ends in .npy, perhaps in quotes. NULL if none comes next.
const char *tr_scan_npy_path(tr_scanner *s);
// Any of its usual spellings: f16, fp16, float16, half, ACL_FLOAT16. False if none comes next.
bool tr_scan_dtype(tr_scanner *s, tr_dtype *dtype);

tr_status tr_scan_literal(tr_scanner *s, tr_literal *literal);
tr_status tr_scan_real(tr_scanner *s, double *value);
tr_status tr_scan_integer(tr_scanner *s, int64_t *value);
tr_status tr_scan_integers(tr_scanner *s, tr_ints *ints); // [1,2], or one number

// A tensor or scalar for this parameter. With `is_expected`, values that it should come to hold.
tr_status tr_scan_tensor(tr_scanner *s, const tr_param *param, bool is_expected,
                         tr_tensor_spec *tensor);
