#pragma once

#include <algorithm>
#include <unordered_map>
#include <utility>

#include "dimguard/program/emitter.hpp"
#include "dimguard/program/impl/state.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard {

/// Turns formulas into nodes. All arithmetic is on vectors of one element, so lists and scalars share it. A formula
/// always gives the same nodes, whatever was asked before, and no node is made twice.
class Emitter::SizeComputer {
 public:
  explicit SizeComputer(Emitter& emitter)
      : out_(emitter), was_computing_(std::exchange(emitter.computing_sizes_, true)) {}
  ~SizeComputer() { out_.computing_sizes_ = was_computing_; }
  SizeComputer(const SizeComputer&) = delete;
  SizeComputer& operator=(const SizeComputer&) = delete;

  Value scalar(Dim dim) {
    if (const MaybeConstant known = dimguard::constant(dim)) return out_.literal(Tensor::scalar(known.value()));
    const std::optional<Place> place = place_of(dim);
    if (place && place->is_element && place->value.shape().has_rank(0)) return as_int64(place->value);
    if (place) return make(op::Gather, {all_of(*place), scalar(place->index)});
    return squeezed(number(dim));
  }

  Value scalar_truth(Dim indicator) {
    if (dimguard::constant(indicator)) return out_.literal(Tensor::scalar(!indicator.is(0)));
    return squeezed(truth(indicator));
  }

  Value list(std::span<const Dim> dims) {
    Values parts;
    Ints numbers;
    for (std::size_t i = 0; i < dims.size();) {
      const Run run = longest_run(dims.subspan(i));
      if (run.length == 0 && dimguard::constant(dims[i])) {
        numbers.push_back(dimguard::constant(dims[i++]).value());
        continue;
      }
      if (!numbers.empty()) parts.push_back(out_.integers(std::exchange(numbers, {})));
      parts.push_back(run.length == 0 ? number(dims[i]) : axes_of(run.input, run.start, run.length));
      i += std::max<std::size_t>(run.length, 1);
    }
    if (!numbers.empty() || parts.empty()) parts.push_back(out_.integers(numbers));
    return parts.size() == 1 ? parts[0] : make(op::Concat, parts, {{"axis", 0}});
  }

 private:
  using Syntax = detail::Syntax;

  /// Where a symbol can be read: an axis of a value, or one of its elements.
  struct Place {
    Value value;
    std::size_t index;
    bool is_element;
  };
  /// Neighbouring axes of an input.
  struct Run {
    Value input{};
    std::size_t start = 0;
    std::size_t length = 0;
  };

  /// The node, or the one like it that was made earlier. If a pass has put another computation in that one's place, it
  /// is made again, since the other may be dearer.
  Value make(Op op, const Values& inputs, Attributes attributes = {}) {
    std::string key = detail::concat('n', static_cast<int>(op));
    for (const Value input : inputs) key += detail::concat(',', input.id());
    for (const Attribute& attribute : attributes) key += detail::concat(';', attribute.integer);
    const Value known = out_.shared(key);
    if (known && known.producer().op() == op && known.producer().inputs() == inputs) return known;
    return out_.share(std::move(key), out_.add(op, inputs, std::move(attributes)));
  }

  Value squeezed(Value single) { return make(op::Squeeze, {single}); }

  Value as_int64(Value value) {
    return value.element_type() == ElementType::Int64 ? value : make(op::Cast, {value}, {{"to", ElementType::Int64}});
  }

  /// The vector in which a place is an index.
  Value all_of(const Place& place) {
    if (!place.is_element) return make(op::Shape, {place.value});
    const Value elements = as_int64(place.value);
    return elements.shape().has_rank(1) ? elements : make(op::Reshape, {elements, out_.integers({-1})});
  }

  /// Never a Shape with `start` and `end`: ONNX Runtime's quantizer, among other tools, overlooks the two.
  Value axes_of(Value value, std::size_t start, std::size_t count) {
    if (value.shape().has_rank(count)) return make(op::Shape, {value});
    Ints axes(count);
    for (std::size_t i = 0; i < count; ++i) axes[i] = static_cast<std::int64_t>(start + i);
    return make(op::Gather, {make(op::Shape, {value}), out_.integers(axes)});
  }

  /// Nothing for a formula, and for a dimension that no input has.
  std::optional<Place> place_of(Dim dim) {
    const detail::Symbol* symbol = detail::as_symbol(dim);
    if (symbol == nullptr) return std::nullopt;
    if (const detail::DimensionState* dimension = out_.state().dimension(*symbol)) {
      if (dimension->input == nullptr) return std::nullopt;
      return Place{Value(dimension->input), dimension->axis, false};
    }
    const detail::SymbolOrigin origin = out_.state().inference.origin(*symbol);
    detail::ValueData* shown = origin.value == nullptr ? nullptr : out_.reachable(*origin.value);
    if (shown == nullptr) out_.refuse("no value here has the size " + detail::quote(symbol->name));
    return Place{Value(shown), origin.index, origin.is_element};
  }

  /// The most axes of one input with which `dims` starts, if taking them at once saves a node: they are all of `dims`,
  /// or two of them are no numbers.
  Run longest_run(std::span<const Dim> dims) const {
    Run best;
    std::size_t best_symbols = 0;
    for (detail::ValueData* input : out_.state().model.main->inputs) {
      const Shape& shape = input->type.shape;
      if (!shape.ranked() || !input->type.is_tensor() || input->initializer) continue;  // a default may differ
      for (std::size_t start = 0; start < shape.rank(); ++start) {
        const std::span<const Dim> axes = shape.dims().subspan(start);
        const auto end =
            std::mismatch(dims.begin(), dims.end(), axes.begin(), axes.end(), detail::DimIdentical{}).first;
        const auto symbols = static_cast<std::size_t>(
            std::count_if(dims.begin(), end, [](Dim dim) { return !dimguard::constant(dim); }));
        const auto length = static_cast<std::size_t>(end - dims.begin());
        const bool is_whole = length > 1 && length == dims.size();
        if (symbols <= best_symbols || (symbols == 1 && !is_whole)) continue;
        best = {Value(input), start, length};
        best_symbols = symbols;
      }
    }
    return best;
  }

  Value number(Dim dim) {
    if (const MaybeConstant known = dimguard::constant(dim)) return out_.integers({known.value()});
    if (const auto known = numbers_.find(dim); known != numbers_.end()) return known->second;
    const Value computed = compute_number(dim);
    return numbers_.emplace(dim, computed).first->second;
  }

  Value read(Dim name) {
    const std::optional<Place> place = place_of(name);
    if (!place) {
      const detail::DimensionState& dimension = *out_.state().dimension(*detail::as_symbol(name));
      return number(dimension.derivation.value_or(dimension.size));
    }
    if (!place->is_element) return axes_of(place->value, place->index, 1);
    const Value elements = all_of(*place);
    return elements.shape()[0].is(1) ? elements : make(op::Gather, {elements, number(place->index)});
  }

  /// Both arms of a `select` are computed, so a divisor may be 0 in the one that is not taken.
  Value divisor(Dim dim) { return number(out_.proven(dim != 0) ? dim : select(dim == 0, 1, dim)); }

  /// ONNX's Div truncates, which is the floor only if nothing is negative. Mod has the divisor's sign, as `%` does.
  Value quotient(Dim a, Dim b) {
    const Value exact = out_.proven(a >= 0 && b >= 0) ? number(a) : make(op::Sub, {number(a), remainder(a, b)});
    return make(op::Div, {exact, divisor(b)});
  }
  Value remainder(Dim a, Dim b) { return make(op::Mod, {number(a), divisor(b)}); }

  /// Less and Greater take integers from opset 9.
  Value ordered(Op op, Values pair) {
    if (out_.opset() < 9) {
      for (Value& each : pair) each = make(op::Cast, {each}, {{"to", ElementType::Double}});
    }
    return make(op, pair);
  }

  /// Min and Max take integers from opset 12.
  Value extreme(Op op, const Values& pair) {
    if (out_.opset() >= 12) return make(op, pair);
    return make(op::Where, {make(op == op::Min ? op::Less : op::Greater, pair), pair[0], pair[1]});
  }

  Value compute_number(Dim dim) {
    const Syntax syntax = detail::syntax_of(dim);
    const Dims& x = syntax.operands;
    switch (syntax.kind) {
      case Syntax::Name:
        return read(dim);
      case Syntax::Add:
        return make(op::Add, {number(x[0]), number(x[1])});
      case Syntax::Subtract:
        return make(op::Sub, {number(x[0]), number(x[1])});
      case Syntax::Multiply:
        return make(op::Mul, {number(x[0]), number(x[1])});
      case Syntax::FloorDivide:
        return quotient(x[0], x[1]);
      case Syntax::Remainder:
        return remainder(x[0], x[1]);
      case Syntax::Min:
      case Syntax::Max:
        return extreme(syntax.kind == Syntax::Min ? op::Min : op::Max, {number(x[0]), number(x[1])});
      case Syntax::Broadcast:
        return make(op::Where, {make(op::Equal, {number(x[0]), number(1)}), number(x[1]), number(x[0])});
      case Syntax::Select:
        return make(op::Where, {truth(x[0]), number(x[1]), number(x[2])});
      default:
        return as_int64(truth(dim));
    }
  }

  Value truth(Dim indicator) {
    if (dimguard::constant(indicator)) return out_.literal(Tensor::of<bool>({1}, {!indicator.is(0)}));
    const Syntax syntax = detail::syntax_of(indicator);
    const Dims& x = syntax.operands;
    switch (syntax.kind) {
      case Syntax::Equal:
        return make(op::Equal, {number(x[0]), number(x[1])});
      case Syntax::NotEqual:
        return make(op::Not, {make(op::Equal, {number(x[0]), number(x[1])})});
      case Syntax::Less:
        return ordered(op::Less, {number(x[0]), number(x[1])});
      case Syntax::LessEqual:
        if (out_.has(op::LessOrEqual)) return make(op::LessOrEqual, {number(x[0]), number(x[1])});
        return make(op::Not, {ordered(op::Greater, {number(x[0]), number(x[1])})});
      case Syntax::And:
        return make(op::And, {truth(x[0]), truth(x[1])});
      case Syntax::Or:
        return make(op::Or, {truth(x[0]), truth(x[1])});
      default:
        return make(op::Cast, {number(indicator)}, {{"to", ElementType::Bool}});
    }
  }

  Emitter& out_;
  bool was_computing_;
  std::unordered_map<Dim, Value, detail::DimHash, detail::DimIdentical> numbers_;
};

DIMGUARD_EMITTED Value Emitter::size_value(Dim dim) { return SizeComputer(*this).scalar(simplify(dim)); }

DIMGUARD_EMITTED Value Emitter::cond_value(Cond cond) {
  return SizeComputer(*this).scalar_truth(detail::indicator(facts().simplify(cond)));
}

DIMGUARD_EMITTED Value Emitter::shape_value(std::span<const Dim> dims) {
  Dims plain(dims.begin(), dims.end());
  for (Dim& dim : plain) dim = simplify(dim);
  return SizeComputer(*this).list(plain);
}

}  // namespace dimguard
