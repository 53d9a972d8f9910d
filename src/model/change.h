#pragma once

// What a trial alters about a job, and a patch makes permanent.

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace compilescope {

// What a change gives up on purpose, which decides what its trial must show in return.
enum class Tradeoff : std::uint8_t {
  kNone,
  kOutsideBlocks,  // What lies outside the repeated blocks runs eagerly.
  kOneFunction,    // One function runs eagerly.
  kFirstCall,      // The first call runs eagerly.
  kMoreCompiles,
  kStaticVersions,  // More compiles for a faster step: kept only if it is measured to be faster.
  kSavedWork,       // Later starts reuse this one's work: kept only if that is never stale.
  kPrecision,       // Matrix products round as TF32 does.
  kNoCompile,       // Everything runs eagerly.
};

// Whole lines of one file, replaced. Numbers are those of the user's file as it is on disk.
struct SourceEdit {
  std::string file;  // Absolute.
  int first_line = 1;
  int line_count = 0;  // 0 inserts before `first_line`.
  std::string text;    // In the file's own encoding and line ends.
  bool removes_file = false;

  friend bool operator==(const SourceEdit&, const SourceEdit&) = default;
};

// An edit that leaves what the code computes as it was, as the user is told of it. All is UTF-8.
struct Rewrite {
  std::string kind;      // The remedy's id.
  std::string file;      // Absolute.
  int line = 0;          // The first of `before`.
  std::string function;  // "Decoder.forward"
  std::string before;    // Whole lines, without their common indentation.
  std::string after;
  std::string why_safe;              // The precondition, in a sentence.
  std::vector<std::string> effects;  // What a user could notice all the same, a sentence each.
};

// Edits that send the old code and the rewritten code down a side that the job may never take.
struct OtherSide {
  std::vector<SourceEdit> old_code;
  std::vector<SourceEdit> new_code;
};

struct Change {
  std::string id;       // "dynamic-sizes"
  std::string summary;  // One sentence, which becomes the comment above the code.
  // Plain PyTorch, run once among the script's globals, after `import torch` and before the first
  // torch.compile. May be empty.
  std::string code;
  std::vector<std::string> imports;                // Other modules that the code needs.
  std::map<std::string, std::string> environment;  // Variables that do what the code does.
  // Python modules, by name, that go beside the script. It imports them before anything else, so
  // the code may use them. One replaces a file of its name only if their first lines are the same.
  // A package's files are "NAME/__init__", "NAME/other" and so on, and only NAME is imported.
  std::map<std::string, std::string> modules;
  std::vector<SourceEdit> edits;  // Those of installed files are made as these are imported.
  std::vector<Rewrite> rewrites;  // What the edits do, where a remedy proves them safe.
  OtherSide other_side;
  // A sentence: what must hold for it to be right. Then it is tried only with --unsafe.
  std::string assumption;
  Tradeoff tradeoff = Tradeoff::kNone;
  std::vector<std::string> subjects;  // What it acts on, for a later change of this id to extend.
  std::vector<std::string> findings;  // The ids of those that it answers.
  // Under `--for step`: the share of the step that it might save, by which it is tried or not.
  double promise = 0;
  bool needs_compile = true;  // If not, it may make eager mode faster too.

  // By what it does: another run may have other findings for the same change.
  friend bool operator==(const Change& a, const Change& b) {
    return a.id == b.id && a.code == b.code && a.environment == b.environment &&
           a.modules == b.modules && a.edits == b.edits;
  }
};

}  // namespace compilescope
