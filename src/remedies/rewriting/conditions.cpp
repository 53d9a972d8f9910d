#include "remedies/rewriting/conditions.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/strings.h"
#include "remedies/rewriting/splices.h"

namespace compilescope::rewrites {
namespace {

Nodes leaves_of(const Node& condition) {
  const Node node = bare(condition);
  if (!node.is_any({"boolean_operator", "not_operator"})) {
    return {node};
  }
  Nodes leaves;
  for (const Node& part : node.children()) {
    const Nodes more = leaves_of(part);
    leaves.insert(leaves.end(), more.begin(), more.end());
  }
  return leaves;
}

// Restates each leaf of a condition, all of which depend on elements.
class TensorWriter {
 public:
  explicit TensorWriter(const JobFacts& facts) : facts_(facts) {}

  std::string all_of(const std::vector<Clause>& clauses, bool is_negated) {
    std::vector<std::string> parts;
    for (const Clause& clause : clauses) {
      const std::string part = write(is_negated ? !clause : clause);
      parts.push_back(clauses.size() == 1 ? part : operand(part));
    }
    return join(parts, is_negated ? " | " : " & ");
  }

  bool has_failed = false;
  bool is_single = true;

 private:
  std::string write(const Clause& clause) {
    if (const std::vector<Clause> all = conjuncts_of(clause); all.size() > 1) {
      return all_of(all, false);
    }
    const std::vector<Clause> none = conjuncts_of(!clause);
    if (none.size() > 1) {
      return all_of(none, true);
    }
    const std::string truth = truth_of(none.front().node);
    return none.front().is_negated ? truth : "~" + operand(truth);
  }

  std::string truth_of(const Node& leaf) {
    const Operation whole = operation_of(leaf);
    if (whole.name == "item" || (whole.is_pythons && whole.name == "bool")) {
      return truth_of(whole.subject);
    }
    if (whole.name == "allclose") {
      return text_of(leaf, {replacing(leaf.field("function").field("attribute"), "isclose")}) +
             ".all()";
    }
    const Nodes sides = leaf.children();
    if (leaf.is("comparison_operator") && sides.size() == 3) {
      is_single = false;
      const std::string text = text_of(leaf);
      has_failed =
          has_failed || text != leaf.text() || !is_tensor(sides[1]) || !widened_reads(leaf).empty();
      return fmt::format("({}) & ({})", leaf.text().substr(0, sides[1].end() - leaf.begin()),
                         leaf.text().substr(sides[1].begin() - leaf.begin()));
    }
    const Splices reads = widened_reads(leaf);
    const std::string text = text_of(leaf, reads);
    is_single = is_single && has_no_dimension(leaf, facts_);
    if (is_boolean_tensor(leaf) || (!reads.empty() && leaf.is("comparison_operator"))) {
      return contains(text, "\n") ? operand(text) : text;
    }
    if (!reads.empty() || is_tensor(leaf)) {
      return operand(text) + ".bool()";
    }
    // A number that was read earlier, or something of which the source does not tell the type.
    return fmt::format(tests_elements(leaf)
                           ? fmt::runtime("torch.scalar_tensor({}, dtype=torch.bool)")
                           : fmt::runtime("torch.as_tensor({}).bool()"),
                       text);
  }

  // Python compares in double precision, and a tensor in its own.
  Splices widened_reads(const Node& leaf) {
    Splices reads;
    for (const Operation& operation : operations_in(leaf)) {
      const bool is_plain = operation.is_any({"item", "float"}) &&
                            with_parentheses(operation.node).parent() == leaf &&
                            leaf.is("comparison_operator");
      if (converts_elements(operation)) {
        has_failed = has_failed || !is_plain;
        reads.push_back(
            replacing(operation.node, operand(text_of(operation.subject)) + ".double()"));
      }
    }
    return reads;
  }

  const JobFacts& facts_;
};

// Such a test cannot rely on one before it, so it may move to the front.
bool is_self_contained(const Clause& clause) {
  return clause.node.find_all("call").empty() && clause.node.find_all("subscript").empty();
}

}  // namespace

std::string Clause::text() const {
  const std::string written = text_of(node);
  if (!is_negated) {
    return conjunct(written);
  }
  return "not " + (node.is("comparison_operator") ? conjunct(written) : operand(written));
}

std::vector<Clause> conjuncts_of(Clause clause) {
  clause.node = bare(clause.node);
  if (clause.node.is("not_operator")) {
    return conjuncts_of({clause.node.field("argument"), !clause.is_negated});
  }
  if (operator_of(clause.node) != (clause.is_negated ? "or" : "and")) {
    return {clause};
  }
  std::vector<Clause> all = conjuncts_of({clause.node.field("left"), clause.is_negated});
  const std::vector<Clause> more = conjuncts_of({clause.node.field("right"), clause.is_negated});
  all.insert(all.end(), more.begin(), more.end());
  return all;
}

std::vector<Clause> disjuncts_of(const Clause& clause) {
  std::vector<Clause> all = conjuncts_of(!clause);
  for (Clause& one : all) {
    one = !one;
  }
  return all;
}

bool tests_elements(const Node& code) {
  const Node value = resolved(code);
  if (value.is_any({"boolean_operator", "not_operator", "binary_operator"}) ||
      (value.is("comparison_operator") && !contains_any(operator_of(value), {"is", "in"}))) {
    return std::ranges::any_of(value.children(), tests_elements);
  }
  return is_tensor(code) || std::ranges::any_of(operations_in(value), converts_elements);
}

bool is_only_tested(const Node& expression) {
  const Node whole = with_parentheses(expression);
  const Node outer = whole.parent();
  if (outer.is("boolean_operator")) {
    return is_only_tested(outer);
  }
  if (outer.is("assignment") && outer.field("left").is("identifier")) {
    const Nodes reads = reads_of(outer.field("left").text(), function_of(outer));
    return std::ranges::all_of(reads, [&](const Node& read) {
      return lies_in(read, outer) || (!with_parentheses(read).parent().is("assignment") &&
                                      read.begin() > outer.begin() && is_only_tested(read));
    });
  }
  return outer.is("not_operator") || outer.field("condition") == whole ||
         (outer.is("assert_statement") && outer.first_child() == whole) ||
         (outer.is("conditional_expression") && outer.children()[1] == whole);
}

std::optional<Test> test_of(const Clause& condition, const JobFacts& facts) {
  const std::vector<Clause> all = conjuncts_of(condition);
  const bool is_opaque = !tests_elements(condition.node);
  std::vector<std::string> guards;
  std::vector<Clause> tensors;
  for (const Clause& clause : all) {
    // Dynamo found a tensor here, and the usual place for it is the last.
    if (tests_elements(clause.node) || (is_opaque && &clause == &all.back())) {
      tensors.push_back(clause);
    } else if (tensors.empty() || is_self_contained(clause)) {
      guards.push_back(clause.text());
    } else {
      return std::nullopt;
    }
  }
  Nodes leaves;
  for (const Clause& clause : tensors) {
    const Nodes more = leaves_of(clause.node);
    leaves.insert(leaves.end(), more.begin(), more.end());
  }
  Test test{.guard = join(guards, " and "), .always_run = {leaves.front()}};
  const auto must_stay_lazy = [&](const Node& leaf) {
    return !tests_elements(leaf) || effect_in(leaf) || hazard_in(leaf, test.always_run, facts);
  };
  if (leaves.size() > 1 && (!tests_elements(leaves.front()) ||
                            std::any_of(leaves.begin() + 1, leaves.end(), must_stay_lazy))) {
    return std::nullopt;
  }
  TensorWriter writer(facts);
  test.holds = writer.all_of(tensors, false);
  test.fails = writer.all_of(tensors, true);
  test.has_no_dimension = writer.is_single;
  return writer.has_failed ? std::nullopt : std::optional(test);
}

}  // namespace compilescope::rewrites
