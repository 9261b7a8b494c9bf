// Names in files: the table that holds them, and graphs that outgrow the cache.
#include <algorithm>
#include <random>

#include "dimguard/onnx/impl/name_index.hpp"
#include "programs.hpp"

namespace names_test {
using dg::detail::concat;
using dg::detail::proto::NameIndex;

TEST_CASE("the name index agrees with a plain list under adding, guessing and truncating") {
  std::vector<std::string> pool;
  pool.reserve(200);
  for (int i = 0; i < 200; ++i) pool.push_back(i == 0 ? "" : std::to_string(i));
  std::mt19937 random(1);
  NameIndex index;
  std::vector<std::string_view> list;
  for (int step = 0; step < 5000; ++step) {
    const std::string_view name = pool[random() % pool.size()];
    const auto place = static_cast<std::size_t>(std::find(list.begin(), list.end(), name) - list.begin());
    REQUIRE(index.find(name, random() % pool.size()) == (place < list.size() ? place : NameIndex::absent));
    REQUIRE(index.add(name) == place);
    if (place == list.size()) list.push_back(name);
    if (random() % 100 != 0) continue;
    list.resize(random() % list.size());
    index.truncate(list.size());
    index.reserve(random() % 300);
  }
}

TEST_CASE("a long chain is read in any order, and written back") {
  static constexpr int length = 25'000;
  const auto chain = [](bool sorted) {
    std::string text = concat("g (float[n] v0) => (float[n] v", length, ") {");
    for (int i = 0; i < length; ++i) {
      const int link = sorted ? i : length - 1 - i;
      text += concat("[n", link, "] v", link + 1, " = Neg(v", link, ")\n");
    }
    return dg::to_bytes(programs::make(text + '}'));
  };
  const std::string bytes = chain(true);
  CHECK((chain(false) == bytes));
  CHECK(dg::from_bytes<programs::Oblivious>(bytes).node_count() == length);
}

}  // namespace names_test
