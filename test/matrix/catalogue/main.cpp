// The built-in catalogue as a program. It takes the options of `dimguard matrix`; or `--spellings`, to check that
// `trace<PerDimension<Guards>>` gives the same models as `trace<Guards>`.
#include <algorithm>
#include <array>
#include <iostream>

#include "catalogue.hpp"
#include "dimguard/cli/matrix_main.hpp"
#include "dimguard/program/save.hpp"

namespace catalogue {

constexpr std::array<Int, 5> checked_sizes{0, 1, 2, 5, 7};

Sweep over_n(const std::vector<Int>& examples) {
  Sweep sweep;
  for (const Int n : examples) sweep.examples.push_back({n});
  for (const Int n : checked_sizes) sweep.validation.push_back({n});
  return sweep;
}

Sweep over_n_and_m(std::vector<Point> examples, bool (*is_defined)(Point)) {
  Sweep sweep{std::move(examples), {}};
  for (const Int n : checked_sizes) {
    for (const Int m : checked_sizes) {
      if (is_defined == nullptr || is_defined({n, m})) sweep.validation.push_back({n, m});
    }
  }
  return sweep;
}

dg::Tensor Draw::numbers(const dg::Ints& sizes, dg::ElementType type) {
  const auto next = [&](Index /*index*/) {
    state = (state * 1664525U) + 1013904223U;
    return (static_cast<double>((state >> 16U) % 17U) / 4) - 2;
  };
  return tabulate(sizes, next, type);
}

double View::operator()(Int i, Int j, Int k, Int l) const {
  const std::array index{i, j, k, l};
  Int place = 0;
  for (std::size_t axis = 0; axis < sizes_.size(); ++axis) {
    if (index.at(axis) < 0 || index[axis] >= sizes_[axis]) throw std::out_of_range("an index is out of range");
    place = (place * sizes_[axis]) + index[axis];
  }
  return elements_[static_cast<std::size_t>(place)];
}

std::vector<Index> indices_of(const dg::Ints& sizes) {
  dg::Ints padded = sizes;
  padded.resize(4, 1);
  std::vector<Index> all;
  for (Int i = 0; i < padded[0]; ++i) {
    for (Int j = 0; j < padded[1]; ++j) {
      for (Int k = 0; k < padded[2]; ++k) {
        for (Int l = 0; l < padded[3]; ++l) all.push_back({i, j, k, l});
      }
    }
  }
  return all;
}

dg::Tensor scaled(const View& x, double factor, double offset) {
  return tabulate(x.sizes(), [&](Index at) { return (factor * x(at.i, at.j, at.k, at.l)) + offset; });
}

dg::CaseData data_of(const Reference& reference) {
  dg::CaseData data;
  Draw draw;
  const auto inputs_at = [&](Point point) {
    static_cast<Point&>(draw) = point;
    return reference.inputs(draw);
  };
  std::vector<Point> checked = reference.sweep.validation;
  for (const Point point : reference.sweep.examples) {
    data.examples.push_back(inputs_at(point));
    const auto is_here = [&](Point other) { return other.n == point.n && other.m == point.m; };
    if (std::none_of(checked.begin(), checked.end(), is_here)) checked.push_back(point);
  }
  for (const Point point : checked) data.validation.push_back(inputs_at(point));
  data.expected = [expected = reference.expected](const Data& inputs) {
    Views views;
    for (const dg::Datum& input : inputs) views.emplace_back(input.tensor());
    return expected(views);
  };
  return data;
}

void expect_same_model(const std::string& name, const dg::AnyProgram& released, const dg::AnyProgram& with_formulas) {
  if (dg::to_bytes(released) != dg::to_bytes(with_formulas)) throw dg::Error(name + ": the models differ");
}

std::vector<std::function<void()>>& spelling_checks() {
  static std::vector<std::function<void()>> checks;
  return checks;
}

namespace {

int check_spellings() {
  std::size_t failed = 0;
  for (const auto& check : spelling_checks()) {
    try {
      check();
    } catch (const dg::Error& error) {
      std::cout << error.what() << '\n';
      ++failed;
    }
  }
  std::cout << spelling_checks().size() << " cases, " << failed << " faults\n";
  return failed == 0 ? 0 : 1;
}

}  // namespace
}  // namespace catalogue

int main(int argc, char** argv) {
  catalogue::Cases cases;
  catalogue::add_leak_cases(cases);
  catalogue::add_family_cases(cases);
  if (argc == 2 && std::string_view(argv[1]) == "--spellings") return catalogue::check_spellings();
  return dimguard::matrix_main(argc, argv, cases);
}
