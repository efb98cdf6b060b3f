// cuBLASLt as plain loops, with the rules of its manual on types, layouts and alignment.
#include "cuda/stand_in/stand_in.h"

#include <cublasLt.h>

#include <complex>
#include <cstring>
#include <vector>

extern "C" {
#include "core/element.h"
}

namespace
{

using number = std::complex<double>;

struct layout {
    cudaDataType type;
    int64_t rows, columns, leading;
    int32_t batch;
    int64_t batch_stride;
};

struct product {
    cublasComputeType_t compute;
    cudaDataType scale;
    int32_t turns_a, turns_b;
    uint32_t epilogue;
    const char *bias;
};

struct preference {
    uint64_t workspace;
    uint32_t schemes, alignment[4];
};

constexpr size_t WORKSPACE_BYTES = 512; // that every other product asks for
constexpr int32_t MOST_BATCH = 65535;

template <class T, class Opaque> T &inside(Opaque *opaque)
{
    static_assert(sizeof(T) <= sizeof *opaque);
    return *reinterpret_cast<T *>(opaque);
}

template <class T> cublasStatus_t set(T &field, const void *value, size_t bytes)
{
    if (bytes != sizeof field)
        return CUBLAS_STATUS_INVALID_VALUE;
    memcpy(&field, value, bytes);
    return CUBLAS_STATUS_SUCCESS;
}

tr_dtype dtype_of(cudaDataType type)
{
    return type == CUDA_R_16F    ? TR_F16
           : type == CUDA_R_16BF ? TR_BF16
           : type == CUDA_R_32F  ? TR_F32
           : type == CUDA_R_64F  ? TR_F64
           : type == CUDA_C_32F  ? TR_C64
           : type == CUDA_C_64F  ? TR_C128
                                 : TR_NO_DTYPE;
}

number read(cudaDataType type, const void *address)
{
    tr_number value = tr_read(dtype_of(type), address);
    return {value.re, value.im};
}

char *element(const layout &m, const void *data, int64_t batch, int64_t row, int64_t column)
{
    const int64_t size = tr_dtype_size(dtype_of(m.type));
    const int64_t offset = batch * m.batch_stride + column * m.leading + row;
    return static_cast<char *>(
        stand_in::reach(static_cast<const char *>(data) + offset * size, size, size));
}

// With the depth innermost.
std::vector<number> read_factor(const layout &m, const void *data, int64_t batch, bool by_columns)
{
    std::vector<number> values(m.rows * m.columns);
    for (int64_t column = 0; column < m.columns; column++)
        for (int64_t row = 0; row < m.rows; row++)
            values[by_columns ? column * m.rows + row : row * m.columns + column] =
                read(m.type, element(m, data, batch, row, column));
    return values;
}

number dot(const number *a, const number *b, int64_t depth, bool is_complex)
{
    double re = 0, im = 0;
    for (int64_t k = 0; k < depth; k++) {
        re += a[k].real() * b[k].real();
        if (is_complex) {
            re -= a[k].imag() * b[k].imag();
            im += a[k].real() * b[k].imag() + a[k].imag() * b[k].real();
        }
    }
    return {re, im};
}

bool is_valid(const product &p, const layout &a, const layout &b, const layout &d)
{
    for (const layout *m : {&a, &b, &d})
        if (m->rows < 1 || m->columns < 1 || m->leading < m->rows || m->leading > INT32_MAX ||
            m->batch != d.batch || m->batch_stride < 0)
            return false;
    const tr_dtype compute = tr_compute_dtype(dtype_of(a.type));
    const bool is_double = compute == TR_F64 || compute == TR_C128;
    return a.type == b.type && (d.type == a.type || dtype_of(d.type) == compute) &&
           dtype_of(p.scale) == compute &&
           p.compute == (is_double ? CUBLAS_COMPUTE_64F : CUBLAS_COMPUTE_32F) &&
           (p.turns_a ? a.columns : a.rows) == d.rows &&
           (p.turns_b ? b.rows : b.columns) == d.columns &&
           (p.turns_a ? a.rows : a.columns) == (p.turns_b ? b.columns : b.rows);
}

} // namespace

cublasStatus_t cublasLtCreate(cublasLtHandle_t *lightHandle)
{
    static char cards[stand_in::CARDS];
    *lightHandle = reinterpret_cast<cublasLtHandle_t>(&cards[stand_in::current_card()]);
    return CUBLAS_STATUS_SUCCESS;
}

const char *cublasLtGetStatusName(cublasStatus_t /*status*/)
{
    return "a refusal by the stand-in";
}

cublasStatus_t cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t matLayout, size_t /*size*/,
                                                 cudaDataType type, uint64_t rows, uint64_t cols,
                                                 int64_t ld)
{
    inside<layout>(matLayout) = {type, int64_t(rows), int64_t(cols), ld, 1, 0};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t matLayout,
                                                cublasLtMatrixLayoutAttribute_t attr,
                                                const void *buf, size_t sizeInBytes)
{
    auto &own = inside<layout>(matLayout);
    return attr == CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT ? set(own.batch, buf, sizeInBytes)
           : attr == CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET
               ? set(own.batch_stride, buf, sizeInBytes)
               : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t matmulDesc, size_t /*size*/,
                                               cublasComputeType_t computeType,
                                               cudaDataType_t scaleType)
{
    inside<product>(matmulDesc) = {computeType, scaleType, 0, 0, CUBLASLT_EPILOGUE_DEFAULT,
                                   nullptr};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t matmulDesc,
                                              cublasLtMatmulDescAttributes_t attr, const void *buf,
                                              size_t sizeInBytes)
{
    auto &own = inside<product>(matmulDesc);
    return attr == CUBLASLT_MATMUL_DESC_TRANSA         ? set(own.turns_a, buf, sizeInBytes)
           : attr == CUBLASLT_MATMUL_DESC_TRANSB       ? set(own.turns_b, buf, sizeInBytes)
           : attr == CUBLASLT_MATMUL_DESC_EPILOGUE     ? set(own.epilogue, buf, sizeInBytes)
           : attr == CUBLASLT_MATMUL_DESC_BIAS_POINTER ? set(own.bias, buf, sizeInBytes)
                                                       : CUBLAS_STATUS_INVALID_VALUE;
}

cublasStatus_t cublasLtMatmulPreferenceInit_internal(cublasLtMatmulPreference_t pref,
                                                     size_t /*size*/)
{
    inside<preference>(pref) = {0, CUBLASLT_REDUCTION_SCHEME_MASK, {256, 256, 256, 256}};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmulPreferenceSetAttribute(cublasLtMatmulPreference_t pref,
                                                    cublasLtMatmulPreferenceAttributes_t attr,
                                                    const void *buf, size_t sizeInBytes)
{
    auto &own = inside<preference>(pref);
    const unsigned matrix = attr - CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES;
    return attr == CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES ? set(own.workspace, buf, sizeInBytes)
           : attr == CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK ? set(own.schemes, buf, sizeInBytes)
           : matrix < 4 ? set(own.alignment[matrix], buf, sizeInBytes)
                        : CUBLAS_STATUS_INVALID_VALUE;
}

// It has no kernel with a bias for a batch, so that the plug-in's other way is taken too.
cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t /*lightHandle*/, cublasLtMatmulDesc_t operationDesc,
    cublasLtMatrixLayout_t Adesc, cublasLtMatrixLayout_t Bdesc, cublasLtMatrixLayout_t /*Cdesc*/,
    cublasLtMatrixLayout_t Ddesc, cublasLtMatmulPreference_t preference, int /*requestedAlgoCount*/,
    cublasLtMatmulHeuristicResult_t heuristicResultsArray[], int *returnAlgoCount)
{
    const auto &p = inside<product>(operationDesc);
    const auto &d = inside<layout>(Ddesc);
    if (!is_valid(p, inside<layout>(Adesc), inside<layout>(Bdesc), d))
        return CUBLAS_STATUS_INVALID_VALUE;
    *returnAlgoCount = d.batch <= (p.bias ? 1 : MOST_BATCH);
    auto &wish = inside<struct preference>(&heuristicResultsArray->algo);
    wish = inside<struct preference>(preference);
    wish.workspace = heuristicResultsArray->workspaceSize = d.rows % 2 * WORKSPACE_BYTES;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t computeDesc,
                              const void *alpha, const void *A, cublasLtMatrixLayout_t Adesc,
                              const void *B, cublasLtMatrixLayout_t Bdesc, const void *beta,
                              const void *C, cublasLtMatrixLayout_t /*Cdesc*/, void *D,
                              cublasLtMatrixLayout_t Ddesc, const cublasLtMatmulAlgo_t *algo,
                              void *workspace, size_t workspaceSizeInBytes, cudaStream_t stream)
{
    const auto p = inside<product>(computeDesc);
    const auto a = inside<layout>(Adesc), b = inside<layout>(Bdesc), d = inside<layout>(Ddesc);
    const auto wish = inside<const preference>(algo);
    const uint32_t *alignment = wish.alignment;
    cublasLtHandle_t own;
    cublasLtCreate(&own);
    bool is_sound = lightHandle == own && C == D && workspaceSizeInBytes >= wish.workspace &&
                    read(p.scale, alpha) == 1.0 &&
                    (p.epilogue == CUBLASLT_EPILOGUE_BIAS) == (p.bias != nullptr);
    for (const void *matrix : {A, B, C, C})
        is_sound &= reinterpret_cast<uintptr_t>(matrix) % *alignment++ == 0;
    if (!is_sound)
        return CUBLAS_STATUS_INVALID_VALUE;
    const bool adds = read(p.scale, beta) != 0.0;
    stand_in::enqueue(stream, [=] {
        if (wish.workspace)
            stand_in::reach(workspace, wish.workspace, 256);
        const int64_t depth = p.turns_a ? a.rows : a.columns;
        for (int64_t batch = 0; batch < d.batch; batch++) {
            const auto left = read_factor(a, A, batch, p.turns_a);
            const auto right = read_factor(b, B, batch, !p.turns_b);
            for (int64_t i = 0; i < d.rows * d.columns; i++) {
                const int64_t row = i % d.rows, column = i / d.rows;
                char *place = element(d, D, batch, row, column);
                number sum = dot(&left[row * depth], &right[column * depth], depth,
                                 tr_dtype_in(dtype_of(d.type), TR_COMPLEX));
                sum += adds ? read(d.type, place) : 0;
                sum += p.bias ? read(d.type, element(d, p.bias, 0, row, 0)) : 0;
                tr_write(dtype_of(d.type), place, tr_complex(sum.real(), sum.imag()));
            }
        }
    });
    return CUBLAS_STATUS_SUCCESS;
}
