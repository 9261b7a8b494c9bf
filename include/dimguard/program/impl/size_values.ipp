#pragma once

#include <utility>

#include "dimguard/program/emitter.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard {

/// Turns formulas into nodes, whose values are all scalars or all vectors of one element.
class Emitter::SizeComputer {
 public:
  SizeComputer(Emitter& emitter, bool as_vector)
      : out_(emitter), as_vector_(as_vector), was_computing_(std::exchange(emitter.computing_sizes_, true)) {}
  ~SizeComputer() { out_.computing_sizes_ = was_computing_; }
  SizeComputer(const SizeComputer&) = delete;
  SizeComputer& operator=(const SizeComputer&) = delete;

  Value number(Dim dim) {
    if (const MaybeConstant known = dimguard::constant(dim)) {
      return as_vector_ ? out_.integers({known.value()}) : out_.literal(Tensor::scalar(known.value()));
    }
    return once(key(as_vector_ ? 'v' : 's', dim), [&] { return compute_number(dim); });
  }

  Value truth(Dim indicator) {
    if (dimguard::constant(indicator)) {
      return out_.literal(Tensor::of<bool>(as_vector_ ? Ints{1} : Ints{}, {!indicator.is(0)}));
    }
    return once(key(as_vector_ ? 'V' : 'S', indicator), [&] { return compute_truth(indicator); });
  }

  Value list(const Dims& dims) {
    if (dims.size() == 1) return number(dims[0]);
    std::string whole = "l";
    for (const Dim dim : dims) whole += key(',', dim);
    return once(std::move(whole), [&] { return compute_list(dims); });
  }

 private:
  using Syntax = detail::Syntax;

  // A lone name is marked, since it may be spelled like a formula.
  static std::string key(char form, Dim dim) { return detail::concat(form, detail::as_symbol(dim) ? "'" : "=", dim); }

  template <class Compute>
  Value once(std::string name, const Compute& compute) {
    if (const Value known = out_.shared(name)) return known;
    return out_.share(std::move(name), compute());
  }

  Value shape_of(detail::ValueData& value) {
    return once(detail::concat('h', value.id), [&] { return out_.add(op::Shape, {Value(&value)}); });
  }

  Value axis_of(detail::ValueData& value, std::size_t axis) {
    if (as_vector_ && out_.opset() >= 15) {
      return out_.add(op::Shape, {Value(&value)}, {{"start", axis}, {"end", axis + 1}});
    }
    return out_.add(op::Gather, {shape_of(value), number(axis)});
  }

  Value read(const detail::Symbol& symbol) {
    if (const detail::DimensionState* dimension = out_.state().dimension(symbol)) {
      if (dimension->input != nullptr) return axis_of(*dimension->input, dimension->axis);
      return number(dimension->derivation.value_or(dimension->size));
    }
    const detail::SymbolOrigin origin = out_.state().inference.origin(symbol);
    detail::ValueData* shown = origin.value == nullptr ? nullptr : out_.reachable(*origin.value);
    if (shown == nullptr) out_.refuse("no value here has the size " + detail::quote(symbol.name));
    if (!origin.is_element) return axis_of(*shown, origin.index);
    Value elements(shown);
    if (elements.element_type() != ElementType::Int64)
      elements = out_.add(op::Cast, {elements}, {{"to", ElementType::Int64}});
    if (elements.shape().has_rank(0) && !as_vector_) return elements;
    if (!elements.shape().has_rank(1)) elements = out_.add(op::Reshape, {elements, out_.integers({-1})});
    return out_.add(op::Gather, {elements, number(origin.index)});
  }

  /// Both arms of a `select` are computed, so a divisor may be 0 in the one that is not taken.
  Value divisor(Dim dim) { return number(out_.proven(dim != 0) ? dim : select(dim == 0, 1, dim)); }

  /// ONNX's Div truncates, which is the floor only if nothing is negative. Mod has the divisor's sign, as `%` does.
  Value quotient(Dim a, Dim b) {
    const Value exact = out_.proven(a >= 0 && b >= 0) ? number(a) : out_.add(op::Sub, {number(a), remainder(a, b)});
    return out_.add(op::Div, {exact, divisor(b)});
  }
  Value remainder(Dim a, Dim b) { return out_.add(op::Mod, {number(a), divisor(b)}); }

  /// Min and Max take integers from opset 12.
  Value extreme(Op op, Value a, Value b) {
    if (out_.opset() >= 12) return out_.add(op, {a, b});
    return out_.add(op::Where, {out_.add(op == op::Min ? op::Less : op::Greater, {a, b}), a, b});
  }

  Value compute_number(Dim dim) {
    const Syntax syntax = detail::syntax_of(dim);
    const Dims& x = syntax.operands;
    switch (syntax.kind) {
      case Syntax::Name:
        return read(*detail::as_symbol(dim));
      case Syntax::Add:
        return out_.add(op::Add, {number(x[0]), number(x[1])});
      case Syntax::Subtract:
        return out_.add(op::Sub, {number(x[0]), number(x[1])});
      case Syntax::Multiply:
        return out_.add(op::Mul, {number(x[0]), number(x[1])});
      case Syntax::FloorDivide:
        return quotient(x[0], x[1]);
      case Syntax::Remainder:
        return remainder(x[0], x[1]);
      case Syntax::Min:
      case Syntax::Max: {
        const Value first = number(x[0]);
        return extreme(syntax.kind == Syntax::Min ? op::Min : op::Max, first, number(x[1]));
      }
      case Syntax::Broadcast:
        return out_.add(op::Where, {out_.add(op::Equal, {number(x[0]), number(1)}), number(x[1]), number(x[0])});
      case Syntax::Select:
        return out_.add(op::Where, {truth(x[0]), number(x[1]), number(x[2])});
      default:
        return out_.add(op::Cast, {truth(dim)}, {{"to", ElementType::Int64}});
    }
  }

  Value compute_truth(Dim indicator) {
    const Syntax syntax = detail::syntax_of(indicator);
    const Dims& x = syntax.operands;
    switch (syntax.kind) {
      case Syntax::Equal:
        return out_.add(op::Equal, {number(x[0]), number(x[1])});
      case Syntax::NotEqual:
        return out_.add(op::Not, {out_.add(op::Equal, {number(x[0]), number(x[1])})});
      case Syntax::Less:
        return out_.add(op::Less, {number(x[0]), number(x[1])});
      case Syntax::LessEqual:
        if (out_.has(op::LessOrEqual)) return out_.add(op::LessOrEqual, {number(x[0]), number(x[1])});
        return out_.add(op::Not, {out_.add(op::Greater, {number(x[0]), number(x[1])})});
      case Syntax::And:
        return out_.add(op::And, {truth(x[0]), truth(x[1])});
      case Syntax::Or:
        return out_.add(op::Or, {truth(x[0]), truth(x[1])});
      default:
        return out_.add(op::Cast, {number(indicator)}, {{"to", ElementType::Bool}});
    }
  }

  /// The input whose whole shape `dims` is, among those that first have one of them.
  detail::ValueData* input_of_shape(const Dims& dims) const {
    for (const Dim dim : dims) {
      const detail::Symbol* symbol = detail::as_symbol(dim);
      const detail::DimensionState* dimension = symbol == nullptr ? nullptr : out_.state().dimension(*symbol);
      if (dimension != nullptr && dimension->input != nullptr && identical(dimension->input->type.shape, Shape(dims))) {
        return dimension->input;
      }
    }
    return nullptr;
  }

  Value compute_list(const Dims& dims) {
    if (detail::ValueData* input = input_of_shape(dims)) return shape_of(*input);
    Values parts;
    Ints numbers;
    for (const Dim dim : dims) {
      if (const MaybeConstant known = dimguard::constant(dim)) {
        numbers.push_back(known.value());
        continue;
      }
      if (!numbers.empty()) parts.push_back(out_.integers(std::exchange(numbers, {})));
      parts.push_back(number(dim));
    }
    if (!numbers.empty() || parts.empty()) parts.push_back(out_.integers(numbers));
    return parts.size() == 1 ? parts[0] : out_.add(op::Concat, parts, {{"axis", 0}});
  }

  Emitter& out_;
  bool as_vector_;
  bool was_computing_;
};

DIMGUARD_INLINE Value Emitter::size_value(Dim dim) { return SizeComputer(*this, false).number(simplify(dim)); }

DIMGUARD_INLINE Value Emitter::cond_value(Cond cond) {
  return SizeComputer(*this, false).truth(detail::indicator(facts().simplify(cond)));
}

DIMGUARD_INLINE Value Emitter::shape_value(std::span<const Dim> dims) {
  Dims plain(dims.begin(), dims.end());
  for (Dim& dim : plain) dim = simplify(dim);
  return SizeComputer(*this, true).list(plain);
}

}  // namespace dimguard
