// Memory planning. An intermediate holds a cell from the first step that touches it to the last.
// Cells get their addresses only at the end, so a free one can grow to take a larger value.
#include "graph/program.h"

#include "core/host.h"

enum { SIZE_CLASSES = 64 };

typedef struct cell {
    struct cell *next_free;
    int64_t bytes, offset;
} cell;

typedef struct {
    const tr_step *last_step; // NULL if no step touches the slot
    cell *cell;
} lifetime;

typedef struct {
    const tr_plan *draft;
    lifetime *life; // of each slot
    tr_home *home;
    cell *cell;
    int cells;
    cell *free[SIZE_CLASSES]; // by the logarithm of their size
} placing;

static int size_class(int64_t bytes)
{
    return 63 - __builtin_clzll((uint64_t)bytes | 1);
}

// The smallest free cell that is about large enough, or else the largest, or else a new one.
static cell *take_cell(placing *s, int64_t bytes)
{
    int size = size_class(bytes);
    while (size < SIZE_CLASSES - 1 && !s->free[size])
        size++;
    while (size > 0 && !s->free[size])
        size--;
    cell *taken = s->free[size];
    if (taken)
        s->free[size] = taken->next_free;
    else
        taken = &s->cell[s->cells++];
    taken->bytes = tr_max64(taken->bytes, bytes);
    return taken;
}

static void free_cell(placing *s, cell *freed)
{
    cell **list = &s->free[size_class(freed->bytes)];
    freed->next_free = *list;
    *list = freed;
}

static lifetime *intermediate_of(const placing *s, const tr_view *operand)
{
    bool is_temporary =
        operand->slot != TR_NO_SLOT && s->draft->slot[operand->slot]->kind == TR_SLOT_TEMPORARY;
    return is_temporary ? &s->life[operand->slot] : NULL;
}

static void assign_cells(placing *s, const tr_step *step)
{
    const tr_view *end = step->operand + step->operands;
    for (const tr_view *operand = step->operand; operand < end; operand++) {
        lifetime *life = intermediate_of(s, operand);
        if (life && !life->cell)
            life->cell = take_cell(s, s->draft->slot[operand->slot]->span.end);
    }
    for (const tr_view *operand = step->operand; operand < end; operand++) {
        lifetime *life = intermediate_of(s, operand);
        if (life && life->last_step == step) {
            free_cell(s, life->cell);
            life->last_step = NULL; // the step may name it twice
        }
    }
}

static tr_status lay_out(const placing *s, tr_program *program)
{
    for (cell *c = s->cell; c < s->cell + s->cells; c++) {
        if (c->bytes > INT64_MAX / 2 - program->intermediate_bytes)
            return tr_refuse(&program->plan, "its intermediates need over 2^62 bytes");
        c->offset = program->intermediate_bytes;
        program->intermediate_bytes += tr_round_up(c->bytes, TR_BLOCK_ALIGNMENT);
    }
    return TR_OK;
}

// The arguments come first in the draft, so they keep their numbers.
static tr_status import_slots(const placing *s, tr_program *program)
{
    tr_plan *p = &program->plan;
    for (int i = 0; i < s->draft->slots; i++) {
        const tr_slot *slot = s->draft->slot[i];
        if (slot->kind == TR_SLOT_ARGUMENT ||
            (slot->kind == TR_SLOT_CONSTANT && s->life[i].last_step)) {
            s->home[i].slot = p->slots;
            TR_TRY(tr_import_slot(p, slot));
        }
    }
    tr_view pool = {.rank = 1, .shape = {program->intermediate_bytes}, .dtype = TR_U8};
    TR_TRY(tr_temporary(p, &pool));
    for (int i = 0; i < s->draft->slots; i++)
        if (s->life[i].cell)
            s->home[i] = (tr_home){pool.slot, s->life[i].cell->offset};
    return TR_OK;
}

tr_status tr_place_values(tr_plan *draft, tr_program *program)
{
    placing s = {.draft = draft,
                 .life = tr_take_array(draft, draft->slots, sizeof(lifetime)),
                 .home = tr_take_array(draft, draft->slots, sizeof(tr_home)),
                 .cell = tr_take_array(draft, draft->slots, sizeof(cell))};
    if (!s.life || !s.home || !s.cell)
        return TR_NO_MEMORY;
    for (const tr_step *step = draft->first; step; step = step->next)
        for (int i = 0; i < step->operands; i++)
            if (step->operand[i].slot != TR_NO_SLOT)
                s.life[step->operand[i].slot].last_step = step;
    for (const tr_step *step = draft->first; step; step = step->next)
        assign_cells(&s, step);
    TR_TRY(lay_out(&s, program));
    TR_TRY(import_slots(&s, program));
    for (const tr_step *step = draft->first; step; step = step->next, program->steps++)
        TR_TRY(tr_import_step(&program->plan, step, s.home));
    return TR_OK;
}
