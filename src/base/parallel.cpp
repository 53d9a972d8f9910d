#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

namespace compilescope {
namespace {

// More threads than this only wait for memory, and each costs its buffers.
constexpr unsigned kMostDefaultThreads = 16;
constexpr std::size_t kTasksAheadPerThread = 4;

class OrderedTasks {
 public:
  OrderedTasks(unsigned threads, FunctionRef<bool(std::size_t)> fetch,
               FunctionRef<void(std::size_t, unsigned)> work,
               FunctionRef<void(std::size_t)> collect)
      : threads_(threads),
        fetch_(fetch),
        work_(work),
        collect_(collect),
        done_(task_slots(threads)) {}

  void run() {
    std::vector<std::thread> others;
    for (unsigned worker = 1; worker < threads_; ++worker) {
      others.emplace_back([this, worker] { serve(worker); });
    }
    serve(0);
    for (std::thread& thread : others) {
      thread.join();
    }
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

 private:
  void serve(unsigned worker) {
    try {
      while (const std::optional<std::size_t> task = next_task()) {
        work_(*task, worker);
        finish(*task);
      }
    } catch (...) {
      const std::scoped_lock lock(mutex_);
      failure_ = failure_ ? failure_ : std::current_exception();
      changed_.notify_all();
    }
  }

  std::optional<std::size_t> next_task() {
    const std::scoped_lock fetching(fetch_mutex_);
    if (is_exhausted_ || !wait_for_room()) {
      return std::nullopt;
    }
    is_exhausted_ = true;  // It stays so if the fetch throws.
    is_exhausted_ = !fetch_(started_);
    return is_exhausted_ ? std::nullopt : std::optional(started_++);
  }

  bool wait_for_room() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return failure_ || started_ < collected_ + done_.size(); });
    return !failure_;
  }

  void finish(std::size_t task) {
    std::unique_lock lock(mutex_);
    done_[task % done_.size()] = true;
    if (is_collecting_) {
      return;
    }
    is_collecting_ = true;
    while (!failure_ && done_[collected_ % done_.size()]) {
      const std::size_t ready = collected_;
      lock.unlock();
      collect_(ready);
      lock.lock();
      done_[collected_++ % done_.size()] = false;
      changed_.notify_all();
    }
    is_collecting_ = false;
  }

  unsigned threads_;
  FunctionRef<bool(std::size_t)> fetch_;
  FunctionRef<void(std::size_t, unsigned)> work_;
  FunctionRef<void(std::size_t)> collect_;

  std::mutex fetch_mutex_;  // Taken before `mutex_`.
  std::size_t started_ = 0;
  bool is_exhausted_ = false;

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<bool> done_;
  std::size_t collected_ = 0;
  bool is_collecting_ = false;
  std::exception_ptr failure_;
};

}  // namespace

unsigned thread_count(unsigned wanted) {
  if (wanted > 0) {
    return wanted;
  }
  unsigned cores = std::thread::hardware_concurrency();
#ifdef __linux__
  // A Slurm task or a container is often given only some of the machine's cores.
  if (cpu_set_t allowed; sched_getaffinity(0, sizeof allowed, &allowed) == 0) {
    cores = static_cast<unsigned>(CPU_COUNT(&allowed));
  }
#endif
  return std::clamp(cores, 1U, kMostDefaultThreads);
}

void for_each_in_order(std::size_t tasks, unsigned threads,
                       FunctionRef<void(std::size_t, unsigned)> work,
                       FunctionRef<void(std::size_t)> collect) {
  const auto exists = [&](std::size_t task) { return task < tasks; };
  OrderedTasks(static_cast<unsigned>(std::min<std::size_t>(threads, tasks)), exists, work, collect)
      .run();
}

void for_each_fetched(unsigned threads, FunctionRef<bool(std::size_t)> fetch,
                      FunctionRef<void(std::size_t, unsigned)> work,
                      FunctionRef<void(std::size_t)> collect) {
  const std::size_t slots = task_slots(threads);
  OrderedTasks(
      threads, [&](std::size_t task) { return fetch(task % slots); },
      [&](std::size_t task, unsigned worker) { work(task % slots, worker); },
      [&](std::size_t task) { collect(task % slots); })
      .run();
}

std::size_t task_slots(unsigned threads) {
  return kTasksAheadPerThread * std::max(threads, 1U);
}

}  // namespace compilescope
