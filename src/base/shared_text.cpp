#include "base/shared_text.h"

namespace compilescope {

SharedText::SharedText(std::string text) {
  if (!text.empty()) {
    text_ = std::make_shared<const std::string>(std::move(text));
  }
}

SharedText TextPool::intern(std::string_view text) {
  if (text.empty()) {
    return {};
  }
  if (const auto found = texts_.find(text); found != texts_.end()) {
    return found->second;
  }
  SharedText shared(text);
  texts_.emplace(shared.view(), shared);
  return shared;
}

}  // namespace compilescope
