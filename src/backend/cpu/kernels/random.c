// The random step: a block's words go into a buffer, become draws there, and then move to the
// output.
#include "backend/cpu/kernels/random.h"
#include "backend/cpu/kernels/loops.h"
#include "backend/cpu/kernels/move.h"
#include "backend/cpu/kernels/vec_words.h"

enum {
    COUNTERS = VEC_BYTES / 8,            // in a vector
    CHAINS = 3,                          // vectors at a time, to hide the product's latency
    BATCH_WORDS = 4 * COUNTERS * CHAINS, // that one pass makes
    // A run starts at a multiple of this many elements: at a whole counter, and a whole pair.
    RUN_ALIGNMENT = 4,
    BUFFER_WORDS = TR_RANDOM_BLOCK_WORDS + 8 * RUN_ALIGNMENT + 2 * BATCH_WORDS,
    INDEX = 1, // the nest's operand
};

typedef union {
    _Alignas(VEC_BYTES) uint32_t word[BUFFER_WORDS];
    uint64_t pair[BUFFER_WORDS / 2];
} buffer;

// The four words of several counters. Each is the low half of an element; the high half is junk.
typedef struct {
    vec_u64 x[4];
} philox;

TR_INLINE philox start_philox(uint64_t counter, uint64_t offset)
{
    // In the order that store_philox's zips undo.
    vec_u64 place;
    for (uint64_t i = 0; i < COUNTERS; i++)
        place[i] = i % 2 * (COUNTERS / 2) + i / 2;
    vec_u64 stream = (vec_u64){0} + offset;
    return (philox){{counter + place, (counter + place) >> 32, stream, stream >> 32}};
}

TR_INLINE philox philox_round(philox state, const vec_u64 key[2])
{
    vec_u64 first = vec_widening_product(state.x[0], TR_PHILOX_FACTOR_0);
    vec_u64 second = vec_widening_product(state.x[2], TR_PHILOX_FACTOR_1);
    return (philox){
        {second >> 32 ^ (state.x[1] ^ key[0]), second, first >> 32 ^ (state.x[3] ^ key[1]), first}};
}

TR_INLINE void store_philox(uint32_t *word, philox state)
{
    vu8 low = (vu8)((state.x[0] & UINT32_MAX) | state.x[1] << 32);
    vu8 high = (vu8)((state.x[2] & UINT32_MAX) | state.x[3] << 32);
    vec_store(word, vec_zip(low, high, 8, false), false);
    vec_store(word + VEC_BYTES / 4, vec_zip(low, high, 8, true), false);
}

static void make_words(const tr_random_params *random, uint64_t counter, int64_t count,
                       uint32_t *word)
{
    vec_u64 key[TR_PHILOX_ROUNDS][2];
    for (uint64_t round = 0; round < TR_PHILOX_ROUNDS; round++) {
        key[round][0] = (vec_u64){0} + (random->seed + round * TR_PHILOX_BUMP_0);
        key[round][1] = (vec_u64){0} + ((random->seed >> 32) + round * TR_PHILOX_BUMP_1);
    }
    uint64_t offset = random->offset;
    for (int64_t done = 0; done < count; done += BATCH_WORDS) {
        philox state[CHAINS];
        for (int k = 0; k < CHAINS; k++, counter += COUNTERS)
            state[k] = start_philox(counter, offset);
#pragma GCC unroll 2
        for (int round = 0; round < TR_PHILOX_ROUNDS; round++)
            for (int k = 0; k < CHAINS; k++)
                state[k] = philox_round(state[k], key[round]);
        for (int64_t k = 0; k < CHAINS; k++)
            store_philox(word + done + k * 4 * COUNTERS, state[k]);
    }
}

static void shape_whole(const tr_random_params *random, buffer *draws, int64_t count)
{
    __extension__ typedef unsigned __int128 wide;
    uint64_t first = random->first;
    uint64_t choices = random->count;
    for (int64_t i = 0; i < count; i++)
        draws->pair[i] =
            first + (choices ? (uint64_t)((wide)draws->pair[i] * choices >> 64) : draws->pair[i]);
}

static void toss_coins(uint32_t limit, const uint32_t *restrict word, uint8_t *restrict coin,
                       int64_t count)
{
    for (int64_t i = 0; i < count; i++)
        coin[i] = (int32_t)(word[i] >> (32 - TR_COIN_BITS_USED)) < (int32_t)limit;
}

static void toss_coin_bits(uint32_t limit, const uint32_t *word, uint8_t *coins, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        unsigned bits = 0;
        for (int bit = 0; bit < 8; bit += VEC_BYTES / 4) {
            vu32 fraction = (vu32)vec_load(word + 8 * i + bit) >> (32 - TR_COIN_BITS_USED);
            bits |= vec_bits_of_words((vi32)fraction < (int32_t)limit) << bit;
        }
        coins[i] = (uint8_t)bits;
    }
}

// Returns where the draws of the elements from `first` on are: in one of the two buffers.
static char *make_draws(const tr_random_params *random, tr_dtype out, int64_t first, int64_t count,
                        buffer room[2])
{
    int64_t words = tr_random_words(random->distribution, out);
    tr_dtype dtype = tr_random_dtype(random->distribution, out);
    int64_t lead = first % RUN_ALIGNMENT;
    count += lead;
    make_words(random, (uint64_t)(first / RUN_ALIGNMENT) * words,
               tr_round_up(count * words, VEC_BYTES / 2), room[0].word);
    if (random->distribution == TR_WHOLE)
        shape_whole(random, &room[0], count);
    else if (dtype == TR_U8)
        (words == 1 ? toss_coins : toss_coin_bits)((uint32_t)random->count, room[0].word,
                                                   (uint8_t *)&room[1], count);
    else
        (dtype == TR_F32 ? TR_KERNEL(shape_draws_f32)
                         : TR_KERNEL(shape_draws_f64))(random, (char *)&room[0], count);
    return (char *)&room[dtype == TR_U8] + lead * tr_dtype_size(dtype);
}

static void random_block(const tr_work *work, const tr_random_params *random, const tr_block *block)
{
    const tr_nest *nest = &work->tiling.nest;
    tr_dtype dtype = work->job->step->operand[TR_RANDOM_OUT].dtype;
    int64_t count = 1;
    for (int loop = 0; loop < nest->rank; loop++)
        count *= block->extent[loop];
    buffer room[2];
    uint64_t converted[TR_RANDOM_BLOCK_WORDS];
    char *out = work->job->data[TR_RANDOM_OUT] + block->offset[TR_RANDOM_OUT];
    bool is_packed = work->tiling.packed;
    tr_rows from = {.data = make_draws(random, dtype, block->offset[INDEX], count, room),
                    .dtype = tr_random_dtype(random->distribution, dtype)};
    tr_rows to = {.data = is_packed ? (char *)converted : out, .dtype = dtype};
    tr_convert_rows(&to, &from, 1, count, !is_packed && work->streams);
    if (is_packed)
        tr_move_box(&(tr_box){nest->rank, block->extent, tr_dtype_size(dtype)}, out,
                    nest->stride[TR_RANDOM_OUT], to.data, NULL, false);
}

static uint64_t load_addend(const char *address)
{
    uint64_t addend = 0;
    if (address)
        memcpy(&addend, address, sizeof addend);
    return addend;
}

static void random_blocks(const void *context, int64_t begin, int64_t end, void *scratch)
{
    (void)scratch;
    const tr_work *work = context;
    tr_random_params random = *(const tr_random_params *)work->job->step->params;
    random.seed += load_addend(work->job->data[TR_RANDOM_SEED]);
    random.offset += load_addend(work->job->data[TR_RANDOM_OFFSET]);
    tr_block block;
    TR_FOR_BLOCKS (index, &block, &work->tiling, begin, end)
        random_block(work, &random, &block);
    vec_fence(work->streams);
}

TR_CPU_STEP(random)(const tr_job *job)
{
    return tr_run_blocks(job, random_blocks);
}
