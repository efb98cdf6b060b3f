// Samplers draw calls that are legal by construction. A table row names its sampler with
// `sample = NAME`; to add one, add a file to this folder:
//
//     TR_SAMPLER(softmax, .ulps = 8, .terms = TR_TERMS_RESULT)
//     {
//         tr_shape shape = tr_draw_shape(s, 0, TR_MAX_RANK);
//         tr_set_shape(s, "self", shape);
//         tr_draw_axis(s, "dim", shape.rank);
//     }
//
// Before it runs, every parameter has a dtype from the schema; scalars, bools, bounded integers
// and arrays of bools with a bounded length have random values; other attributes have their
// defaults; and each optional argument is present or not. A sampler sets the inputs' shapes and
// whatever else must fit them. Afterwards outputs are inferred, dtypes that planning refuses are
// drawn again, and layouts, aliasing and special values are laid on top. An optional argument that
// gets no value is null.
//
// Take all randomness from the tr_draw functions: a failing case is shrunk by running the sampler
// again on smaller draws, so put the simplest choice first.
//
// `names` is a parameter's name, or several as in "self|x". Setters change each of them that the
// operator has and that is present; getters read the first. So rows can share a sampler.
//
// Try one with `toprope fuzz OP --cases 20 --print` and `toprope fuzz OP`.
#pragma once

#include "case/case.h"

typedef struct tr_sample tr_sample;

typedef struct tr_sampler {
    const char *name;
    void (*draw)(tr_sample *s);
    tr_tolerance tolerance; // also of hand-written cases; see case/case.h
    struct tr_sampler *next;
} tr_sampler;

void tr_register_sampler(tr_sampler *sampler);

#define TR_SAMPLER(name, ...)                                                    \
    static void sample_##name(tr_sample *s);                                     \
    __attribute__((constructor)) static void register_##name(void)               \
    {                                                                            \
        static tr_sampler sampler = {#name, sample_##name, {__VA_ARGS__}, NULL}; \
        tr_register_sampler(&sampler);                                           \
    }                                                                            \
    static void sample_##name(tr_sample *s)

typedef struct {
    int rank;
    int64_t extent[TR_SPEC_RANK];
} tr_shape;

#define TR_SHAPE(...) ((tr_shape){(int)TR_COUNT_OF(((int64_t[]){__VA_ARGS__})), {__VA_ARGS__}})

int64_t tr_shape_count(tr_shape shape);
tr_shape tr_shape_part(tr_shape shape, int first, int end); // the axes [first, end)
tr_shape tr_shape_join(tr_shape front, tr_shape back);
tr_shape tr_nonempty(tr_shape shape); // with 1 for each extent of 0

// Draws.

int64_t tr_draw(tr_sample *s, int64_t least, int64_t most);
bool tr_chance(tr_sample *s, int one_in);
// A multiple of 1/64, so that every float type of 32 bits or more holds it.
double tr_draw_real(tr_sample *s, double least, double most);
// Each case has a budget of elements: mostly a few hundred, sometimes past 100,000. A shape spends
// it, and later ones get what is left, so draw related extents (M, K and N) as one shape. Extents
// cluster round powers of two. In the boundary scenario they may be 0, and one beside a 0 may be
// over 2^31; tr_nonempty removes both.
tr_shape tr_draw_shape(tr_sample *s, int least_rank, int most_rank);
int64_t tr_draw_extent(tr_sample *s);
// Multiplies the budget, for operators whose tensors are much smaller than their extents' product.
void tr_scale_budget(tr_sample *s, int64_t factor);
// Whether the call should be like those of programs, as `toprope fuzz --size` asks.
bool tr_is_typical(const tr_sample *s);
// A cap on the work of a call: `usual`, or more if a large call was asked for.
int64_t tr_work_limit(const tr_sample *s, int64_t usual);
// A shape that broadcasts to `shape`, often itself.
tr_shape tr_draw_broadcast(tr_sample *s, tr_shape shape);
// Sets an axis of a tensor of this rank, spelled from either end, and returns it counted from the
// front. Rank 0 has the axes 0 and -1.
int tr_draw_axis(tr_sample *s, const char *names, int rank);

// Arguments.

const tr_op *tr_sampled_op(const tr_sample *s);
bool tr_has(const tr_sample *s, const char *names); // the operator has it, and it is present
void tr_set_present(tr_sample *s, const char *names, bool is_present); // of an optional one

// Of a tensor, a scalar, a list or a dtype parameter. An output has none, unless one was drawn.
tr_dtype tr_dtype_of(const tr_sample *s, const char *names);
// Says which arguments share a dtype. The dtypes scenario ignores it, since it tries them all.
void tr_set_dtype(tr_sample *s, const char *names, tr_dtype dtype);

// Of a tensor. An output needs one only if planning cannot infer it.
void tr_set_shape(tr_sample *s, const char *names, tr_shape shape);
// Of a list of tensors. A list of scalars gets `count` random values.
void tr_set_list(tr_sample *s, const char *names, const tr_shape *shapes, int count);
// Of a tensor or a list: data in [low, high], cut to what the dtype holds, and no special values.
// Of a scalar: a value in that range.
void tr_set_range(tr_sample *s, const char *names, double low, double high);
// Gives one member of a list a dtype and a range of its own.
void tr_set_member(tr_sample *s, const char *names, int member, tr_dtype dtype, double low,
                   double high);
// Whole numbers in [low, high], no two alike. There must be enough of them.
void tr_set_distinct(tr_sample *s, const char *names, int64_t low, int64_t high);
// A tensor holds these values in row-major order, over and over.
void tr_set_values(tr_sample *s, const char *names, const double *values, int64_t count);
// Keeps a tensor dense and in a storage of its own, or with `stride`, gives it those strides.
void tr_pin_layout(tr_sample *s, const char *names, const int64_t *stride);

int64_t tr_int_of(const tr_sample *s, const char *names); // of an int or bool; 0 if there is none
void tr_set_int(tr_sample *s, const char *names, int64_t value); // int, bool, value or scalar
void tr_set_real(tr_sample *s, const char *names, double value); // real or scalar
void tr_set_ints(tr_sample *s, const char *names, const int64_t *values, int64_t count); // or bools
void tr_set_reals(tr_sample *s, const char *names, const double *values, int64_t count); // floats
bool tr_flag_of(const tr_sample *s, const char *names, int index); // of bools; false past the end
void tr_set_string(tr_sample *s, const char *names, const char *text); // not copied

// The case as a whole.

// Overrides the sampler's tolerance for this case, as for a long sum.
void tr_set_tolerance(tr_sample *s, double ulps, tr_terms terms);
// Says that the vendor's library is documented not to take this call.
void tr_mark_extension(tr_sample *s);
// True now and then in the invalid and boundary scenarios, at most once in a case. The sampler must
// then make the call illegal in the way that `defect` says; it has to be refused.
bool tr_break_rule(tr_sample *s, const char *defect);
// The same for data, such as an index out of range, which the next synchronise has to report.
bool tr_break_data(tr_sample *s, const char *defect);

// The body of the broadcast sampler, for those that add to it. Returns the result's shape.
tr_shape tr_sample_broadcast(tr_sample *s);
