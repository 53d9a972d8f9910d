#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace compilescope {

// A fault that the user can mend. The program prints both parts and exits with 2.
class Error : public std::runtime_error {
 public:
  // `problem` names the file and the cause; `next_step` says what to do about it.
  Error(const std::string& problem, std::string next_step)
      : std::runtime_error(problem), next_step_(std::move(next_step)) {}

  const std::string& next_step() const { return next_step_; }

 private:
  std::string next_step_;
};

}  // namespace compilescope
