// Attention on tensor cores, in the manner of FlashAttention-2. A warp keeps 16 queries and their
// sums in registers, while the block copies the next tile of keys and values into shared memory.
#include "backend/cuda/kernels/attention.cuh"
#include "backend/cuda/kernels/ptx.cuh"

namespace
{

using args = tr_cuda_attention_args;
constexpr int WARP_ROWS = 16;
constexpr int THREADS = TR_CUDA_TILE_ROWS / WARP_ROWS * TR_CUDA_WARP;
constexpr int KEYS = 32;       // in a tile
constexpr int VECTOR = 8;      // elements
constexpr int THREAD_BITS = 2; // of a lane, which tell apart those that share a row
// Weights are at most 1. Scaled by this, small ones stay clear of the subnormals of f16.
constexpr float WEIGHT_UNIT = 0x1p14F;

// The padding puts the rows of a matrix in different banks.
template <int WIDTH> struct alignas(16) tile {
    uint16_t at[KEYS][WIDTH + VECTOR];

    __device__ __forceinline__ void start(const args &a, const tr_cuda_heads &t, const char *head,
                                          int first_key)
    {
        constexpr int IN_ROW = WIDTH / VECTOR;
#pragma unroll
        for (int pass = 0; pass < KEYS * IN_ROW / THREADS; pass++) {
            const int key = (pass * THREADS + int(threadIdx.x)) / IN_ROW;
            const int column = int(threadIdx.x) % IN_ROW * VECTOR;
            const bool exists = first_key + key < a.keys && column < a.width;
            const int64_t offset = (first_key + key) * t.stride[3] + column * int(sizeof **at);
            start_copy(&at[key][column], head + (exists ? offset : 0), exists);
        }
    }
};

// What one lane holds of two rows, 8 apart: the `side` of a fragment.
template <int DTYPE, int WIDTH> struct fragments {
    const args &a;
    query_row row[2];
    uint32_t query[WIDTH / 16][4];
    float sum[WIDTH / 8][4], top[2], total[2];

    TR_DEVICE int lane()
    {
        return threadIdx.x % TR_CUDA_WARP;
    }

    TR_DEVICE int own_column()
    {
        return lane() % 4 * 2;
    }

    __device__ __forceinline__ void load_queries()
    {
#pragma unroll
        for (int i = 0; i < WIDTH / 4; i++) {
            const int column = i / 2 * 8 + own_column();
            query[i / 4][i % 4] =
                column < a.depth ? peek<uint32_t>(row[i % 2].in(a.query, column)) : 0;
        }
    }

    __device__ __forceinline__ void multiply_keys(float (&score)[KEYS / 8][4],
                                                  const tile<WIDTH> &keys)
    {
#pragma unroll
        for (int d = 0; d < WIDTH; d += 32)
#pragma unroll
            for (int n = 0; n < KEYS / 8; n++) {
                uint32_t b[4];
                load_matrices<false>(b, &keys.at[8 * n + lane() % 8][d + lane() / 8 * 8]);
                multiply_matrices<DTYPE>(score[n], query[d / 16], b[0], b[1]);
                multiply_matrices<DTYPE>(score[n], query[d / 16 + 1], b[2], b[3]);
            }
    }

    // Turns one side's dot products into weights.
    __device__ __forceinline__ void weigh(float (&score)[KEYS / 8][4], int side, int first_key)
    {
        const query_row &q = row[side];
        const bool sees_all =
            !a.bias.data && !a.mask.data && q.begin(a) <= first_key && first_key + KEYS <= q.end(a);
        auto at = [&](int i) -> float & { return score[i / 2][2 * side + i % 2]; };
        auto key_of = [&](int i) { return first_key + i / 2 * 8 + own_column() + i % 2; };
        float raised = top[side];
#pragma unroll
        for (int i = 0; i < KEYS / 4; i++) {
            float addend = 0;
            bool is_seen = sees_all || q.sees(a, key_of(i), addend);
            at(i) = is_seen ? fmaf(a.scale, at(i), addend) : -INFINITY;
            raised = fmaxf(raised, at(i));
        }
        raised = largest_in_lanes<THREAD_BITS>(raised);
        const float shrink = expf(top[side] - origin_of(raised));
        top[side] = raised;
        total[side] *= shrink;
#pragma unroll
        for (int i = 0; i < KEYS / 4; i++) {
            float weight = expf(at(i) - origin_of(raised));
            total[side] += weight;
            at(i) = weight * q.keeps(a, key_of(i)) * WEIGHT_UNIT;
        }
#pragma unroll
        for (int i = 0; i < WIDTH / 4; i++)
            sum[i / 2][2 * side + i % 2] *= shrink;
    }

    // Each weight goes in as two 16-bit parts, since the step promises more than one would keep.
    __device__ __forceinline__ void add_values(const float (&weight)[KEYS / 8][4],
                                               const tile<WIDTH> &values)
    {
#pragma unroll
        for (int key = 0; key < KEYS; key += 16) {
            uint32_t high[4], low[4];
#pragma unroll
            for (int i = 0; i < 4; i++) {
                const float first = weight[key / 8 + i / 2][i % 2 * 2];
                const float second = weight[key / 8 + i / 2][i % 2 * 2 + 1];
                high[i] = round_pair<DTYPE>(first, second);
                low[i] = round_pair<DTYPE>(first - decode<float, DTYPE>(uint16_t(high[i])),
                                           second - decode<float, DTYPE>(uint16_t(high[i] >> 16)));
            }
#pragma unroll
            for (int n = 0; n < WIDTH / 8; n += 2) {
                uint32_t b[4];
                load_matrices<true>(b, &values.at[key + lane() % 16][8 * n + lane() / 16 * 8]);
                multiply_matrices<DTYPE>(sum[n], low, b[0], b[1]);
                multiply_matrices<DTYPE>(sum[n + 1], low, b[2], b[3]);
                multiply_matrices<DTYPE>(sum[n], high, b[0], b[1]);
                multiply_matrices<DTYPE>(sum[n + 1], high, b[2], b[3]);
            }
        }
    }

    __device__ __forceinline__ void finish(int side, bool exists)
    {
        const float whole = sum_in_lanes<THREAD_BITS>(total[side]);
        if (!exists)
            return;
        const float factor = a.kept_scale / (whole * WEIGHT_UNIT);
#pragma unroll
        for (int i = 0; i < WIDTH / 4; i++) {
            const int column = i / 2 * 8 + own_column() + i % 2;
            if (column < a.width)
                store_one<TR_SET(DTYPE)>(a.out.dtype, row[side].in(a.out, column),
                                         whole == 0 ? 0 : sum[i / 2][2 * side + i % 2] * factor);
        }
        row[side].put_statistics(a, lane() % 4, 4, top[side], whole);
    }
};

template <int DTYPE, int WIDTH>
static __global__ __launch_bounds__(THREADS) void attend_tiles(TR_ARGUMENTS(args) a)
{
    __shared__ tile<WIDTH> keys[2], values[2];
    for (uint32_t item = blockIdx.x; item < a.all_heads * a.strips.extent; item += gridDim.x) {
        uint32_t head = item;
        // The last rows first: under a causal band they have the most keys.
        const uint32_t first_row =
            (a.strips.extent - 1 - take_index(head, a.strips)) * TR_CUDA_TILE_ROWS;
        auto row_at = [&](uint32_t row) { return query_row::of(a, head, min(row, a.rows - 1)); };
        const uint32_t own =
            first_row + threadIdx.x / TR_CUDA_WARP * WARP_ROWS + threadIdx.x % TR_CUDA_WARP / 4;
        fragments<DTYPE, WIDTH> f = {a,  {row_at(own), row_at(own + 8)}, {},
                                     {}, {-INFINITY, -INFINITY},         {}};
        const int begin = row_at(first_row).begin(a);
        const int end = row_at(first_row + TR_CUDA_TILE_ROWS - 1).end(a);
        auto start_tile = [&](int turn, int key) {
            if (key >= end)
                return;
            keys[turn].start(a, a.key, f.row[0].head_in(a.key), key);
            values[turn].start(a, a.value, f.row[0].head_in(a.value), key);
        };
        start_tile(0, begin);
        f.load_queries();
        for (int key = begin, turn = 0; key < end; key += KEYS, turn ^= 1) {
            finish_copies();
            __syncthreads(); // this tile has arrived, and every warp has done with the other
            start_tile(turn ^ 1, key + KEYS);
            float score[KEYS / 8][4] = {};
            f.multiply_keys(score, keys[turn]);
            f.weigh(score, 0, key);
            f.weigh(score, 1, key);
            f.add_values(score, values[turn]);
        }
        f.finish(0, own < a.rows);
        f.finish(1, own + 8 < a.rows);
        __syncthreads();
    }
}

template <int DTYPE> cudaError_t launch_for(tr_cuda_grid grid, const args *a)
{
    constexpr int WIDEST = TR_CUDA_TILE_WIDTH;
    return launch(a->width > WIDEST / 2 ? attend_tiles<DTYPE, WIDEST>
                                        : attend_tiles<DTYPE, WIDEST / 2>,
                  grid, a, THREADS);
}

} // namespace

cudaError_t tr_cuda_launch_attention_tiles(tr_cuda_grid grid, const tr_cuda_attention_args *a)
{
    return a->out.dtype == TR_F16 ? launch_for<TR_F16>(grid, a) : launch_for<TR_BF16>(grid, a);
}
