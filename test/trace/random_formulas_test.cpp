// The compiler generates 500 expressions and works out their types. The run-time algebra must agree with each.
#include "dimguard/sizes.hpp"
#include "dimguard/symbolic/formula.hpp"
#include "dimguard/trace/all.hpp"
#include "programs.hpp"

namespace random_formulas {

namespace normal = dg::detail::normal;
using dg::detail::Relation;
using dg::detail::Verdict;
using Int = std::int64_t;

using N = dg::Dynamic<"n">;
using M = dg::Dynamic<"m">;
using P = dg::Dynamic<"p", 1>;
using J = dg::Auto<"j", 0, 3>;

/// Writes the expression of one seed.
class Generator {
 public:
  constexpr explicit Generator(std::uint64_t seed) : state_(seed * 0x9E37'79B9'7F4A'7C15) { operation(3); }

  normal::Text text;

 private:
  constexpr Int below(std::uint64_t count) {
    state_ = (state_ * 6364136223846793005) + 1442695040888963407;
    return static_cast<Int>((state_ >> 33U) % count);
  }

  constexpr void operand(int depth) {
    if (depth > 0 && below(4) > 0) return operation(depth);
    const Int choice = below(6);
    choice < 5 ? text << std::string_view(&"nnmpj"[choice], 1) : text << below(10);
  }

  constexpr void operation(int depth) {
    constexpr std::string_view signs[]{" + ", " + ",  " + ",  " + ",  " - ", " - ",
                                       " * ", " // ", " // ", " // ", " % ", " * "};
    const Int choice = below(13);
    text << (choice < 12 ? "(" : below(2) == 0 ? "min(" : "max(");
    operand(depth - 1);
    text << (choice < 12 ? signs[choice] : ", ");
    if (choice < 7 || choice == 12) {
      operand(depth - 1);
    } else {
      text << (below(10) == 0 ? "-" : "") << 2 + below(7);
    }
    text << ")";
  }

  std::uint64_t state_;
};

template <std::size_t Seed>
constexpr normal::Text text_of = Generator(Seed + 1).text;

template <std::size_t Seed>
using Generated = dg::Formula<normal::fixed_string<text_of<Seed>.size>(text_of<Seed>.view()), N, M, P, J>;

struct Expression {
  const char* text;
  const normal::Operand* type;  ///< what the compiler made of it
  bool is_normal;

  std::string normal_form() const { return type->text != nullptr ? type->text : std::to_string(type->number); }
};

template <std::size_t... Seed>
std::vector<Expression> generate(std::index_sequence<Seed...> /*seeds*/) {
  return {{text_of<Seed>.chars, &normal::operand<Generated<Seed>>, dg::detail::has_formula<Generated<Seed>>}...};
}

const std::vector<Expression>& expressions() {
  static const std::vector<Expression> all = generate(std::make_index_sequence<500>{});
  return all;
}

using Context = dg::SizeContext<dg::PerDimension<dg::Oblivious, N, M, P, J>>;

/// The values at many declared sizes. A value that overflows is missing.
std::vector<std::optional<Int>> values_of(dg::Dim size) {
  std::vector<std::optional<Int>> values;
  const auto add = [&](Int n, Int m, Int p, Int j) {
    values.push_back(dg::evaluate(size, {{"n", n}, {"m", m}, {"p", p + 1}, {"j", std::min<Int>(j, 3)}}));
  };
  for (Int i = 0; i < 48; ++i) add(i % 12, i / 4 % 9, i / 2 % 7, i / 3 % 4);
  for (const Int far : {Int{0}, Int{2}, Int{1009}, Int{1} << 40}) {
    for (int which = 0; which < 4; ++which) {
      add(which == 0 ? far : 1, which == 1 ? far : 1, which == 2 ? far : 1, which == 3 ? far : 1);
    }
  }
  return values;
}

TEST_CASE("the normal form in a type has the expression's value, and the prover finds them equal") {
  Context sizes;
  int normal_forms = 0;
  for (const Expression& each : expressions()) {
    if (!each.is_normal) continue;
    ++normal_forms;
    INFO(std::string(each.text), " is ", each.normal_form());
    const dg::Dim written = sizes.parse_dim(each.text);
    const dg::Dim found = sizes.parse_dim(each.normal_form());
    const auto expected = values_of(written);
    const auto values = values_of(found);
    CHECK(
        std::equal(values.begin(), values.end(), expected.begin(), [](auto a, auto b) { return !a || !b || a == b; }));
    CHECK(sizes.proven(written == found));
    CHECK(normal::normalize(*each.type).text.view() == each.normal_form());
  }
  CHECK(normal_forms >= 400);
}

TEST_CASE("the tracer accepts a product over two sizes that the types find equal, and each as the other's type") {
  for (const Expression& each : expressions()) {
    if (!each.is_normal) continue;
    INFO(std::string(each.text), " is ", each.normal_form());
    const std::string count = "max(" + each.normal_form() + ", 0)";
    const auto product = [&](const auto& x) {
      using namespace dg::detail;
      const AnySize size = size_of(handle_of(x), 0);
      const auto counted = [&](const std::string& text) {
        return dg::arange<float>(TraceAccess::make<dg::Size<dg::Computed<dg::Hint::Dynamic>>>(
            AnySize{size.trace->builder().dim(text), size.trace}));
      };
      const auto written = counted(each.text);
      with_claims(Here::current(), handle_of(written), dg::ElementType::Float, {{.name = count.c_str()}});
      return dg::matmul(written, counted(each.normal_form()));
    };
    CHECK(programs::message_of<dg::Error>(
              [&] { dg::trace<dg::Oblivious>(product, dg::input<float, N, M, P, J>("x")); }) == "");
  }
}

TEST_CASE("the compiler rejects only a relation that fails at some declared size, and proves only what holds at all") {
  Context sizes;
  std::vector<Expression> all{{"0", &normal::operand<dg::Static<0>>, true},
                              {"8", &normal::operand<dg::Static<8>>, true},
                              {"n", &normal::operand<N>, true}};
  all.insert(all.end(), expressions().begin(), expressions().end());
  std::vector<std::vector<std::optional<Int>>> values;
  values.reserve(all.size());
  for (const Expression& each : all) values.push_back(values_of(sizes.parse_dim(each.text)));

  std::array<int, 5> verdicts{};
  const auto check_pair = [&](Relation relation, std::size_t first, std::size_t second) {
    bool may_hold_always = true;
    bool holds_somewhere = false;
    bool overflows = false;
    for (std::size_t i = 0; i < values[first].size(); ++i) {
      const std::optional<Int> a = values[first][i];
      const std::optional<Int> b = values[second][i];
      overflows = overflows || !a || !b;
      if (!a || !b) continue;
      const bool holds =
          *a == *b ||
          (relation == Relation::AtMost ? *a < *b : relation == Relation::Broadcasts && (*a == 1 || *b == 1));
      may_hold_always = may_hold_always && holds;
      holds_somewhere = holds_somewhere || holds;
    }
    const Verdict verdict = normal::judge(relation, *all[first].type, *all[second].type);
    ++verdicts.at(static_cast<std::size_t>(verdict));
    INFO(std::string(all[first].text), " and ", std::string(all[second].text), ", relation ",
         static_cast<int>(relation));
    if (verdict == Verdict::Holds) CHECK(may_hold_always);
    if (verdict == Verdict::Fails) CHECK_FALSE(holds_somewhere);
    if (verdict == Verdict::Narrows && !overflows) CHECK_FALSE(may_hold_always);
  };
  for (std::size_t i = 3; i < all.size(); ++i) {
    for (const Relation relation : {Relation::Equal, Relation::AtMost, Relation::Broadcasts}) {
      for (const std::size_t other : {i % 3, i - 1}) {
        check_pair(relation, i, other);
        check_pair(relation, other, i);
      }
    }
  }
  for (const Verdict each : {Verdict::Holds, Verdict::Open, Verdict::Narrows, Verdict::Fails}) {
    CHECK(verdicts.at(static_cast<std::size_t>(each)) >= 100);
  }
}

}  // namespace random_formulas
