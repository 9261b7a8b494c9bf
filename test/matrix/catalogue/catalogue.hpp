// What the catalogue's entries are written with. Expected values come from plain loops over `View`s.
#pragma once

#include <cmath>

#include "dimguard/matrix/traced.hpp"
#include "dimguard/trace/all.hpp"

namespace catalogue {

namespace dg = dimguard;
using dg::Data;
using Cases = std::vector<dg::MatrixCase>;
using Int = std::int64_t;

using N = dg::Dynamic<"n">;
using M = dg::Dynamic<"m">;
template <Int Number>
using S = dg::Static<Number>;

/// The sizes of `N` and `M`.
struct Point {
  Int n = 0;
  Int m = 0;
};

/// Where a case is exported from, and where else it is checked.
struct Sweep {
  std::vector<Point> examples;
  std::vector<Point> validation;
};

/// `n` is 0, 1, 2, 5 and 7.
Sweep over_n(const std::vector<Int>& examples = {0, 1, 6});
/// All pairs of those sizes at which the program is defined.
Sweep over_n_and_m(std::vector<Point> examples = {{0, 0}, {1, 1}, {6, 6}}, bool (*is_defined)(Point) = nullptr);

/// Makes the inputs at one point.
struct Draw : Point {
  /// Multiples of 1/4 from -2 to 2, which every floating-point type holds exactly.
  dg::Tensor numbers(const dg::Ints& sizes, dg::ElementType type = dg::ElementType::Float);

  std::uint32_t state = 0;
};

class View {
 public:
  explicit View(const dg::Tensor& tensor) : sizes_(tensor.sizes()), elements_(tensor.to_doubles()) {}

  const dg::Ints& sizes() const { return sizes_; }
  Int size(std::size_t axis) const { return sizes_.at(axis); }
  /// Indices past the rank are ignored. Throws if one is out of range.
  double operator()(Int i = 0, Int j = 0, Int k = 0, Int l = 0) const;

 private:
  dg::Ints sizes_;
  std::vector<double> elements_;
};
using Views = std::vector<View>;

struct Index {
  Int i, j, k, l;
};
/// In row-major order.
std::vector<Index> indices_of(const dg::Ints& sizes);

/// The tensor that has `element(index)` at each index.
template <class Element>
dg::Tensor tabulate(const dg::Ints& sizes, Element element, dg::ElementType type = dg::ElementType::Float) {
  std::vector<double> elements;
  for (const Index& index : indices_of(sizes)) elements.push_back(static_cast<double>(element(index)));
  return dg::Tensor::from_doubles(type, sizes, elements);
}

/// `term(0) + ... + term(count - 1)`.
template <class Term>
double total(Int count, Term term) {
  double sum = 0;
  for (Int i = 0; i < count; ++i) sum += term(i);
  return sum;
}

/// `factor * x + offset`.
dg::Tensor scaled(const View& x, double factor, double offset = 0);

struct Reference {
  Data (*inputs)(Draw&);
  Data (*expected)(const Views&);
  Sweep sweep = over_n();
};

/// The sizes of each example are also among the validation inputs, with other numbers.
dg::CaseData data_of(const Reference& reference);

/// Throws unless both are the same model.
void expect_same_model(const std::string& name, const dg::AnyProgram& released, const dg::AnyProgram& with_formulas);

/// Traces from each example under both spellings. Each hint compiles the function once more, so only the strongest that
/// it admits is tried.
template <class Function, class... Arguments>
void compare_spellings(const dg::MatrixCase& entry, const Function& function, const Arguments&... arguments) {
  constexpr dg::Hint most = dg::Admits<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>, Function> ? dg::Hint::Dynamic
                            : dg::Admits<dg::Policy<dg::Backed, dg::Hint::Auto>, Function>     ? dg::Hint::Auto
                                                                                               : dg::Hint::Static;
  using Guards = std::conditional_t<most == dg::Hint::Dynamic, dg::Oblivious, dg::Backed>;
  const auto compare = [&](const auto&... given) {
    const dg::ProgramOptions options;
    expect_same_model(entry.name, dg::trace<Guards>(options, function, given...),
                      dg::trace<dg::PerDimension<Guards>>(function, given...));
  };
  const auto samples = entry.source->samples();
  for (std::size_t i = 0; i < entry.source->example_count; ++i) {
    dg::detail::matrix::Redeclarer redeclare(most, samples[i].inputs);
    std::apply(compare, dg::detail::matrix::weakened<most>(std::tuple<Arguments...>(arguments...), redeclare));
  }
}

/// What `--spellings` runs: one for each case.
std::vector<std::function<void()>>& spelling_checks();

template <class Function, class... Arguments>
void add(Cases& cases, const char* name, const Reference& reference, const Function& function,
         const Arguments&... arguments) {
  cases.push_back(dg::traced_case(name, data_of(reference), function, arguments...));
  spelling_checks().emplace_back([=, entry = cases.back()] { compare_spellings(entry, function, arguments...); });
}

template <Int Axis, class X>
auto extent(const X& x) {
  return x.template size<Axis>();
}

// The signatures that most cases share, so that the operations on them are compiled once.
inline auto vector_n(const char* name = "x") { return dg::input<float, N>(name); }
inline auto vector_m() { return dg::input<float, M>("y"); }
inline auto rows_n(const char* name = "x") { return dg::input<float, N, S<4>>(name); }
inline auto rows_m() { return dg::input<float, M, S<4>>("y"); }
inline Data one_vector(Draw& at) { return {at.numbers({at.n})}; }
inline Data two_vectors(Draw& at) { return {at.numbers({at.n}), at.numbers({at.m})}; }
inline Data one_matrix(Draw& at) { return {at.numbers({at.n, 4})}; }
inline Data two_matrices(Draw& at) { return {at.numbers({at.n, 4}), at.numbers({at.m, 4})}; }

void add_leak_cases(Cases& cases);
void add_family_cases(Cases& cases);

}  // namespace catalogue
