#pragma once

// What the source tells of an expression. Each answer is "yes" or "not known".

#include <string>
#include <string_view>

#include "model/job_facts.h"
#include "remedies/rewriting/operations.h"

namespace compilescope::rewrites {

// Of a binary, boolean, unary or two-sided comparison operator, or an assignment such as `+=`.
std::string_view operator_of(const Node& node);
bool is_numeral(const Node& node);  // With its sign.
// Of a subscript.
Nodes indices_of(const Node& node);

// What the trial saw in `self.name`; null if it did not look, or for any other expression.
const ModuleAttribute* attribute_of(const Node& node, const JobFacts& facts);
bool was_seen_as_tensor(const Node& node, const JobFacts& facts);
// All that its class assigns to `self.name`.
Nodes values_in_class(const Node& attribute);

bool is_tensor(const Node& node);
bool is_boolean_tensor(const Node& node);
bool has_no_dimension(const Node& node, const JobFacts& facts);
bool is_number(const Node& node, const JobFacts& facts);
// x.shape, x.size(), a slice of either, or a list of numbers.
bool is_shape(const Node& node, const JobFacts& facts);
// Such as x.item() or float(x): it gives Python a value from a tensor's elements.
bool converts_elements(const Operation& operation);
// Whether a read only asks for a size, a dtype or the like.
bool ignores_elements(const Node& read);

// The first part that may change something or draw a random number; null if none can.
Node effect_in(const Node& code);
// The first part that raises for some tensors and not for others; null if none can. `tested` has
// run already, so what it refuses does not count.
Node hazard_in(const Node& code, const Nodes& tested, const JobFacts& facts);

}  // namespace compilescope::rewrites
