#include "plan/steps/random.h"
#include "backend/reference/walk.h"

#include <math.h>

__extension__ typedef unsigned __int128 wide;

// Word `part` of the `words` that an element takes.
static uint64_t word_of(const tr_random_params *random, uint64_t element, int words, int part)
{
    wide place = (wide)element * (unsigned)words + (unsigned)part;
    uint64_t block = (uint64_t)(place / 4);
    uint32_t x[4] = {(uint32_t)block, (uint32_t)(block >> 32), (uint32_t)random->offset,
                     (uint32_t)(random->offset >> 32)};
    for (uint32_t round = 0; round < TR_PHILOX_ROUNDS; round++) {
        uint64_t first = (uint64_t)x[0] * TR_PHILOX_FACTOR_0;
        uint64_t second = (uint64_t)x[2] * TR_PHILOX_FACTOR_1;
        x[0] =
            (uint32_t)(second >> 32 ^ x[1] ^ (random->seed + (uint64_t)round * TR_PHILOX_BUMP_0));
        x[1] = (uint32_t)second;
        x[2] = (uint32_t)(first >> 32 ^ x[3] ^
                          ((random->seed >> 32) + (uint64_t)round * TR_PHILOX_BUMP_1));
        x[3] = (uint32_t)first;
    }
    return x[place % 4];
}

static uint64_t double_word_of(const tr_random_params *random, uint64_t element)
{
    return word_of(random, element, 2, 0) | word_of(random, element, 2, 1) << 32;
}

static double fraction_of(const tr_random_params *random, uint64_t element, int words)
{
    uint64_t last_bit = random->distribution == TR_EXPONENTIAL;
    if (words == 2)
        return (double)(double_word_of(random, element) >> 11 | last_bit) * 0x1p-53;
    return (double)(word_of(random, element, 1, 0) >> 8 | last_bit) * 0x1p-24;
}

static double normal_of(const tr_random_params *random, uint64_t element, int words)
{
    double radius = sqrt(-2 * log(1 - fraction_of(random, element & ~1ULL, words)));
    double angle = 2 * M_PI * fraction_of(random, element | 1, words);
    return radius * (element % 2 ? sin(angle) : cos(angle));
}

static tr_number draw(const tr_random_params *random, uint64_t element, int words)
{
    switch (random->distribution) {
    case TR_UNIFORM:
        return tr_real(
            fmin(random->shift + random->scale * fraction_of(random, element, words), random->top));
    case TR_NORMAL_DRAW:
        return tr_real(random->shift + random->scale * normal_of(random, element, words));
    case TR_EXPONENTIAL:
        return tr_real(-random->scale * log(fraction_of(random, element, words)));
    case TR_WHOLE: {
        wide count = random->count ? random->count : (wide)1 << 64;
        uint64_t place = (uint64_t)(double_word_of(random, element) * count >> 64);
        return tr_integer((int64_t)(random->first + place));
    }
    default: {
        int64_t bits = 0;
        for (int coin = 0; coin < words; coin++)
            bits |= (word_of(random, element, words, coin) >> 8 < random->count) << coin;
        return tr_integer(bits);
    }
    }
}

tr_status tr_reference_random(const tr_job *job)
{
    tr_random_params random = *(const tr_random_params *)job->step->params;
    const tr_view *out = &job->step->operand[TR_RANDOM_OUT];
    tr_index index = {0};
    if (job->data[TR_RANDOM_SEED]) {
        random.seed += (uint64_t)tr_load(job, TR_RANDOM_SEED, &index).bits;
        random.offset += (uint64_t)tr_load(job, TR_RANDOM_OFFSET, &index).bits;
    }
    int words = tr_random_words(random.distribution, out->dtype);
    uint64_t element = 0;
    do
        tr_store(job, TR_RANDOM_OUT, &index, draw(&random, element++, words));
    while (tr_next_index(out, 0, &index));
    return TR_OK;
}
