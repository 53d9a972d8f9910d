#pragma once

#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "model/change.h"
#include "model/fix.h"
#include "patch/edited_file.h"
#include "patch/library_edits.h"
#include "patch/script.h"

namespace compilescope {

// Changes, written into the user's files. These are read once, and only `apply` alters them.
// Edits to installed files become a module beside the script, which makes them on import.
class Patch {
 public:
  Patch() = default;
  // The changes' code goes into each of `scripts`. Throws Error if a file cannot be read or edited.
  Patch(const std::vector<Change>& changes, const std::vector<Script>& scripts);

  // The code that found no script, and so has to be run from outside.
  const std::string& unplaced_code() const { return unplaced_code_; }
  std::map<std::filesystem::path, std::optional<std::string>> contents() const;
  // Null for a file that runs as it is on disk, which a library's may not do since an earlier
  // patch. Takes a path as the job spelled it.
  const EditedFile* find(std::string_view file) const;

  // Writes the diff, if there is one, and upstream.patch beside it if libraries are edited.
  // Describes the patch. Its proof is left to the caller.
  PatchRecord write(const std::filesystem::path& diff_file) const;
  // Throws Error, and changes nothing, if a file has changed meanwhile.
  void apply() const;

 private:
  using Edits = std::map<std::filesystem::path, std::vector<SourceEdit>>;

  void place(const std::vector<AddedModule>& modules, const std::filesystem::path& folder,
             Edits& edits);
  void write_upstream(const std::filesystem::path& diff_file, PatchRecord& record) const;

  std::map<std::filesystem::path, EditedFile> files_;
  std::set<std::filesystem::path> modules_;  // Those of `files_` that are written whole.
  LibraryEdits libraries_;
  std::filesystem::path script_;  // The first that holds the code.
  std::string code_;
  std::string unplaced_code_;
  std::map<std::string, std::string> environment_;
};

}  // namespace compilescope
