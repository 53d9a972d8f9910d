#include <algorithm>
#include <optional>

#include "rules/failures/attention.h"
#include "rules/rule.h"

namespace compilescope {
namespace {

Finding describe_attention(const Process& process, const Context& context,
                           const std::vector<Finding>& findings) {
  const Stack callers = unfused_attention_callers(process);
  const Finding* const cause = why_attention_is_eager(callers, findings);
  Finding finding{
      .id = finding_id({"unfused-attention"}),
      .title = "flex_attention runs in eager mode, and so unfused.",
      .detail =
          "It then builds the whole score matrix, whose memory grows with the square of the "
          "length, and skips no masked block.",
      .advice = {{cause != nullptr
                      ? "Fix the finding that makes it fall back to eager."
                      : "Call it only through torch.compile, or from a compiled function. If you "
                        "do, look for the recompile limit or the graph break that made it fall "
                        "back to eager."}},
      .caused_by = cause != nullptr ? cause->id : ""};
  if (const Location* const line = innermost_user_line(callers)) {
    finding.location = context.names.line(*line);
  }
  return finding;
}

void find_unfused_attention(const Context& context, std::vector<Finding>& findings) {
  std::optional<Finding> finding;
  for (std::uint32_t index = 0; index < context.run.processes.size(); ++index) {
    const Process& process = context.run.processes[index];
    const auto tells_of_it = [&](const CompileFailure& crash) {
      return died_of_unfused_attention(process, crash);
    };
    if (process.ran_unfused_attention && std::ranges::none_of(process.crashes, tells_of_it)) {
      if (!finding) {
        finding = describe_attention(process, context, findings);
      }
      add_share(*finding, index);
    }
  }
  if (finding) {
    findings.push_back(std::move(*finding));
  }
}

}  // namespace

extern const Rule kUnfusedAttentionRule = {
    .id = "unfused-attention",
    .summary = "flex_attention ran outside compiled code.",
    .meaning =
        "Only torch.compile turns flex_attention into a fused kernel. Called eagerly, as after a "
        "recompile limit, it computes the whole score matrix.",
    .cost = "Time and memory that grow with the square of the length. Neither is in the logs.",
    .example = "out = flex_attention(q, k, v, block_mask=mask)  # not compiled",
    .cure = "Compile it, and fix whatever makes its caller fall back to eager.",
    .find = find_unfused_attention,
};

}  // namespace compilescope
