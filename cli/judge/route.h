// Which calls each route can make.
#pragma once

#include "case/case.h"

// Only toprope takes aclnn names on the direct route, and only it has the graph route.
bool tr_is_on_route(const tr_op *op, tr_case_route route, bool is_foreign);
// Why the case's route has no form for its arguments, or NULL.
const char *tr_route_obstacle(tr_case *c);
// Makes the arguments what the route hands over, so that the reference sees what the library does.
void tr_fit_to_route(tr_case *c);

// Of an output parameter, among the operator's outputs, whether they are given or not.
int tr_output_place(const tr_op *op, int param);
// Off the aclnn route a scalar travels as an attribute. Returns the kind that a given argument is
// passed as, and puts its value in `attribute`.
tr_param_kind tr_as_attribute(const tr_case *c, int param, tr_spec *attribute);
