#pragma once

#include "model/profile.h"
#include "read/profile/event_store.h"

namespace compilescope {

// Adds the steady steps of `file`, whose events it uses up, to `profile`.
void account_for(ProfileFile& file, ProcessProfile& profile);

}  // namespace compilescope
