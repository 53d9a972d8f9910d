#include "remedies/rewriting/expressions.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <functional>

#include "base/containers.h"
#include "base/strings.h"

namespace compilescope::rewrites {
namespace {

using namespace std::string_view_literals;

constexpr std::array kTensorMetadata{"device"sv, "dim"sv,   "dtype"sv, "ndim"sv,
                                     "numel"sv,  "shape"sv, "size"sv};

bool gives_a_tensor(const Operation& operation) {
  if (operation.effect == Effect::kUnknown) {
    return operation.is_torchs && !operation.name.starts_with("is_") &&
           !operation.name.starts_with("get_");
  }
  return operation.effect != Effect::kQuery && operation.effect != Effect::kConversion;
}

// A variable that holds one kind of thing, and that the function treats as a tensor somewhere.
bool is_used_as_tensor(const Node& variable) {
  const auto is_operand = [](const Node& read) {
    const Operation operation = operation_of(read.parent().parent());
    return read.parent().field("attribute").text() == "shape" ||
           (operation.subject == read && !operation.is_pythons &&
            operation.effect != Effect::kUnknown && operation.effect != Effect::kCreation &&
            !operation.is_any({"div", "finfo", "iinfo", "is_tensor"}));
  };
  return std::ranges::any_of(reads_of(variable.text(), function_of(variable)), is_operand);
}

bool is_number_parameter(const Node& parameter) {
  const std::string_view type = parameter.field("type").text();
  return type == "int" || type == "float" || (type.empty() && is_numeral(parameter.field("value")));
}

bool is_constant_of_module(const Node& name) {
  const Nodes writes = writes_of(name.text(), name.enclosing({"module"}));
  if (writes.size() != 1 || function_of(writes.front())) {
    return false;
  }
  const Node value = writes.front().enclosing({"assignment"}).field("right");
  return is_numeral(value) ||
         (value.is("expression_list") && std::ranges::all_of(value.children(), is_numeral));
}

bool is_number_variable(const Node& variable, const JobFacts& facts) {
  if (const ModuleAttribute* seen = attribute_of(variable, facts)) {
    return seen->kind == ModuleAttribute::Kind::kNumber;
  }
  if (const Nodes values = values_in_class(variable); !values.empty()) {
    return std::ranges::all_of(values, [&](const Node& value) {
      return !contains(value.text(), "self") && is_number(value, facts);
    });
  }
  if (const Node binding = binding_of(variable)) {
    return binding.is("for_statement") ? operation_of(binding.field("right")).name == "range"
                                       : is_shape(binding.field("right"), facts);
  }
  const Node parameter = parameter_of(variable);
  return parameter ? is_number_parameter(parameter) &&
                         writes_of(variable.text(), function_of(variable)).empty()
                   : is_constant_of_module(variable);
}

// A module's own tensors are never empty, and nor is one whose extremum was just taken.
bool is_never_empty(const Node& tensor, const Nodes& tested) {
  return std::ranges::all_of(variables_in(tensor), [&](const Node& variable) {
    const auto takes_its_extremum = [&](const Operation& operation) {
      return operation.effect == Effect::kExtremum &&
             !reads_of(variable.text(), operation.subject).empty();
    };
    return names_a_library(variable) || variable.text().starts_with("self.") ||
           std::ranges::any_of(tested, [&](const Node& test) {
             return std::ranges::any_of(operations_in(resolved(test)), takes_its_extremum);
           });
  });
}

// Numerals, slices, None and `...`: what gives a view, whatever the elements are.
bool is_plain_index(const Node& index, const JobFacts& facts) {
  return index.is_any({"none", "ellipsis"}) || is_number(index, facts) ||
         (index.is("slice") && std::ranges::none_of(index.children(), is_tensor));
}

bool may_raise(const Node& node, const Nodes& tested, const JobFacts& facts) {
  if (node.is("subscript")) {
    const Node whole = node.field("value");
    return !is_shape(whole, facts) && std::ranges::any_of(indices_of(node), [&](const Node& index) {
      return !is_plain_index(index, facts) ||
             (is_number(index, facts) && !is_never_empty(whole, tested));
    });
  }
  if (node.is("binary_operator") && (operator_of(node) == "//" || operator_of(node) == "%")) {
    return !is_number(node.field("right"), facts);
  }
  const Operation operation = operation_of(node);
  return (operation.effect == Effect::kExtremum && !is_never_empty(operation.subject, tested)) ||
         operation.argument(operation.arguments.size(), "rounding_mode");
}

Node first_in(const Node& code, FunctionRef<bool(const Node&)> is_wanted) {
  Node found;
  code.walk([&](const Node& node) {
    found = !found && is_wanted(node) ? node : found;
    return !found;
  });
  return found;
}

}  // namespace

std::string_view operator_of(const Node& node) {
  if (!node.is("comparison_operator")) {
    return node.field("operator").text();
  }
  const Nodes sides = node.children();
  return sides.size() == 2
             ? trim(node.text().substr(sides[0].text().size(), sides[1].begin() - sides[0].end()))
             : "";
}

bool is_numeral(const Node& node) {
  const Node value = bare(node);
  return value.is_any({"integer", "float"}) ||
         (value.is("unary_operator") && is_numeral(value.field("argument")));
}

Nodes indices_of(const Node& node) {
  Nodes parts = node.is("subscript") ? node.children() : Nodes{Node()};
  parts.erase(parts.begin());
  return parts;
}

const ModuleAttribute* attribute_of(const Node& node, const JobFacts& facts) {
  if (node.field("object").text() != "self") {
    return nullptr;
  }
  const auto found = facts.attributes.find(
      fmt::format("{}.{}", node.enclosing({"class_definition"}).field("name").text(),
                  node.field("attribute").text()));
  return found == facts.attributes.end() ? nullptr : &found->second;
}

bool was_seen_as_tensor(const Node& node, const JobFacts& facts) {
  const ModuleAttribute* seen = attribute_of(node, facts);
  return seen != nullptr && (seen->kind == ModuleAttribute::Kind::kTensor ||
                             seen->kind == ModuleAttribute::Kind::kParameter);
}

Nodes values_in_class(const Node& attribute) {
  Nodes values;
  if (attribute.field("object").text() == "self") {
    for (const Node& write :
         writes_of(attribute.text(), attribute.enclosing({"class_definition"}))) {
      values.push_back(write.parent().field("right"));
    }
  }
  return values;
}

bool is_tensor(const Node& node) {
  const Node value = resolved(node);
  if (value.is_any({"binary_operator", "unary_operator"})) {
    return std::ranges::any_of(value.children(), is_tensor);
  }
  if (value.is("comparison_operator")) {
    return !contains_any(operator_of(value), {"is", "in"}) &&
           std::ranges::any_of(value.children(), is_tensor);
  }
  if (value.is("subscript")) {
    return is_tensor(value.field("value"));
  }
  if (has(std::array{"data"sv, "T"sv, "mT"sv}, value.field("attribute").text())) {
    return is_tensor(value.field("object"));
  }
  if (const Operation operation = operation_of(value);
      operation.is_pythons || operation.effect != Effect::kUnknown || operation.is_torchs) {
    return operation.is_pythons && operation.is_any({"abs"}) ? is_tensor(operation.subject)
                                                             : gives_a_tensor(operation);
  }
  const std::string_view type = parameter_of(value).field("type").text();
  return (type.ends_with("Tensor") && !contains(type, "|")) ||
         (is_variable(bare(node)) && is_used_as_tensor(bare(node))) ||
         (is_variable(value) && is_used_as_tensor(value));
}

bool is_boolean_tensor(const Node& node) {
  const Node value = resolved(node);
  if (has(std::array{"~"sv, "&"sv, "|"sv, "^"sv}, operator_of(value))) {
    return std::ranges::all_of(value.children(), is_boolean_tensor);
  }
  const Operation operation = operation_of(value);
  if (operation.effect == Effect::kView && operation.name != "bool") {
    return operation.is_any({"expand", "expand_as", "flatten", "permute", "reshape", "squeeze", "t",
                             "transpose", "unsqueeze", "view"}) &&
           is_boolean_tensor(operation.subject);
  }
  return value.is("subscript")
             ? is_boolean_tensor(value.field("value"))
             : is_tensor(value) &&
                   (value.is("comparison_operator") || operation.name.starts_with("is") ||
                    operation.name.starts_with("logical_") ||
                    operation.is_any({"all", "any", "bool", "eq", "ge", "greater", "gt", "le",
                                      "less", "lt", "ne"}));
}

bool has_no_dimension(const Node& node, const JobFacts& facts) {
  const Node value = resolved(node);
  const auto is_single = [&](const Node& part) { return has_no_dimension(part, facts); };
  if (value.is_any({"binary_operator", "unary_operator", "comparison_operator"})) {
    return std::ranges::all_of(value.children(), is_single);
  }
  const Operation operation = operation_of(value);
  if (operation.effect == Effect::kElementwise || operation.is_any({"detach", "float", "double"})) {
    return is_single(operation.subject) &&
           std::ranges::all_of(operation.arguments, is_single, &syntax::Argument::value);
  }
  return (operation.reduces() && operation.arguments.empty()) || is_number(value, facts);
}

bool is_number(const Node& node, const JobFacts& facts) {
  const Node value = resolved(node);
  const auto is_one = [&](const Node& part) { return is_number(part, facts); };
  if (value.is_any({"binary_operator", "unary_operator"})) {
    return std::ranges::all_of(value.children(), is_one);
  }
  if (value.is("subscript")) {
    return is_shape(value.field("value"), facts) && !value.field("subscript").is("slice");
  }
  if (const Operation operation = operation_of(value); operation.node) {
    if (operation.is_pythons && operation.is_any({"abs", "max", "min"})) {
      return is_one(operation.subject) &&
             std::ranges::all_of(operation.arguments, is_one, &syntax::Argument::value);
    }
    return (operation.is_pythons && operation.effect == Effect::kConversion) ||
           operation.is_any({"dim", "len", "nelement", "numel"}) ||
           (operation.name == "size" && operation.arguments.size() == 1);
  }
  return is_numeral(value) || value.field("attribute").text() == "ndim" ||
         value.field("object").text() == "math" ||
         operation_of(value.field("object")).is_any({"finfo", "iinfo"}) ||
         (is_variable(value) && is_number_variable(value, facts));
}

bool is_shape(const Node& node, const JobFacts& facts) {
  const Node value = resolved(node);
  if (value.is_any({"list", "tuple", "expression_list"})) {
    return std::ranges::all_of(value.children(),
                               [&](const Node& part) { return is_number(part, facts); });
  }
  const Operation operation = operation_of(value);
  return value.field("attribute").text() == "shape" ||
         (operation.name == "size" && operation.arguments.empty()) ||
         (value.field("subscript").is("slice") && is_shape(value.field("value"), facts));
}

bool converts_elements(const Operation& operation) {
  return operation.effect == Effect::kConversion &&
         (!operation.is_pythons || is_tensor(operation.subject));
}

bool ignores_elements(const Node& read) {
  const Operation user = operation_of(read.parent().parent());
  return has(kTensorMetadata, read.field("attribute").text()) ||
         has(kTensorMetadata, read.parent().field("attribute").text()) ||
         (user.subject == read &&
          (user.name.ends_with("_like") || user.name.starts_with("new_") || user.name == "len")) ||
         (user.name.ends_with("_as") && user.subject != read);
}

Node effect_in(const Node& code) {
  return first_in(code, [](const Node& node) {
    return node.is_any({"named_expression", "yield", "await", "lambda", "for_in_clause"}) ||
           (node.is("call") && operation_of(node).effect == Effect::kUnknown);
  });
}

Node hazard_in(const Node& code, const Nodes& tested, const JobFacts& facts) {
  return first_in(code, [&](const Node& node) { return may_raise(node, tested, facts); });
}

}  // namespace compilescope::rewrites
