#include "dimguard/ir/tensor.hpp"

#include <doctest/doctest.h>

#include <array>
#include <cmath>
#include <limits>

#include "dimguard/ir/impl/number_format.hpp"
#include "dimguard/support/error.hpp"

namespace dg = dimguard;
using dg::Tensor;
using dg::detail::decode_double;
using dg::detail::encode_double;
using E = dg::ElementType;

namespace {

constexpr double infinite = std::numeric_limits<double>::infinity();
constexpr E small_floats[] = {E::Float16,    E::BFloat16,       E::Float8E4M3FN, E::Float8E4M3FNUZ,
                              E::Float8E5M2, E::Float8E5M2FNUZ, E::Float4E2M1};

}  // namespace

TEST_CASE("every small float encodes to its own pattern, and ties go to the even one") {
  for (const E type : small_floats) {
    CAPTURE(to_string(type));
    const std::uint64_t patterns = std::uint64_t{1} << bit_width(type);
    int wrong = 0;
    for (std::uint64_t bits = 0; bits < patterns; ++bits) {
      const double number = decode_double(type, bits);
      if (std::isnan(number)) continue;
      if (encode_double(type, number, {.saturate = false}) != bits) ++wrong;
      const double next = bits + 1 < patterns / 2 ? decode_double(type, bits + 1) : infinite;
      if (!std::isfinite(next)) continue;
      const double tie = (number + next) / 2;
      if (encode_double(type, tie) != bits + bits % 2) ++wrong;
      if (encode_double(type, std::nextafter(tie, 0.0)) != bits) ++wrong;
      if (encode_double(type, std::nextafter(tie, infinite)) != bits + 1) ++wrong;
    }
    CHECK(wrong == 0);
  }
}

TEST_CASE("small floats have the ranges of the spec, and overflow as Cast says") {
  struct Row {
    E type;
    double smallest, saturated;
    std::uint64_t unsaturated, minus_zero;
  };
  const Row rows[] = {
      {E::Float16, 0x1p-24, infinite, 0x7C00, 0x8000},
      {E::BFloat16, 0x1p-133, infinite, 0x7F80, 0x8000},
      {E::Float8E4M3FN, 0x1p-9, 448, 0x7F, 0x80},
      {E::Float8E4M3FNUZ, 0x1p-10, 240, 0x80, 0},
      {E::Float8E5M2, 0x1p-16, 57344, 0x7C, 0x80},
      {E::Float8E5M2FNUZ, 0x1p-17, 57344, 0x80, 0},
      {E::Float4E2M1, 0.5, 6, 0x7, 0x8},
  };
  for (const Row& row : rows) {
    CAPTURE(to_string(row.type));
    CHECK(decode_double(row.type, 1) == row.smallest);
    CHECK(decode_double(row.type, encode_double(row.type, 1e300)) == row.saturated);
    CHECK(decode_double(row.type, encode_double(row.type, -infinite)) == -row.saturated);
    CHECK(encode_double(row.type, infinite, {.saturate = false}) == row.unsaturated);
    CHECK(encode_double(row.type, -0.0) == row.minus_zero);
    CHECK(std::isnan(decode_double(row.type, encode_double(row.type, std::nan("")))) == (row.type != E::Float4E2M1));
  }
}

TEST_CASE("powers of two round as asked") {
  using enum dg::detail::PowerRounding;
  CHECK(encode_double(E::Float8E8M0, 1) == 127);
  CHECK(encode_double(E::Float8E8M0, 1.1) == 128);
  CHECK(encode_double(E::Float8E8M0, 1.9, {.rounding = Down}) == 127);
  CHECK(encode_double(E::Float8E8M0, 1.4, {.rounding = Nearest}) == 127);
  CHECK(encode_double(E::Float8E8M0, 1.5, {.rounding = Nearest}) == 128);
  CHECK(encode_double(E::Float8E8M0, 0) == 0);
  CHECK(encode_double(E::Float8E8M0, infinite) == 254);
  CHECK(encode_double(E::Float8E8M0, 0, {.saturate = false}) == 255);
  CHECK(decode_double(E::Float8E8M0, 0) == 0x1p-127);
}

TEST_CASE("numbers convert as Cast does") {
  const dg::Ints integers{200, -1, 8};
  CHECK(to_string(Tensor::from_integers(E::Int8, {3}, integers)) == "int8[3] {-56, -1, 8}");
  CHECK(to_string(Tensor::from_integers(E::Int4, {3}, integers)) == "int4[3] {-8, -1, -8}");
  CHECK(to_string(Tensor::from_integers(E::UInt2, {3}, integers)) == "uint2[3] {0, 3, 0}");
  const std::vector<double> reals{-1.9, 0.5, 1e300};
  CHECK(Tensor::from_doubles(E::Int64, {3}, reals).to_integers() == dg::Ints{-1, 0, INT64_MAX});
  CHECK(Tensor::from_doubles(E::Bool, {3}, reals).to_integers() == dg::Ints{1, 1, 1});
  CHECK(Tensor::scalar<std::uint64_t>(UINT64_MAX).double_at(0) == 0x1p64);
}

TEST_CASE("a tensor checks its sizes and its use") {
  CHECK_THROWS_AS(Tensor(E::Float, {-1}), dg::ModelError);
  CHECK_THROWS_AS(Tensor(E::Float, {INT64_MAX, 2}), dg::LimitError);
  CHECK_THROWS_AS(Tensor::of<float>({2}, {1}), dg::UsageError);
  CHECK_THROWS_AS(Tensor::scalar(1.0F).data<double>(), dg::UsageError);
  CHECK_THROWS_AS(Tensor::scalar(1.0F).double_at(1), dg::ModelError);
  CHECK_THROWS_AS(Tensor::scalar(1.0F).reshaped({2}), dg::UsageError);
  CHECK(Tensor(E::String, {0, 2}).data<std::string>().empty());
}

TEST_CASE("borrowed bytes are read at any alignment, and never written") {
  alignas(4) const std::array<std::byte, 5> bytes{std::byte{0}, std::byte{7}};
  Tensor tensor = Tensor::borrow(E::Int32, {}, std::span(bytes).subspan(1), nullptr);
  CHECK(tensor.integer_at(0) == 7);
  CHECK_THROWS_AS(tensor.data<std::int32_t>(), dg::UsageError);
  CHECK_THROWS_AS(tensor.mutable_bytes(), dg::UsageError);
  CHECK(tensor.aligned().data<std::int32_t>()[0] == 7);
}

TEST_CASE("identical compares bits, but not padding") {
  CHECK_FALSE(identical(Tensor::scalar(0.0F), Tensor::scalar(-0.0F)));
  CHECK(identical(Tensor::scalar(std::nanf("")), Tensor::scalar(std::nanf(""))));
  CHECK_FALSE(identical(Tensor::scalar(1), Tensor::scalar(1).reshaped({1})));
  const std::array<std::byte, 3> bytes{std::byte{0x01}, std::byte{0xF1}, std::byte{0x02}};
  const auto nibble = [&](std::size_t i) {
    return Tensor::borrow(E::UInt4, {1}, std::span(bytes).subspan(i, 1), nullptr);
  };
  CHECK(identical(nibble(0), nibble(1)));
  CHECK(dg::detail::hash(nibble(0)) == dg::detail::hash(nibble(1)));
  CHECK_FALSE(identical(nibble(0), nibble(2)));
}
