#include "read/console/assembler.h"

#include <algorithm>
#include <utility>

#include "base/strings.h"
#include "input/line_blocks.h"
#include "read/console/keywords.h"
#include "read/messages/guard_text.h"
#include "read/messages/traceback.h"

namespace compilescope {
namespace {

constexpr int kPatienceLines = 50;
constexpr std::size_t kMostOpenMessages = 2048;
constexpr std::size_t kMostMessageBytes = std::size_t{1} << 20U;
constexpr std::size_t kMostLeadBytes = 1024;

Origin writer_of(const PrefixedLine& line) {
  Origin origin = origin_of(line.lead);
  origin.pid = line.pid ? line.pid : origin.pid;
  return origin;
}

// Whether a message from `origin` shows that an earlier one has ended.
bool supersedes(const Origin& origin, const std::optional<CompileId>& id, const Message& earlier) {
  // Where prefixes were trimmed, only their ids tell interleaved messages apart.
  return origin == earlier.origin && (origin.pid || !id || !earlier.id || id == earlier.id);
}

// Inductor logs one graph's partitions from several of its lines.
std::string_view site_of(const PrefixedLine& line) {
  const bool lists_partitions = line.artifact == "cudagraphs" && contains(line.site, "scheduler");
  return lists_partitions ? before(line.site, ":") : line.site;
}

// The compiler logs errors that it goes on from. A launcher logs the job's, and a paste may have
// kept only the end of a WON'T CONVERT.
bool may_log_error(const PrefixedLine& line, std::size_t position) {
  if (contains(line.site, "convert_frame")) {
    return position == 0 && line.artifact.empty() && is_compiler_exception(line.body) &&
           kind_of_exception(exception_name(line.body)) == FailureKind::kBackendFault;
  }
  return contains(line.site, ".py:") &&
         !contains_any(line.site, {"_dynamo", "_inductor", "_functorch", "_subclasses", "fx"});
}

// A paste often lacks its last newline and nothing else.
bool reads_as_whole(const Message& message) {
  const std::string_view last = trim(after_last(message.text, "\n"));
  TextPool pool;
  if (std::string_view reason = last; consume(reason, "- ") || consume(reason, "last reason:")) {
    // A line of the reason's stack is further indented.
    return (last.starts_with("-  ") || last.ends_with("trace:")) ||
           cause_of(parse_guard_failure(trim(reason), pool).kind) != Cause::kOther;
  }
  if (message.kind == MessageKind::kRecompile) {
    return parse_file_and_line(last, pool).line > 0;
  }
  return !last.empty() && (contains(message.text, "\n") || message.kind == MessageKind::kCudagraph);
}

std::size_t line_start(std::string_view text, std::size_t position) {
  while (position > 0 && !is_line_end(text[position - 1])) {
    --position;
  }
  return position;
}

// Whether a line's last bytes could be the start of "V0412 08:15:02.417000 4821 torch/…".
bool ends_in_cut_prefix(std::string_view line) {
  line.remove_prefix(known_wrappers_size(line));
  return !line.empty() && contains("VIWE", line.substr(0, 1)) &&
         before(line.substr(1), " ").find_first_not_of("0123456789") == std::string_view::npos &&
         !contains(line, "] ");
}

}  // namespace

MessageAssembler::MessageAssembler(std::function<void(const Message&)> deliver)
    : deliver_(std::move(deliver)) {}

void MessageAssembler::add_lines(std::string_view lines, std::uint64_t offset) {
  const bool ends_whole = lines.empty() || is_line_end(lines.back());
  for (std::string_view rest = lines; !rest.empty();) {
    if (patience_ == 0) {
      const std::size_t keyword = find_keyword(rest);
      rest.remove_prefix(line_start(rest, std::min(keyword, rest.size())));
      if (rest.empty()) {
        return;
      }
    }
    const std::uint64_t line_offset = offset + (lines.size() - rest.size());
    const std::string_view line = without_colours(consume_any_line(rest), plain_line_);
    Open* const taker = add_line(line);
    lines_taken_ += taker != nullptr ? 1 : 0;
    patience_ =
        taker != nullptr || !lone_prefix_.empty() ? kPatienceLines : std::max(patience_ - 1, 0);
    if (patience_ == 0) {
      bare_takers_.clear();
    }
    if (rest.empty() && !ends_whole && is_cut_message(line, taker)) {
      cut_offset_ = line_offset;
      if (taker != nullptr) {
        taker->message.is_cut = true;
        may_end_whole_ = reads_as_whole(taker->message);
      }
    }
  }
}

bool MessageAssembler::is_cut_message(std::string_view last_line, const Open* taker) {
  if (taker != nullptr) {
    return !taker->wording.is_finished() && taker->message.kind != MessageKind::kTraceback;
  }
  return is_cut_log_line(last_line);
}

bool MessageAssembler::is_cut_log_line(std::string_view line) {
  const std::optional<PrefixedLine> prefixed = parse_prefix(line);
  return prefixed ? !prefixed->date.empty() : ends_in_cut_prefix(line);
}

std::vector<Message> MessageAssembler::open_messages() const {
  std::vector<Message> found;
  for (const auto& [process, messages] : open_) {
    for (const Open& open : messages) {
      found.push_back(open.message);
    }
  }
  return found;
}

void MessageAssembler::finish() {
  for (const Message& message : open_messages()) {
    deliver_(message);
  }
  bare_takers_.clear();
  open_.clear();
}

MessageAssembler::Open* MessageAssembler::add_line(std::string_view line) {
  const bool is_repeated = consume_repeat_note(line);
  const std::string lone_prefix = std::exchange(lone_prefix_, {});
  Open* taker = nullptr;
  if (const std::optional<PrefixedLine> prefixed = parse_prefix(line)) {
    taker = add_prefixed(*prefixed);
    if (trim(prefixed->body).empty()) {
      lone_prefix_ = line;
    }
  } else {
    taker = lone_prefix.empty() ? nullptr : add_rewrapped(lone_prefix, line);
    taker = taker != nullptr ? taker : add_bare(line);
  }
  is_deduplicated_ = is_deduplicated_ || (is_repeated && taker != nullptr);
  return taker;
}

MessageAssembler::Open* MessageAssembler::add_prefixed(const PrefixedLine& line) {
  Open* const open = find_open(writer_of(line), site_of(line));
  // What is indented, or raised, is quoted by a message rather than the start of one.
  std::optional<Header> header = find_header(line.body);
  const std::size_t first_word = line.body.starts_with("('") ? 2 : 0;
  const bool is_raised = header && header->kind == MessageKind::kTraceback;
  if (header && (is_raised ? open != nullptr || !may_log_error(line, header->position)
                           : open != nullptr && header->position != first_word)) {
    header.reset();
  }
  if (!header && line.artifact == "graph_breaks" && line.body.starts_with("Graph break: ")) {
    header = Header{MessageKind::kBreak, 0};  // torch 2.1, with a reason of several lines.
  }
  if (header && (open == nullptr || !open->wording.contains_header(header->kind, line.body))) {
    PrefixedLine first = line;
    first.body.remove_prefix(header->position);
    return begin(header->kind, first);
  }
  if (open == nullptr) {
    return nullptr;
  }
  // Every line has the prefix, so those taken without it were the job's own.
  if (!std::exchange(open->repeats_prefix, true)) {
    std::string& text = open->message.text;
    text.resize(before(text, "\n").size());
    open->wording = Continuation(open->message.kind, text);
    std::erase(bare_takers_, open);
  }
  if (open->message.origin.label.empty()) {
    open->message.origin.label = writer_of(line).label;
  }
  return append(*open, line.body);
}

// A paste may have a prefix alone on one line and its words on the next.
MessageAssembler::Open* MessageAssembler::add_rewrapped(std::string_view prefix,
                                                        std::string_view line) {
  std::optional<PrefixedLine> joined = parse_prefix(prefix);
  if (!joined) {
    return nullptr;
  }
  const std::size_t lead = repeated_lead_size(line, joined->lead);
  joined->body = line.substr(lead);
  const std::string_view body = joined->body;
  const std::optional<Header> header = find_header(body);
  if (header && header->kind != MessageKind::kTraceback) {
    Open* const taker = header->position == 0 ? add_prefixed(*joined) : nullptr;
    if (taker != nullptr) {
      taker->is_rewrapped = true;
    }
    return taker;
  }
  // The lone prefix may also have been a blank line, and this the job's own output.
  Open* const open = find_open(writer_of(*joined), joined->site);
  if (open == nullptr || trim(body).empty() ||
      !(open->is_rewrapped || open->wording.expects(body))) {
    return nullptr;
  }
  // The prefix was taken for a blank line.
  std::string& text = open->message.text;
  text.resize(std::min(text.rfind('\n'), text.size()));
  return add_prefixed(*joined);
}

MessageAssembler::Open* MessageAssembler::add_bare(std::string_view line) {
  const std::optional<Header> header =
      find_keyword(line) == std::string_view::npos ? std::nullopt : find_bare_header(line);
  const BareMatch match = find_open_for_bare(line);
  if (!header) {
    if (match.open != nullptr && match.open->wording.accepts(match.body)) {
      return append(*match.open, match.body);
    }
    // A paste often starts in the middle of a traceback.
    const std::size_t frame = frame_start(line);
    return frame == std::string_view::npos
               ? nullptr
               : begin(MessageKind::kTraceback,
                       {.lead = line.substr(0, frame), .body = line.substr(frame)});
  }
  const std::string_view words = line.substr(header->position);
  if (match.open != nullptr && match.open->wording.contains_header(header->kind, words)) {
    return append(*match.open, words);
  }
  return begin(header->kind, {.lead = line.substr(0, header->position), .body = words});
}

MessageAssembler::Open* MessageAssembler::begin(MessageKind kind, const PrefixedLine& line) {
  Origin origin = writer_of(line);
  std::list<Open>& messages = open_[{origin.rank, origin.pid}];
  const auto ended = std::ranges::find_if(
      messages, [&](const Open& open) { return supersedes(origin, line.id, open.message); });
  if (ended != messages.end() || messages.size() == kMostOpenMessages) {
    const auto closing = ended != messages.end() ? ended : std::prev(messages.end());
    deliver_(closing->message);
    std::erase(bare_takers_, &*closing);
    messages.erase(closing);
  }
  messages.push_front({.message = {.kind = kind,
                                   .origin = std::move(origin),
                                   .logged = logged_date(line),
                                   .id = line.id,
                                   .artifact = std::string(line.artifact),
                                   .text = std::string(line.body.substr(0, kMostMessageBytes)),
                                   .number = begun_++},
                       .wording = Continuation(kind, line.body),
                       .lead = std::string(line.lead.substr(0, kMostLeadBytes)),
                       .site = std::string(site_of(line))});
  bare_takers_.resize(std::min(bare_takers_.size(), kMostOpenMessages));
  bare_takers_.push_front(&messages.front());
  return &messages.front();
}

MessageAssembler::Open* MessageAssembler::append(Open& open, std::string_view body) {
  std::string& text = open.message.text;
  if (text.size() < kMostMessageBytes) {
    text.append("\n").append(body.substr(0, kMostMessageBytes));
  }
  open.wording.advance(body);
  return &open;
}

MessageAssembler::Open* MessageAssembler::find_open(const Origin& origin, std::string_view site) {
  const auto messages = open_.find({origin.rank, origin.pid});
  if (messages == open_.end()) {
    return nullptr;
  }
  Open* unlabelled = nullptr;
  for (Open& open : messages->second) {
    const Origin& own = open.message.origin;
    if (open.site != site) {
      continue;
    }
    if (own.label == origin.label) {
      return &open;
    }
    // A progress bar can part a first line from its wrappers, or pass for one of them.
    const bool is_alike =
        own.label.starts_with(origin.label) || origin.label.starts_with(own.label);
    unlabelled = unlabelled == nullptr && is_alike ? &open : unlabelled;
  }
  return unlabelled;
}

MessageAssembler::BareMatch MessageAssembler::find_open_for_bare(std::string_view line) {
  if (bare_takers_.empty()) {
    return {};
  }
  const std::size_t known = known_wrappers_size(line);
  const Origin stated = origin_of(line.substr(0, known));
  BareMatch fallback;
  for (Open* const open : bare_takers_) {
    const Origin& own = open->message.origin;
    if ((stated.rank && stated.rank != own.rank) ||
        !(own.label.empty() || own.label.starts_with(stated.label))) {
      continue;
    }
    const std::size_t lead = std::max(known, repeated_lead_size(line, open->lead));
    const Origin origin = lead == known ? stated : origin_of(line.substr(0, lead));
    if (origin.rank && origin.rank != own.rank) {
      continue;
    }
    if (origin.label == own.label) {
      return {open, line.substr(lead)};
    }
    if (fallback.open == nullptr && (origin.label.empty() || own.label.empty())) {
      fallback = {open, line.substr(lead)};
    }
  }
  return fallback;
}

}  // namespace compilescope
