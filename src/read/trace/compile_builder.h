#pragma once

#include <map>
#include <vector>

#include "read/trace/events.h"
#include "read/trace/graph_outline.h"

namespace compilescope::trace {

// What a process's version logs, as far as its records have shown.
struct Dialect {
  bool logs_breaks = false;  // Torch 2.6 on.
  bool explains_breaks =
      false;  // Torch 2.10 on: each break has a message, which says what it led to.
};

// Gathers the events of one compile id, over all its attempts.
class CompileBuilder {
 public:
  CompileBuilder(CompileId id, int generation);

  void add(EventData& data, int attempt);
  // That takes time, so it waits for a sign that the graph went to a cache.
  void outline_graph(OutlineReader& reader);

  int generation() const { return compile_.generation; }
  // Whether `data` begins a compile, which would make it another one with the same id.
  bool is_superseded_by(const EventData& data) const;
  // False for ids that only label other work, such as compiled autograd's own tracing.
  bool is_compile() const { return has_started_ || metrics_ || compile_.is_recompile; }

  Compile finish(const Dialect& dialect, TextPool& pool) &&;

 private:
  struct LoggedBreak {
    BreakMessage message;
    int attempt = 0;
  };

  void on(CompileStart& start);
  void on(TensorDescription& tensor);
  void on(TensorSource& source);
  void on(OutputGraph& graph);
  void on(std::unique_ptr<Metrics>& metrics);
  void on(RecompileReasons& reasons);
  void on(std::unique_ptr<BreakMessage>& message);
  void on(ErrorStack& error);
  void on(GuardTree& tree);
  void on(PythonValue& value);
  void on(std::unique_ptr<CacheLookup>& lookup);
  void on(Collectives& collectives);
  void on(ArtifactRef& artifact);

  void collect_breaks(const Dialect& dialect, TextPool& pool);
  void settle_outcome(const Dialect& dialect, TextPool& pool);
  void settle_failure(const Metrics& metrics, const Dialect& dialect, TextPool& pool);

  Compile compile_;
  bool has_started_ = false;
  int attempt_ = 0;  // Of the event being added.
  int final_attempt_ = 0;
  bool has_graph_ = false;  // In the final attempt so far, as are the inputs.
  std::map<TensorKey, std::shared_ptr<const TensorFacts>> tensors_;
  std::vector<LoggedBreak> breaks_;
  std::string graph_text_;
  ErrorStack error_;
  std::optional<double> backend_called_;
  std::shared_ptr<const Metrics> metrics_;
};

}  // namespace compilescope::trace
