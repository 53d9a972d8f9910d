#include "experiment/original_lines.h"

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "read/saved/fields.h"
#include "read/saved/recording_fields.h"

namespace compilescope {
namespace {

// Reaches every Location by way of the lists of members that a saved report is written from.
class LineRestorer {
 public:
  explicit LineRestorer(const Patch& patch) : patch_(patch) {}

  void visit(Location& location) {
    const auto [file, is_new] = files_.try_emplace(location.file);
    if (is_new) {
      file->second = patch_.find(location.file);
    }
    if (file->second != nullptr) {
      location.line = file->second->origin_of(location.line).line;
    }
  }

  template <typename Item>
  void visit(std::vector<Item>& items) {
    for (Item& item : items) {
      visit(item);
    }
  }

  template <typename Value>
  void visit(std::optional<Value>& value) {
    if (value) {
      visit(*value);
    }
  }

  template <typename Value>
  void visit(std::shared_ptr<const Value>& shared) {
    if constexpr (kHasFields<Value>) {
      if (shared) {
        Value copy = *shared;
        visit(copy);
        shared = std::make_shared<const Value>(std::move(copy));
      }
    }
  }

  template <typename Value>
  void visit([[maybe_unused]] Value& value) {
    if constexpr (kHasFields<Value>) {
      fields(saved::Of<Value>(), [&](const auto& /*key*/, auto member) { visit(value.*member); });
    }
  }

 private:
  struct AnyField {
    void operator()(const auto& /*key*/, auto /*member*/) const {}
  };
  template <typename Value>
  static constexpr bool kHasFields = requires { fields(saved::Of<Value>(), AnyField()); };

  const Patch& patch_;
  std::map<SharedText, const EditedFile*> files_;
};

}  // namespace

void restore_original_lines(Run& run, const Patch& patch) {
  LineRestorer(patch).visit(run);
}

void restore_original_lines(StepFacts& facts, const Patch& patch) {
  std::erase_if(facts.lines, [&](const EagerLine& line) {
    const EditedFile* file = patch.find(line.place.file);
    return file != nullptr && file->origin_of(line.place.line).is_new;
  });
  LineRestorer restorer(patch);
  for (EagerLine& line : facts.lines) {
    restorer.visit(line.place);
  }
  for (OptimizerFacts& optimizer : facts.optimizers) {
    restorer.visit(optimizer.construction);
  }
}

}  // namespace compilescope
