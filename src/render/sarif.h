#pragma once

// SARIF 2.1.0, which GitHub's code scanning and many editors read.

#include <string>

#include "compare/check.h"
#include "model/report.h"
#include "render/repository.h"

namespace compilescope {

std::string sarif_report(const Report& report, const Repository& repository);
// One SARIF run for each that was checked. Failures are errors, and ignores are suppressions.
std::string sarif_verdict(const Verdict& verdict, const Repository& repository);

}  // namespace compilescope
