#pragma once

// The compile caches of a trial, which are never the user's own.

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "job/scratch_folder.h"

namespace compilescope {

// What a start finds of the caches that an earlier one filled.
enum class Caches : std::uint8_t {
  kEmpty,
  kAsLeft,
  kShared,       // Those of the unchanged job, with what other changes have added since.
  kLastingOnly,  // The temporary folder is emptied, as a new container's is.
  // What a start does to these three, no other start sees.
  kCopied,
  kDamaged,       // Files of the lasting cache are cut off.
  kPortableFile,  // Nothing else is there, as on another machine.
};

class TrialCaches {
 public:
  TrialCaches();  // Empty ones.

  TrialCaches for_next_start(Caches what) const;

  // Holds all of them, until the last start's are destroyed.
  const std::filesystem::path& root() const { return scratch_->path(); }
  std::map<std::string, std::string> environment() const;
  // For Inductor's precompiled headers, which no variable moves out of the temporary folder.
  const std::filesystem::path& headers() const { return headers_; }
  // As "train/portable.zip"; empty if the job wrote none.
  std::string portable_file() const;

 private:
  std::filesystem::path new_folder() const;

  std::shared_ptr<const ScratchFolder> scratch_;
  std::filesystem::path temporary_;
  std::filesystem::path lasting_;
  std::filesystem::path headers_;
};

}  // namespace compilescope
