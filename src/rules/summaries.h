#pragma once

#include "model/report.h"
#include "rules/breaks/sites.h"
#include "rules/naming.h"

namespace compilescope {

// Fills in the totals of the run and of each rank.
void add_totals(Report& report, const BreakSites& sites);

// Fills in the tables by function, by break reason and by cache result.
void add_tables(Report& report, const BreakSites& sites, const FunctionNames& names);

}  // namespace compilescope
