#include "check/shadow.h"

#include "check/runs.h"

#include <string.h>

typedef struct {
    const tr_allocation *block;
    bool is_written;
    const char *found;
} search;

// The bits [first, end) that fall in one word.
static uint64_t bits_in(int64_t word, int64_t first, int64_t end)
{
    uint64_t bits = UINT64_MAX;
    if (word == first / 64)
        bits <<= first % 64;
    return word == end / 64 ? bits & ~(UINT64_MAX << (end % 64)) : bits;
}

static bool mark_run(const char *run, int64_t bytes, void *context)
{
    const search *s = context;
    int64_t first = run - s->block->begin;
    for (int64_t word = first / 64; word * 64 < first + bytes; word++) {
        uint64_t bits = bits_in(word, first, first + bytes);
        uint64_t *state = &s->block->written[word];
        *state = s->is_written ? *state | bits : *state & ~bits;
    }
    return true;
}

// Whether all the words equal the first. Comparing them with themselves lets memcmp do the work.
static bool is_uniform(const uint64_t *state, int64_t words)
{
    return memcmp(state, state + 1, (words - 1) * sizeof *state) == 0;
}

// Stops at a byte whose state is the one sought.
static bool search_run(const char *run, int64_t bytes, void *context)
{
    search *s = context;
    const uint64_t *state = s->block->written;
    uint64_t other = s->is_written ? 0 : UINT64_MAX;
    int64_t first = run - s->block->begin;
    int64_t end = first + bytes;
    for (int64_t word = first / 64; word * 64 < end; word++) {
        int64_t whole_words = end / 64 - word;
        if (word == first / 64 + 1 && whole_words > 1 && state[word] == other &&
            is_uniform(state + word, whole_words))
            word += whole_words - 1;
        uint64_t hits = (state[word] ^ other) & bits_in(word, first, end);
        if (hits) {
            s->found = s->block->begin + word * 64 + __builtin_ctzll(hits);
            return false;
        }
    }
    return true;
}

void tr_mark_bytes(const void *first, size_t bytes, bool is_written)
{
    search s = {tr_allocation_at(first), is_written, NULL};
    if (s.block && s.block->written)
        mark_run(first, (int64_t)bytes, &s);
}

// Readies a search for unwritten bytes. False if there can be none: the span, gaps and all, is
// written, as it usually is once a program is under way.
static bool may_be_unwritten(const tr_view *view, const void *data, search *s)
{
    tr_span span;
    if (!tr_checked_span(view, &span) || span.first == span.end)
        return false;
    const char *first = (const char *)data + span.first;
    *s = (search){.block = tr_allocation_at(first)};
    return s->block && s->block->written && !search_run(first, span.end - span.first, s);
}

void tr_mark_written(const tr_view *view, const void *data)
{
    search s;
    if (!may_be_unwritten(view, data, &s))
        return;
    s.is_written = true;
    tr_each_run(view, data, mark_run, &s);
}

const char *tr_find_unwritten(const tr_view *view, const void *data)
{
    search s;
    return may_be_unwritten(view, data, &s) && !tr_each_run(view, data, search_run, &s) ? s.found
                                                                                        : NULL;
}

bool tr_has_written_byte(const tr_view *view, const void *data)
{
    search s;
    if (!may_be_unwritten(view, data, &s))
        return true;
    s.is_written = true;
    return !tr_each_run(view, data, search_run, &s);
}
