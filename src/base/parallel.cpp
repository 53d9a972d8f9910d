#include "base/parallel.h"

#include <sched.h>

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>
#include <vector>

namespace compilescope {
namespace {

// More threads than this only wait for memory, and each costs its buffers.
constexpr unsigned kMostDefaultThreads = 16;
constexpr std::size_t kTasksAheadPerThread = 4;

class OrderedTasks {
 public:
  OrderedTasks(std::size_t tasks, std::size_t window) : done_(tasks), window_(window) {}

  void serve(unsigned worker, FunctionRef<void(std::size_t, unsigned)> work,
             FunctionRef<void(std::size_t)> collect) {
    std::unique_lock lock(mutex_);
    try {
      while (true) {
        changed_.wait(lock, [&] { return failure_ || started_ < collected_ + window_; });
        if (failure_ || started_ == done_.size()) {
          return;
        }
        const std::size_t task = started_++;
        lock.unlock();
        work(task, worker);
        lock.lock();
        done_[task] = true;
        collect_ready(lock, collect);
      }
    } catch (...) {
      if (!lock.owns_lock()) {
        lock.lock();
      }
      failure_ = failure_ ? failure_ : std::current_exception();
      changed_.notify_all();
    }
  }

  void rethrow_failure() const {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

 private:
  void collect_ready(std::unique_lock<std::mutex>& lock, FunctionRef<void(std::size_t)> collect) {
    if (is_collecting_) {
      return;
    }
    is_collecting_ = true;
    while (!failure_ && collected_ < done_.size() && done_[collected_]) {
      const std::size_t task = collected_;
      lock.unlock();
      collect(task);
      lock.lock();
      ++collected_;
      changed_.notify_all();
    }
    is_collecting_ = false;
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<bool> done_;
  std::size_t window_;
  std::size_t started_ = 0;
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
  OrderedTasks queue(tasks, kTasksAheadPerThread * std::max(threads, 1U));
  std::vector<std::thread> others;
  for (unsigned worker = 1; worker < std::min<std::size_t>(threads, tasks); ++worker) {
    others.emplace_back([&, worker] { queue.serve(worker, work, collect); });
  }
  queue.serve(0, work, collect);
  for (std::thread& thread : others) {
    thread.join();
  }
  queue.rethrow_failure();
}

}  // namespace compilescope
