// Operators that take one bound, scale or bias for the whole batch, in terms of those that take one for each sample.
// The new nodes work on the original's values, and are given a batch like any other.
#pragma once

#include "dimguard/convert/impl/batching/dependence.hpp"
#include "dimguard/convert/impl/batching/lists.hpp"

namespace dimguard::detail::batching {

class Respeller {
 public:
  Respeller(Emitter& out, const Dependence& dependence, Node node) : out_(out), dependence_(dependence), node_(node) {}

  /// What takes the place of each output; nothing if there is no other spelling.
  Values run() {
    if (is_layer_norm(node_)) return node_.output(1) || node_.output(2) ? Values() : layer_norm();
    if (is_named(node_, {"com.microsoft.DynamicQuantizeMatMul"})) return {quantize_and_multiply()};
    if (is_named(node_, {"ai.onnx.ml.ArrayFeatureExtractor"})) return {extract_features()};
    switch (node_.op()) {
      case op::Clip:
        return {with(op::Min, with(op::Max, input(0), input(1)), input(2))};
      case op::Gemm:
        return {gemm()};
      case op::MatMul:
        return multiply_vectors();
      case op::MatMulInteger:
      case op::ConvInteger:
        return without_zero_point();
      case op::Conv:
      case op::ConvTranspose:
        if (varies(1)) return multiply_patches();
        return {with(op::Add, out_.add_like(node_, {input(0), input(1)}).output(), by_channel(input(2)))};
      case op::InstanceNormalization:
      case op::BatchNormalization:
        return channel_norm();
      case op::DynamicQuantizeLinear:
        return quantize_dynamically();
      case op::QuantizeLinear:
      case op::DequantizeLinear:
        return requantize();
      case op::Attention:
        return raise_mask();
      case op::Compress:
        if (varies(1) || node_.attribute("axis") != nullptr) return {};
        return out_
            .add_like(node_, {out_.reshape(input(0), {input(0).shape().element_count()}), input(1)}, {{"axis", 0}})
            .outputs();
      case op::RandomNormal:
      case op::RandomUniform:
        return {draw_like()};
      case op::If:
        return select_branch();
      default:
        return {};
    }
  }

 private:
  Value input(std::size_t index) const { return node_.input(index); }
  bool varies(std::size_t index) const { return dependence_.varies(input(index)); }
  Value number(double value) const { return out_.scalar(node_.output().element_type(), value); }
  Value real(double value) const { return out_.scalar(ElementType::Float, value); }
  /// `op(a, b)`, or `a` if `b` is omitted.
  Value with(Op op, Value a, Value b) const { return b ? out_.add(op, {a, b}) : a; }
  Value scaled(Value value, float factor) const {
    return value && factor != 1 ? with(op::Mul, value, number(factor)) : value;
  }
  Value cast(Value value, ElementType type) const { return value ? cast_to(out_, value, type) : value; }

  Value filled(ElementType type, std::span<const Dim> shape, double value) const {
    const Value one = out_.literal(Tensor::from_doubles(type, Ints(shape.size(), 1), {&value, 1}));
    return shape.empty() ? one : out_.add(out_.has(op::Expand) ? op::Expand : op::Tile, {one, out_.shape_value(shape)});
  }

  Value by_channel(Value list) const {
    Ints axes;
    for (std::size_t axis = 1; axis + 1 < rank_of(node_.output()); ++axis) axes.push_back(as_number(axis));
    return list ? out_.unsqueeze(list, axes) : list;
  }

  Value gemm() const {
    const auto factor = [&](std::size_t index, const char* flag) {
      return node_.int_attribute(flag, 0) != 0 ? out_.add(op::Transpose, {input(index)}) : input(index);
    };
    const Value left = factor(0, "transA");
    const Value result = scaled(with(op::MatMul, left, factor(1, "transB")), node_.float_attribute("alpha", 1.0F));
    const float beta = node_.float_attribute("beta", 1.0F);
    return beta == 0 ? result : with(op::Add, result, scaled(input(2), beta));
  }

  Value extract_features() const {
    const Value rows = rank_of(input(0)) == 1 ? out_.unsqueeze(input(0), {0}) : input(0);
    const Value indices = out_.add(op::Reshape, {input(1), out_.integers({-1})});
    return out_.add(op::Gather, {rows, indices}, {{"axis", rank_of(rows) - 1}});
  }

  Values multiply_vectors() const {
    const bool is_row = rank_of(input(0)) == 1;
    const bool is_column = rank_of(input(1)) == 1;
    if (!is_row && !is_column) return {};
    const Value left = is_row ? out_.unsqueeze(input(0), {0}) : input(0);
    const Value result = with(op::MatMul, left, is_column ? out_.unsqueeze(input(1), {1}) : input(1));
    Ints added;
    if (is_row) added.push_back(as_number(rank_of(result)) - 2);
    if (is_column) added.push_back(as_number(rank_of(result)) - 1);
    return {out_.squeeze(result, added)};
  }

  /// A convolution with fixed weights copies out each window, and a MatMul applies the sample's own.
  Values multiply_patches() const {
    constexpr std::int64_t most_elements = 1 << 24;
    const Shape& weight = input(1).shape();
    const auto is_number = [](Dim size) { return static_cast<bool>(constant(size)) && !size.is(0); };
    if (node_.op() != op::Conv || !std::ranges::all_of(weight, is_number)) return {};
    const std::int64_t groups = node_.int_attribute("group", 1);
    const std::int64_t channels = groups * constant(weight[1]).value();
    const std::int64_t window = constant(product(weight.dims().subspan(2))).value();
    if (window > most_elements / channels / window) return {};
    Ints sizes{channels * window, 1};
    for (const Dim size : weight.dims().subspan(2)) sizes.push_back(constant(size).value());
    std::vector<double> picks(static_cast<std::size_t>(sizes[0] * window));
    for (std::int64_t row = 0; row < sizes[0]; ++row) picks[static_cast<std::size_t>(row * window + row % window)] = 1;
    const Value picker = out_.literal(Tensor::from_doubles(input(0).element_type(), sizes, picks));
    const Value patches = out_.add_like(node_, {input(0), picker}, {{"group", channels}}).output();
    const std::span<const Dim> result = node_.output().shape().dims();
    const Value rows = out_.reshape(input(1), {groups, floor_div(weight[0], groups), weight[1] * window});
    const Value columns = out_.reshape(patches, {result[0], groups, weight[1] * window, product(result.subspan(2))});
    return {with(op::Add, out_.reshape(with(op::MatMul, rows, columns), result), by_channel(input(2)))};
  }

  /// Both are linear in each operand: `f(a - zero, b)` is `f(a, b) - zero * f(ones, b)`, exactly.
  Values without_zero_point() const {
    const std::size_t side = varies(2) ? 0 : 1;
    const Value zero = input(2 + side);
    if (!varies(2 + side) || !zero.shape().element_count().is(1)) return {};
    Values operands = node_.inputs();
    operands[2 + side] = out_.scalar(zero.element_type(), 0);
    const Value whole = out_.add_like(node_, operands).output();
    Dims shape = input(side).shape().to_dims();
    const std::size_t repeating = node_.op() == op::ConvInteger ? 1 : shape.size() - 1 - side;
    if (side == 0 || node_.op() == op::MatMulInteger)
      std::fill_n(shape.begin(), std::min(repeating, shape.size() - 1), 1);
    operands[side] = filled(zero.element_type(), shape, 1);
    const Value sums = out_.add_like(node_, operands).output();
    return {with(op::Sub, whole, with(op::Mul, sums, out_.reshape(cast(zero, ElementType::Int32), Dims())))};
  }

  Values layer_norm() const {
    const Shape& shape = input(0).shape();
    const Value ones = filled(input(1).element_type(), shape.dims().subspan(axis_attribute(node_, -1)), 1);
    return {with(op::Add, with(op::Mul, out_.add_like(node_, {input(0), ones}).output(), input(1)), input(2))};
  }

  Values channel_norm() const {
    if (node_.output(1) || node_.int_attribute("training_mode", 0) != 0 || rank_of(input(1)) != 1) return {};
    const ElementType type = node_.output().element_type();
    const auto parameter = [&](std::size_t index) { return by_channel(cast(input(index), type)); };
    Value standard;
    if (node_.op() == op::InstanceNormalization) {
      const std::span<const Dim> channels = input(1).shape().dims();
      standard = out_.add_like(node_, {input(0), filled(type, channels, 1), filled(type, channels, 0)}).output();
    } else {
      const Value variance = with(op::Add, parameter(4), number(node_.float_attribute("epsilon", 1e-5F)));
      const Value centered = with(op::Sub, input(0), parameter(3));
      standard = with(op::Div, centered, out_.add(op::Sqrt, {variance}));
    }
    const Value stretched = with(op::Mul, standard, parameter(1));
    return {with(op::Add, stretched, parameter(2))};
  }

  Value saturated(Value whole, ElementType type) const {
    const double least = is_signed(type) ? -128 : 0;
    return cast(with(op::Min, with(op::Max, whole, real(least)), real(least + 255)), type);
  }
  Value rounded_quotient(Value a, Value b) const { return out_.add(op::Round, {with(op::Div, a, b)}); }

  /// As ONNX Runtime has it, the scale of a tensor of zeros is 1.
  Values quantize_dynamically() const {
    const Value least = with(op::Min, out_.reduce(op::ReduceMin, input(0), {}, false), real(0));
    const Value most = with(op::Max, out_.reduce(op::ReduceMax, input(0), {}, false), real(0));
    const Value step = with(op::Div, with(op::Sub, most, least), real(255));
    const Value scale = out_.add(op::Where, {with(op::Greater, most, least), step, real(1)});
    const Value zero = saturated(rounded_quotient(out_.add(op::Neg, {least}), scale), ElementType::UInt8);
    const Value steps = rounded_quotient(input(0), scale);
    return {saturated(with(op::Add, steps, cast(zero, ElementType::Float)), ElementType::UInt8), scale, zero};
  }

  Value quantize_and_multiply() const {
    const Node quantized = out_.add_node(op::DynamicQuantizeLinear, {input(0)}, {}, 3);
    const Value whole = out_.add(op::MatMulInteger, {quantized.output(0), input(1), quantized.output(2), input(3)});
    const Value scale = with(op::Mul, quantized.output(1), input(2));
    return with(op::Add, with(op::Mul, cast(whole, ElementType::Float), scale), input(4));
  }

  Values requantize() const {
    const bool quantizes = node_.op() == op::QuantizeLinear;
    const ElementType whole = (quantizes ? node_.output() : input(0)).element_type();
    const ElementType fractional = (quantizes ? input(0) : node_.output()).element_type();
    const bool is_plain = fractional == ElementType::Float && input(1).element_type() == fractional &&
                          is_integer(whole) && (!quantizes || bit_width(whole) == 8);
    if (!is_plain || !input(1).shape().element_count().is(1)) return {};
    const auto single = [&](Value value) { return value && rank_of(value) > 0 ? out_.reshape(value, Dims()) : value; };
    const Value scale = single(input(1));
    const Value zero = single(cast(input(2), fractional));
    if (quantizes) return {saturated(with(op::Add, rounded_quotient(input(0), scale), zero), whole)};
    return {with(op::Mul, with(op::Sub, cast(input(0), fractional), zero), scale)};
  }

  Values raise_mask() const {
    if (!varies(3) || rank_of(input(3)) >= 4) return {};
    Values inputs = node_.inputs();
    while (rank_of(inputs[3]) < 4) inputs[3] = out_.unsqueeze(inputs[3], {0});
    return out_.add_like(node_, inputs).outputs();
  }

  Value draw_like() const {
    Attributes attributes = node_.attributes();
    std::erase_if(attributes, [](const Attribute& attribute) { return attribute.name == "shape"; });
    const Value like = filled(ElementType::Float, node_.output().shape().dims(), 0);
    return out_.add(node_.op() == op::RandomNormal ? op::RandomNormalLike : op::RandomUniformLike, {like}, attributes);
  }

  /// Whether the node gives a result of one shape on all data, so that it can run for samples that don't need it.
  static bool always_runs(Node node) {
    const Op op = node.op();
    const bool may_fail = op == op::Gather || op == op::GatherElements || op == op::GatherND || op == op::Scatter ||
                          op == op::ScatterElements || op == op::ScatterND || node.op_type().ends_with("Loss") ||
                          ((op == op::Div || op == op::Mod) && is_integer(node.output().element_type()));
    if (op == op::Other || data_of(node)->has_subgraphs || (may_fail && node.input(1).tensor() == nullptr))
      return false;
    if (node.is(Trait::Recurrent) && node.input(4)) return false;
    return std::ranges::all_of(node.outputs(), [](Value output) {
      const auto is_number = [](Dim size) { return static_cast<bool>(constant(size)); };
      return !output || (output.shape().ranked() && std::ranges::all_of(output.shape(), is_number));
    });
  }

  Values inlined(Graph branch) const {
    std::map<Value, Value> copies;
    const auto copied = [&](Values values) {
      for (Value& value : values) value = copies.contains(value) ? copies[value] : value;
      return values;
    };
    for (const Value stored : branch.initializers()) copies[stored] = out_.literal(*data_of(stored)->initializer);
    for (const Node inner : branch.nodes()) {
      if (!always_runs(inner)) {
        throw Obstacle(concat("each sample chooses its own branch, so both would have to run for all, but ",
                              inner.label(), " may fail or has no fixed shape"));
      }
      const Node copy = out_.add_like(inner, copied(inner.inputs()));
      for (std::size_t i = 0; i < inner.output_count(); ++i) copies[inner.output(i)] = copy.output(i);
    }
    return copied(branch.outputs());
  }

  Values select_branch() const {
    const Value condition = out_.reshape(input(0), Dims());
    Values results = inlined(node_.graph_attribute("then_branch"));
    const Values others = inlined(node_.graph_attribute("else_branch"));
    for (std::size_t i = 0; i < results.size(); ++i) {
      if (!out_.proven(results[i].shape() == others[i].shape()))
        throw Obstacle("each sample chooses its own branch, and the branches give different shapes");
      // ONNX Runtime has no Where for booleans and narrow integers.
      const ElementType type = results[i].element_type();
      const ElementType wide = !is_floating(type) && type != ElementType::String ? ElementType::Int64 : type;
      results[i] = cast(out_.add(op::Where, {condition, cast(results[i], wide), cast(others[i], wide)}), type);
    }
    return results;
  }

  Emitter& out_;
  const Dependence& dependence_;
  Node node_;
};

}  // namespace dimguard::detail::batching
