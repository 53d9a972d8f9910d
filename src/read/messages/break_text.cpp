// A break message has up to four parts, of which each PyTorch version prints some:
//
//   Graph break in user code at train.py:7           the header
//   Graph Break Reason: <lead-in or title> …         the reason, with Explanation, Hint and context
//   User code traceback: …                           the user's stack
//   Traceback (most recent call last): …             PyTorch's own, which ends in the reason again

#include "read/messages/break_text.h"

#include <algorithm>
#include <string>

#include "base/strings.h"
#include "read/messages/break_kind.h"
#include "read/messages/traceback.h"

namespace compilescope {
namespace {

constexpr std::string_view kTorchTraceback = "Traceback (most recent call last)";
constexpr std::string_view kSecondBreak = "*** While handling this graph break";
constexpr std::string_view kCountedLeadIn = "Encountered graph break when attempting to trace";

bool is_lead_in(std::string_view line) {
  return line.starts_with("Encountered graph break") ||
         line.starts_with("Failed to handle graph break") ||
         line.starts_with("torch.compile cannot properly resume");
}

bool ends_reason(std::string_view line) {
  for (const std::string_view mark :
       {std::string_view("User code traceback"), kTorchTraceback, kSecondBreak}) {
    if (line.starts_with(mark)) {
      return true;
    }
  }
  return line.starts_with("Stack variable source") || line.starts_with("from user code") ||
         line.starts_with("File \"") || line.starts_with("The above exception") ||
         line.starts_with("During handling");
}

void read_reason(std::string_view text, GraphBreak& graph_break, TextPool& pool) {
  while (!text.empty()) {
    std::string_view line = trim(consume_line(text));
    if (ends_reason(line)) {
      return;
    }
    if (consume(line, "Explanation:")) {
      graph_break.explanation = pool.intern(trim(line));
    } else if (consume(line, "Hint:")) {
      graph_break.hints.push_back(pool.intern(trim(line)));
    } else if (consume(line, "Developer debug context:")) {
      graph_break.context = pool.intern(trim(line));
    } else if (line.starts_with("For more details")) {
      const std::string_view number = between(line, "/gb/gb", ".html");
      graph_break.gb_id = pool.intern(parse_int(number) ? fmt::format("GB{}", number) : "");
    } else if (graph_break.title.empty() && !is_lead_in(line)) {
      consume(line, "Unsupported: ");
      graph_break.title = pool.intern(line);
    }
  }
}

// The text from the first exception that PyTorch's traceback names: the cause, not what it led to.
std::string_view first_exception(std::string_view message) {
  std::string_view rest = after(message, kTorchTraceback);
  consume_line(rest);
  while (!rest.empty() && is_space(rest.front())) {
    consume_line(rest);
  }
  const std::string_view type = before(rest, ": ");
  if (type.size() == rest.size() || contains(type, "\n")) {
    return {};
  }
  return type.starts_with("torch._dynamo.exc.")
             ? rest.substr(type.size() + 2)
             : rest.substr(type.size() - after_last(type, ".").size());
}

std::string_view find_reason(std::string_view message, std::string_view head) {
  std::string_view rest = message;
  std::string_view header = trim(consume_line(rest));
  if (consume(header, "Graph break from `")) {
    return before(header, "`");
  }
  if (const std::string_view reason = after(head, "Reason:"); !reason.empty()) {
    return reason;
  }
  if (header.starts_with("Graph break due to") || header.starts_with("Graph break under")) {
    return message;
  }
  if (!header.starts_with("Graph break") && !header.starts_with("WON'T CONVERT") &&
      !header.starts_with("Unsupported break")) {
    return message;
  }
  if (consume(header, "Graph break: ")) {
    consume(header, "skip: ");
    const std::string_view reason = trim(before(header, "from user code at"));
    if (!reason.empty() && !is_lead_in(reason)) {
      return reason;
    }
  }
  return first_exception(message);
}

Stack find_stack(std::string_view message, std::string_view head, TextPool& pool) {
  for (const std::string_view frames :
       {after(head, "User code traceback"), after(head, "from user code")}) {
    if (Stack stack = parse_traceback(frames, pool); !stack.empty()) {
      return stack;
    }
  }
  const std::string_view header = before(head, "\n");
  if (const std::string_view place = after(header, "in user code at "); !place.empty()) {
    return {parse_file_and_line(before(place, " (details"), pool)};
  }
  // A failed backend names the operator's line, which says more than where tracing had got to.
  for (const std::string_view mark : {"Original traceback:", "from user code:"}) {
    if (Stack stack = parse_traceback(after(message, mark), pool); !stack.empty()) {
      return stack;
    }
  }
  return parse_traceback(head, pool);
}

Obstacle find_obstacle(std::string_view message, std::string_view head) {
  const std::string_view second = after(head, kSecondBreak);
  if (contains(second, "graph break in loop")) {
    return Obstacle::kLoop;
  }
  const bool is_skipped =
      contains_any(head, {"Failed to handle graph break", "Graph break: skip",
                          "cannot properly resume", "cannot resume from", "WON'T CONVERT"});
  if (contains(is_skipped ? message : head, "under GenericContextWrapping")) {
    return Obstacle::kTryOrWith;
  }
  return is_skipped ? Obstacle::kUnknown : Obstacle::kNone;
}

}  // namespace

GraphBreak parse_break_message(std::string_view message, TextPool& pool) {
  message = trim(message);
  const std::string_view head = before(message, kTorchTraceback);
  GraphBreak graph_break;
  read_reason(find_reason(message, head), graph_break, pool);
  graph_break.stack = find_stack(message, head, pool);
  graph_break.obstacle = find_obstacle(message, head);
  graph_break.is_counted = contains(head, kCountedLeadIn) &&
                           !contains(message.substr(head.size()), "\ntorch._dynamo.exc.UserError");
  classify_break(graph_break, pool);
  return graph_break;
}

}  // namespace compilescope
