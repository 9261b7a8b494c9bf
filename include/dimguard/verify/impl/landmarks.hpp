// The numbers and words at which a graph's behaviour changes, and which random inputs would hardly ever hit.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>
#include <string>
#include <unordered_set>
#include <vector>

#include "dimguard/ir/graph.hpp"
#include "dimguard/ir/impl/edit.hpp"

namespace dimguard::detail::checking {

inline bool is_one_of(Node node, std::initializer_list<Op> ops) {
  return std::find(ops.begin(), ops.end(), node.op()) != ops.end();
}

/// Whether the elements of that input appear in the output as they are.
inline bool passes_on(Node reader, std::size_t slot) {
  return reader.op() == op::Concat || (reader.op() == op::Where && slot > 0) ||
         (slot == 0 && (reader.is(Trait::Selection) || is_one_of(reader, {op::Cast, op::CastLike})));
}

inline bool compares(Node node) { return node.is(Trait::Comparison) || is_one_of(node, {op::Clip, op::Min, op::Max}); }

/// The elements of a small constant; none for any other value.
inline std::vector<double> small_constant(Value value) {
  if (!value) return {};
  if (const Tensor* tensor = value.tensor()) {
    const bool is_real = is_floating(tensor->type()) || is_integer(tensor->type());
    return is_real && tensor->count() <= 16 ? tensor->to_doubles() : std::vector<double>();
  }
  std::vector<double> numbers;
  if (const MaybeIntegers integers = value.constant_integers()) {
    for (const std::int64_t number : *integers) numbers.push_back(static_cast<double>(number));
  }
  return numbers.size() <= 16 ? numbers : std::vector<double>();
}

/// The constants among a node's operands, with the bounds that Clip once had as attributes.
inline std::vector<double> constants_of(Node node) {
  std::vector<double> all;
  for (const Value input : node.inputs()) {
    for (const double number : small_constant(input)) all.push_back(number);
  }
  for (const char* name : {"min", "max"}) {
    if (node.op() == op::Clip && node.attribute(name) != nullptr) all.push_back(node.float_attribute(name));
  }
  return all;
}

/// A value for an input's elements.
struct Landmark {
  double value = 0;
  bool fills = false;  ///< It is compared after a reduction, so it counts only if all elements have it.
  bool operator==(const Landmark&) const = default;
};

/// Of one input.
struct InputLandmarks {
  std::vector<Landmark> numbers;
  std::vector<std::string> words;
};

/// A distance between positions that the graph tells apart, as a sliding window does.
struct Span {
  Value value;  ///< One of its sizes has to be past the length.
  std::int64_t length = 0;
};

class Landmarks {
 public:
  /// Those of several graphs add up by the inputs' names.
  void add(const GraphData& graph) {
    for (ValueData* input : graph.inputs) follow(Value(input));
    std::unordered_set<const ValueData*> positions;
    for_each_node(graph, [&](NodeData& data) {
      const Node node(&data);
      note_spans(node, positions);
      if (!compares(node) || !node.input(0) || !is_floating(node.input(0).element_type())) return;
      for (const double bound : constants_of(node)) {
        if (std::abs(bound) <= largest_for(node.input(0).element_type())) reach_ = std::max(reach_, std::abs(bound));
      }
    });
  }

  const InputLandmarks& of(const std::string& input) const {
    const auto found = inputs_.find(input);
    return found == inputs_.end() ? none_ : found->second;
  }
  /// The magnitude of the largest bound on any float, also on those that can't be traced to an input.
  double reach() const { return reach_; }
  const std::vector<Span>& spans() const { return spans_; }

 private:
  /// A value that is `scale * input + shift`.
  struct Trace {
    Value value;
    double scale = 1;
    double shift = 0;
    bool is_reduced = false;
  };

  /// Larger numbers stand for infinity, and as sizes they would fill the memory.
  static double largest_for(ElementType type) { return is_floating(type) && bit_width(type) <= 16 ? 1e3 : 1e6; }

  void follow(Value input) {
    std::unordered_set<const ValueData*> seen{data_of(input)};
    for (std::vector<Trace> pending{{input}}; !pending.empty();) {
      const Trace trace = pending.back();
      pending.pop_back();
      for (const Use& use : data_of(trace.value)->uses) {
        const Node reader(use.node);
        note_reader(input, trace, reader);
        std::optional<Trace> next = through(trace, reader, use.input);
        for (ValueData* output : use.node->outputs) {
          if (!next || output == nullptr || !seen.insert(output).second) continue;
          next->value = Value(output);
          pending.push_back(*next);
        }
      }
    }
  }

  static std::optional<Trace> through(Trace trace, Node reader, std::size_t slot) {
    if (passes_on(reader, slot) || is_one_of(reader, {op::Min, op::Max}) || reader.op_type() == "Tokenizer")
      return trace;
    if (slot == 0 &&
        is_one_of(reader, {op::Abs, op::Clip, op::Relu, op::Floor, op::Ceil, op::Round, op::StringNormalizer}))
      return trace;
    if (slot == 0 && is_one_of(reader, {op::ReduceMax, op::ReduceMin, op::ReduceMean, op::ReduceSum})) {
      trace.is_reduced = true;
      return trace;
    }
    if (reader.op() == op::Neg) return Trace{{}, -trace.scale, -trace.shift, trace.is_reduced};
    if (!is_one_of(reader, {op::Add, op::Sub, op::Mul, op::Div})) return {};
    const std::vector<double> other = small_constant(reader.input(1 - slot));
    if (other.size() != 1 || (reader.op() == op::Div && slot == 1)) return {};
    if (is_one_of(reader, {op::Add, op::Sub})) {
      const double sign = reader.op() == op::Sub && slot == 1 ? -1 : 1;
      const double added = reader.op() == op::Sub && slot == 0 ? -other[0] : other[0];
      return Trace{{}, sign * trace.scale, sign * trace.shift + added, trace.is_reduced};
    }
    const double factor = reader.op() == op::Mul ? other[0] : 1 / other[0];
    return Trace{{}, factor * trace.scale, factor * trace.shift, trace.is_reduced};
  }

  void note_reader(Value input, const Trace& trace, Node reader) {
    if (compares(reader)) {
      for (const double bound : constants_of(reader)) note_bound(input, trace, bound, reader.op() != op::Equal);
      for (const Value operand : reader.inputs()) {
        if (operand && operand.tensor() != nullptr && operand.element_type() == ElementType::String)
          note_words(input, operand.tensor()->data<std::string>());
      }
    } else if (trace.shift != 0 && is_one_of(reader, {op::Relu, op::Log, op::Sqrt, op::Sign, op::Abs})) {
      note_bound(input, trace, 0, true);
    }
    for (const Attribute& attribute : reader.attributes()) {  // the keys of encoders and vectorizers
      const std::string& name = attribute.name;
      if (!name.starts_with("keys_") && !name.starts_with("cats_") && !name.starts_with("pool_")) continue;
      for (const std::int64_t key : attribute.integers) note_bound(input, trace, static_cast<double>(key), false);
      if (attribute.payload) note_words(input, attribute.payload->strings);
    }
  }

  void note_words(Value input, std::span<const std::string> words) {
    std::vector<std::string>& all = inputs_[input.name()].words;
    for (std::size_t i = 0; i < words.size() && all.size() < most; ++i) all.push_back(words[i]);
  }

  void note_bound(Value input, const Trace& trace, double bound, bool has_sides) {
    const double value = (bound - trace.shift) / trace.scale;
    if (!(std::abs(value) <= largest_for(input.element_type()))) return;
    std::vector<Landmark>& all = inputs_[input.name()].numbers;
    const auto add = [&](double number) {
      const Landmark landmark{number, trace.is_reduced};
      if (all.size() < most && std::find(all.begin(), all.end(), landmark) == all.end()) all.push_back(landmark);
    };
    const bool is_real = is_floating(input.element_type());
    const double centre = is_real ? value : std::round(value);
    // After arithmetic, rounding decides on which side of the bound its very value lies.
    if (!is_real || (trace.scale == 1 && trace.shift == 0 && (!trace.is_reduced || !has_sides))) add(centre);
    const double step = is_real ? std::max(0.03 * std::abs(value), 1e-3) : 1;
    if (has_sides) add(centre + step);
    if (has_sides) add(centre - step);
  }

  /// `positions` are the values that are computed from a Range or a CumSum element by element.
  void note_spans(Node node, std::unordered_set<const ValueData*>& positions) {
    const auto note = [&](double length) {
      if (std::abs(length) > 4 && std::abs(length) < 1e6 && node.output())
        spans_.push_back({node.output(), static_cast<std::int64_t>(std::abs(length))});
    };
    for (const Attribute& attribute : node.attributes()) {
      if (attribute.name.ends_with("_window_size")) note(static_cast<double>(attribute.integer));
    }
    const bool measures = compares(node) || is_one_of(node, {op::Add, op::Sub, op::Mod, op::Div, op::Abs, op::Neg});
    bool reads_positions = false;
    for (std::size_t slot = 0; slot < node.input_count(); ++slot)
      reads_positions |= positions.contains(data_of(node.input(slot))) && (measures || passes_on(node, slot));
    if ((reads_positions && measures && (compares(node) || is_integer(node.input(0).element_type()))) ||
        node.op() == op::Trilu) {
      for (const double length : constants_of(node)) note(length);
    }
    if ((reads_positions || is_one_of(node, {op::Range, op::CumSum})) && node.output())
      positions.insert(data_of(node.output()));
  }

  static constexpr std::size_t most = 48;  // for one input

  std::map<std::string, InputLandmarks> inputs_;
  InputLandmarks none_;
  double reach_ = 0;
  std::vector<Span> spans_;
};

}  // namespace dimguard::detail::checking
