// Chooses the sizes at which a program is checked: those at which rewrites tend to go wrong.
#pragma once

#include <numeric>
#include <unordered_set>

#include "dimguard/verify/impl/size_search.hpp"
#include "dimguard/verify/report.hpp"

namespace dimguard::detail::checking {

inline bool is_smaller(const Ints& a, const Ints& b) {
  const auto total = [](const Ints& sizes) { return std::accumulate(sizes.begin(), sizes.end(), std::int64_t{0}); };
  return total(a) != total(b) ? total(a) < total(b) : a < b;
}

class SizeChoice {
 public:
  /// `other` is a program whose ranges and guards are kept too, and whose formulas are covered too.
  SizeChoice(const ProgramState& state, const CheckOptions& options, const ProgramState* other = nullptr)
      : search_(state), is_open_(options.sizes.empty() && options.inputs.empty()) {
    if (other != nullptr) search_.obey(*other);
    constexpr std::int64_t distinct[] = {2, 3, 5, 4, 7, 6};
    Ints start(search_.dimensions().size());
    for (std::size_t i = 0; i < start.size(); ++i) start[i] = distinct[i % std::size(distinct)];
    for (const NamedSizes& given : options.sizes) add_given(given, start);
    if (!is_open_) return;
    const std::optional<Ints> ordinary = search_.solve(start);
    if (!ordinary) return;
    for_each_value(state, [&](const ValueData& value) { note_shape(value.type.shape); });
    most_elements_ = std::max(most_elements_, 8 * largest_tensor(*ordinary));
    chosen_.push_back(*ordinary);
    add_standard(*ordinary);
    for (const ProgramState* each : {&state, other}) {
      if (each != nullptr) for_each_value(*each, [&](const ValueData& value) { cover(value); });
    }
  }

  const SizeSearch& search() const { return search_; }
  /// Distinct, with ordinary sizes first. `cover` only appends.
  const std::vector<Ints>& chosen() const { return chosen_; }
  /// How many sides of formulas were left out because they need very large tensors, or are too many.
  std::size_t left_out() const { return left_out_; }

  /// Adds sizes, unless the user chose them, until every side of every case in the value's formulas is taken.
  void cover(const ValueData& value) {
    if (!is_open_ || chosen_.empty()) return;
    Dims pending = value.elements ? value.elements->values : Dims();
    if (value.type.shape.ranked()) pending.insert(pending.end(), value.type.shape.begin(), value.type.shape.end());
    while (!pending.empty()) {
      const Dim dim = pending.back();
      pending.pop_back();
      if (constant(dim) || !covered_.insert(dim).second) continue;
      const Syntax top = syntax_of(dim);
      pending.insert(pending.end(), top.operands.begin(), top.operands.end());
      for (const SizeGoals& side : sides_of(top)) reach(side);
    }
  }

  /// Adds sizes, unless the user chose them, at which each of the value's axes in turn is longer than `length`.
  void cover_beyond(Value value, std::int64_t length) {
    if (!is_open_ || chosen_.empty() || !value.shape().ranked()) return;
    for (const Dim size : value.shape()) {
      if (constant(size) || !is_exact(size) || !spanned_.emplace(to_string(size), length).second) continue;
      reach({{length + 1, SizeGoal::Less, size}});
    }
  }

  /// For sizes at which the program fails although inference knows no reason, as it knows none inside a branch. Doubles
  /// one dimension, or all but the first, until `runs` accepts the sizes; failing that, it also makes the others equal,
  /// as two unnamed batch sizes must be. Unless it may `search`, it only tries what has worked before.
  std::optional<Ints> grow(const Ints& sizes, const std::function<bool(const Ints&)>& runs, bool search) {
    const std::vector<std::size_t>& free = search_.free();
    if (!is_open_ || free.empty()) return std::nullopt;
    const auto grown = [&](const Growth& growth, bool keeps_differences) -> std::optional<Ints> {
      Ints larger = sizes;
      if (growth.ties_others) {
        const std::int64_t common = sizes[free[free[0] == growth.dimensions[0] ? 1 : 0]];
        for (const std::size_t i : free) larger = search_.with(larger, i, common);
      }
      for (const std::size_t i : growth.dimensions)
        larger = search_.with(larger, i, growth.size + (keeps_differences ? sizes[i] : 0));
      if (!search_.admits(larger) || largest_tensor(larger) > most_elements_ / 4 || !runs(larger)) return std::nullopt;
      return larger;
    };
    for (const Growth& known : growths_) {
      for (const bool keeps_differences : {true, false}) {
        if (std::optional<Ints> found = grown(known, keeps_differences)) return found;
      }
    }
    if (!search || failed_growths_ >= 3) return std::nullopt;
    std::vector<std::vector<std::size_t>> groups;
    for (std::size_t i = 0; i < std::min<std::size_t>(free.size(), 6); ++i) groups.push_back({free[i]});
    if (free.size() > 2) groups.emplace_back(free.begin() + 1, free.end());
    for (const bool ties_others : {false, true}) {
      for (std::int64_t size = 8; size <= 16384; size *= 2) {
        for (const std::vector<std::size_t>& group : groups) {
          if (ties_others && free.size() < group.size() + 2) continue;
          const Growth growth{group, size, ties_others};
          std::optional<Ints> found = grown(growth, false);
          if (!found) continue;
          growths_.push_back(growth);
          return found;
        }
      }
    }
    ++failed_growths_;
    return std::nullopt;
  }

  /// For sizes at which the program fails although its known conditions hold: a mask may have to be as long as past and
  /// new tokens together, which only a Gather's indices show. Sets one dimension to the sum of two others, or to
  /// another, until `runs` accepts the sizes. A mend that worked is tried first the next time.
  std::optional<Ints> mend(const Ints& sizes, const std::function<bool(const Ints&)>& runs) {
    if (!is_open_) return std::nullopt;
    if (mends_.empty()) list_mends();
    for (auto each = mends_.begin(); each != mends_.end(); ++each) {
      const std::int64_t size = sizes[each->first] + (each->second ? sizes[*each->second] : 0);
      Ints mended = search_.with(sizes, each->dimension, size);
      if (mended == sizes || !search_.admits(mended) || largest_tensor(mended) > most_elements_) continue;
      if (!each->has_worked && failed_mends_ >= 96) break;
      if (!runs(mended)) {
        ++failed_mends_;
        continue;
      }
      each->has_worked = true;
      std::rotate(mends_.begin(), each, each + 1);
      return mended;
    }
    return std::nullopt;
  }

  NamedSizes named(const Ints& sizes) const {
    NamedSizes all;
    for (std::size_t i = 0; i < sizes.size(); ++i) all.push_back({search_.dimensions()[i].stated.name, sizes[i]});
    return all;
  }

  /// The sizes that arranged inputs have.
  Ints sizes_of(const GraphData& graph, const Data& inputs) const {
    const std::vector<DimensionState>& dimensions = search_.dimensions();
    Ints sizes(dimensions.size());
    for (std::size_t i = 0; i < dimensions.size(); ++i) {
      const auto input = std::find(graph.inputs.begin(), graph.inputs.end(), dimensions[i].input);
      if (input == graph.inputs.end()) continue;
      Datum datum = inputs[static_cast<std::size_t>(input - graph.inputs.begin())];
      if (!datum && (*input)->initializer) datum = *(*input)->initializer;
      if (datum.is_tensor() && dimensions[i].axis < datum.tensor().rank()) {
        sizes[i] = datum.tensor().sizes()[dimensions[i].axis];
      }
    }
    for (std::size_t i = 0; i < dimensions.size(); ++i) {
      if (dimensions[i].input != nullptr) continue;
      sizes[i] = search_.value(dimensions[i].derivation.value_or(dimensions[i].size), sizes).value_or(0);
    }
    return sizes;
  }

 private:
  struct Growth {
    std::vector<std::size_t> dimensions;
    std::int64_t size;
    bool ties_others;
  };

  struct Mend {
    std::size_t dimension;
    std::size_t first;
    std::optional<std::size_t> second{};
    bool has_worked = false;
  };

  void list_mends() {
    const std::span<const std::size_t> free =
        std::span(search_.free()).first(std::min<std::size_t>(search_.free().size(), 8));
    std::vector<Mend> copies;
    for (const std::size_t dimension : free) {
      for (const std::size_t first : free) {
        if (first == dimension) continue;
        copies.push_back({dimension, first});
        for (const std::size_t second : free) {
          if (second > first && second != dimension) mends_.push_back({dimension, first, second});
        }
      }
    }
    mends_.insert(mends_.end(), copies.begin(), copies.end());
  }

  template <class Visit>
  static void for_each_value(const ProgramState& state, const Visit& visit) {
    for (const ValueData* input : state.model.main->inputs) visit(*input);
    for_each_node(*state.model.main, [&](const NodeData& node) {
      for (const ValueData* output : node.outputs) {
        if (output != nullptr) visit(*output);
      }
    });
  }

  static std::vector<SizeGoals> orders_of(Dim a, Dim b) {
    return {{{a, SizeGoal::Less, b}}, {{b, SizeGoal::Less, a}}, {{a, SizeGoal::Equal, b}}};
  }

  static std::vector<SizeGoals> sides_of(const Syntax& top) {
    if (top.operands.size() < 2) return {};
    const Dim a = top.operands[0];
    const Dim b = top.operands[1];
    switch (top.kind) {
      case Syntax::Add:
      case Syntax::Subtract:
      case Syntax::Multiply:
      case Syntax::And:
      case Syntax::Or:
        return {};
      case Syntax::Select:
        return {{{a, SizeGoal::Equal, 0}}, {{a, SizeGoal::Unequal, 0}}};
      case Syntax::FloorDivide:
      case Syntax::Remainder:
        return {{{a, SizeGoal::Divisible, b}, {0, SizeGoal::Less, a}}, {{a, SizeGoal::Indivisible, b}}};
      case Syntax::Broadcast:
        return {{{a, SizeGoal::Equal, 1}, {1, SizeGoal::Less, b}},
                {{b, SizeGoal::Equal, 1}, {1, SizeGoal::Less, a}},
                {{a, SizeGoal::Equal, b}, {1, SizeGoal::Less, a}}};
      default:
        return orders_of(a, b);
    }
  }

  void note_shape(const Shape& shape) {
    const auto is_same = [&](const Shape& seen) { return identical(seen, shape); };
    if (shape.ranked() && shapes_.size() < 256 && std::none_of(shapes_.begin(), shapes_.end(), is_same)) {
      shapes_.push_back(shape);
    }
  }

  double largest_tensor(const Ints& sizes) const {
    double largest = 0;
    for (const Shape& shape : shapes_) {
      double count = 1;
      for (const Dim dim : shape) count *= static_cast<double>(search_.value(dim, sizes).value_or(1));
      largest = std::max(largest, count);
    }
    return largest;
  }

  bool add(const std::optional<Ints>& sizes) {
    if (!sizes || chosen_.size() >= 128 || largest_tensor(*sizes) > most_elements_) return false;
    if (std::find(chosen_.begin(), chosen_.end(), *sizes) == chosen_.end()) chosen_.push_back(*sizes);
    return true;
  }

  void add_given(const NamedSizes& given, const Ints& start) {
    std::vector<std::string> names;
    for (const DimensionState& dimension : search_.dimensions()) names.push_back(dimension.stated.name);
    SizeGoals goals;
    for (const NamedSize& size : given) {
      const auto found = std::find(names.begin(), names.end(), size.name);
      if (found == names.end()) {
        throw UsageError(concat("no input has a dimension ", quote(size.name), suggestion(size.name, names)));
      }
      goals.push_back(
          {search_.dimensions()[static_cast<std::size_t>(found - names.begin())].symbol, SizeGoal::Equal, size.size});
    }
    const std::optional<Ints> sizes = search_.solve(start, goals);
    if (!sizes) throw UsageError(concat("found no sizes with ", join(given), " at which the model can run"));
    if (std::find(chosen_.begin(), chosen_.end(), *sizes) == chosen_.end()) chosen_.push_back(*sizes);
  }

  /// A side that is taken only where the tensors are empty has shown nothing, so such sizes are no witness.
  void reach(const SizeGoals& goals) {
    const auto is_witness = [&](const Ints& sizes) {
      return std::find(sizes.begin(), sizes.end(), 0) == sizes.end() && search_.holds(goals, sizes);
    };
    if (std::any_of(chosen_.begin(), chosen_.end(), is_witness)) return;
    const Ints ordinary = chosen_.front();
    std::optional<Ints> sizes = search_.solve(ordinary, goals);
    if (!sizes || add(sizes)) return;
    if (!add(search_.solve(Ints(ordinary.size(), 1), goals))) ++left_out_;
  }

  void add_standard(const Ints& ordinary) {
    const std::vector<std::size_t>& free = search_.free();
    const auto symbol = [&](std::size_t i) { return search_.dimensions()[i].symbol; };
    for (const std::int64_t size : {1, 0}) {
      add(search_.solve(Ints(ordinary.size(), size)));
      for (const std::size_t i : free) {
        const Ints start = search_.with(ordinary, i, size);
        if (!add(search_.solve(start, {{symbol(i), SizeGoal::Equal, size}}))) add(search_.solve(start));
      }
    }
    if (free.empty()) return;
    Ints larger = ordinary;
    for (const std::size_t i : free) larger[i] = 2 * larger[i] + 1;
    larger[free.front()] = free.size() == 1 ? larger[free.front()] + 4 : ordinary[free.front()] + 1;
    add(search_.solve(larger));
    add(search_.solve(Ints(ordinary.size(), 3)));
    // Among many dimensions, only neighbours are paired.
    for (std::size_t a = 0; a < free.size(); ++a) {
      for (std::size_t b = a + 1; b < std::min(free.size(), a + (free.size() > 6 ? 2 : 6)); ++b) {
        for (const SizeGoals& order : orders_of(symbol(free[a]), symbol(free[b]))) {
          SizeGoals past_one = order;
          for (const std::size_t i : {free[a], free[b]}) past_one.push_back({1, SizeGoal::Less, symbol(i)});
          reach(past_one);
          reach(order);
        }
      }
    }
  }

  SizeSearch search_;
  bool is_open_;
  std::vector<Ints> chosen_;
  std::vector<Shape> shapes_;
  double most_elements_ = 4e6;
  std::size_t left_out_ = 0;
  std::vector<Mend> mends_;
  std::size_t failed_mends_ = 0;
  std::vector<Growth> growths_;
  std::size_t failed_growths_ = 0;
  std::set<std::pair<std::string, std::int64_t>> spanned_;
  std::unordered_set<Dim, DimHash, DimIdentical> covered_;
};

}  // namespace dimguard::detail::checking
