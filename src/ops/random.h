// Operators that fill a tensor with random numbers, or draw from one.
#pragma once

#include "ops/rules.h"
#include "plan/steps/random.h"

#define TR_SEEDED(seed, offset) (&(const tr_generator){(uint64_t)(seed), (uint64_t)(offset), 0, 0})
// The form for captured graphs, whose seed and offset change from one replay to the next.
#define TR_SEEDED_BY(seed, offset, further) (&(const tr_generator){0, further, seed, offset})

// Refuses a number that is not in [0, 1].
tr_status tr_check_probability(tr_plan *p, const char *name, double value);
// Coins that are 1 with this probability: TR_COIN or TR_COIN_BITS.
tr_status tr_toss_coins(tr_plan *p, const tr_view *out, const tr_generator *generator,
                        tr_distribution coins, double probability);

tr_status tr_plan_uniform(tr_plan *p, const tr_view *self, double from, double to,
                          const tr_generator *generator);
tr_status tr_plan_normal(tr_plan *p, const tr_view *self, double mean, double std,
                         const tr_generator *generator);
// mean and std are tensors or numbers.
tr_status tr_plan_normal_of(tr_plan *p, const tr_view *mean, const tr_view *std,
                            const tr_generator *generator, tr_view *out);
tr_status tr_plan_normal_with_std(tr_plan *p, const tr_view *mean, double std,
                                  const tr_generator *generator, tr_view *out);
tr_status tr_plan_normal_with_mean(tr_plan *p, double mean, const tr_view *std,
                                   const tr_generator *generator, tr_view *out);
tr_status tr_plan_new_normal(tr_plan *p, double mean, double std, const tr_generator *generator,
                             tr_view *out);
tr_status tr_plan_exponential(tr_plan *p, const tr_view *self, int64_t count, double rate,
                              const tr_generator *generator);

// Whole numbers in [from, to).
tr_status tr_plan_whole_numbers(tr_plan *p, const tr_view *self, int64_t from, int64_t to,
                                const tr_generator *generator);
// From 0 to the last whole number that the dtype counts to.
tr_status tr_plan_any_whole_numbers(tr_plan *p, const tr_view *self, const tr_generator *generator);
// `probability` is a number, or a tensor that expands to self.
tr_status tr_plan_bernoulli(tr_plan *p, const tr_view *self, const tr_view *probability,
                            const tr_generator *generator);

tr_status tr_plan_randperm(tr_plan *p, int64_t count, const tr_generator *generator, tr_view *out);
tr_status tr_plan_multinomial(tr_plan *p, const tr_view *self, int64_t samples, bool replaces,
                              const tr_generator *generator, tr_view *out);
