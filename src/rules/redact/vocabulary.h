#pragma once

// The only words that pass from the evidence into a redacted report. All are Python's or PyTorch's.

#include <span>
#include <string_view>

namespace compilescope::redact {

bool is_public_word(std::string_view word);
// A file of PyTorch's that a rule knows by name.
bool is_public_file(std::string_view base_name);
// As "dynamo.recompile_limit".
bool is_public_setting(std::string_view key);
// Parts of PyTorch's messages that tell their kinds apart.
std::span<const std::string_view> public_phrases();

}  // namespace compilescope::redact
