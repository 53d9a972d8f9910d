#include <gtest/gtest.h>

#include <random>
#include <string>
#include <vector>

#include "read/trace/records.h"

namespace compilescope {
namespace {

std::vector<std::string> scanned(const std::string& log, std::size_t part_bytes,
                                 std::size_t block_bytes) {
  std::vector<std::string> records;
  RecordScanner scanner(block_bytes);
  for (std::size_t begin = 0; begin < log.size(); begin += part_bytes) {
    const ByteRange range{begin, begin + part_bytes};
    MemoryStream stream(std::string_view(log).substr(range.first_byte_needed()));
    scanner.scan(stream, range, "log", [&](const TraceRecord& record) {
      EXPECT_EQ(log.substr(record.offset, record.line.size()), record.line);
      records.push_back(std::string(record.line) + "\n" + std::string(record.payload));
    });
  }
  return records;
}

TEST(TraceRecords, AnySplitIntoPartsAndBlocksGivesEachRecordOnce) {
  std::seed_seq seed{2026};
  std::mt19937 random(seed);
  const auto up_to = [&](std::size_t most) { return 1 + (random() % most); };
  for (int round = 0; round < 200; ++round) {
    std::vector<std::string> records(up_to(12));
    std::string log;
    for (std::string& record : records) {
      record = "V" + std::string(up_to(150), 'e') + "\n";
      for (std::size_t line = up_to(5); line > 1; --line) {
        record += random() % 8 == 0 ? "\n" : "\t" + std::string(up_to(90) - 1, 'p') + "\n";
      }
      log += record;
    }
    EXPECT_EQ(scanned(log, up_to(400), up_to(300)), records) << round;
  }
}

TEST(TraceRecords, APayloadLosesOneTabALineAndKeepsALoneCarriageReturn) {
  EXPECT_EQ(payload_text("\ta\r\n\t\tb\n\t\n\tc\n"), "a\r\n\tb\n\nc");
  EXPECT_EQ(payload_text("\ta\r\n\tb\r\n"), "a\nb");
  EXPECT_EQ(payload_text("\t\n"), "");
}

TEST(TraceRecords, ThePrefixGivesThePidEvenWithBracketsInThePath) {
  const RecordPrefix prefix =
      parse_record_prefix(R"(V1225 04:07:03.057000 6028 a[1]/guards.py:5] {"str": ["x", 0]})")
          .value_or(RecordPrefix());
  EXPECT_EQ(prefix.pid, 6028);
  EXPECT_EQ(prefix.date, "1225 04:07:03");
  EXPECT_EQ(prefix.envelope, R"({"str": ["x", 0]})");
  EXPECT_FALSE(parse_record_prefix("W1225 04:07:03.057000 6028 guards.py:5] [0/1] Recompiling"));
}

}  // namespace
}  // namespace compilescope
