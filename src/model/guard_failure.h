#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "model/location.h"

namespace compilescope {

// Why a function was compiled again, in the report's words.
enum class Cause : std::uint8_t {
  kShape,
  kStride,
  kDtype,
  kDevice,
  kRequiresGrad,
  kPythonValue,
  kObjectIdentity,
  kType,
  kContainer,
  kGlobalState,
  kOther,
};

// The form of the guard that failed. Finer than a cause, because the cures differ.
enum class GuardKind : std::uint8_t {
  kSize,          // One dimension of a tensor.
  kRank,          // The number of dimensions.
  kZeroOrOne,     // A dynamic size or integer became 0 or 1, or stopped being so.
  kSizeRelation,  // Any other condition on dynamic sizes.
  kStride,
  kDtype,
  kDevice,
  kRequiresGrad,
  kInferenceMode,  // A tensor made under inference_mode, and one that was not.
  kTensorClass,
  kInteger,
  kFloat,
  kString,
  kFlag,  // True or False.
  kNone,  // None in some calls only.
  kOtherValue,
  kValueRelation,  // A condition on a dynamic Python number.
  kTrainingMode,   // Module.training.
  kIdentity,
  kFreedObject,
  kAliasing,
  kBackend,  // The backend given to torch.compile.
  kType,
  kLength,
  kKeys,
  kAttribute,    // An attribute that only some objects have.
  kHooks,        // A module's hooks, whose ids differ from layer to layer.
  kGlobalState,  // `subject` names the state, where PyTorch does.
  kEmpty,        // PyTorch gave no words.
  kUnrecognised,
};

Cause cause_of(GuardKind kind);
std::string_view to_string(Cause cause);
std::string_view to_string(GuardKind kind);
std::optional<GuardKind> guard_kind_from_string(std::string_view name);

// The first guard that failed in one cached version of a function.
struct GuardFailure {
  std::optional<int> entry;  // The number of the compile that made the cached version.
  SharedText text;           // PyTorch's words, without the entry id, padding and comments.
  GuardKind kind = GuardKind::kEmpty;
  SharedText subject;  // As PyTorch's settings spell it: L['x'], L['self'].step, G['scale'].
  std::optional<int> dimension;
  SharedText expected;  // Empty where the guard does not say.
  SharedText actual;
  Location origin;  // The line that made the guard, where PyTorch says.
};

}  // namespace compilescope
