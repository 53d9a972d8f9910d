#include "job/repeated_input.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>

#include <array>
#include <filesystem>
#include <vector>

#include "base/error.h"
#include "job/scratch_folder.h"

namespace compilescope {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBufferBytes = 65536;

// Gives a job what earlier ones read, and then more of the pipe, which it adds to the spool.
class Feeder {
 public:
  Feeder(int channel, int job, fs::path spool, std::uint64_t limit)
      : channel_(channel), job_(job), spool_(std::move(spool)), limit_(limit) {}

  void run() {
    ::fcntl(job_, F_SETFL, O_NONBLOCK);
    const Descriptor spool = open_descriptor(spool_, O_RDWR | O_APPEND);
    std::uint64_t size = 0;
    for (std::string_view part; !(part = read(spool.get())).empty(); size += part.size()) {
      if (!pass_on(part)) {
        return;
      }
    }
    while (wait_for(STDIN_FILENO, POLLIN)) {
      const std::string_view part = read(STDIN_FILENO);
      size += part.size();
      if (size > limit_ || !write_all(spool.get(), part)) {
        limit_ = 0;  // This job still gets all of it, and the next one learns of the gap.
        ::unlink(spool_.c_str());
      }
      if (part.empty() || !pass_on(part)) {
        return;
      }
    }
  }

 private:
  std::string_view read(int source) {
    const ssize_t size = ::read(source, buffer_.data(), buffer_.size());
    return {buffer_.data(), size > 0 ? static_cast<std::size_t>(size) : 0};
  }

  // False once the job has ended.
  bool wait_for(int descriptor, short event) const {
    std::array<pollfd, 2> watched = {{{channel_, POLLIN, 0}, {descriptor, event, 0}}};
    return ::poll(watched.data(), watched.size(), -1) > 0 && watched[0].revents == 0;
  }

  bool pass_on(std::string_view bytes) const {
    while (!bytes.empty() && wait_for(job_, POLLOUT)) {
      const ssize_t written = ::write(job_, bytes.data(), bytes.size());
      if (written < 0 && errno != EAGAIN) {
        return false;
      }
      bytes.remove_prefix(written > 0 ? static_cast<std::size_t>(written) : 0);
    }
    return bytes.empty();
  }

  int channel_;
  int job_;
  fs::path spool_;
  std::uint64_t limit_;
  std::vector<char> buffer_ = std::vector<char>(kBufferBytes);
};

const fs::path& spool_file() {
  static const ScratchFolder folder;
  static const fs::path file = [] {
    fs::path path = folder.path() / "input";
    open_descriptor(path, O_WRONLY | O_CREAT);
    return path;
  }();
  return file;
}

Descriptor reopen_file() {
  static const off_t start = ::lseek(STDIN_FILENO, 0, SEEK_CUR);
  Descriptor file(::open("/dev/stdin", O_RDONLY | O_CLOEXEC));
  if (file.get() < 0) {  // Whoever opened it for us had more rights.
    file = Descriptor(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
  }
  ::lseek(file.get(), start, SEEK_SET);
  return file;
}

}  // namespace

RepeatedInput::RepeatedInput() {
  struct stat status{};
  ::fstat(STDIN_FILENO, &status);
  if (S_ISREG(status.st_mode)) {
    input_ = reopen_file();
  } else if (S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode)) {
    feed_from_pipe();
  } else {
    input_ = open_descriptor("/dev/null", O_RDONLY);
  }
}

RepeatedInput::~RepeatedInput() {
  if (feeder_) {
    feeder_->dismiss();  // If killed, it could lose what it has just read.
    feeder_->wait();
  }
}

bool RepeatedInput::has_kept_any() {
  return !fs::exists(spool_file()) || !fs::is_empty(spool_file());
}

void RepeatedInput::feed_from_pipe() {
  const fs::path& spool = spool_file();
  if (!fs::exists(spool)) {
    throw Error("the piped input was too large to keep, so the job cannot read it again",
                std::string("Redirect the input from a file. ") + kHowToGetScratch);
  }
  std::pair<Descriptor, Descriptor> pipe = make_pipe();
  feeder_.emplace("job-input", [&, limit = scratch_limit()](int channel) {
    close_all_but({channel, STDIN_FILENO, pipe.second.get()});
    Feeder(channel, pipe.second.get(), spool, limit).run();
  });
  input_ = std::move(pipe.first);
}

}  // namespace compilescope
