#include "read/profile/accounting.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <span>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "base/strings.h"
#include "read/profile/ledger.h"

namespace compilescope {
namespace {

using Node = EventTree::Node;

constexpr std::size_t kMostSpans = 100'000;
// A graph's operator may leave no event, so the next event's may be a few further on.
constexpr std::size_t kOperatorLookahead = 8;

std::string_view timeline_name(EventKind kind, bool has_recorder_spans) {
  switch (kind) {
    case EventKind::kCall: return "call";
    case EventKind::kLookup: return "guards";
    case EventKind::kRegion: return "frame";
    case EventKind::kWrappers: return "wrappers";
    case EventKind::kAutogradForward: return has_recorder_spans ? "" : "wrappers";
    case EventKind::kAutogradBackward: return "backward";
    case EventKind::kGraph: return "graph";
    case EventKind::kHook: return "hook";
    case EventKind::kOptimizerStep: return "optimizer";
    default: return "";
  }
}

bool lists_operators(Account account) {
  return account == Account::kGraph || account == Account::kEager ||
         account == Account::kUncompiled || account == Account::kHooks || account == Account::kRest;
}

// Where an event stands among those that hold it.
struct Place {
  const ProfileEvent* parent = nullptr;
  bool is_in_operator = false;
  bool is_in_dispatch = false;
};

class Accountant {
 public:
  Accountant(ProfileFile& file, ProcessProfile& profile, Ledger& ledger)
      : file_(file),
        profile_(profile),
        ledger_(ledger),
        tree_(file.store.events()),
        owners_(tree_, file.store, profile),
        event_cost_(file.event_cost_ns.value_or(0) / 1000) {}

  void account_for_host() {
    for (const Node root : tree_.roots()) {
      visit(root, {}, {});
    }
  }

  // `kernels` are in order of time.
  void account_for_device(const std::vector<ProfileEvent>& kernels) {
    Nanoseconds busy_until = 0;
    for (const ProfileEvent& kernel : kernels) {
      const auto found = launches_.find(kernel.link);
      if (found == launches_.end()) {
        continue;
      }
      Launch& launch = found->second;
      const double launch_time = std::exchange(launch.time, 0);  // A CUDA graph has many kernels.
      launch.step->launches += launch_time;
      launch.step->device_busy +=
          microseconds(std::max<Nanoseconds>(0, kernel.end() - std::max(kernel.start, busy_until)));
      busy_until = std::max(busy_until, kernel.end());
      if (launch.owner.account == Account::kGraph) {
        ledger_.pass(*launch.step, launch.owner).device += microseconds(kernel.duration);
        FrameTimes& frame = ledger_.frame(*launch.step, launch.owner.frame);
        ++frame.kernels;
        frame.launches += launch_time;
      }
      add_span(kernel, file_.store.label(kernel), launch.owner.frame);
    }
  }

 private:
  struct Launch {
    ProfiledStep* step = nullptr;
    Owner owner;
    double time = 0;
  };

  // Returns the event's whole time, less the profiler's cost.
  // NOLINTNEXTLINE(misc-no-recursion): the tree's depth is bounded.
  double visit(Node node, const Owner& outer, const Place& place) {
    const ProfileEvent& event = tree_[node];
    const Ownership ownership = owners_.of(node, place.parent, outer);
    const Place inside{&event, is_operator(event) || (place.is_in_operator && !is_frame(event)),
                       place.is_in_dispatch || event.kind == EventKind::kSubclassDispatch};
    std::span<const GraphOperator> operators = operators_of(event);
    Nanoseconds own = event.duration;
    Nanoseconds own_aside = ownership.aside.end - ownership.aside.start;
    int children = 0;
    double total = 0;
    tree_.for_each_child(node, [&](Node child) {  // NOLINT(misc-no-recursion)
      own -= tree_[child].duration;
      ++children;
      Owner owner = ownership.inside;
      if (ownership.aside.holds(tree_[child])) {
        own_aside -= tree_[child].duration;
        owner.account = ownership.aside.account;
      }
      take_module(operators, tree_[child], owner);
      total += visit(child, owner, inside);
    });
    ProfiledStep* step = ledger_.step_at(event.start);
    if (step == nullptr) {
      return 0;
    }
    // Half of an event's cost falls within its own span, and half within its parent's.
    const double cost = std::min(microseconds(own), event_cost_ / 2 * (1 + children));
    const double self = microseconds(own) - cost;
    const double aside = own > 0 ? self * microseconds(own_aside) / microseconds(own) : 0;
    step->profiler += cost;
    ledger_.charge(*step, ownership.inside, ownership.own, self - aside);
    ledger_.charge(*step, ownership.inside, ownership.aside.account, aside);
    count(event, ownership.inside, *step, self);
    tally(event, ownership.inside, place, *step, total + self);
    return total + self;
  }

  bool is_operator(const ProfileEvent& event) const {
    return event.kind == EventKind::kOperator ||
           (event.kind == EventKind::kBackwardNode &&
            file_.store.label(event) != "CompiledFunctionBackward");
  }

  // Compiled code may run inside an operator, as under a checkpoint or a custom Function.
  static bool is_frame(const ProfileEvent& event) { return event.kind == EventKind::kRegion; }

  std::span<const GraphOperator> operators_of(const ProfileEvent& event) const {
    const std::optional<int> index =
        event.kind == EventKind::kGraph ? parse_int(file_.store.label(event)) : std::nullopt;
    if (!index || static_cast<std::size_t>(*index) >= file_.graphs.size()) {
      return {};
    }
    return file_.graphs[static_cast<std::size_t>(*index)];
  }

  // A graph that runs operator by operator leaves their events in its own order.
  void take_module(std::span<const GraphOperator>& operators, const ProfileEvent& event,
                   Owner& owner) const {
    for (std::size_t i = 0; i < std::min(operators.size(), kOperatorLookahead); ++i) {
      if (file_.store.label(event) == operators[i].name) {
        owner.module = operators[i].module;
        operators = operators.subspan(i + 1);
        return;
      }
    }
  }

  void count(const ProfileEvent& event, const Owner& owner, ProfiledStep& step, double self) {
    const EventKind forward_sign = profile_.has_recorder_spans ? EventKind::kWrappers
                                   : profile_.has_graph_spans  ? EventKind::kGraph
                                                               : EventKind::kAutogradForward;
    if (event.kind == EventKind::kRegion) {
      ++ledger_.frame(step, owner.frame).calls;
    } else if (event.kind == (owner.is_backward ? EventKind::kAutogradBackward : forward_sign)) {
      ++ledger_.pass(step, owner).calls;
    }
    if (event.kind == EventKind::kGraph) {
      ledger_.add_operator(step, generated_code_, owner, self);
    }
    const std::string_view name = timeline_name(event.kind, profile_.has_recorder_spans);
    if (!name.empty()) {
      const bool is_named =
          event.kind == EventKind::kHook || event.kind == EventKind::kOptimizerStep;
      add_span(event, is_named ? file_.store.label(event) : names_.intern(name),
               is_named ? CompileId() : owner.frame);
    }
  }

  // For figures that include what an event calls.
  void tally(const ProfileEvent& event, const Owner& owner, const Place& place, ProfiledStep& step,
             double total) {
    const SharedText& label = file_.store.label(event);
    if (is_operator(event) && !place.is_in_operator && lists_operators(owner.account)) {
      ledger_.add_operator(step, label, owner, total);
    } else if (event.kind == EventKind::kHook) {
      ledger_.add_hook(step, label, total);
    } else if (event.kind == EventKind::kSubclassDispatch && !place.is_in_dispatch) {
      step.subclass_accumulation += owner.account == Account::kAccumulation ? total : 0;
      step.subclass_optimizer += owner.account == Account::kOptimizer ? total : 0;
    } else if (event.kind == EventKind::kDeviceCall && contains(label, "Synchronize")) {
      step.device_waits += total;
    } else if (event.kind == EventKind::kDeviceCall) {
      launches_[event.link] = {&step, owner, total};
    }
  }

  void add_span(const ProfileEvent& event, const SharedText& name, const CompileId& frame) {
    if (profile_.spans.size() < kMostSpans) {
      profile_.spans.push_back(
          {name, frame, microseconds(file_.base_time) + microseconds(event.start),
           microseconds(event.duration), event.thread, event.kind == EventKind::kKernel});
    }
  }

  const ProfileFile& file_;
  ProcessProfile& profile_;
  Ledger& ledger_;
  EventTree tree_;
  Owners owners_;
  double event_cost_;
  std::unordered_map<std::int64_t, Launch> launches_;  // By correlation id.
  TextPool names_;
  SharedText generated_code_ = "(the graph's own code)";
};

}  // namespace

void account_for(ProfileFile& file, ProcessProfile& profile) {
  std::vector<ProfileEvent>& events = file.store.events();
  std::ranges::sort(events, {}, [](const ProfileEvent& event) {
    return std::tuple(event.start, -event.duration, event.thread, event.kind, event.label);
  });
  const auto has = [&](EventKind kind) {
    return std::ranges::find(events, kind, &ProfileEvent::kind) != events.end();
  };
  SteadyWindows windows = find_steady_steps(file.store);
  profile.steps_left_out += windows.left_out;
  if (windows.steps.empty()) {
    return;
  }
  profile.has_recorder_spans |= has(EventKind::kRecorderStep);
  profile.has_graph_spans |= has(EventKind::kGraph);
  profile.has_device |= has(EventKind::kKernel);
  if (file.event_cost_ns) {
    profile.event_cost = *file.event_cost_ns / 1000;
  }
  std::vector<ProfileEvent> kernels;
  std::ranges::copy_if(events, std::back_inserter(kernels),
                       [](const ProfileEvent& event) { return event.kind == EventKind::kKernel; });

  Ledger ledger(profile, std::move(windows.steps));
  Accountant accountant(file, profile, ledger);
  accountant.account_for_host();
  accountant.account_for_device(kernels);
  ledger.close();
}

}  // namespace compilescope
