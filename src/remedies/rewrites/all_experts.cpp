// A loop over the experts that nonzero() found, as a loop over all of them.
// Only if the body changes nothing without rows.

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/containers.h"
#include "remedies/rewriting/layers.h"
#include "remedies/rewriting/no_rows.h"
#include "remedies/rewriting/splices.h"

namespace compilescope::rewrites {
namespace {

// `(mask.sum(dim=(1, 2)) > 0).nonzero()`, in any of its spellings.
struct Hits {
  Node whole;
  Node mask;
  bool is_by_column = false;  // The experts are its last dimension, and not its first.
  bool is_flat = false;       // Otherwise each index is a tensor of one element.
};

bool holds_zeros_and_ones(const Node& mask) {
  const Operation operation = operation_of(resolved(mask));
  return is_boolean_tensor(mask) || operation.name == "one_hot" ||
         (operation.effect == Effect::kView && holds_zeros_and_ones(operation.subject));
}

std::optional<Hits> hits_of(const Node& iterable) {
  Hits hits{.whole = resolved(iterable)};
  Node node = hits.whole;
  Operation operation = operation_of(node);
  for (; operation.is_any({"flatten", "reshape", "squeeze", "tolist", "view"}) ||
         (node.field("subscript").text() == ":" && indices_of(node).size() == 1);
       operation = operation_of(node)) {
    hits.is_flat = hits.is_flat || (operation.node && operation.name != "tolist");
    node = operation.node ? operation.subject : bare(node.field("value"));
  }
  if (operation.name != "nonzero" ||
      operation.arguments.size() != (operation.argument(1, "as_tuple").is("false") ? 1U : 0U)) {
    return std::nullopt;
  }
  node = resolved(operation.subject);
  operation = operation_of(node);
  if (operation.is_any({"greater", "gt"}) && operation.argument(0, "other").text() == "0") {
    node = operation.subject;
  } else if (operator_of(node) == ">" && node.children().back().text() == "0") {
    node = node.first_child();
  }
  operation = operation_of(resolved(node));
  const Node dimensions = operation.argument(0, "dim");
  const Nodes reduced =
      dimensions.is_any({"tuple", "list"}) ? dimensions.children() : Nodes{dimensions};
  if (reduced.empty()) {
    return std::nullopt;
  }
  hits.mask = operation.subject;
  hits.is_by_column = reduced.front().text() == "0";
  const bool counts =
      operation.name == "any" || (operation.name == "sum" && holds_zeros_and_ones(hits.mask));
  return counts && dimensions && hits.mask.is("identifier") &&
                 std::ranges::all_of(reduced, is_numeral)
             ? std::optional(hits)
             : std::nullopt;
}

Node loop_over_hits(const Site& site) {
  for (const Node& loop : function_of(site.statement).find_all("for_statement")) {
    const std::optional<Hits> hits = hits_of(loop.field("right"));
    const bool is_here =
        hits && (lies_in(site.statement, loop) || lies_in(hits->whole, site.statement));
    if (is_here && loop.field("left").is("identifier") && !loop.field("alternative")) {
      return loop;
    }
  }
  return {};
}

// Makes the body fit for an index that is a Python number.
class IndexUses {
 public:
  IndexUses(const Hits& hits, std::string_view index)
      : hits_(hits), index_(index), is_flat_(hits.is_flat) {}

  bool adapt(const Node& statement) {
    const Node code = expression_of(statement);
    const Node target = code.field("left");
    const Nodes reads = reads_of(index_, statement);
    if (code.is("assignment") && target.is("identifier") && reads.size() == 1 &&
        as_number(reads.front()) == code.field("right") && reads.front() != code.field("right")) {
      const bool is_renamed = target.text() != index_;
      splices.push_back(is_renamed ? replacing(code.field("right"), std::string(index_))
                                   : replacing(statement, ""));
      conversions.push_back(statement);
      is_flat_ = true;
      const Node function = function_of(statement);
      return !is_renamed || (reads_of(std::exchange(index_, target.text()), function).size() == 1 &&
                             is_scratch_in(index_, statement.parent().children()));
    }
    return writes_of(index_, statement).empty() &&
           std::ranges::all_of(reads, [&](const Node& read) { return adapt_read(read); });
  }

  Splices splices;
  Nodes selections;   // mask[index]
  Nodes conversions;  // The statements that make a number of the index.

 private:
  // `index[0]`, `index.item()` or `int(index)` around the read, or else the read.
  static Node as_number(const Node& read) {
    const Node outer = read.parent();
    const Operation call = operation_of(outer.parent());
    if (outer.is("subscript") && outer.field("value") == read &&
        outer.field("subscript").text() == "0") {
      return as_number(outer);
    }
    return call.subject == read && call.is_any({"item", "int"}) ? as_number(call.node) : read;
  }

  bool adapt_read(const Node& read) {
    const Node number = as_number(read);
    Node lookup = number.parent();
    const bool is_flat = is_flat_ || number != read;
    if (number != read) {
      splices.push_back(replacing(number, std::string(index_)));
    }
    if (lookup.is("subscript") && lookup.field("value").text() == hits_.mask.text()) {
      const Nodes indices = indices_of(lookup);
      const Operation outer = operation_of(lookup.parent().parent());
      // An index of one element leaves a dimension, which a number does not.
      if (!is_flat && outer.name == "squeeze" && outer.argument(0, "dim").text() == "0") {
        splices.push_back(replacing(outer.node, text_of(lookup)));
        lookup = outer.node;
      } else if (!is_flat) {
        return false;
      }
      selections.push_back(lookup);
      return indices[hits_.is_by_column ? indices.size() - 1 : 0] == number &&
             (!hits_.is_by_column || indices.size() > 1);
    }
    const bool picks_layer =
        lookup.is("subscript") && attribute_behind(lookup) &&
        (lookup.parent().field("function") == lookup || is_only_called(lookup));
    return picks_layer ||
           (is_flat && (lookup.is("comparison_operator") ||
                        (lookup.is("subscript") && lookup.field("value") != number &&
                         (indices_of(lookup).size() == 1 || indices_of(lookup).size() == 2))));
  }

  static bool is_only_called(const Node& value) {
    const Node target = value.parent().field("left");
    return target && std::ranges::all_of(
                         reads_of(target.text(), function_of(value)),
                         [](const Node& read) { return read.parent().field("function") == read; });
  }

  const Hits& hits_;
  std::string_view index_;
  bool is_flat_;
};

std::optional<Draft> draft_all_experts(const Site& site) {
  const Node loop = loop_over_hits(site);
  const std::optional<Hits> hits = hits_of(loop.field("right"));
  if (!hits) {
    return std::nullopt;
  }
  const Node function = function_of(loop);
  const std::string_view index = loop.field("left").text();
  const std::string_view mask = hits->mask.text();
  const auto is_later = [&](const Node& mention) { return mention.begin() > hits->mask.begin(); };
  const bool is_steady =
      std::ranges::none_of(writes_of(mask, function), is_later) &&
      std::ranges::none_of(reads_of(mask, function), changes_in_place) &&
      is_scratch_in(index, {loop}) &&
      (lies_in(hits->whole, loop) ||
       reads_of(statement_of(hits->whole).first_child().field("left").text(), function).size() ==
           1);
  IndexUses uses(*hits, index);
  Nodes work = loop.field("body").children();
  if (!is_steady || !std::ranges::all_of(work, [&](const Node& one) { return uses.adapt(one); })) {
    return std::nullopt;
  }
  std::erase_if(work, [&](const Node& one) { return has(uses.conversions, one); });
  Draft draft{
      .summary = "Loop over all experts while compiling, and not only those that got tokens.",
      .why_safe =
          "An expert that got no tokens selects no rows, and then the loop's body "
          "changes no element.",
      .splices = uses.splices};
  if (work.empty()) {
    return std::nullopt;
  }
  if (const Node busy = busy_statement(site, work, {.masks = uses.selections}, draft)) {
    return refusal(
        fmt::format("{} may do something for an expert without tokens", site.quoted(busy)),
        "whether that is harmless, and if so loop over all experts");
  }
  const Node found =
      operation_of(hits->whole).name == "tolist" ? operation_of(hits->whole).subject : hits->whole;
  draft.splices.push_back(replacing(
      hits->whole,
      fmt::format("(\n    range({}.shape[{}])\n    if {}\n    else {}.flatten().tolist()\n)", mask,
                  hits->is_by_column ? -1 : 0, kIsCompiling, operand(text_of(found)))));
  return draft;
}

}  // namespace

Remedy all_experts() {
  return for_breaks("all-experts", draft_all_experts);
}

}  // namespace compilescope::rewrites
