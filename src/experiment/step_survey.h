#pragma once

// A run that looks at a few steady steps: the recorder's trial/survey.py, and then the profiler.

#include <vector>

#include "base/json_value.h"
#include "job/recorded_job.h"
#include "model/report.h"
#include "model/step_facts.h"

namespace compilescope {

inline constexpr int kFewestSurveyedSteps = 5;

// They share `steps` steps, which is at least kFewestSurveyedSteps.
std::vector<RecorderExtension> survey_extensions(int first_step, int steps);
// For a first run, which may show that the job does not use torch.compile.
RecorderExtension eager_models_extension();

StepFacts read_survey(const JsonValue& event);
std::vector<EagerModel> read_eager_models(const JsonValue& event);
// Takes the parts of the step from the slowest rank's profile.
void add_profile(StepFacts& facts, const Report& report);

}  // namespace compilescope
