#pragma once

#include <cstddef>

#include "input/byte_stream.h"
#include "read/profile/event_store.h"

namespace compilescope {

// Reads a torch.profiler Chrome trace, keeping at most `capacity` events. The result is the same
// on any number of threads.
ProfileFile parse_profile(ByteStream& stream, unsigned threads = 1,
                          std::size_t capacity = EventStore::kDefaultCapacity);

}  // namespace compilescope
