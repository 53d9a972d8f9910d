#include "base/version.h"

namespace compilescope {

std::string_view program_version() {
  return COMPILESCOPE_VERSION;
}

}  // namespace compilescope
