#include "rules/diagnose.h"

#include <utility>

namespace compilescope {

Report diagnose(Run run, const DiagnoseOptions& /*options*/) {
  return {.run = std::move(run)};
}

}  // namespace compilescope
