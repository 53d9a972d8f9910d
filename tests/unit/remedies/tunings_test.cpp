#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "base/output.h"
#include "base/strings.h"
#include "fix/referee.h"
#include "job/scratch_folder.h"
#include "patch/edited_file.h"
#include "remedies/remedies.h"

namespace compilescope {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsSupersetOf;
using testing::Not;
using testing::UnorderedElementsAre;

class Tunings : public testing::Test {
 protected:
  Tunings() {
    for (const char* name : {"cpp_wrapper", "triton.cudagraphs", "max_autotune", "freezing",
                             "coordinate_descent_tuning"}) {
      facts.settings[std::string("torch._inductor.config.") + name] = "False";
    }
  }

  Changes offered(Round round = Round::kTuning) const {
    return propose(round, {.report = report, .facts = facts, .cures = kept, .step = &step});
  }
  std::vector<std::string> ids() const { return ids_of(offered()); }

  Location place(int line) const { return {file.string(), line}; }

  // Each line's comment says what the survey saw there.
  void survey(const std::string& text) {
    write_file(file, source = text);
    step.lines.clear();
    int number = 0;
    for (const std::string_view line : split(text, "\n")) {
      const std::string_view seen = after(line, "# ");
      EagerLine& noted = step.lines.emplace_back(
          EagerLine{.place = place(++number), .is_traceable = !contains(seen, "reads")});
      noted.computes = contains(seen, "hot");
      noted.seconds = noted.computes ? 1e-4 : 0;
      if (contains(seen, "calls")) {
        noted.compiled_names = {{"model", "self.net"}};
      }
    }
  }

  // The file after the first such change; "none" without one.
  std::string edited_by(std::string_view id, Round round = Round::kTuning) const {
    for (const Change& change : offered(round)) {
      if (change.id.starts_with(id)) {
        return change.code.empty() ? *EditedFile(source, change.edits).after() : change.code;
      }
    }
    return "none";
  }

  ScratchFolder folder;
  std::filesystem::path file = folder.path() / "train.py";
  std::string source;
  Report report{.torch_version = "2.13.0", .totals = {.captured_ops = 50}};
  JobFacts facts;
  Changes kept;
  StepFacts step{
      .parts = {{"guards", "", 1e-4}, {"forward_graphs", "", 5e-4}, {"optimizer", "", 4e-4}},
      .callees = {"Net"},
      .backend = "inductor"};
};

TEST_F(Tunings, FollowTheProfile) {
  step.optimizers = {{"AdamW", "torch.optim", {}, {{"fused", {}}, {"foreach", {}}}}};
  EXPECT_THAT(ids(), UnorderedElementsAre("fused-optimizer:AdamW", "compile-optimizer:AdamW",
                                          "cpp-wrapper", "skip-guards", "no-compile"));
  step.parts[1].seconds = 1;
  EXPECT_THAT(ids(), UnorderedElementsAre("no-compile"));
  step.has_row_major_convolutions = true;
  step.page_fault_share = 0.2;
  EXPECT_THAT(ids(), UnorderedElementsAre("channels-last", "keep-memory", "no-compile"));
  facts.sizes.emplace_back();
  EXPECT_THAT(ids(), Not(Contains("keep-memory")));
}

TEST_F(Tunings, ForCudaNeedCuda) {
  const std::vector<std::string> for_cuda{"cuda-graphs", "max-autotune", "coordinate-descent",
                                          "tf32"};
  for (const std::string& id : for_cuda) {
    EXPECT_THAT(ids(), Not(Contains(id)));
  }
  step.is_on_cuda = step.could_use_tf32 = true;
  step.device_share = 0.5;
  EXPECT_THAT(ids(), IsSupersetOf(for_cuda));
  EXPECT_THAT(edited_by("cuda-graphs"), HasSubstr("in {\"Net\"}"));
  step.callees = {"Net", "Net"};
  EXPECT_THAT(edited_by("cuda-graphs"), HasSubstr("in {None}"));
  facts.sizes = {{.counts = {{{8}, 1, 1}, {{9}, 1, 1}, {{10}, 1, 1}}}};
  EXPECT_THAT(ids(), Not(Contains("cuda-graphs")));
  facts.sizes.clear();
  step.device_share = 0.99;
  EXPECT_THAT(ids(), Not(Contains("cuda-graphs")));
}

TEST_F(Tunings, StateWhatTheyAssume) {
  step.is_on_cuda = step.could_use_tf32 = true;
  step.device_share = 0.5;
  EXPECT_THAT(ids(), Not(Contains("freezing")));
  step.needs_gradients = false;
  Changes unsafe = offered();
  std::erase_if(unsafe, [](const Change& change) { return change.assumption.empty(); });
  EXPECT_THAT(ids_of(unsafe), UnorderedElementsAre("skip-guards", "freezing", "tf32"));
}

TEST_F(Tunings, ChangeTheLayoutFreelyOnlyWhereNoCodeNeedsTheOldOne) {
  step.has_row_major_convolutions = true;
  facts.module_of_file[file] = "__main__";
  const auto is_safe = [&](const std::string& text) {
    survey(text);
    const Changes changes = offered();
    return std::ranges::find(changes, "channels-last", &Change::id)->assumption.empty();
  };
  EXPECT_TRUE(is_safe("features = net(x).flatten(1)\n"));
  EXPECT_FALSE(is_safe("features = net(x).view(8, -1)\n"));
  EXPECT_FALSE(is_safe("def save():\n    from safetensors.torch import save_file\n"));
}

TEST_F(Tunings, LeaveWhatTheJobHasDecided) {
  step.optimizers = {{"Adam", "torch.optim", {}, {{"fused", true}}},
                     {"SGD", "torch.optim", {}, {{"fused", false}}},
                     {"Own", "__main__", {}, {{"fused", {}}}}};
  step.named_options = {"cpp_wrapper"};
  EXPECT_THAT(ids(), UnorderedElementsAre("compile-optimizer:SGD", "skip-guards", "no-compile"));
}

TEST_F(Tunings, PassTheKeywordWhereTheOptimizerIsMade) {
  step.optimizers = {{"AdamW", "torch.optim", place(1), {{"fused", {}}}}};
  survey("opt = AdamW(groups(model), lr=1e-3)\n");
  EXPECT_EQ(edited_by("fused"), "opt = AdamW(groups(model), lr=1e-3, fused=True)\n");
  survey("opt = AdamW(\r\n    groups,\r\n    lr=1e-3,\r\n)\r\n");
  EXPECT_THAT(edited_by("fused"), HasSubstr("fused=True,\r\n)\r\n"));
  for (const char* unclear :
       {"opt = AdamW(groups, **more)\n", "opt = make(groups)\n",
        "opt = AdamW(groups, foreach=True)\n", "opt = AdamW(p for p in a)\n"}) {
    survey(unclear);
    EXPECT_THAT(edited_by("fused"), HasSubstr("torch.optim.AdamW.__init__ = ")) << unclear;
  }
  step.optimizers = {{"RMSprop", "torch.optim", place(1), {{"foreach", {}}}}};
  survey("opt = RMSprop(groups)\n");
  EXPECT_EQ(edited_by("foreach-optimizer"), "opt = RMSprop(groups, foreach=True)\n");
}

TEST_F(Tunings, CompileTheLossWithoutTheCompiledCall) {
  survey(R"(import torch
import torch.nn.functional as F

WEIGHT = 2


# Trains.
def train(model, y, len):
    for x in data:
        loss = F.mse_loss(model(x).float(), y, reduction="sum") * WEIGHT / len  # hot, calls
        loss.backward()  # hot, reads
)");
  EXPECT_EQ(edited_by("compile-code:train.py:10"), R"(import torch
import torch.nn.functional as F

WEIGHT = 2


@torch.compile
def compiled_loss(y, WEIGHT, len, output):
    return F.mse_loss(output.float(), y, reduction="sum") * WEIGHT / len  # hot, calls


# Trains.
def train(model, y, len):
    for x in data:
        loss = compiled_loss(y, WEIGHT, len, model(x))
        loss.backward()  # hot, reads
)");
}

TEST_F(Tunings, CompileNeighboursTogetherAndHandBackWhatIsUsedLater) {
  step.backend = "aot_eager";
  survey(R"(from torch import tanh
for x, y in data:
    logits = model(x)  # calls
    shifted = tanh(logits)  # hot
    state = state * 0.9 + shifted  # hot
    errors = shifted - y  # hot
    loss = errors.abs().mean()  # hot
    print(errors)  # reads
)");
  EXPECT_EQ(edited_by("compile-code"), R"(from torch import tanh


import torch


@torch.compile(backend="aot_eager")
def compiled_loss(logits, state, y):
    shifted = tanh(logits)  # hot
    state = state * 0.9 + shifted  # hot
    errors = shifted - y  # hot
    loss = errors.abs().mean()  # hot
    return state, errors, loss


for x, y in data:
    logits = model(x)  # calls
    state, errors, loss = compiled_loss(logits, state, y)
    print(errors)  # reads
)");
}

TEST_F(Tunings, CompileWhatAMethodReturns) {
  survey(
      "import torch\n\n\nclass Task:\n    def step(self, x):\n"
      "        return self.loss(self.net(x), x)  # hot, calls\n");
  EXPECT_THAT(edited_by("compile-code"),
              HasSubstr("def compiled_code(self, x, output):\n    return self.loss(output, x)"));
  EXPECT_THAT(edited_by("compile-code"), HasSubstr("return compiled_code(self, x, self.net(x))\n"));
}

TEST_F(Tunings, MoveNothingThatWouldMeanSomethingElse) {
  for (const char* line :
       {"loss = model(x) if y else z.sum()  # hot, calls",
        "loss = y and model(x).sum()  # hot, calls", "loss = sum(f(each) for each in x)  # hot",
        "loss = (a := x.sum()) * a  # hot", "loss = super().step(x)  # hot",
        "loss = self.__hidden(x)  # hot", "self.loss = f(x)  # hot", "loss += f(x)  # hot",
        "a = b = f(x)  # hot", "loss = f(x); y = 1  # hot", "if y: loss = f(x)  # hot",
        "loss = f(x).item()  # hot, reads", "loss = f(nets[0](x))  # hot, calls",
        "loss = model(x)  # hot, calls"}) {
    survey(std::string("def step(self, x, y):\n    ") + line + "\n");
    EXPECT_EQ(edited_by("compile-code"), "none") << line;
  }
}

TEST_F(Tunings, CompileAModelOnceBeforeItsLoops) {
  step.eager_models = {{"Net", {{"model", place(5)}}, 20, 1},
                       {"Tiny", {{"tiny", place(5)}}, 20, 0.01}};
  survey(
      "def main():\n    model = tiny = Net()\n    for epoch in a:\n        for x in b:\n"
      "            tiny(model(x))\n");
  EXPECT_EQ(edited_by("compile-model", Round::kFirstCompile),
            replace_all(source, "    for epoch", "    model.compile()\n    for epoch"));
  survey(
      "def main():\n    for seed in a:\n        model = Net()\n        for x in b:\n"
      "            model(x)\n");
  EXPECT_EQ(edited_by("compile-model", Round::kFirstCompile),
            replace_all(source, "        for x", "        model.compile()\n        for x"));
  survey("def main():\n    pass\n    pass\n    for model in models:\n        model(x)\n");
  EXPECT_EQ(edited_by("compile-model", Round::kFirstCompile), "none");
}

}  // namespace
}  // namespace compilescope
