#pragma once

#include <algorithm>
#include <mutex>
#include <utility>

#include "dimguard/symbolic/formula.hpp"
#include "dimguard/trace/impl/handle.hpp"
#include "dimguard/trace/impl/term.hpp"

namespace dimguard::detail {

/// The traces that have given out a size, and have not ended.
struct OpenTraces {
  static OpenTraces& all() {
    static OpenTraces traces;
    return traces;
  }

  std::mutex mutex;
  std::uint64_t last_serial = 0;
  std::unordered_map<std::uint64_t, TracePtr> by_serial;
  TracePtr ended = std::make_shared<Trace>();
};

DIMGUARD_INLINE std::uint64_t Trace::serial() {
  OpenTraces& open = OpenTraces::all();
  const std::lock_guard lock(open.mutex);
  if (serial_ == 0) serial_ = ++open.last_serial;
  if (builder_) open.by_serial.try_emplace(serial_, shared_from_this());
  return serial_;
}

DIMGUARD_INLINE TracePtr Trace::with_serial(std::uint64_t serial) {
  OpenTraces& open = OpenTraces::all();
  const std::lock_guard lock(open.mutex);
  const auto found = open.by_serial.find(serial);
  return found == open.by_serial.end() ? open.ended : found->second;
}

DIMGUARD_INLINE TracePtr Trace::of(const Handles& tensors, const AnySizes& sizes) {
  TracePtr found;
  const auto meet = [&](const TracePtr& trace) {
    if (trace && found && trace != found) throw UsageError("these tensors or sizes belong to different traces");
    if (trace) found = trace;
  };
  for (const Handle& tensor : tensors) meet(term_of(tensor).trace);
  for (const AnySize& size : sizes) meet(size.trace);
  return found;
}

DIMGUARD_INLINE TracePtr Trace::needed_by(const Here& here, const char* what, const Handles& tensors,
                                          const AnySizes& sizes) {
  if (TracePtr trace = of(tensors, sizes)) return trace;
  throw UsageError(concat(line_of(here), what, " needs something that comes from the traced function's arguments"));
}

DIMGUARD_INLINE BasicBuilder& Trace::builder() const {
  if (!builder_) throw UsageError("this tensor or size belongs to a trace that has ended");
  return *builder_;
}

DIMGUARD_INLINE BasicBuilder& Trace::builder_at(const Here& here) {
  if (here.line() == 0) return builder();
  builder().at(here);
  for (NodeData* node : std::exchange(unplaced_, {})) node->source = builder_->source;
  return *builder_;
}

DIMGUARD_INLINE Value Trace::value(const Handle& tensor) {
  const TracedTerm& term = term_of(tensor);
  BasicBuilder& out = builder();
  if (term.trace && term.trace.get() != this) throw UsageError("this tensor belongs to another trace");
  if (term.trace || !term.recipe) return term.value;

  const auto known = made_.find(term.recipe.get());
  if (known != made_.end() && out.reachable(*data_of(known->second.values[term.index])) != nullptr) {
    return known->second.values[term.index];
  }
  const Recipe& recipe = *term.recipe;
  if (recipe.input) {
    throw UsageError(concat(line_of(recipe.here), "input ", quote(recipe.input->declaration.name),
                            " is used, but is not among the arguments of trace"));
  }
  const std::shared_ptr<const SourceLocation> user = out.source;
  const Operands operands{out, values(recipe.tensors), recipe.sizes};
  if (recipe.here.line() != 0) out.at(recipe.here);
  const Values results = recipe.lower(operands);
  if (user) out.source = user;
  made_[&recipe] = {term.recipe, results};
  return results[term.index];
}

DIMGUARD_INLINE Values Trace::values(const Handles& tensors) {
  Values list;
  list.reserve(tensors.size());
  for (const Handle& tensor : tensors) list.push_back(value(tensor));
  return list;
}

DIMGUARD_INLINE Handle Trace::handle(Value value) {
  return std::make_shared<TracedTerm>(TracedTerm{shared_from_this(), value});
}

DIMGUARD_INLINE Handles Trace::handles(const Values& values) {
  Handles list;
  list.reserve(values.size());
  for (const Value each : values) list.push_back(handle(each));
  return list;
}

DIMGUARD_INLINE bool Trace::guard(const Here& here, const AnySize& holds, NeedsValue needs) {
  return builder_at(here).guard_here(dim_of(holds) != 0, needs);
}

DIMGUARD_INLINE std::int64_t Trace::specialize(const Here& here, const AnySize& size, NeedsValue needs) {
  return builder_at(here).specialize_here(dim_of(size), needs);
}

DIMGUARD_INLINE Ints Trace::static_sizes(const Here& here, const Handle& tensor) {
  return builder_at(here).static_sizes(value(tensor));
}

DIMGUARD_INLINE void Trace::output(const std::string& name, const Handle& tensor) {
  const std::string& chosen = term_of(tensor).output_name;
  builder().output(chosen.empty() ? name : chosen, value(tensor));
}

DIMGUARD_INLINE std::unique_ptr<ProgramState> Trace::finish() { return builder().release(); }

DIMGUARD_INLINE void Trace::close() noexcept {
  made_.clear();
  unplaced_.clear();
  builder_.reset();
  OpenTraces& open = OpenTraces::all();
  const std::lock_guard lock(open.mutex);
  open.by_serial.erase(serial_);
}

DIMGUARD_INLINE Handles apply_many(const Here& here, Handles tensors, const AnySizes& sizes, std::size_t count,
                                   std::function<Values(const Operands&)> lower) {
  Dims dims;
  dims.reserve(sizes.size());
  for (const AnySize& size : sizes) dims.push_back(dim_of(size));
  if (const TracePtr trace = Trace::of(tensors, sizes)) {
    BasicBuilder& builder = trace->builder_at(here);
    for (Dim& size : dims) size = builder.simplify(size);
    const Values results = lower({builder, trace->values(tensors), std::move(dims)});
    if (here.line() == 0) trace->await_line(*data_of(results[0].producer()));
    return trace->handles(results);
  }
  const auto recipe = std::make_shared<Recipe>(Recipe{here, std::move(tensors), std::move(dims), std::move(lower)});
  Handles results;
  for (std::size_t i = 0; i < count; ++i)
    results.push_back(std::make_shared<TracedTerm>(TracedTerm{.recipe = recipe, .index = i}));
  return results;
}

DIMGUARD_INLINE Handle apply(const Here& here, Handles tensors, const AnySizes& sizes,
                             std::function<Value(const Operands&)> lower) {
  return apply_many(here, std::move(tensors), sizes, 1,
                    [one = std::move(lower)](const Operands& in) { return Values{one(in)}; })[0];
}

DIMGUARD_INLINE Handles apply_node(const Here& here, Op op, Handles tensors, Attributes attributes, std::size_t count) {
  return apply_many(here, std::move(tensors), {}, count,
                    [op, count, given = std::move(attributes)](const Operands& in) {
                      return in.builder.add_node(op, in.values, given, count).outputs();
                    });
}

DIMGUARD_INLINE Handle apply_op(const Here& here, Op op, Handles tensors, Attributes attributes) {
  return apply_node(here, op, std::move(tensors), std::move(attributes), 1)[0];
}

DIMGUARD_INLINE Handle absent_operand() { return std::make_shared<TracedTerm>(); }

DIMGUARD_INLINE Dim dim_of(const AnySize& size) {
  if (size.trace && !constant(size.dim)) size.trace->builder();
  return size.dim;
}

DIMGUARD_INLINE AnySizes sizes_of(const Handle& tensor) {
  const TracePtr& own = term_of(tensor).trace;
  // What depends on no input has numbers for sizes, which any trace can tell.
  const TracePtr trace = own ? own : Trace::open({}, {}, {});
  AnySizes sizes;
  for (const Dim size : trace->value(tensor).shape()) {
    sizes.push_back({trace->builder().simplify(size), own});
    if (!own && !constant(sizes.back().dim)) {
      throw UsageError("a size depends on the data of a constant; pass the constant to trace as an argument");
    }
  }
  return sizes;
}

DIMGUARD_INLINE AnySize size_of(const Handle& tensor, std::size_t axis) { return sizes_of(tensor).at(axis); }

DIMGUARD_INLINE AnySize item_of(const Here& here, const Handle& tensor) {
  const TracePtr trace = Trace::needed_by(here, "item", {tensor});
  return {trace->builder_at(here).item(trace->value(tensor)), trace};
}

DIMGUARD_INLINE StoredSize::StoredSize(const AnySize& size)
    : dim_(size.dim), trace_(size.trace ? size.trace->serial() : 0) {}

DIMGUARD_INLINE StoredSize::operator AnySize() const {
  if (!trace_) throw UsageError("a size that is declared constexpr or static belongs to no trace; declare it const");
  return {dim_, *trace_ == 0 ? nullptr : Trace::with_serial(*trace_)};
}

DIMGUARD_INLINE std::int64_t number_in(const AnySize& size) { return constant(dim_of(size)).value(); }

inline Dim combine_dims(SizeOp op, Dim a, Dim b) {
  const bool divides = op == SizeOp::FloorDivide || op == SizeOp::CeilDivide || op == SizeOp::Remainder;
  if (divides && b.is(0)) throw UsageError(concat("the size ", a, " is divided by 0"));
  // clang-format off
  switch (op) {
    case SizeOp::Add: return a + b;
    case SizeOp::Subtract: return a - b;
    case SizeOp::Multiply: return a * b;
    case SizeOp::FloorDivide: return floor_div(a, b);
    case SizeOp::CeilDivide: return ceil_div(a, b);
    case SizeOp::Remainder: return a % b;
    case SizeOp::Min: return dimguard::min(a, b);
    case SizeOp::Max: return dimguard::max(a, b);
    case SizeOp::Equal: return indicator(a == b);
    case SizeOp::NotEqual: return indicator(a != b);
    case SizeOp::Less: return indicator(a < b);
    case SizeOp::LessEqual: return indicator(a <= b);
    case SizeOp::And: return indicator(a != 0 && b != 0);
    default: return indicator(a != 0 || b != 0);
  }
  // clang-format on
}

DIMGUARD_INLINE AnySize combine(SizeOp op, const AnySize& a, const AnySize& b) {
  TracePtr trace = Trace::of({}, {a, b});
  return {combine_dims(op, dim_of(a), dim_of(b)), std::move(trace)};
}

DIMGUARD_INLINE Handle literal_of(const Here& here, Tensor data, std::string parameter_name) {
  return apply(here, {}, {}, [stored = std::move(data), name = std::move(parameter_name)](const Operands& in) {
    return name.empty() ? in.builder.literal(stored) : in.builder.parameter(name, stored);
  });
}

DIMGUARD_INLINE Handle number_as(const Here& here, ElementType type, double number) {
  return literal_of(here, Tensor::from_doubles(type, {}, {&number, 1}));
}

DIMGUARD_INLINE Handle size_as(const Here& here, ElementType type, const AnySize& size) {
  return apply(here, {}, {size}, [type](const Operands& in) {
    if (const MaybeConstant number = constant(in.sizes[0])) {
      return in.builder.literal(Tensor::from_integers(type, {}, Ints{number.value()}));
    }
    if (type == ElementType::Bool) return in.builder.cond_value(in.sizes[0] != 0);
    const Value value = in.builder.size_value(in.sizes[0]);
    return type == ElementType::Int64 ? value : in.builder.add(op::Cast, {value}, {{"to", type}});
  });
}

DIMGUARD_INLINE Handle with_output_name(const Handle& tensor, std::string name) {
  auto copy = std::make_shared<TracedTerm>(term_of(tensor));
  copy->output_name = std::move(name);
  return copy;
}

DIMGUARD_INLINE Handle with_claims(const Here& here, const Handle& tensor, ElementType type,
                                   std::vector<AxisClaim> claims) {
  const TracedTerm& term = term_of(tensor);
  const auto says_nothing = [](const AxisClaim& claim) { return claim.name == nullptr && !claim.is_static; };
  // An input must stay recognizable. Its rank and element type are those of its C++ type.
  if (term.recipe && term.recipe->input && std::all_of(claims.begin(), claims.end(), says_nothing)) return tensor;
  const Handle same = apply(here, {tensor}, {}, [here, type, stated = std::move(claims)](const Operands& in) {
    const Shape& shape = in[0].shape();
    if (in[0].element_type() != type || !shape.has_rank(stated.size())) {
      throw UsageError(
          concat(line_of(here), "the tensor is ", in[0].type(), ", not ", type, " of rank ", stated.size()));
    }
    for (std::size_t axis = 0; axis < stated.size(); ++axis) {
      const AxisClaim& claim = stated[axis];
      if (claim.number || claim.name != nullptr) {
        const Dim size = claim.number ? Dim(*claim.number) : in.builder.dim(claim.name);
        if (Trace::proves(in.builder, shape[axis] == size)) continue;
        throw UsageError(concat(line_of(here), "axis ", axis, " of ", shape, " is not provably ", size,
                                "; if it always is, say so first with check(...)"));
      }
      if (claim.is_static && !in.builder.constant(shape[axis])) {
        throw UsageError(concat(line_of(here), "axis ", axis, " of ", shape, " is not a number"));
      }
    }
    return in[0];
  });
  return term.output_name.empty() ? same : with_output_name(same, term.output_name);
}

}  // namespace dimguard::detail
