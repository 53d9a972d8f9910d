#pragma once

#include <cstddef>

#include "base/function_ref.h"

namespace compilescope {

// `wanted` if above 0, else as many threads as this process may use cores.
unsigned thread_count(unsigned wanted = 0);

// Runs `work(task, worker)` for each task on up to `threads` threads, and `collect(task)` for one
// task at a time in task order, so that the outcome does not depend on the threads. Only a few
// tasks a thread wait to be collected, which bounds memory. Rethrows the first exception.
void for_each_in_order(std::size_t tasks, unsigned threads,
                       FunctionRef<void(std::size_t task, unsigned worker)> work,
                       FunctionRef<void(std::size_t task)> collect);

// The same for tasks that come from a stream: `fetch(slot)` is called for one task at a time, in
// order, until it returns false. A slot is below `task_slots(threads)`, and is used again only once
// its task was collected.
void for_each_fetched(unsigned threads, FunctionRef<bool(std::size_t slot)> fetch,
                      FunctionRef<void(std::size_t slot, unsigned worker)> work,
                      FunctionRef<void(std::size_t slot)> collect);
std::size_t task_slots(unsigned threads);

}  // namespace compilescope
