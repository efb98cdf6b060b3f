#include "plan/steps/chain.h"
#include "backend/reference/walk.h"

typedef char element[TR_MAX_ELEMENT_SIZE];

// Runs a link on one element, as a map step over scalars.
static tr_status run_link(const tr_job *job, const tr_link *link, const tr_index *index,
                          element *buffer)
{
    tr_view scalar[1 + TR_MAX_INPUTS];
    const tr_step step = {.kind = TR_STEP_MAP,
                          .outputs = 1,
                          .operands = 1 + tr_fns[link->map.fn].inputs,
                          .params = &link->map,
                          .operand = scalar};
    tr_job map = {.step = &step, .fault = job->fault};
    for (int i = 0; i < step.operands; i++) {
        const tr_place *place = &link->place[i];
        scalar[i] = (tr_view){.dtype = place->dtype};
        map.data[i] = place->kind == TR_PLACE_OPERAND  ? tr_element(job, place->index, index)
                      : place->kind == TR_PLACE_BUFFER ? buffer[place->index]
                                                       : (char *)place->number;
    }
    return tr_reference_map(&map);
}

tr_status tr_reference_chain(const tr_job *job)
{
    const tr_chain_params *chain = job->step->params;
    element buffer[TR_MAX_LINKS];
    tr_index index = {{0}};
    do {
        for (int k = 0; k < chain->links; k++)
            TR_TRY(run_link(job, &chain->link[k], &index, buffer));
    } while (tr_next_index(&job->step->operand[0], 0, &index));
    return TR_OK;
}
