#include "dimguard/support/impl/read_number.hpp"

#include <doctest/doctest.h>

namespace read_number_test {

TEST_CASE("a float is read by the rules of from_chars") {
  struct Row {
    std::string_view text;
    std::ptrdiff_t length;
    float number;  // 7 if it is left alone
    std::errc error{};
  };
  constexpr std::errc invalid = std::errc::invalid_argument;
  constexpr std::errc out_of_range = std::errc::result_out_of_range;
  for (const Row& row : {Row{"-1.5e1,", 6, -15},
                         {"1e", 1, 1},
                         {"0x10", 1, 0},
                         {"1e-45", 5, 1e-45F},
                         {"inf", 3, INFINITY},
                         {std::string_view("123", 2), 2, 12},
                         {"", 0, 7, invalid},
                         {" 1", 0, 7, invalid},
                         {"+1", 0, 7, invalid},
                         {"1e39", 4, 7, out_of_range},
                         {"1e-50", 5, 7, out_of_range}}) {
    INFO(std::string(row.text));
    float number = 7;
    const auto [end, error] = dimguard::detail::read_number(row.text, number);
    CHECK(end - row.text.data() == row.length);
    CHECK(error == row.error);
    CHECK(number == row.number);
  }
}

}  // namespace read_number_test
