#include "remedies/rewriting/no_rows.h"

#include <algorithm>
#include <set>
#include <utility>

#include "base/containers.h"
#include "remedies/rewriting/layers.h"

namespace compilescope::rewrites {
namespace {

// torch.where(mask) or mask.nonzero(), whose results have a row for each true element.
bool lists_positions(const Operation& operation) {
  return operation.name == "nonzero" || (operation.name == "where" && operation.arguments.empty());
}

class IdleProof {
 public:
  IdleProof(const Site& site, const Nodes& region, const EmptySelection& selection, Draft& draft)
      : site_(site), region_(region), draft_(draft) {
    for (const Node& mask : selection.masks) {
      masks_.insert(mask.text());
    }
    for (const Node& tensor : selection.rowless) {
      rowless_.insert(tensor.text());
      if (const Node binding = binding_of(tensor); binding.is("assignment")) {
        add_positions(binding);
      }
    }
  }

  bool is_idle(const Node& statement) {
    if (statement.is("with_statement")) {
      return statement.first_child().text() == "torch.no_grad()" &&
             are_idle(statement.field("body"));
    }
    if (statement.is("if_statement")) {
      return is_harmless(statement.field("condition")) && is_idle_on_each_side(statement);
    }
    const Node code = expression_of(statement);
    if (code.is("call")) {
      return changes_no_element(operation_of(code)) || appends_nothing(operation_of(code));
    }
    return code.is_any({"assignment", "augmented_assignment"})
               ? assigns_nothing(code)
               : statement.is("pass_statement") || skips_only_idle_work(statement);
  }

 private:
  using NameSet = std::set<std::string_view>;

  // A `continue`, where the region is the rest of its loop's body.
  bool skips_only_idle_work(const Node& statement) const {
    return statement.is("continue_statement") &&
           region_.back().parent().parent().is("for_statement");
  }

  bool are_idle(const Node& block) {
    return std::ranges::all_of(block.children(), [&](const Node& one) { return is_idle(one); });
  }

  // Afterwards only that is known to be empty which both sides leave so.
  bool is_idle_on_each_side(const Node& branch) {
    const Node other = branch.field("alternative");
    const auto at_start = std::pair(rowless_, masks_);
    bool is_so = are_idle(branch.field("consequence"));
    const NameSet first_rowless = std::exchange(rowless_, at_start.first);
    const NameSet first_masks = std::exchange(masks_, at_start.second);
    is_so = is_so && (!other || (other.is("else_clause") && are_idle(other.field("body"))));
    std::erase_if(rowless_, [&](std::string_view name) { return !first_rowless.contains(name); });
    std::erase_if(masks_, [&](std::string_view name) { return !first_masks.contains(name); });
    return is_so;
  }

  // All that one torch.where(mask) gives has the same length.
  void add_positions(const Node& assignment) {
    if (lists_positions(operation_of(assignment.field("right")))) {
      for (const Node& name : variables_in(assignment.field("left"))) {
        rowless_.insert(name.text());
      }
    }
  }

  bool assigns_nothing(const Node& assignment) {
    const Node target = assignment.field("left");
    const Node value = assignment.field("right");
    if (target.is("subscript")) {
      return std::ranges::any_of(indices_of(target),
                                 [&](const Node& index) { return selects_none(index); }) &&
             is_harmless(target) && is_harmless(value);
    }
    if (assignment.is("assignment") && gives_back(target, operation_of(value))) {
      return true;
    }
    if (!is_harmless(value)) {
      return false;
    }
    if (assignment.is("augmented_assignment")) {
      return rowless_.contains(target.text());
    }
    const bool is_rowless = has_no_rows(value);
    const bool is_false = is_all_false(value);
    const Nodes names = variables_in(target);
    for (const Node& name : names) {
      rowless_.erase(name.text());
      masks_.erase(name.text());
      if (is_rowless || is_false) {
        (is_rowless ? rowless_ : masks_).insert(name.text());
      }
    }
    return std::ranges::all_of(names, [&](const Node& name) { return stays_inside(name); });
  }

  bool stays_inside(const Node& name) const {
    const auto is_inside = [&](const Node& read) {
      return std::ranges::any_of(region_, [&](const Node& one) { return lies_in(read, one); });
    };
    // One that each side of a branch assigns has no single binding.
    return is_scratch_in(name.text(), region_) ||
           (name.is("identifier") && !parameter_of(name) &&
            std::ranges::all_of(reads_of(name.text(), function_of(name)), [&](const Node& read) {
              return is_inside(read) && is_bound_before(name.text(), statement_of(read)) &&
                     !is_bound_before(name.text(), region_.front());
            }));
  }

  // x = x.masked_fill(mask, 0), and the like.
  bool gives_back(const Node& target, const Operation& operation) {
    if (operation.name == "where" && operation.is_torchs) {
      return is_all_false(operation.subject) && is_harmless(operation.node) &&
             operation.argument(1, "other").text() == target.text();
    }
    return operation.subject.text() == target.text() && changes_no_element(operation);
  }

  bool changes_no_element(const Operation& operation) {
    std::string_view name = operation.name;
    name.remove_suffix(name.ends_with('_') ? 1 : 0);
    const bool is_idle_call =
        name == "masked_fill"
            ? is_all_false(operation.argument(0, "mask"))
            : has(std::initializer_list<std::string_view>{"index_add", "index_copy", "index_fill",
                                                          "scatter", "scatter_add"},
                  name) &&
                  has_no_rows(operation.argument(1, "index"));
    return is_idle_call && is_harmless(operation.subject) &&
           std::ranges::all_of(
               operation.arguments, [&](const Node& value) { return is_harmless(value); },
               &syntax::Argument::value);
  }

  // An empty piece adds nothing to a list that only torch.cat reads.
  bool appends_nothing(const Operation& operation) {
    const Node piece = operation.argument(0, "");
    if (operation.name != "append" || !operation.subject.is("identifier") || !has_no_rows(piece) ||
        !is_harmless(piece)) {
      return false;
    }
    add_once(draft_.effects, "If every piece is empty, torch.cat gives an empty tensor.");
    const auto only_joins = [](const Node& read) {
      const Operation user = operation_of(read.parent().parent());
      const Node dimension = user.argument(0, "dim");
      return user.subject == read &&
             (user.name == "append" ||
              (user.name == "cat" && (!dimension || dimension.text() == "0")));
    };
    return !parameter_of(operation.subject) &&
           std::ranges::all_of(reads_of(operation.subject.text(), function_of(piece)), only_joins);
  }

  bool is_all_false(const Node& code) const {
    const Node node = bare(code);
    const Operation operation = operation_of(node);
    if (masks_.contains(node.text())) {
      return true;
    }
    if (node.is("subscript")) {
      return is_all_false(node.field("value"));
    }
    if (operation.effect == Effect::kView || operation.name == "any") {
      return is_all_false(operation.subject);
    }
    const auto is_false = [&](const Node& side) { return is_all_false(side); };
    return operator_of(node) == "&" && std::ranges::any_of(node.children(), is_false);
  }

  bool selects_none(const Node& index) const { return has_no_rows(index) || is_all_false(index); }

  bool has_no_rows(const Node& code) const {
    const Node node = bare(code);
    const auto is_rowless = [&](const Node& part) { return has_no_rows(part); };
    if (node.is("subscript")) {
      // x[:, none] does have rows, which a sum would fill with zeros.
      const Nodes indices = indices_of(node);
      const auto first =
          std::ranges::find_if(indices, [](const Node& index) { return !index.is("none"); });
      const bool keeps_rows = first == indices.end() || first->is_any({"slice", "ellipsis"}) ||
                              lists_positions(operation_of(node.field("value")));
      return keeps_rows ? has_no_rows(node.field("value")) : selects_none(*first);
    }
    if (node.is_any({"binary_operator", "unary_operator", "comparison_operator"})) {
      return operator_of(node) == "@" ? has_no_rows(node.field("left"))
                                      : std::ranges::any_of(node.children(), is_rowless);
    }
    return node.is("call") ? gives_no_rows(operation_of(node)) : rowless_.contains(node.text());
  }

  bool gives_no_rows(const Operation& operation) const {
    if (lists_positions(operation)) {
      return is_all_false(operation.subject);
    }
    if (operation.name == "index_select") {
      return has_no_rows(operation.argument(1, "index"));
    }
    if (operation.effect == Effect::kUnknown) {
      const std::vector<syntax::Argument> given = syntax::call_of(operation.node).arguments;
      return !given.empty() && has_no_rows(given.front().value);
    }
    const bool keeps_rows =
        operation.effect == Effect::kElementwise || operation.effect == Effect::kView ||
        operation.effect == Effect::kRowwise || operation.is_any({"repeat", "softmax"}) ||
        (operation.reduces() && operation.argument(0, "dim").text() == "-1");
    return keeps_rows && !operation.is_any({"permute", "t", "transpose"}) &&
           has_no_rows(operation.subject);
  }

  // Whether it can be evaluated without rows, and nobody will know.
  bool is_harmless(const Node& code) {
    for (const Node& variable : variables_in(code)) {
      // Other rows of a stacked parameter are used, so it has a gradient anyway.
      const ModuleAttribute* seen = attribute_of(variable, site_.facts());
      if (seen != nullptr && seen->kind == ModuleAttribute::Kind::kParameter &&
          !variable.parent().is("subscript")) {
        account_for_zero_gradients(site_, draft_);
      }
    }
    return code.find_all("named_expression").empty() &&
           std::ranges::all_of(operations_in(code),
                               [&](const Operation& one) { return is_harmless_call(one); });
  }

  bool is_harmless_call(const Operation& operation) {
    if (lists_positions(operation) || operation.name == "index_select") {
      return true;
    }
    if (operation.effect == Effect::kUnknown) {
      const ModuleAttribute* layer =
          attribute_of(attribute_behind(operation.node.field("function")), site_.facts());
      if (layer == nullptr || layer->has_parameters) {
        account_for_zero_gradients(site_, draft_);
      }
      return gives_no_rows(operation) &&
             vouch_for_layer(site_, operation.node, Demand::kIdleWhenEmpty, draft_);
    }
    if (!has_no_rows(operation.subject)) {
      return operation.effect != Effect::kExtremum;  // The whole tensor may be empty.
    }
    // view(n, -1) cannot tell the size of rows that are not there.
    const auto guesses_width = [&](const syntax::Argument& argument) {
      return &argument != operation.arguments.data() && argument.value.text() == "-1";
    };
    return operation.effect == Effect::kQuery ||
           (gives_no_rows(operation) && !(operation.is_any({"view", "reshape"}) &&
                                          std::ranges::any_of(operation.arguments, guesses_width)));
  }

  const Site& site_;
  const Nodes& region_;
  Draft& draft_;
  NameSet rowless_;
  NameSet masks_;
};

}  // namespace

Node busy_statement(const Site& site, const Nodes& statements, const EmptySelection& selection,
                    Draft& draft) {
  IdleProof proof(site, statements, selection, draft);
  const auto busy =
      std::ranges::find_if(statements, [&](const Node& one) { return !proof.is_idle(one); });
  return busy == statements.end() ? Node() : *busy;
}

}  // namespace compilescope::rewrites
