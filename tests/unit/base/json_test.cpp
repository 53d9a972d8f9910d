#include <gtest/gtest.h>

#include <cmath>
#include <string>

#include "base/json_value.h"
#include "base/json_writer.h"

namespace compilescope {
namespace {

JsonValue parsed(std::string_view text) {
  return JsonValue::parse(text).value_or(JsonValue());
}

TEST(Json, ReadsPythonsDialectWithoutLosingOtherFields) {
  const JsonValue value = parsed(R"({"a": NaN, "b": -Infinity, "c": 123456789012345678901234567890,
                                     "d": "x\udc80y", "e": "\ud83d\ude00\n", "last": 7})");
  EXPECT_TRUE(std::isnan(value["a"].number().value_or(0)));
  EXPECT_EQ(value["b"].number(), -INFINITY);
  EXPECT_EQ(value["c"].integer(), std::nullopt);
  EXPECT_EQ(value["d"].string(), "x\uFFFDy");
  EXPECT_EQ(value["e"].string(), "😀\n");
  EXPECT_EQ(value["last"].integer(), 7);
}

TEST(Json, RepairsStrayBytesAndRawTabs) {
  EXPECT_EQ(parsed("{\"a\": \"x\xff\ty\"}")["a"].string(), "x\uFFFD\ty");
}

TEST(Json, RefusesEveryTruncation) {
  const std::string text = R"({"a": {"b": [1, 2, {"c": "d"}]}, "e": {"f": null}})";
  for (std::size_t size = 0; size < text.size(); ++size) {
    EXPECT_FALSE(JsonValue::parse(text.substr(0, size))) << size;
  }
  EXPECT_TRUE(JsonValue::parse(text));
}

TEST(Json, RefusesEndlessNesting) {
  EXPECT_FALSE(JsonValue::parse(std::string(100000, '[') + std::string(100000, ']')));
}

TEST(Json, WritesStrictJsonFromAnyBytes) {
  JsonWriter json;
  json.object([&] {
    json.field("text", "a\"\\\n\x1b\xff é");
    json.field("nan", std::nan(""));
    json.field("none", std::optional<int>());
    json.field("list", std::vector{1, 2});
    json.field("flag", true);
  });
  EXPECT_EQ(json.take(),
            "{\"text\":\"a\\\"\\\\\\n\\u001b\uFFFD é\",\"nan\":null,\"none\":null,\"list\":[1,2],"
            "\"flag\":true}");
}

}  // namespace
}  // namespace compilescope
