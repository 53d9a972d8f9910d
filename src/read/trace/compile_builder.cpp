#include "read/trace/compile_builder.h"

#include <algorithm>
#include <utility>

#include "base/statistics.h"
#include "base/strings.h"
#include "model/failure_kind.h"
#include "read/messages/break_kind.h"
#include "read/messages/break_text.h"
#include "read/messages/cudagraph_text.h"
#include "read/messages/failure_text.h"
#include "read/trace/guard_tree.h"
#include "read/trace/metrics.h"

namespace compilescope::trace {
namespace {

bool is_limit_failure(const Metrics& metrics) {
  return contains_any(metrics.fail_type, {"RecompileLimit", "CacheLimit"}) ||
         contains_any(before(metrics.fail_reason, "\n"),
                      {"recompile limit exceeded", "_limit reached"});
}

LimitHit read_limit_hit(const Metrics& metrics, const CompileId& id, TextPool& pool) {
  const std::string_view reason = metrics.fail_reason;
  LimitHit hit;
  hit.was_fatal =
      contains_any(metrics.fail_type, {"FailOn", "CacheLimit"}) || contains(reason, "Hard failure");
  std::string_view setting = between(reason, "Limit type: ", "\n");
  setting = setting.empty() && contains(reason, "_limit reached") ? before(reason, " ") : setting;
  hit.setting = pool.intern(trim(setting));
  std::string_view limit = after(reason, "currently set to ");
  hit.limit = consume_int(limit);
  if (!hit.limit && !setting.empty()) {
    hit.limit = id.number;
  }
  return hit;
}

// Restarts that are not breaks name the exception that asked for them.
bool is_break_reason(std::string_view restart_reason) {
  return !contains(restart_reason, "RestartAnalysis");
}

void add_setups(const Metrics& metrics, std::vector<Setup>& setups) {
  if (metrics.start && metrics.autotuning) {
    setups.push_back({SetupKind::kAutotuning, *metrics.start, *metrics.autotuning});
  }
  if (metrics.start && metrics.cudagraph_recording) {
    setups.push_back(
        {SetupKind::kCudagraphRecording, *metrics.start, *metrics.cudagraph_recording});
  }
}

}  // namespace

CompileBuilder::CompileBuilder(CompileId id, int generation)
    : compile_{.id = id, .generation = generation} {}

void CompileBuilder::add(EventData& data, int attempt) {
  attempt_ = attempt;
  if (attempt > final_attempt_ && !metrics_) {
    final_attempt_ = attempt;
    has_graph_ = false;
    compile_.inputs.clear();
  }
  std::visit(
      [this]<typename Data>(Data& event) {
        if constexpr (!std::is_same_v<Data, FileName> && !std::is_same_v<Data, TorchVersion> &&
                      !std::is_same_v<Data, CacheFolder>) {
          on(event);
        }
      },
      data);
}

void CompileBuilder::outline_graph(OutlineReader& reader) {
  if (!graph_text_.empty()) {
    compile_.outline = reader.read(std::exchange(graph_text_, {}));
  }
}

bool CompileBuilder::is_superseded_by(const EventData& data) const {
  const bool is_under_way = has_started_ || metrics_;
  return std::holds_alternative<RecompileReasons>(data)
             ? is_under_way || compile_.is_recompile
             : is_under_way && std::holds_alternative<CompileStart>(data);
}

void CompileBuilder::on(CompileStart& start) {
  has_started_ = true;
  if (!start.stack.empty()) {
    compile_.function = std::move(start.stack.back());
    compile_.function.code = {};
    start.stack.pop_back();
  }
  compile_.callers = std::move(start.stack);
}

void CompileBuilder::on(TensorDescription& tensor) {
  if (!metrics_) {
    tensors_[tensor.key] = std::move(tensor.facts);
  }
}

void CompileBuilder::on(TensorSource& source) {
  if (const auto tensor = tensors_.find(source.key); tensor != tensors_.end()) {
    compile_.inputs.push_back({std::move(source.source), tensor->second});
  }
}

void CompileBuilder::on(OutputGraph& graph) {
  backend_called_ = graph.logged;
  has_graph_ = true;
  graph_text_ = std::move(graph.text);
}

void CompileBuilder::on(std::unique_ptr<Metrics>& metrics) {
  for (CudagraphNotice& notice : metrics->cudagraph_notices) {
    add_notice(std::move(notice), compile_);
  }
  if (metrics->is_runtime) {
    add_setups(*metrics, compile_.setups);
    return;
  }
  add_known(compile_.autotuning_seconds, metrics->compile_autotuning);
  add_known(compile_.triton_seconds, metrics->triton);
  if (!metrics->is_backward) {
    std::string().swap(graph_text_);
    // PyTorch keeps no time for a backend that raised, in old versions or when it gives up.
    if (!metrics->backend && backend_called_ && metrics->logged >= backend_called_) {
      metrics->backend = *metrics->logged - *backend_called_;
    }
    compile_.phases = forward_phases(*metrics);
    compile_.inputs.shrink_to_fit();
    tensors_.clear();
    metrics_ = std::move(metrics);
  } else if (compile_.phases) {
    // A backward record that comes before the forward one lies inside the forward's time.
    compile_.phases->backward += metrics->whole.value_or(metrics->inductor.value_or(0));
    compile_.backward_start = metrics->start;
  }
}

void CompileBuilder::on(RecompileReasons& reasons) {
  compile_.is_recompile = true;
  compile_.guard_failures = std::move(reasons.failures);
}

void CompileBuilder::on(std::unique_ptr<BreakMessage>& message) {
  breaks_.push_back({std::move(*message), attempt_});
}

void CompileBuilder::on(ErrorStack& error) {
  error_ = std::move(error);
}

void CompileBuilder::on(GuardTree& tree) {
  compile_.owner_type = std::move(tree.owner_type);
  for (const auto& [source, dimensions] : tree.dynamic_dimensions) {
    const auto input = std::ranges::find(compile_.inputs, source, &TensorInput::source);
    if (input != compile_.inputs.end()) {
      input->dynamic_dimensions = dimensions;
    }
  }
  for (const GuardFailure& failure : compile_.guard_failures) {
    if (&failure == compile_.guard_failures.data() || (&failure)[-1].subject != failure.subject) {
      PythonValue value{failure.subject, pinned_value(tree.value_guards, failure)};
      on(value);
    }
  }
}

void CompileBuilder::on(PythonValue& value) {
  const auto names_it = [&](const GuardFailure& failure) {
    return failure.subject == value.source;
  };
  const auto is_known = [&](const PythonValue& known) { return known.source == value.source; };
  // A symbol of a tensor has a source such as L['x'].size()[0].
  const bool is_dynamic_integer = parse_int64(value.value) && !contains(value.source, "(");
  if (!value.value.empty() &&
      (is_dynamic_integer || std::ranges::any_of(compile_.guard_failures, names_it)) &&
      std::ranges::none_of(compile_.values, is_known)) {
    compile_.values.push_back(std::move(value));
  }
}

void CompileBuilder::on(std::unique_ptr<CacheLookup>& lookup) {
  compile_.cache_lookups.push_back(std::move(*lookup));
}

void CompileBuilder::on(Collectives& collectives) {
  compile_.collectives.insert(compile_.collectives.end(), collectives.operators.begin(),
                              collectives.operators.end());
}

void CompileBuilder::on(ArtifactRef& artifact) {
  compile_.artifacts.push_back(std::move(artifact));
}

Compile CompileBuilder::finish(const Dialect& dialect, TextPool& pool) && {
  if (metrics_) {
    if (!metrics_->function.function.empty()) {
      compile_.function = metrics_->function;
    }
    compile_.start = metrics_->start;
    compile_.graph_ops = metrics_->graph_ops;
    compile_.guard_count = metrics_->guard_count;
  }
  // Old builds log no reasons, but a frame is only compiled again when its guards fail.
  compile_.is_recompile = compile_.is_recompile || (!dialect.logs_breaks && compile_.id.number > 0);
  collect_breaks(dialect, pool);
  settle_outcome(dialect, pool);
  return std::move(compile_);
}

void CompileBuilder::collect_breaks(const Dialect& dialect, TextPool& pool) {
  for (LoggedBreak& logged : breaks_) {
    GraphBreak& graph_break = compile_.breaks.emplace_back(std::move(logged.message.graph_break));
    // Before messages said so, a counted break shows as one that made Dynamo trace again.
    if (!dialect.explains_breaks) {
      graph_break.is_counted =
          logged.message.is_attribute_store ||
          (logged.message.raised_unsupported && logged.attempt < final_attempt_);
    }
  }
  if (dialect.logs_breaks || !metrics_) {
    return;
  }
  for (const SharedText& reason : metrics_->restart_reasons) {
    if (is_break_reason(reason)) {
      GraphBreak& graph_break = compile_.breaks.emplace_back(parse_break_message(reason, pool));
      graph_break.is_inferred = true;
      graph_break.is_counted = graph_break.kind != BreakKind::kUnknown;
    }
  }
}

void CompileBuilder::settle_outcome(const Dialect& dialect, TextPool& pool) {
  if (!metrics_) {
    // Torch 2.5 logs nothing but the reasons when it hits the limit; the process decides that.
    compile_.outcome = Outcome::kUnfinished;
  } else if (is_limit_failure(*metrics_)) {
    compile_.outcome = Outcome::kLimitHit;
    compile_.limit_hit = read_limit_hit(*metrics_, compile_.id, pool);
  } else if (!metrics_->fail_type.empty()) {
    settle_failure(*metrics_, dialect, pool);
  } else if (compile_.graph_ops) {
    compile_.outcome = has_graph_ || compile_.graph_ops > 0 ? Outcome::kCompiled : Outcome::kEmpty;
    compile_.graphs = compile_.outcome == Outcome::kCompiled ? 1 : 0;
  } else {
    compile_.outcome = compile_.breaks.empty() ? Outcome::kEmpty : Outcome::kEager;
  }
  if (compile_.outcome == Outcome::kEager && compile_.breaks.back().obstacle == Obstacle::kNone) {
    compile_.breaks.back().obstacle = Obstacle::kUnknown;
  }
}

void CompileBuilder::settle_failure(const Metrics& metrics, const Dialect& dialect,
                                    TextPool& pool) {
  Stack stack = std::move(error_.stack);
  if (stack.empty() && !metrics.failed_at.file.empty()) {
    stack.push_back(metrics.failed_at);
  }
  const bool has_skip_message = std::ranges::any_of(
      compile_.breaks, [](const GraphBreak& logged) { return logged.obstacle != Obstacle::kNone; });
  const bool is_break =
      has_skip_message || contains_any(metrics.fail_type, {"Unsupported", "SkipFrame"});
  // Where every fallback is logged, a silent one was raised instead: fullgraph=True.
  const bool was_raised =
      is_break && dialect.explains_breaks && compile_.breaks.empty() && !stack.empty();
  compile_.outcome = is_break && !was_raised ? Outcome::kEager : Outcome::kError;
  if (is_break && !has_skip_message) {
    GraphBreak& graph_break =
        compile_.breaks.emplace_back(parse_break_message(metrics.fail_reason, pool));
    graph_break.stack = stack.empty() ? graph_break.stack : stack;
    graph_break.is_inferred = true;
    classify_break(graph_break, pool);
  }
  if (compile_.outcome == Outcome::kError) {
    std::string_view type = metrics.fail_type;  // Old builds print the class.
    consume_suffix(type, "'>");
    CompileFailure& failure =
        compile_.failure.emplace(parse_failure(after_last(type, "."), metrics.fail_reason, pool));
    failure.stack = stack.empty() ? failure.stack : stack;
    failure.was_fatal = was_raised ? std::optional(true) : std::nullopt;
    if (is_vague(failure.kind) && error_.kind != FailureKind::kUnread) {
      failure.kind = error_.kind;
    }
  }
}

}  // namespace compilescope::trace
