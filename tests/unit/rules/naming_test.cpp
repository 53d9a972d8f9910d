#include "rules/naming.h"

#include <gtest/gtest.h>

namespace compilescope {
namespace {

TEST(Naming, VariablesAreSpelledAsTheUserWroteThem) {
  EXPECT_EQ(variable_name("L['self']._modules['layers']._modules['0']._parameters['weight']"),
            "self.layers[0].weight");
  EXPECT_EQ(variable_name("G['__import_a_dot_b'].scale"), "a.b.scale");
  EXPECT_EQ(variable_name("L['kwargs']['input_ids']"), "input_ids");
  EXPECT_EQ(variable_name("L['URL']['L']"), "URL['L']");
  EXPECT_EQ(variable_name("dict(type(L['config']).__dict__)['scale']"), "config.scale");
  EXPECT_EQ(variable_name("L['__resume_frame_values'][0]"), "a value that crosses a break");
}

TEST(Naming, ResumeFunctionsKeepTheirFunctionsName) {
  EXPECT_EQ(written_name("torch_dynamo_resume_in_look_at_me_at_35"), "look_at_me");
  EXPECT_EQ(written_name("<resume in forward>"), "forward");
  EXPECT_FALSE(is_resume_name("forward"));
  EXPECT_FALSE(is_resume_name("resume_in_place"));
}

TEST(Naming, OnlyPyTorchAndPythonAreTheFramework) {
  EXPECT_TRUE(
      is_framework_file("/v/lib/python3.11/site-packages/torch/_dynamo/polyfills/__init__.py"));
  EXPECT_TRUE(is_framework_file(R"(C:\v\Lib\site-packages\torch\nn\modules\module.py)"));
  EXPECT_TRUE(is_framework_file("/src/pytorch/torch/nn/modules/linear.py"));
  EXPECT_TRUE(is_framework_file("/usr/lib/python3.11/contextlib.py"));
  EXPECT_FALSE(is_framework_file("/v/lib/python3.11/site-packages/transformers/cache_utils.py"));
  EXPECT_FALSE(is_framework_file("/v/lib/python3.11/site-packages/keras/torch/nn/layer.py"));
  EXPECT_FALSE(is_framework_file("/home/a/torch/train.py"));
}

TEST(Naming, AWrapperIsKnownByAWholeWord) {
  EXPECT_TRUE(is_wrapper_name("_wrapped_call"));
  EXPECT_TRUE(is_wrapper_name("decorate_context"));
  EXPECT_FALSE(is_wrapper_name("unwrap_phase"));
  EXPECT_FALSE(is_wrapper_name("wraparound_pad"));
}

}  // namespace
}  // namespace compilescope
