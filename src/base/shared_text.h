#pragma once

#include <fmt/format.h>

#include <compare>
#include <concepts>
#include <memory>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>

namespace compilescope {

// An immutable string whose copies share their bytes. Logs repeat the same few paths and names in
// every stack of every rank, so the model holds these rather than std::string.
class SharedText {
 public:
  SharedText() = default;
  SharedText(std::string text);
  SharedText(std::string_view text) : SharedText(std::string(text)) {}
  SharedText(const char* text) : SharedText(std::string(text)) {}

  std::string_view view() const { return text_ ? std::string_view(*text_) : std::string_view(); }
  std::string str() const { return std::string(view()); }
  operator std::string_view() const { return view(); }
  bool empty() const { return !text_; }

  template <std::convertible_to<std::string_view> Other>
  friend bool operator==(const SharedText& left, const Other& right) {
    return left.view() == std::string_view(right);
  }
  friend std::strong_ordering operator<=>(const SharedText& left, const SharedText& right) {
    return left.text_ == right.text_ ? std::strong_ordering::equal : left.view() <=> right.view();
  }

 private:
  std::shared_ptr<const std::string> text_;
};

// Hands out one SharedText for each distinct string. Not thread-safe: use one for each thread.
class TextPool {
 public:
  SharedText intern(std::string_view text);

 private:
  std::unordered_map<std::string_view, SharedText> texts_;
};

}  // namespace compilescope

template <>
struct fmt::formatter<compilescope::SharedText> : fmt::formatter<std::string_view> {
  auto format(const compilescope::SharedText& text, fmt::format_context& context) const {
    return fmt::formatter<std::string_view>::format(text.view(), context);
  }
};
