#include "judge/shrink.h"

#include "judge/batch.h"

#include <math.h>
#include <string.h>

// The moves at one choice: four small values, five steps down, and dropping each axis.
enum { SMALL_MOVES = 4, STEP_MOVES = 5, MOVES = SMALL_MOVES + STEP_MOVES + TR_MAX_RANK };
enum { MAX_GAINS = 300 };
// Every attempt that still hangs costs a whole timeout, and the cases are small by then.
static const double longest_wait = 2;

typedef struct {
    tr_recipe *recipe;
    tr_result *result;
    double size;
    tr_buffer text;
    int64_t first, gain; // the move that the batch starts at, and the one that worked or -1
} shrinker;

static bool lower(int64_t *choice, int move)
{
    static const int shifts[STEP_MOVES] = {1, 2, 3, 5, 63};
    int64_t was = *choice;
    *choice = move < SMALL_MOVES ? move : was - tr_max64(was >> shifts[move - SMALL_MOVES], 1);
    return *choice < was && (move < SMALL_MOVES || *choice >= SMALL_MOVES);
}

// If the choice is a rank, as tr_draw_shape lays it out, takes out one of its extents.
static bool drop_axis(int64_t *choice, int left, int axis)
{
    if (*choice < 1 || *choice > TR_MAX_RANK || left <= TR_MAX_RANK)
        return false;
    --*choice;
    memmove(choice + 1 + axis, choice + 2 + axis,
            (size_t)(TR_MAX_RANK - 1 - axis) * sizeof *choice);
    return true;
}

static int64_t count_moves(const tr_recipe *recipe)
{
    int64_t choices = 0;
    for (int tape = 0; tape < TR_TAPE_COUNT; tape++)
        choices += recipe->length[tape];
    return 1 + choices * MOVES;
}

// Move 0 tries one thread; the two scenarios draw alike otherwise.
static bool make_move(tr_recipe *recipe, int64_t move)
{
    if (move-- == 0) {
        bool is_threaded = recipe->scenario == TR_MULTITHREAD;
        recipe->scenario = TR_NON_CONTIG;
        return is_threaded;
    }
    int tape = 0, place = (int)(move / MOVES), kind = (int)(move % MOVES);
    while (place >= recipe->length[tape])
        place -= recipe->length[tape++];
    int64_t *choice = &recipe->choice[tape][place];
    if (kind < SMALL_MOVES + STEP_MOVES)
        return lower(choice, kind);
    return tape == TR_TAPE_SHAPES &&
           drop_axis(choice, recipe->length[tape] - place, kind - SMALL_MOVES - STEP_MOVES);
}

static double size_of(const tr_case *c)
{
    double size = 0;
    for (int i = 0; i < c->op->params; i++)
        for (const tr_tensor_spec *t = c->spec[i].tensor;
             t < c->spec[i].tensor + c->spec[i].tensors; t++) {
            double elements = 1;
            for (int axis = 0; axis < t->rank; axis++)
                elements *= fmax((double)t->shape[axis], 1);
            size += elements;
        }
    return size;
}

static void describe(const tr_case *c, tr_buffer *text)
{
    text->length = 0;
    tr_print_arguments(text, c);
    tr_append(text, " %d", c->threads);
}

static bool make(void *context, int64_t index, tr_case *c, tr_result *result)
{
    const shrinker *s = context;
    tr_recipe recipe = *s->recipe;
    result->verdict = TR_SKIPPED;
    if (!make_move(&recipe, s->first + index))
        return false;
    tr_buffer text = {0};
    bool is_new = tr_replay_case(c, &recipe) == TR_OK && size_of(c) <= s->size;
    if (is_new) {
        describe(c, &text);
        is_new = strcmp(text.text, s->text.text) != 0;
    }
    tr_buffer_release(&text);
    if (is_new)
        result->verdict = TR_PASSED;
    else
        tr_case_release(c);
    return is_new;
}

static bool take(void *context, const tr_result *result)
{
    shrinker *s = context;
    if (result->verdict != s->result->verdict || strcmp(result->cause, s->result->cause) != 0)
        return true;
    s->gain = s->first + result->index;
    // A hang keeps its first words, which tell of the full timeout.
    if (result->verdict != TR_HANG)
        *s->result = *result;
    return false;
}

static void adopt(shrinker *s)
{
    tr_case c;
    tr_replay_case(&c, s->recipe);
    s->size = size_of(&c);
    describe(&c, &s->text);
    tr_case_release(&c);
}

void tr_shrink(const tr_settings *settings, tr_recipe *recipe, tr_result *result)
{
    tr_settings alone = *settings;
    alone.jobs = 1;
    alone.timeout = fmin(alone.timeout, longest_wait);
    shrinker s = {.recipe = recipe, .result = result};
    adopt(&s);
    // Goes on from the choice that was last lowered, and ends after a whole pass with no gain.
    for (int gains = 0; gains < MAX_GAINS && !tr_is_interrupted();) {
        s.gain = -1;
        tr_case_batch batch = {count_moves(recipe) - s.first, &s, make, take, false};
        if (tr_run_batch(&alone, &batch) != TR_OK || (s.gain < 0 && s.first == 0))
            break;
        s.first = s.gain > 0 ? s.gain - (s.gain - 1) % MOVES : 0;
        if (s.gain >= 0) {
            make_move(recipe, s.gain);
            adopt(&s);
            gains++;
        }
    }
    tr_buffer_release(&s.text);
}
