#include "base/strings.h"
#include "remedies/remedy.h"

namespace compilescope::catalog {
namespace {

Offer for_size(const Variation& change) {
  if (change.is_parameter) {
    return prose(
        "With a few widths this is expected, and there is nothing to change.",
        "Layers of different widths share this function, and a parameter's shape is static.");
  }
  if (change.kind == GuardKind::kSizeRelation) {
    return prose("Remove the test on the size, or pad so that it always has the same answer.",
                 "The size is dynamic already, but the compiled code assumed something about it "
                 "that no longer holds.");
  }
  return prose(change.kind == GuardKind::kZeroOrOne
                   ? "Keep the size above 1, by padding or by dropping a last batch of one, or "
                     "accept the one extra version."
                   : "Pad the inputs to one size, or to a few.");
}

Offer words_for(const Variation& change) {
  if (contains(change.function.file, "torch/optim/") && change.name.starts_with("self.state") &&
      cause_of(change.kind) == Cause::kContainer) {
    return prose("Accept the one extra version, or take the optimizer's first step in eager mode.",
                 "The optimizer makes its state in its first step.");
  }
  switch (change.kind) {
    case GuardKind::kSize:
    case GuardKind::kSizeRelation: return for_size(change);
    case GuardKind::kZeroOrOne:
      if (change.dimension) {
        return for_size(change);
      }
      [[fallthrough]];
    case GuardKind::kInteger:
    case GuardKind::kFloat:
      return prose("Keep the number in a tensor on the model's device, and update that in place.");
    case GuardKind::kRank: return prose("Reshape it to one number of dimensions before the call.");
    case GuardKind::kStride: return prose("Give it one memory layout where it is made.");
    case GuardKind::kDtype: return prose("Cast it to one dtype before the call.");
    case GuardKind::kDevice:
      return prose(
          "Move it to one device before the call. Each device needs a version of its own.");
    case GuardKind::kRequiresGrad:
      return prose(change.is_parameter
                       ? "Frozen and trained layers need a version each. Freeze before the first "
                         "step, and do not switch later."
                       : "Make it require grad in every call or in none, or accept two versions.");
    case GuardKind::kInferenceMode:
      return prose(
          "Make the warm-up inputs and the real ones alike: both under torch.inference_mode(), or "
          "neither.");
    case GuardKind::kTensorClass:
      return prose(
          "Pass the same tensor class in every call; detach() makes a plain tensor of a "
          "parameter.");
    case GuardKind::kValueRelation:
      return prose(
          "The compiled code branches on this number. Decide outside it, or with torch.where.");
    case GuardKind::kString:
    case GuardKind::kOtherValue:
      return prose(
          "Use it outside the compiled code, and pass in only the result, such as a bool or a "
          "tensor.",
          "Each value is a constant to Dynamo, and no setting makes it dynamic.");
    case GuardKind::kFlag:
    case GuardKind::kNone:
      return prose(
          "Each case needs a version of its own. If one is rare, pass a neutral value "
          "instead, or run it in eager mode.");
    case GuardKind::kTrainingMode:
    case GuardKind::kGlobalState:
      return prose(
          "Call it under the same settings each time, warm-up included, or run the rare case in "
          "eager mode, under the \"force_eager\" stance of torch.compiler.set_stance (torch "
          "2.6 on).",
          change.kind == GuardKind::kTrainingMode || contains(change.source, "grad_mode")
              ? "This is expected once, where a job both trains and evaluates."
              : "");
    case GuardKind::kIdentity:
    case GuardKind::kFreedObject:
      return prose("Create the object once and reuse it, rather than anew for each call or layer.");
    case GuardKind::kAliasing:
      return prose("Pass distinct tensors every time, with clone(), or the same one every time.");
    case GuardKind::kBackend: return prose("Call torch.compile once, and reuse what it returns.");
    case GuardKind::kType:
      return prose(
          "Each type needs a version of its own. Convert to one type before the call, or "
          "compile each class's method apart.");
    case GuardKind::kLength:
      return prose(
          "Keep the length fixed: preallocate or pad it, or stack the items into one tensor.");
    case GuardKind::kKeys:
    case GuardKind::kAttribute:
      return prose(
          "Give it the same entries in every call, created before the first one, or pass "
          "only those that are used.");
    case GuardKind::kHooks:
      return prose(
          "Compile each module's forward method instead of the module, so that its hooks "
          "stay out of the graph.",
          "Dynamo guards on the id of each hook, so equal layers cannot share a version.");
    case GuardKind::kUnrecognised:
      return prose(
          "Read PyTorch's reason, which --all shows. TORCH_LOGS=recompiles_verbose makes PyTorch "
          "log every failed guard.");
    case GuardKind::kEmpty: break;
  }
  return prose(
      "Look for a dispatch or function mode that is on in some calls only. "
      "TORCH_LOGS=recompiles_verbose makes PyTorch log every failed guard.");
}

}  // namespace

// How to stop each kind of thing from changing, where the rule knows no deeper cause.
Remedy steady_input() {
  const auto offer = [](const Finding& finding, const Clues& /*clues*/) {
    return finding.variations.empty() || !finding.advice.empty()
               ? std::nullopt
               : std::optional(words_for(finding.variations.front()));
  };
  return {.id = "steady-input", .preference = Preference::kFair, .offers = for_each_finding(offer)};
}

}  // namespace compilescope::catalog
