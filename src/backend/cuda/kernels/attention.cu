// Attention with a running softmax, on ordinary cores. For the scores each lane of a warp takes a
// key, and for the results a few columns.
#include "backend/cuda/kernels/attention.cuh"

namespace
{

using args = tr_cuda_attention_args;
constexpr int WARP = TR_CUDA_WARP;
constexpr int WARPS = TR_CUDA_THREADS / WARP;
constexpr int ROWS = TR_CUDA_WARP_ROWS;
constexpr int COLUMNS = TR_CUDA_SLAB / WARP;
constexpr int SLICE = 256; // of the queries' elements, which are held at a time

// A warp's own shared memory.
struct alignas(16) desk {
    float query[SLICE][ROWS];
    float weight[WARP][ROWS];
};

TR_DEVICE int lane_number()
{
    return threadIdx.x % WARP;
}

TR_DEVICE uint32_t first_warp()
{
    return first_point() / WARP;
}

template <int N> TR_DEVICE run columns_of(const tr_cuda_heads &t, char *row, int first, int extent)
{
    int count = min(extent - first, N);
    return {row + first * t.stride[4], t.stride[4], count, t.has_vectors && count == N};
}

struct strip {
    const args &a;
    uint32_t head, first_row;
    int first_column;
    desk &own;
    float top[ROWS], total[ROWS], sum[ROWS][COLUMNS];

    __device__ __forceinline__ bool has(int r) const
    {
        return first_row + r < a.rows;
    }

    // Past the end, the last row stands in.
    __device__ __forceinline__ query_row row(int r) const
    {
        return query_row::of(a, head, min(first_row + r, a.rows - 1));
    }

    __device__ __forceinline__ bool is_finite() const
    {
        bool has_other = false;
#pragma unroll 1
        for (int r = 0; r < ROWS; r++)
            for (int e = first_column + lane_number(); e < a.width; e += WARP)
                has_other |= !isfinite(row(r).get(a.out, e));
        return !__ballot_sync(WHOLE_WARP, has_other);
    }

    __device__ __forceinline__ void hold_queries(int first)
    {
        __syncwarp();
#pragma unroll 1
        for (int r = 0; r < ROWS; r++)
            for (int d = lane_number(); d < min(a.depth - first + CHUNK, SLICE); d += WARP)
                own.query[d][r] = first + d < a.depth ? row(r).get(a.query, first + d) : 0;
        __syncwarp();
    }

    __device__ __forceinline__ void multiply_keys(float (&dot)[ROWS], int key, bool is_needed)
    {
        char *start = row(0).head_in(a.key) + key * a.key.stride[3];
        for (int first = 0; first < a.depth; first += SLICE) {
            if (a.depth > SLICE)
                hold_queries(first);
            for (int d = 0; is_needed && d < min(a.depth - first, SLICE); d += CHUNK) {
                float x[CHUNK];
                load<NARROW_FLOATS>(x, a.key.dtype,
                                    columns_of<CHUNK>(a.key, start, first + d, a.depth));
                float part[ROWS] = {}; // apart from the running sum, for accuracy
#pragma unroll
                for (int k = 0; k < CHUNK * ROWS; k++)
                    part[k % ROWS] =
                        fmaf(x[k / ROWS], own.query[d + k / ROWS][k % ROWS], part[k % ROWS]);
#pragma unroll
                for (int r = 0; r < ROWS; r++)
                    dot[r] += part[r];
            }
        }
    }

    // seen[r] has a bit for each key of the tile that row r sees.
    __device__ __forceinline__ void add_values(int first_key, const unsigned (&seen)[ROWS],
                                               unsigned by_any)
    {
        constexpr int AT_ONCE = 4;
        char *start = row(0).head_in(a.value) + first_key * a.value.stride[3];
#pragma unroll 1
        for (int first = 0; first < WARP && by_any >> first; first += AT_ONCE) {
            raw<NARROW_FLOATS, COLUMNS> bits[AT_ONCE] = {};
#pragma unroll
            for (int k = 0; k < AT_ONCE; k++)
                if (by_any >> (first + k) & 1)
                    fetch(bits[k], a.value.dtype,
                          columns_of<COLUMNS>(a.value, start + (first + k) * a.value.stride[3],
                                              first_column + lane_number() * COLUMNS, a.width));
#pragma unroll
            for (int k = 0; k < AT_ONCE; k++) {
                float x[COLUMNS];
                unpack(x, a.value.dtype, bits[k]);
#pragma unroll
                for (int i = 0; i < ROWS * COLUMNS; i++) {
                    const int r = i / COLUMNS, c = i % COLUMNS;
                    if (seen[r] >> (first + k) & 1)
                        sum[r][c] = fmaf(own.weight[first + k][r], x[c], sum[r][c]);
                }
            }
        }
    }

    __device__ __forceinline__ void meet_tile(int first_key, int end)
    {
        const int key = first_key + lane_number();
        float addend[ROWS] = {}, dot[ROWS] = {};
        unsigned seen[ROWS], by_any = 0;
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            seen[r] =
                __ballot_sync(WHOLE_WARP, has(r) && key < end && row(r).sees(a, key, addend[r]));
            by_any |= seen[r];
        }
        if (!by_any)
            return;
        multiply_keys(dot, key, by_any >> lane_number() & 1);
        __syncwarp();
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            float score =
                seen[r] >> lane_number() & 1 ? fmaf(a.scale, dot[r], addend[r]) : -INFINITY;
            float raised = fmaxf(top[r], largest_in_lanes<TR_CUDA_WARP_BITS>(score));
            float shrink = expf(top[r] - origin_of(raised));
            float weight = expf(score - origin_of(raised));
            top[r] = raised;
            total[r] = fmaf(total[r], shrink, weight);
            own.weight[lane_number()][r] = weight * row(r).keeps(a, key);
#pragma unroll
            for (float &each : sum[r])
                each *= shrink;
        }
        __syncwarp();
        add_values(first_key, seen, by_any);
    }

    __device__ __forceinline__ void finish(uint32_t part)
    {
#pragma unroll
        for (int r = 0; r < ROWS; r++) {
            const float whole = sum_in_lanes<TR_CUDA_WARP_BITS>(total[r]);
            const query_row q = row(r);
            float *partial = a.partials + (q.number(a) * a.parts.extent + part) *
                                              (TR_CUDA_PARTIAL_HEADER + a.width);
#pragma unroll
            for (int c = 0; c < COLUMNS; c++) {
                int column = first_column + lane_number() * COLUMNS + c;
                if (has(r) && column < a.width && a.partials)
                    poke(partial + TR_CUDA_PARTIAL_HEADER + column, sum[r][c]);
                else if (has(r) && column < a.width)
                    q.put_result(a, column, sum[r][c], whole);
            }
            if (has(r) && first_column == 0 && !a.partials)
                q.put_statistics(a, lane_number(), WARP, top[r], whole);
            else if (has(r) && first_column == 0 && lane_number() < TR_CUDA_PARTIAL_HEADER)
                poke(partial + lane_number(), lane_number() ? whole : top[r]);
        }
    }
};

TR_KERNEL void attend_strips(TR_ARGUMENTS(args) a)
{
    __shared__ desk desks[WARPS];
    const uint32_t items = a.all_heads * a.strips.extent * a.slabs.extent * a.parts.extent;
    for (uint32_t item = first_warp(); item < items; item += gridDim.x * WARPS) {
        uint32_t head = item;
        const uint32_t part = take_index(head, a.parts);
        const int slab = int(take_index(head, a.slabs));
        const uint32_t first_row = take_index(head, a.strips) * ROWS;
        strip s = {a, head, first_row, slab * TR_CUDA_SLAB, desks[threadIdx.x / WARP], {}, {}, {}};
        if (a.only_repairs && s.is_finite())
            continue;
#pragma unroll
        for (float &top : s.top)
            top = -INFINITY;
        s.hold_queries(0);
        const int begin = int(part) * a.part_keys;
        const int end = min(s.row(ROWS - 1).end(a), begin + a.part_keys);
        for (int key = max(s.row(0).begin(a), begin); key < end; key += WARP)
            s.meet_tile(key, end);
        s.finish(part);
    }
}

TR_KERNEL void merge_rows(TR_ARGUMENTS(args) a)
{
    const int pitch = TR_CUDA_PARTIAL_HEADER + a.width;
    for (uint32_t item = first_warp(); item < a.all_heads * a.rows; item += gridDim.x * WARPS) {
        const query_row q = query_row::of(a, item / a.rows, item % a.rows);
        const float *first = a.partials + q.number(a) * a.parts.extent * pitch;
        const float *end = first + int64_t(a.parts.extent) * pitch;
        float top = -INFINITY;
        for (const float *part = first; part < end; part += pitch)
            top = fmaxf(top, peek<float>(part));
        auto join = [&](int place) {
            float sum = 0;
#pragma unroll 4
            for (const float *part = first; part < end; part += pitch)
                sum =
                    fmaf(peek<float>(part + place), expf(peek<float>(part) - origin_of(top)), sum);
            return sum;
        };
        const float total = join(1);
        for (int column = lane_number(); column < a.width; column += WARP)
            q.put_result(a, column, join(TR_CUDA_PARTIAL_HEADER + column), total);
        q.put_statistics(a, lane_number(), WARP, top, total);
    }
}

TR_KERNEL void differentiate_scores(TR_ARGUMENTS(tr_cuda_attention_grad_args) grad)
{
    const args &a = grad.forward;
    const uint32_t points = a.all_heads * a.rows * grad.keys.extent;
    for (uint32_t point = first_point(); point < points; point += grid_points()) {
        uint32_t rest = point;
        const int key = int(take_index(rest, grad.keys));
        const float mean = peek<float>(grad.means + rest);
        const uint32_t s = take_index(rest, grad.queries);
        const uint32_t g = take_index(rest, a.group);
        const query_row q = query_row::of(a, rest, s * a.group.extent + g);
        const float total = q.get(a.total);
        float addend, weight = 0, dscore = 0;
        if (total != 0 && q.sees(a, key, addend)) {
            float score = fmaf(a.scale, peek<float>(grad.weights + point), addend);
            float factor = q.keeps(a, key) * a.kept_scale;
            weight = expf(score - q.get(a.top)) / total;
            dscore = weight * fmaf(factor, peek<float>(grad.dscores + point), -mean);
            weight *= factor;
        }
        poke(grad.weights + point, weight);
        poke(grad.dscores + point, a.scale * dscore);
        if (grad.dbias)
            poke(grad.dbias + point, a.bias_scale * dscore);
    }
}

} // namespace

cudaError_t tr_cuda_launch_attention(tr_cuda_grid grid, const tr_cuda_attention_args *a)
{
    return launch(attend_strips, grid, a);
}

cudaError_t tr_cuda_launch_attention_merge(tr_cuda_grid grid, const tr_cuda_attention_args *a)
{
    return launch(merge_rows, grid, a);
}

cudaError_t tr_cuda_launch_attention_grad(tr_cuda_grid grid, const tr_cuda_attention_grad_args *a)
{
    return launch(differentiate_scores, grid, a);
}
