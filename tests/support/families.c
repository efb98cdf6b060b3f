// Extents are not round numbers, so that every loop has a tail and no split is even.
#include "support/call.h"

#include <math.h>

typedef void visitor(const call_spec *spec);

#define VISIT(...) visit(&(call_spec){.op = __VA_ARGS__})

// The rows of `columns` that make about `elements`.
static int64_t rows_of(int64_t elements, int64_t columns)
{
    return (elements / columns) | 1;
}

static void map_calls(int64_t n, int64_t side, tr_dtype type, visitor *visit)
{
    tr_view flat = DENSE(type, n), square = DENSE(type, side, side + 2);
    tr_view narrow = DENSE(type, rows_of(n, 3), 3);
    VISIT("aclnnAdd", {flat, flat, flat});
    VISIT("aclnnAdd", {narrow, DENSE(type, 3), narrow});
    VISIT("aclnnMul", {narrow, DENSE(type, narrow.shape[0], 1), narrow});
    VISIT("aclnnMul", {square, DENSE(type, side, 1), square});
    VISIT("aclnnSub", {square, transposed(square, 0, 1), square});
    VISIT("aclnnMuls", {strided_by(flat, -1), strided_by(flat, 2)});
    VISIT("aclnnInplaceAdd", {square, DENSE(TR_U8, side + 2)});
    VISIT("aclnnEqTensor", {flat, flat, DENSE(TR_BOOL, n)});
    VISIT("aclnnNeScalar", {square, DENSE(TR_BOOL, side, side + 2)});
    VISIT("aclnnSWhere", {DENSE(TR_BOOL, side + 2), square, DENSE(type, side, 1), square});
    tr_view wide = DENSE(type, rows_of(n, 150), 150), ragged = tr_slice(&wide, 1, 0, 75, 1);
    VISIT("aclnnInplaceMul", {ragged, DENSE(type, wide.shape[0], 1)});
    VISIT("aclnnInplaceFillScalar", {ragged});
    VISIT("aclnnInplaceTriu", {transposed(square, 0, 1)}, {-9});
    if (tr_dtype_in(type, TR_FLOATS)) {
        VISIT("aclnnInplaceGeScalar", {ragged});
        VISIT("aclnnInplaceFmodScalar", {square});
        VISIT("aclnnDiv", {flat, flat, flat});
        VISIT("aclnnFloor", {flat, flat});
    }
}

static void copy_calls(int64_t n, int64_t side, tr_dtype type, visitor *visit)
{
    tr_view flat = DENSE(type, n), square = DENSE(type, side, side + 2);
    tr_view narrow = DENSE(type, rows_of(n, 3), 3), cube = DENSE(type, 7, rows_of(n, 35), 5);
    VISIT("aclnnCast", {flat, DENSE(TR_F32, n)});
    VISIT("aclnnCast", {transposed(DENSE(TR_F32, side, side + 2), 0, 1), square});
    VISIT("aclnnInplaceCopy", {flat, flat});
    VISIT("aclnnInplaceCopy", {square, transposed(square, 0, 1)});
    VISIT("aclnnInplaceCopy", {narrow, transposed(narrow, 0, 1)});
    VISIT("aclnnInplaceCopy", {transposed(narrow, 0, 1), narrow});
    VISIT("aclnnInplaceCopy", {cube, transposed(cube, 0, 1)});
}

static void gather_calls(int64_t n, int64_t side, tr_dtype type, visitor *visit)
{
    tr_view table = DENSE(type, side, side + 2), out = DENSE(type, side, side);
    tr_view index = DENSE(TR_I64, side);
    tr_view tiny = DENSE(type, rows_of(n, 12), 2, 3, 2);
    VISIT("aclnnIndexSelect", {transposed(tiny, 1, 3), DENSE(TR_I32, 3), tiny}, {2});
    VISIT("aclnnGatherV2", {table, index, table}, {0});
    VISIT("aclnnGatherV2", {transposed(table, 0, 1), index, table}, {0});
    VISIT("aclnnIndexSelect", {table, DENSE(TR_I32, side), out}, {1});
    VISIT("aclnnIndexSelect", {DENSE(type, n), DENSE(TR_I32, n), DENSE(type, n)}, {0});
    VISIT("aclnnGatherV3", {table, DENSE(TR_I64, side, side), out}, {1, 1});
}

static void scan_calls(int64_t n, int64_t side, tr_dtype type, visitor *visit)
{
    tr_view flat = DENSE(type, n), square = DENSE(type, side, side + 2);
    tr_view narrow = DENSE(type, rows_of(n, 3), 3), wide = DENSE(type, 3, rows_of(n, 3));
    tr_view tiny = DENSE(type, rows_of(n, 6), 2, 3);
    VISIT("aclnnCumsum", {flat, flat}, {0});
    VISIT("aclnnCumsum", {tiny, tiny}, {1});
    VISIT("aclnnCumsumV2", {flat, flat}, {0, true, true});
    for (int dim = 0; dim < 2; dim++) {
        VISIT("aclnnCumsum", {square, square}, {dim});
        VISIT("aclnnCumsum", {narrow, narrow}, {dim});
        VISIT("aclnnCumsumV2", {wide, wide}, {dim, true, false});
        VISIT("aclnnCumsumV2", {transposed(square, 0, 1), square}, {dim, false, true});
    }
}

static void rope_calls(int64_t n, tr_dtype type, visitor *visit)
{
    const int64_t heads = 3, size = 76, tokens = rows_of(n, heads * size);
    tr_view x = DENSE(type, 1, tokens, heads, size), table = DENSE(type, 1, tokens, 1, size);
    const char *rope = "aclnnRotaryPositionEmbedding";
    for (int mode = 0; mode < 4; mode++)
        VISIT(rope, {transposed(x, 1, 2), table, table, x}, {mode});
    VISIT(rope, {strided_by(x, 2), table, table, transposed(x, 2, 3)}, {0});

    tr_view small = DENSE(type, 1, rows_of(n, 4), 1, 4), row = DENSE(type, 1, 1, 1, 4);
    VISIT("aclnnRotaryPositionEmbeddingV2", {small, row, row, DENSE(type, 4, 4), small});
}

static void matmul_calls(int64_t side, tr_dtype type, visitor *visit)
{
    const int64_t few = 11;
    tr_view square = DENSE(type, side, side + 2), right = DENSE(type, few, side + 2);
    tr_view left = DENSE(type, few, side);
    VISIT("aclnnMm", {transposed(DENSE(type, side, few), 0, 1), right, square});
    VISIT("aclnnMm", {left, transposed(square, 0, 1), right});
    VISIT("aclnnMatmul", {DENSE(type, side), square, DENSE(type, side + 2)});
    tr_view tiny = DENSE(type, rows_of(side * side, 9), 3, 3);
    VISIT("aclnnBatchMatMul", {tiny, transposed(tiny, 1, 2), tiny});
    const int64_t depth = 1028, cols = 1006 / tr_dtype_size(type); // summed in parts
    if (tr_compute_dtype(type) == TR_F32)
        VISIT("aclnnMm", {DENSE(type, 3, depth), DENSE(type, depth, cols), DENSE(type, 3, cols)});
    tr_view tall = DENSE(type, rows_of(side * side, 21), 21);
    VISIT("aclnnMm", {tall, DENSE(type, 21, 21), tall});
    VISIT("aclnnMv", {tall, DENSE(type, 21), DENSE(type, tall.shape[0])});
    VISIT("aclnnMv", {square, DENSE(type, side + 2), DENSE(type, side)});
}

static void along_axis_calls(tr_view x, int dim, visitor *visit)
{
    tr_dtype type = x.dtype;
    tr_view reduced = DENSE(type, x.shape[!dim]);
    VISIT("aclnnReduceSum", {x, reduced}, {dim});
    if (!tr_dtype_in(type, TR_COMPLEX))
        VISIT("aclnnArgMax", {x, DENSE(TR_I64, x.shape[!dim])}, {dim});
    if (tr_dtype_in(type, TR_FLOATS))
        VISIT("aclnnSoftmax", {x, x}, {dim}, .rounds = true);
}

static void ranking_calls(tr_view x, int dim, visitor *visit)
{
    tr_dtype type = x.dtype;
    int64_t lines = x.shape[!dim], k = tr_min64(x.shape[dim], 5);
    tr_view reduced = DENSE(type, lines), places = DENSE(TR_I64, x.shape[0], x.shape[1]);
    tr_view top = DENSE(type, dim ? lines : k, dim ? k : lines);
    VISIT("aclnnAny", {x, DENSE(TR_BOOL, lines)}, {dim});
    VISIT("aclnnCummin", {x, x, places}, {dim});
    VISIT("aclnnTopk", {x, top, DENSE(TR_I64, top.shape[0], top.shape[1])}, {k, dim, true});
    if (dim == 1)
        VISIT("aclnnBucketize", {x, DENSE(type, 37), places});
    if (!tr_dtype_in(type, TR_FLOATS))
        return;
    VISIT("aclnnVarMean", {x, reduced, reduced}, {dim, 1}, .rounds = true);
    VISIT("aclnnLogSumExp", {x, reduced}, {dim}, .rounds = true);
}

static void row_calls(int64_t n, int64_t side, tr_dtype type, visitor *visit)
{
    tr_view square = DENSE(type, side, side + 2);
    for (int dim = 0; dim < 2; dim++) {
        along_axis_calls(square, dim, visit);
        along_axis_calls(DENSE(type, rows_of(n, 3), 3), dim, visit);
        if (tr_dtype_in(type, TR_COMPLEX))
            continue;
        ranking_calls(square, dim, visit);
        ranking_calls(DENSE(type, rows_of(n, 3), 3), dim, visit);
    }
    if (tr_dtype_in(type, TR_FLOATS))
        VISIT("aclnnCdist", {square, DENSE(type, 3, side + 2), DENSE(type, side, 3)},
              .rounds = true);
    VISIT("aclnnInplaceIndexCopy", {square, DENSE(TR_I64, side), square}, {0});
    if (type != TR_F32)
        return;
    VISIT("aclnnArgsort", {square, DENSE(TR_I32, side, side + 2)}, {1});
    VISIT("aclnnRmsNorm", {square, DENSE(type, side + 2), square, DENSE(type, side, 1)},
          .rounds = true);
    tr_view factor = DENSE(type, side + 2), statistic = DENSE(type, side, 1);
    VISIT("aclnnLayerNorm", {square, factor, factor, square, statistic, statistic}, {side + 2},
          .rounds = true);
}

static void layout_calls(int64_t side, tr_dtype type, visitor *visit)
{
    tr_view square = DENSE(type, side, side + 2);
    VISIT("aclnnTril", {square, square}, {1});
    VISIT("aclnnRoll", {square, square}, {5, 1});
    int64_t half = tr_ceil_div(side, 2);
    VISIT("aclnnRepeatInterleaveIntWithDim", {DENSE(type, side, half), DENSE(type, side, half * 2)},
          {2, 1, half * 2});
    int64_t third = tr_ceil_div(side, 3);
    tr_view pixels = DENSE(type, side, third, 3),
            tiles = DENSE(type, rows_of(side * side, 45), 9, 5);
    VISIT("aclnnFlip", {pixels, pixels}, {1});
    VISIT("aclnnInplaceCopy", {tiles, transposed(tiles, 1, 2)});
    VISIT("aclnnRepeatInterleaveIntWithDim",
          {DENSE(type, side, third), DENSE(type, side, third * 3)}, {3, 1, third * 3});
    VISIT("aclnnEqTensor", {square, DENSE(type, side + 2), DENSE(TR_BOOL, side, side + 2)});
    if (tr_dtype_in(type, TR_FLOATS))
        VISIT("aclnnSilu", {square, square}, .rounds = true);
}

static tr_view images(tr_dtype type, int64_t channels, int64_t side, bool channels_last)
{
    tr_view planar = DENSE(type, 1, channels, side, side);
    return channels_last ? transposed(planar, 1, 3) : planar;
}

// Kernels of 3 by 3, with a padding of 1.
static void window_calls(int64_t n, tr_dtype type, bool channels_last, visitor *visit)
{
    const int64_t channels = 11, side = (int64_t)sqrt((double)rows_of(n, channels)) | 1;
    tr_view x = images(type, channels, side, channels_last);
    tr_view half = images(type, channels, side / 2 + 1, channels_last);
    tr_view bias = DENSE(type, channels), weight = DENSE(type, channels, channels, 3, 3);
    VISIT("aclnnMaxPool", {x, half}, {3, 2, 0, 1, 1});
    VISIT("aclnnAvgPool2d", {x, x}, {3, 1, 1, false, true, 8});
    VISIT("aclnnConvolution", {x, DENSE(type, channels, 1, 3, 3), bias, x},
          {1, 1, 1, false, 0, channels});
    VISIT("aclnnConvolution", {x, weight, bias, half}, {2, 1, 1, false, 0, 1});
    VISIT("aclnnConvolution", {half, weight, bias, x}, {2, 1, 1, true, 0, 1});
    VISIT("aclnnIm2col", {x, DENSE(type, 1, channels * 9, half.shape[2] * half.shape[3])},
          {3, 1, 1, 2});
}

// Enough channels for Winograd's method, which cubeMathType 1 allows.
static void vision_calls(int64_t n, tr_dtype type, bool channels_last, visitor *visit)
{
    const int64_t channels = 29, side = (int64_t)sqrt((double)rows_of(n / 4, channels)) | 1;
    tr_view x = images(type, channels, side, channels_last);
    tr_view half = images(type, channels, side / 2 + 1, channels_last), places = half;
    tr_view bias = DENSE(type, channels), weight = DENSE(type, channels, channels, 3, 3);
    tr_view line = DENSE(type, 1, channels, side * side),
            longer = DENSE(type, 1, channels, side * (side + 9));
    places.dtype = TR_I32;
    VISIT("aclnnConvolution", {x, weight, bias, x}, {1, 1, 1, false, 0, 1, 1});
    VISIT("aclnnConvolutionBackward", {x, x, weight, x, weight, bias},
          {0, 1, 1, 1, false, 0, 1, 1});
    VISIT("aclnnMaxPool2dWithIndices", {x, half, places}, {3, 2, 1, 1}, .stages = true);
    VISIT("aclnnAvgPool2dBackward", {half, x, x}, {3, 2, 1, false, true, 8}, .stages = true);
    VISIT("aclnnUpsampleNearest1d", {line, longer}, {longer.shape[2]});
    VISIT("aclnnUpsampleNearest1d", {longer, DENSE(type, 1, channels, 9 * side)}, {9 * side});
    VISIT("aclnnUpsampleNearest1d",
          {DENSE(type, side, channels, side), DENSE(type, side, channels, 3)}, {3});
    VISIT("aclnnAvgPool2d",
          {images(type, channels, side, true), images(type, channels, side, false)},
          {3, 1, 1, false, true, 8});
    VISIT("aclnnIm2colBackward", {DENSE(type, 1, channels * 9, half.shape[2] * half.shape[3]), x},
          {side, 3, 1, 1, 2});
    // An index names a place in a row-major plane, so one that lies by columns is staged.
    VISIT("aclnnAdaptiveMaxPool2dBackward", {half, x, places, x}, .stages = channels_last);
    if (channels_last)
        VISIT("aclnnAdaptiveMaxPool2dBackward",
              {tr_swap_axes(&half, 2, 3), tr_swap_axes(&x, 2, 3), tr_swap_axes(&places, 2, 3),
               tr_swap_axes(&x, 2, 3)});
    VISIT("aclnnGridSampler2D", {half, DENSE(type, 1, side, side, 2), x}, {0, 2});
    VISIT("aclnnGridSampler2DBackward",
          {x, half, DENSE(type, 1, side, side, 2), half, DENSE(type, 1, side, side, 2)}, {0, 2});
}

static void gradient_calls(int64_t n, int64_t side, tr_dtype type, visitor *visit)
{
    tr_view square = DENSE(type, side, side + 2), narrow = DENSE(type, rows_of(n, 5), 5);
    tr_view factor = DENSE(type, side + 2), lines = DENSE(type, 3, rows_of(n, 3));
    VISIT("aclnnSoftmaxBackward", {square, square, square}, {0}, .rounds = true);
    VISIT("aclnnSoftmaxBackward", {narrow, narrow, narrow}, {1}, .rounds = true);
    VISIT("aclnnLogSoftmaxBackward", {lines, lines, lines}, {1}, .rounds = true);
    VISIT("aclnnRmsNormGrad", {square, square, DENSE(type, side), factor, square, factor},
          .rounds = true);
    tr_view matrices = DENSE(type, 9, 67, 67);
    VISIT("aclnnInverse", {matrices, matrices}, .rounds = true);
}

// Causal, with dropout and two heads of queries to each of keys.
static void training_attention_calls(tr_dtype type, visitor *visit)
{
    const int64_t heads = 6, queries = 131, keys = 141;
    tr_view q = DENSE(type, 1, queries, heads, 21), k = DENSE(type, 1, keys, heads / 2, 21);
    tr_view kept = DENSE(TR_U8, tr_ceil_div(heads * queries * keys, 8));
    tr_view mask = DENSE(TR_BOOL, 1), rows = DENSE(TR_F32, 1, heads, queries, 8);
    VISIT("aclnnFlashAttentionScore", {q, k, k, kept, mask, rows, rows, q}, {0, 0, heads, 0, 3},
          .rounds = true, .string = "BSND", .absent = "pse prefix softmaxOut ");
    VISIT("aclnnFlashAttentionScoreGrad", {q, k, k, q, kept, mask, rows, rows, q, q, k, k},
          {0, 0, heads, 0, 3}, .rounds = true, .string = "BSND",
          .absent = "pse prefix softmaxIn dpse ");
}

static void random_calls(int64_t n, int64_t side, tr_dtype type, visitor *visit)
{
    tr_view flat = DENSE(type, n), square = DENSE(type, side, side + 2);
    tr_view mask = DENSE(TR_U8, tr_ceil_div(side * (side + 2), 8));
    VISIT("aclnnInplaceRandom", {transposed(square, 0, 1)}, {-9, 9, 5, 7});
    VISIT("aclnnInplaceNormal", {flat}, {5, 7}, .rounds = true);
    VISIT("aclnnDropoutGenMask", {DENSE(TR_U8, n / 8 + 1)}, {(n / 8 + 1) * 8, 5, 7});
    VISIT("aclnnDropoutDoMask", {square, mask, square});
    VISIT("aclnnDropoutDoMask", {transposed(square, 0, 1), mask, square});
}

static void indexing_calls(int64_t n, int64_t side, tr_dtype type, visitor *visit)
{
    tr_view flat = DENSE(type, n), square = DENSE(type, side, side + 2);
    tr_view picks = DENSE(TR_I64, side, side + 2);
    VISIT("aclnnMaskedSelect", {flat, DENSE(TR_BOOL, n), flat});
    VISIT("aclnnNonzero", {square, DENSE(TR_I64, side * (side + 2), 2)},
          .stages = tr_dtype_size(type) > 1);
    VISIT("aclnnInplacePut", {flat, DENSE(TR_I32, n), flat}, {false}, .stages = true);
    VISIT("aclnnIndexAdd", {square, DENSE(TR_I64, side), square, square}, {0}, .stages = true);
    VISIT("aclnnInplaceMaskedScatter", {flat, DENSE(TR_BOOL, n), flat});
    VISIT("aclnnInplaceIndexCopy", {square, DENSE(TR_I64, side + 2), transposed(square, 0, 1)},
          {1});
    if (!tr_dtype_in(type, TR_COMPLEX))
        VISIT("aclnnScatterReduce", {square, picks, square, square}, {1, 3, true});
    if (!tr_dtype_in(type, TR_FLOATS))
        return;
    VISIT("aclnnPdist", {DENSE(type, side, 5), DENSE(type, side * (side - 1) / 2)}, .rounds = true);
    VISIT("aclnnCdist", {DENSE(type, 3, 2, n / 6), DENSE(type, 1, n / 6), DENSE(type, 3, 2, 1)},
          .rounds = true);
}

// Groups that are stacked or turned, pieces that are turned, and runs as rows.
static void line_shape_calls(int64_t n, int64_t side, tr_dtype type, visitor *visit)
{
    tr_view square = DENSE(type, side, side + 2), ends = DENSE(type, side);
    tr_view small = DENSE(type, rows_of(n, 99), 9, 11), cube = DENSE(type, 3, rows_of(n, 411), 137);
    VISIT("aclnnAminmaxDim", {square, ends, ends}, {1});
    VISIT("aclnnReduceSum", {DENSE(type, rows_of(n, 11), 11), DENSE(type, rows_of(n, 11))}, {1});
    VISIT("aclnnReduceSum", {small, DENSE(type, small.shape[0], 11)}, {1});
    VISIT("aclnnCummax", {small, small, DENSE(TR_I64, small.shape[0], 9, 11)}, {1});
    VISIT("aclnnSoftmaxBackward", {cube, transposed(cube, 1, 2), cube}, {0}, .rounds = true);
    tr_view line = DENSE(type, cube.shape[1], 137), statistic = DENSE(type, 3, 1, 1);
    VISIT("aclnnAddLayerNorm",
          {transposed(cube, 1, 2), cube, line, line, cube, statistic, statistic, cube},
          .rounds = true);
    tr_view channels = DENSE(type, cube.shape[1]);
    VISIT("aclnnGroupNorm", {cube, channels, channels, cube}, {3, cube.shape[1], 137, 1},
          .rounds = true, .absent = "mean rstd ");
}

void for_each_family_call(int64_t bytes, visitor *visit)
{
    // Each element size, and each way of computing.
    static const tr_dtype types[] = {TR_I8, TR_F16, TR_BF16, TR_F32, TR_I64, TR_C128};
    for (size_t i = 0; i < TR_COUNT_OF(types); i++) {
        int64_t n = bytes / tr_dtype_size(types[i]) + 1, side = (int64_t)sqrt((double)n) | 1;
        map_calls(n, side, types[i], visit);
        copy_calls(n, side, types[i], visit);
        gather_calls(n, side, types[i], visit);
        scan_calls(n, side, types[i], visit);
        row_calls(n, side, types[i], visit);
        matmul_calls(side, types[i], visit);
        layout_calls(side, types[i], visit);
        indexing_calls(n, side, types[i], visit);
        if (!tr_dtype_in(types[i], TR_FLOATS))
            continue;
        rope_calls(n, types[i], visit);
        line_shape_calls(n, side, types[i], visit);
        random_calls(n, side, types[i], visit);
        gradient_calls(n, side, types[i], visit);
        training_attention_calls(types[i], visit);
        window_calls(n, types[i], false, visit);
        window_calls(n, types[i], true, visit);
        vision_calls(n, types[i], types[i] == TR_BF16, visit);
    }
}
