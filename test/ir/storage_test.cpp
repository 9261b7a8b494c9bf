// The containers under the IR.
#include <doctest/doctest.h>

#include <numeric>

#include "dimguard/ir/impl/model.hpp"

namespace storage_test {
using namespace dimguard::detail;

TEST_CASE("a short list keeps its items when they move out of it") {
  ShortList<int, 2> list;
  for (int count = 1; count <= 40; ++count) {
    list.push_back(count);
    REQUIRE(list.front() == 1);
    REQUIRE(list.back() == count);
    REQUIRE(std::accumulate(list.begin(), list.end(), 0) == count * (count + 1) / 2);
  }
  while (list.size() > 1) list.pop_back();
  list.push_back(7);
  CHECK(list[0] == 1);
  CHECK(list[1] == 7);
}

TEST_CASE("kept fields are any bytes, and a copy owns its own") {
  const std::string bytes("a\0b", 3);
  KeptFields original(bytes);
  const KeptFields copy = original;
  original = KeptFields("");
  CHECK(original.empty());
  CHECK(copy.encoded() == bytes);
}

TEST_CASE("values keep their addresses while the model grows, with or without reserved room") {
  Model model;
  std::vector<const ValueData*> values;
  for (std::size_t i = 0; i < 3000; ++i) {
    if (i == 10 || i == 500) model.reserve(1000);
    values.push_back(&model.new_value(std::to_string(i)));
  }
  std::size_t intact = 0;
  for (std::size_t i = 0; i < values.size(); ++i)
    intact += values[i]->id == i && values[i]->name == std::to_string(i) ? 1 : 0;
  CHECK(intact == model.value_ids());
}

}  // namespace storage_test
