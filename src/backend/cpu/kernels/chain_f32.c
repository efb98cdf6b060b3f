#define LANE_DTYPE TR_F32
#define LANE_SCALAR float
#define LANE_SIZE 4
#define TR_LANE_FLOAT

#include "backend/cpu/kernels/chain.h"
#include "backend/cpu/kernels/lane.h"

#include "math/basic_formulas.h"

// The value takes this many of 16 registers, which spreads the cost of decoding an instruction.
enum { WIDE = 12, NARROW = 4 };

// Added to an instruction's code: the value is the function's second input; the row is one element.
enum { SWAPPED = 1, REPEATS = 2, FORMS = 4 };
#define OPERATION(name) DO_##name,
enum { STORE, LOAD, TR_REGISTER_FUNCTIONS(OPERATION) };
enum { STREAM = STORE + 1 }; // a load is a copy with its inputs swapped

static bool same_place(const tr_place *a, const tr_place *b)
{
    return a->kind == b->kind && a->index == b->index;
}

// Which input of link k is the result of the link before it: 1 or 2, or else 0.
static int carried_input(const tr_chain_params *chain, int k)
{
    for (int i = 1; k > 0 && i <= tr_fns[chain->link[k].map.fn].inputs; i++)
        if (same_place(&chain->link[k].place[i], &chain->link[k - 1].place[0]))
            return i;
    return 0;
}

// Whether the result of link k is wanted anywhere but in the register.
static bool needs_store(const tr_chain_params *chain, int k)
{
    const tr_place *result = &chain->link[k].place[0];
    for (int j = k + 1; j < chain->links; j++) {
        for (int i = 1; i <= tr_fns[chain->link[j].map.fn].inputs; i++)
            if (same_place(&chain->link[j].place[i], result) &&
                (j > k + 1 || i != carried_input(chain, j)))
                return true;
        if (same_place(&chain->link[j].place[0], result))
            break;
    }
    return result->kind == TR_PLACE_OPERAND;
}

typedef struct {
    tr_machine *m;
    const tr_rows *operand;
    char *buffers;
} builder;

static void emit(const builder *b, int code, const tr_place *place)
{
    tr_machine *m = b->m;
    tr_instruction *next = &m->instruction[m->length];
    if (place->kind == TR_PLACE_OPERAND) {
        const tr_rows *rows = &b->operand[place->index];
        *next = (tr_instruction){code + (rows->repeats ? REPEATS : 0), &rows->data, -1};
    } else {
        bool is_number = place->kind == TR_PLACE_NUMBER;
        m->fixed[m->length] = is_number ? (char *)place->number
                                        : b->buffers + (int64_t)place->index * WIDE * VEC_BYTES;
        *next = (tr_instruction){code + (is_number ? REPEATS : 0), &m->fixed[m->length], 0};
    }
    m->length++;
}

void tr_build_machine(tr_machine *m, const tr_chain_params *chain, const tr_rows *operand,
                      char *buffers, unsigned streamed)
{
#define ROW(name) [TR_FN_##name] = DO_##name,
    static const int operation[TR_FN_COUNT] = {TR_REGISTER_FUNCTIONS(ROW)};
    const builder b = {m, operand, buffers};
    m->length = 0;
    for (int k = 0; k < chain->links; k++) {
        const tr_place *place = chain->link[k].place;
        tr_fn fn = chain->link[k].map.fn;
        int carried = carried_input(chain, k);
        if (!carried)
            emit(&b, LOAD * FORMS + SWAPPED, &place[1]);
        if (fn != TR_FN_copy)
            emit(&b, operation[fn] * FORMS + (carried == 2 ? SWAPPED : 0),
                 &place[carried == 2 ? 1 : 2]);
        bool streams = place->kind == TR_PLACE_OPERAND && (streamed >> place->index & 1);
        if (needs_store(chain, k))
            emit(&b, streams ? STREAM : STORE, place);
    }
}

TR_INLINE void apply(lane (*formula)(const lane *), int form, int count, lane *value,
                     const char *start, int64_t at)
{
    lane other = form & REPEATS ? lane_repeat(TR_F32, start) : value[0];
#pragma GCC unroll 12
    for (int v = 0; v < count; v++) {
        if (!(form & REPEATS))
            other = lane_load(TR_F32, start + at + (int64_t)v * VEC_BYTES);
        if (!(form & REPEATS) && v * VEC_BYTES % CACHE_LINE == 0)
            vec_prefetch(start, at + (int64_t)v * VEC_BYTES + PREFETCH_DISTANCE);
        const lane x[] = {form & SWAPPED ? other : value[v], form & SWAPPED ? value[v] : other};
        value[v] = formula(x);
    }
}

TR_INLINE void store(int count, const lane *value, char *to, bool streams)
{
#pragma GCC unroll 12
    for (int v = 0; v < count; v++)
        lane_store(TR_F32, to + (int64_t)v * VEC_BYTES, value[v], streams);
}

#define FORM(code, formula, form)                          \
    case (code)*FORMS + (form):                            \
        apply(formula, form, count, value, start, offset); \
        break;
#define ALL_FORMS(name)                 \
    FORM(DO_##name, tr_##name, 0)       \
    FORM(DO_##name, tr_##name, SWAPPED) \
    FORM(DO_##name, tr_##name, REPEATS) \
    FORM(DO_##name, tr_##name, SWAPPED + REPEATS)

// Runs `count` vectors at a time, from byte `at` for as long as they fit. Returns where it stopped.
TR_INLINE int64_t run(const tr_machine *m, int count, int64_t at, int64_t bytes)
{
    const tr_instruction *end = m->instruction + m->length;
    lane value[WIDE] = {0};
    for (; at + (int64_t)count * VEC_BYTES <= bytes; at += (int64_t)count * VEC_BYTES) {
        for (const tr_instruction *next = m->instruction; next < end; next++) {
            char *start = *next->data;
            int64_t offset = at & next->moves;
            switch (next->code) {
                TR_REGISTER_FUNCTIONS(ALL_FORMS)
                FORM(LOAD, tr_copy, SWAPPED)
                FORM(LOAD, tr_copy, SWAPPED + REPEATS)
            case STREAM:
                if (lane_is_aligned(TR_F32, start)) {
                    store(count, value, start + offset, true);
                    break;
                }
                __attribute__((fallthrough));
            case STORE:
                store(count, value, start + offset, false);
                break;
            default:
                __builtin_unreachable();
            }
        }
    }
    return at;
}

int64_t tr_run_machine(const tr_machine *m, int64_t length)
{
    int64_t bytes = length * LANE_SIZE;
    int64_t at = run(m, WIDE, 0, bytes);
    at = run(m, NARROW, at, bytes);
    return run(m, 1, at, bytes) / LANE_SIZE;
}
