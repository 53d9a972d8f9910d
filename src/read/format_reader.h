#pragma once

#include "input/source.h"
#include "model/run.h"

namespace compilescope {

// Reads one kind of evidence. It is given every source that it recognises, and then finished once.
class FormatReader {
 public:
  FormatReader() = default;
  FormatReader(const FormatReader&) = delete;
  FormatReader& operator=(const FormatReader&) = delete;
  virtual ~FormatReader() = default;

  // Judges by the name and the head alone.
  virtual bool recognises(const Source& source) const = 0;
  virtual void add(Source& source) = 0;
  // Adds what was read to `run`, joining it to the processes that earlier readers put there.
  virtual void finish(Run& run) = 0;
};

}  // namespace compilescope
