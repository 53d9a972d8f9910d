#pragma once

#include <cstddef>
#include <cstdint>
#include <deque>
#include <functional>
#include <list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "read/console/continuation.h"
#include "read/console/message.h"
#include "read/console/prefix.h"

namespace compilescope {

// Gathers a log's lines into whole messages, however the processes that wrote them interleave.
// A message has no end mark, so it stays open until its process begins another.
class MessageAssembler {
 public:
  // Messages are delivered as they close: Message::number gives their order.
  explicit MessageAssembler(std::function<void(const Message&)> deliver);

  // Whole lines that begin at `offset` in the log; only the log's last line may lack its end.
  void add_lines(std::string_view lines, std::uint64_t offset);
  void finish();

  // For a log that still grows: the messages that finish() would deliver, and how many lines have
  // gone into messages so far.
  std::vector<Message> open_messages() const;
  std::size_t lines_taken() const { return lines_taken_; }
  // Whether a line that lacks its end is one of PyTorch's.
  static bool is_cut_log_line(std::string_view line);

  // Where the log stops in the middle of something that PyTorch wrote.
  std::optional<std::uint64_t> cut_offset() const { return cut_offset_; }
  // That line makes sense as it is.
  bool may_end_whole() const { return may_end_whole_; }
  // Ray dropped lines that resembled others.
  bool is_deduplicated() const { return is_deduplicated_; }

 private:
  struct Open {
    Message message;
    Continuation wording;
    std::string lead;
    std::string site;  // Empty without a prefix.
    bool repeats_prefix = false;
    bool is_rewrapped = false;
  };

  struct BareMatch {
    Open* open = nullptr;
    std::string_view body;
  };

  // Each returns the message that took the line, if any.
  Open* add_line(std::string_view line);
  Open* add_prefixed(const PrefixedLine& line);
  Open* add_rewrapped(std::string_view prefix, std::string_view line);
  Open* add_bare(std::string_view line);
  Open* begin(MessageKind kind, const PrefixedLine& line);
  static Open* append(Open& open, std::string_view body);

  static bool is_cut_message(std::string_view last_line, const Open* taker);
  Open* find_open(const Origin& origin, std::string_view site);
  BareMatch find_open_for_bare(std::string_view line);

  std::function<void(const Message&)> deliver_;
  // By rank and pid, the latest first.
  std::map<std::pair<std::optional<int>, std::optional<std::int64_t>>, std::list<Open>> open_;
  std::deque<Open*> bare_takers_;  // Those that a line without a prefix may continue, likewise.
  std::size_t begun_ = 0;
  std::size_t lines_taken_ = 0;
  // Lines without a keyword are looked at only shortly after a message's line.
  int patience_ = 0;
  std::string lone_prefix_;  // The line before, if it was a prefix and nothing more.
  std::string plain_line_;
  std::optional<std::uint64_t> cut_offset_;
  bool may_end_whole_ = false;
  bool is_deduplicated_ = false;
};

}  // namespace compilescope
