#include "read/trace/reader.h"

namespace compilescope {

std::unique_ptr<FormatReader> make_trace_reader(const ReadOptions& /*options*/) {
  struct Pending final : FormatReader {
    bool recognises(const Source& /*source*/) const override { return false; }
    void add(Source& /*source*/) override {}
    void finish(Run& /*run*/) override {}
  };
  return std::make_unique<Pending>();
}

}  // namespace compilescope
