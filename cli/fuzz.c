// toprope fuzz: random calls of every operator, by scenario.
#include "command.h"

#include "case/json.h"
#include "draw/draw.h"

#include <stdio.h>
#include <stdlib.h>

static int fuzz(int argc, char **argv)
{
    static const struct option options[] = {{"scenario", 1, NULL, 's'},
                                            {"cases", 1, NULL, 'n'},
                                            {"seed", 1, NULL, 'r'},
                                            {"print", 0, NULL, 'p'},
                                            {0}};
    int scenario[TR_SCENARIO_COUNT], scenarios = 0;
    int64_t cases = 1000, seed = 0;
    bool prints = false;
    for (int option; (option = tr_next_option(argc, argv, options)) != -1;) {
        if (option == 's' && scenarios < TR_SCENARIO_COUNT)
            scenario[scenarios++] = tr_choice_option("scenario", tr_scenario_names);
        if (option == 'n')
            cases = tr_integer_option("cases", 1, INT32_MAX);
        if (option == 'r')
            seed = tr_integer_option("seed", 0, INT64_MAX);
        prints |= option == 'p';
    }
    if (!prints)
        return tr_complain("give --print");
    if (!scenarios)
        for (; scenarios < TR_SCENARIO_COUNT; scenarios++)
            scenario[scenarios] = scenarios;
    int ops = optind < argc ? argc - optind : tr_op_count;
    for (int64_t i = 0; i < cases; i++) {
        const tr_op *op = &tr_ops[i % ops];
        if (optind < argc && tr_lookup_op(argv[optind + i % ops], &op) != TR_OK)
            return tr_complain_of_cause();
        tr_case c;
        tr_recipe recipe;
        if (tr_draw_case(&c, &recipe, op, scenario[i / ops % scenarios], seed,
                         i / ops / scenarios) != TR_OK)
            return tr_complain_of_cause();
        cJSON *json = tr_case_json(&c);
        char *line = cJSON_PrintUnformatted(json);
        puts(line);
        free(line);
        cJSON_Delete(json);
        tr_case_release(&c);
    }
    return TR_EXIT_OK;
}

TR_COMMAND(fuzz, "Draw random calls", "[OP...] [--scenario S]... [--cases N] [--seed N] --print\n",
           fuzz)
