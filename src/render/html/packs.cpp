#include "render/html/packs.h"

#include <fmt/format.h>

#include <atomic>
#include <cstddef>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "base/json_writer.h"
#include "base/parallel.h"
#include "read/artifacts/catalog.h"
#include "render/html/encoding.h"

namespace compilescope::html {
namespace {

constexpr std::uint64_t kPackBytes = std::uint64_t{512} << 10U;
// Level 6 makes a file a fifth smaller than level 2 does, and takes twice as long.
constexpr std::size_t kMostPacksDeflatedWell = 32;

struct Text {
  std::uint32_t process = 0;
  Artifact artifact;
  std::size_t bytes = 0;  // These two are known once it is packed.
  std::string_view language;
};

struct Pack {
  std::size_t first_text = 0;
  std::size_t end_text = 0;
  std::string encoded;
};

class Packer {
 public:
  Packer(const Run& run, const ArtifactStore& store) {
    catalogs_.reserve(run.processes.size());
    owners_.array([&] {
      for (const Process& process : run.processes) {
        catalogs_.emplace_back(store, process);
        owners_.array([&] {
          add_owner(process.artifacts);
          for (const Compile& compile : process.compiles) {
            add_owner(compile.artifacts);
          }
        });
      }
    });
  }

  void write_packs(std::uint64_t limit_bytes, unsigned threads, Output& output) {
    const int level = packs_.size() <= kMostPacksDeflatedWell ? 6 : 2;
    std::atomic<bool> is_full = false;
    std::uint64_t written_bytes = 0;
    for_each_in_order(
        packs_.size(), thread_count(threads),
        [&](std::size_t task, unsigned /*worker*/) {
          if (!is_full) {
            encode(packs_[task], level);
          }
        },
        [&](std::size_t task) {
          const std::string encoded = std::exchange(packs_[task].encoded, std::string());
          written_bytes += encoded.size();
          is_full = is_full || written_bytes > limit_bytes;
          if (!is_full) {
            output.write(fmt::format("<script type=\"text/plain\" id=\"pack-{}\">{}</script>\n",
                                     task, encoded));
            ++packs_written_;
          }
        });
  }

  std::string index(std::uint64_t limit_bytes) {
    JsonWriter json;
    json.object([&] {
      json.field("limit", limit_bytes);
      json.field("texts", texts_.size());
      json.key("kinds").raw(fmt::format("[{}]", kinds_json_));
      json.key("owners").raw(owners_.take());
      json.key("packs").array([&] {
        for (std::size_t pack = 0; pack < packs_written_; ++pack) {
          json.array([&] {
            for (std::size_t at = packs_[pack].first_text; at < packs_[pack].end_text; ++at) {
              json.value(texts_[at].bytes);
              json.value(texts_[at].language);
            }
          });
        }
      });
    });
    return json.take();
  }

 private:
  using Identity = std::tuple<Artifact::Form, std::size_t, std::vector<Artifact::Piece>>;

  void add_owner(const std::vector<ArtifactRef>& records) {
    owners_.array([&] {
      for (Artifact& artifact : catalogs_.back().list(records)) {
        owners_.value(kind_number(artifact));
        owners_.value(text_number(std::move(artifact)));
      }
    });
  }

  std::size_t kind_number(const Artifact& artifact) {
    const auto [entry, is_new] =
        kinds_.try_emplace({artifact.name, artifact.attempt}, kinds_.size());
    if (is_new) {
      JsonWriter json;
      json.object([&] {
        json.field("name", artifact.name);
        json.field("stage", artifact.stage);
        json.field("attempt", artifact.attempt);
      });
      kinds_json_.append(kinds_json_.empty() ? "" : ",").append(json.take());
    }
    return entry->second;
  }

  std::size_t text_number(Artifact artifact) {
    const bool names_files =
        artifact.form != Artifact::Form::kPayload && artifact.form != Artifact::Form::kSettings;
    const auto [entry, is_new] = numbers_.try_emplace(
        {artifact.form, names_files ? catalogs_.back().file_table_hash() : 0, artifact.pieces},
        texts_.size());
    if (is_new) {
      if (packs_.empty() || last_pack_bytes_ > kPackBytes) {
        packs_.push_back({.first_text = texts_.size()});
        last_pack_bytes_ = 0;
      }
      for (const Artifact::Piece& piece : artifact.pieces) {
        last_pack_bytes_ += piece.extent.size;
      }
      texts_.push_back({static_cast<std::uint32_t>(catalogs_.size() - 1), std::move(artifact)});
      packs_.back().end_text = texts_.size();
    }
    return entry->second;
  }

  void encode(Pack& pack, int level) {
    std::string bytes;
    for (std::size_t at = pack.first_text; at < pack.end_text; ++at) {
      Text& text = texts_[at];
      const ArtifactText content = catalogs_[text.process].text(text.artifact);
      text.bytes = content.text.size();
      text.language = content.language;
      bytes += content.text;
    }
    pack.encoded = base64(deflated(bytes, level));
  }

  std::vector<ArtifactCatalog> catalogs_;
  JsonWriter owners_;
  std::map<std::pair<std::string, int>, std::size_t> kinds_;
  std::string kinds_json_;
  std::map<Identity, std::size_t> numbers_;
  std::vector<Text> texts_;
  std::vector<Pack> packs_;
  std::uint64_t last_pack_bytes_ = 0;
  std::size_t packs_written_ = 0;
};

}  // namespace

std::string write_artifact_packs(const Run& run, const ArtifactStore& store,
                                 std::uint64_t limit_bytes, unsigned threads, Output& output) {
  Packer packer(run, store);
  packer.write_packs(limit_bytes, threads, output);
  return packer.index(limit_bytes);
}

}  // namespace compilescope::html
