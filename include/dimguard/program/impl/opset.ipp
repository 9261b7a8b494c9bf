#pragma once

#include <algorithm>

#include "dimguard/ir/edit.hpp"
#include "dimguard/onnx/impl/signature_check.hpp"
#include "dimguard/program/open.hpp"
#include "dimguard/program/opset.hpp"

namespace dimguard::detail {

/// Converts one node. What it does not respell must pass the target's signature as it is.
class NodeConverter {
 public:
  NodeConverter(ProgramState& state, NodeData& node, int target)
      : state_(state), data_(node), node_(&node), from_(node.opset), to_(target) {}

  void run() {
    if (data_.op == op::Other) refuse("its meaning at that opset is not known");
    if (op_infos[data_.op].first_opset > to_) {
      refuse(concat("that has no such operator; replace it first with passes::Decompose{.opset = ", to_,
                    "}, or with an entry of your own"));
    }
    if (to_ < from_) check_element_types();
    convert_lists();
    convert_old_forms();
    convert_modes();
    if (to_ < from_) drop_idle_attributes();
    data_.opset = to_;
    while (!data_.inputs.empty() && data_.inputs.back().value == nullptr) data_.inputs.pop_back();
  }

  [[noreturn]] void refuse(const std::string& reason) const {
    throw ModelError(concat(data_.source ? concat(printable(data_.source->file), ':', data_.source->line, ": ") : "",
                            label(data_), " can't be saved at opset ", to_, ": ", reason));
  }

 private:
  bool rises_to(int version) const { return from_ < version && version <= to_; }
  bool falls_below(int version) const { return to_ < version && version <= from_; }
  bool is(std::initializer_list<Op> ops) const { return std::find(ops.begin(), ops.end(), data_.op) != ops.end(); }

  void drop(std::string_view name) {
    std::erase_if(data_.attributes, [&](const Attribute& attribute) { return attribute.name == name; });
  }
  void set(Attribute attribute) {
    drop(attribute.name);
    data_.attributes.push_back(std::move(attribute));
  }
  void drop_input(std::size_t index) {
    if (index < data_.inputs.size()) set_input(data_, index, nullptr);
  }
  void give_input(std::size_t index, Tensor tensor) {
    ValueData& value = state_.model.new_value(state_.names.take("const"));
    value.initializer = std::make_shared<Tensor>(std::move(tensor));
    add_initializer(*state_.model.main, value);
    while (data_.inputs.size() <= index) add_input(data_, nullptr);
    set_input(data_, index, &value);
  }
  void give_list(std::size_t index, const Ints& list) {
    give_input(index, Tensor::of({static_cast<std::int64_t>(list.size())}, list));
  }
  void list_to_input(std::string_view name, std::size_t index) {
    if (const Ints* list = node_.ints_attribute(name); list != nullptr && !list->empty()) give_list(index, *list);
    drop(name);
  }
  void number_to_input(std::string_view name, std::size_t index) {
    if (node_.attribute(name) == nullptr) return;
    if (!is_floating(node_.input(0).element_type())) refuse("the type of its input is not known");
    const double number = node_.float_attribute(name);
    give_input(index, Tensor::from_doubles(node_.input(0).element_type(), {}, {&number, 1}));
    drop(name);
  }
  Ints constant_input(std::size_t index) const {
    const MaybeIntegers list = node_.input(index).constant_integers();
    if (!list) refuse(concat("input ", index, " is computed, and would have to be an attribute"));
    return *list;
  }

  void convert_lists() {
    if (rises_to(13) && is({op::Squeeze, op::Unsqueeze, op::ReduceSum})) list_to_input("axes", 1);
    if (rises_to(13) && is({op::Split})) list_to_input("split", 1);
    if (is({op::Split}) && !node_.input(1)) {
      if (rises_to(18)) set({"num_outputs", node_.output_count()});
      if (falls_below(18)) spell_out_split();
    }
    if (!data_.op_type().starts_with("Reduce") || is({op::ReduceSum})) return;
    if (rises_to(18)) list_to_input("axes", 1);
    if (!falls_below(18)) return;
    const Ints axes = node_.input(1) ? constant_input(1) : Ints();
    if (axes.empty() && node_.int_attribute("noop_with_empty_axes", 0) != 0) refuse("it reduces no axis");
    drop("noop_with_empty_axes");
    drop_input(1);
    if (!axes.empty()) set({"axes", axes});
  }

  /// Before opset 18, parts without sizes must be equal.
  void spell_out_split() {
    drop("num_outputs");
    const Shape& shape = node_.input(0).shape();
    if (!shape.ranked()) refuse("its parts may be unequal");
    const Dim size = shape[node_.int_attribute("axis", 0)];
    const auto count = static_cast<std::int64_t>(node_.output_count());
    if (data_.graph->facts->proven(size % count == 0)) return;
    if (!constant(size)) refuse("its parts may be unequal");
    Ints parts(node_.output_count(), constant(ceil_div(size, count)).value());
    parts.back() = constant(size).value() - (parts.back() * (count - 1));
    give_list(1, parts);
  }

  void convert_old_forms() {
    if (is({op::Upsample}) || (is({op::Resize}) && from_ < 11) || (is({op::Scan}) && from_ < 9)) {
      refuse("no later operator is defined to do the same");
    }
    if (is({op::Scatter})) {
      data_.op = op::ScatterElements;
      data_.operator_name = nullptr;
    } else if (is({op::Slice}) && rises_to(10)) {
      list_to_input("starts", 1);
      list_to_input("ends", 2);
      list_to_input("axes", 3);
    } else if (is({op::TopK}) && rises_to(10)) {
      give_list(1, {node_.int_attribute("k")});
      drop("k");
    } else if (is({op::Clip}) && rises_to(11)) {
      number_to_input("min", 1);
      number_to_input("max", 2);
    } else if (is({op::Pad}) && rises_to(11)) {
      list_to_input("pads", 1);
      number_to_input("value", 2);
    } else if (is({op::Dropout}) && rises_to(12)) {
      if (from_ < 10 && node_.output(1)) refuse("its mask has another type there");
      drop("ratio");
    } else if (is({op::BatchNormalization}) && rises_to(14)) {
      if (node_.output_count() > 1) refuse("its training outputs differ there");
      if (node_.int_attribute("spatial", 1) == 1) drop("spatial");
    } else if (is({op::Softmax, op::LogSoftmax, op::Hardmax}) && rises_to(13)) {
      const std::int64_t axis = node_.int_attribute("axis", 1);
      if (axis != -1 && !node_.input(0).shape().has_rank(static_cast<std::size_t>(axis + 1))) {
        refuse("it spans several axes, and there only one");
      }
      set({"axis", axis});
    }
  }

  void refuse_mode(std::string_view attribute, std::string_view mode) const {
    if (node_.string_attribute(attribute, "") == mode) refuse(concat("that has no ", attribute, ' ', quote(mode)));
  }

  /// From opset 22 a pooling leaves out a last window that starts in the padding.
  void check_last_window() const {
    const Ints* kernel = node_.ints_attribute("kernel_shape");
    if (kernel == nullptr || node_.int_attribute("ceil_mode", 0) == 0) return;
    const auto entry = [&](std::string_view name, std::size_t index, std::int64_t fallback) {
      const Ints* list = node_.ints_attribute(name);
      return Dim(list != nullptr && index < list->size() ? (*list)[index] : fallback);
    };
    for (std::size_t axis = 0; axis < kernel->size(); ++axis) {
      const Dim span = (entry("dilations", axis, 1) * (Dim((*kernel)[axis]) - 1)) + 1;
      if (data_.graph->facts->proven(entry("strides", axis, 1) + entry("pads", kernel->size() + axis, 0) <= span))
        continue;
      refuse("its last window may start in the padding, which counts otherwise there");
    }
  }

  void convert_modes() {
    if (is({op::AveragePool, op::LpPool, op::MaxPool}) && (rises_to(22) || falls_below(22))) check_last_window();
    const std::string_view transformation = "coordinate_transformation_mode";
    if (is({op::RoiAlign}) && rises_to(16)) set({std::string(transformation), "output_half_pixel"});
    if (is({op::Resize}) && rises_to(13)) refuse_mode(transformation, "tf_half_pixel_for_nn");
    if (is({op::Resize}) && falls_below(19)) refuse_mode(transformation, "half_pixel_symmetric");
    if (is({op::Pad}) && falls_below(19)) refuse_mode("mode", "wrap");
    if (is({op::ScatterElements, op::ScatterND}) && falls_below(18)) {
      refuse_mode("reduction", "min");
      refuse_mode("reduction", "max");
    }
    if (is({op::OptionalHasElement, op::OptionalGetElement}) && falls_below(18)) {
      if (!node_.input(0) || !node_.input(0).type().optional) refuse("there it takes only an optional");
    }
    if (is({op::GroupNormalization}) && (rises_to(21) || falls_below(21))) {
      refuse(concat("its scale differs there; run passes::Decompose{.opset = ", to_, "} first"));
    }
    if (is({op::Attention}) && falls_below(24) && node_.input(3)) {
      const Shape& mask = node_.input(3).shape();
      const Shape& keys = node_.input(1).shape();
      const bool ranked =
          mask.ranked() && mask.rank() > 0 && keys.ranked() && (!node_.input(4) || node_.input(4).shape().ranked());
      if (!ranked ||
          !data_.graph->facts->proven(mask[-1] == keys[-2] + (node_.input(4) ? node_.input(4).shape()[2] : Dim(0)))) {
        refuse("its mask may be shorter than the keys");
      }
    }
    if (is({op::GridSample}) && (rises_to(20) || falls_below(20))) {
      if (falls_below(20) && !node_.input(0).shape().has_rank(4)) refuse("there it takes only images");
      const std::string mode(node_.string_attribute("mode", "nearest"));
      if (mode != "nearest")
        set({"mode", falls_below(20) ? "bi" + mode : mode.substr(std::min<std::size_t>(2, mode.size()))});
    }
    if (is({op::DFT}) && rises_to(20)) {
      give_input(2, Tensor::scalar(node_.int_attribute("axis", 1)));
      drop("axis");
    } else if (is({op::DFT}) && falls_below(20)) {
      set({"axis", node_.input(2) ? constant_input(2).at(0) : -2});
      drop_input(2);
    }
  }

  /// Those that a later opset added, at the value that changes nothing.
  void drop_idle_attributes() {
    const auto drop_number = [&](int since, std::string_view name, std::int64_t idle) {
      if (falls_below(since) && node_.int_attribute(name, idle) == idle) drop(name);
    };
    const Ints* dilations = node_.ints_attribute("dilations");
    const bool undilated =
        dilations != nullptr && std::count(dilations->begin(), dilations->end(), 1) == std::ssize(*dilations);
    if (undilated && is({op::AveragePool, op::LpPool})) drop("dilations");
    if (is({op::LpPool})) drop_number(18, "ceil_mode", 0);
    if (is({op::Resize})) drop_number(18, "antialias", 0);
    if (is({op::Resize}) && node_.string_attribute("keep_aspect_ratio_policy", "") == "stretch")
      drop("keep_aspect_ratio_policy");
    // These two concern only element types that the target lacks, and those have been refused.
    if (is({op::Cast, op::CastLike, op::QuantizeLinear}) && falls_below(19)) drop("saturate");
    if (is({op::Cast, op::CastLike})) drop("round_mode");
    if (is({op::QuantizeLinear, op::DequantizeLinear})) {
      drop_number(21, "block_size", 0);
      drop_number(is({op::QuantizeLinear}) ? 21 : 23, "output_dtype", 0);
      drop_number(23, "precision", 0);
    }
  }

  /// The first opset in which this operator takes the type, if that is after 17.
  int first_opset_with(ElementType type) const {
    const bool quantizes = is({op::QuantizeLinear, op::DequantizeLinear});
    const bool is_half = type == ElementType::Float16 || type == ElementType::BFloat16;
    if (type >= ElementType::Float8E4M3FN) {
      const int since = type <= ElementType::Float8E5M2FNUZ ? 19
                        : type <= ElementType::Int4         ? 21
                        : type == ElementType::Float4E2M1   ? 23
                                                            : 24;
      return quantizes || is({op::Cast, op::CastLike, op::Constant}) ? since : std::max(since, 21);
    }
    if (quantizes) return is_half ? 19 : bit_width(type) == 16 ? 21 : 0;
    if (is_half && is({op::QLinearMatMul, op::IsInf, op::Range}))
      return is({op::IsInf}) ? 20 : is({op::Range}) ? 27 : 21;
    if (type != ElementType::Float && is({op::Celu})) return 28;
    if (type == ElementType::String && is({op::Equal})) return 19;
    if (type == ElementType::Bool && is({op::ReduceMax, op::ReduceMin})) return 20;
    if (type != ElementType::BFloat16) return 0;
    if (is({op::ConstantOfShape})) return 20;
    if (is({op::TopK, op::SplitToSequence})) return 24;
    // clang-format off
    return is({op::Acos, op::Acosh, op::Asin, op::Asinh, op::Atan, op::Atanh, op::AveragePool, op::Bernoulli, op::Conv,
               op::ConvTranspose, op::Cos, op::Cosh, op::DeformConv, op::Det, op::Elu, op::EyeLike, op::GRU,
               op::GlobalAveragePool, op::GlobalLpPool, op::GlobalMaxPool, op::GridSample, op::HardSigmoid,
               op::HardSwish, op::InstanceNormalization, op::LSTM, op::LpNormalization, op::LpPool, op::MaxPool,
               op::MaxRoiPool, op::MaxUnpool, op::Mish, op::Multinomial, op::NegativeLogLikelihoodLoss, op::RNN,
               op::RandomNormal, op::RandomNormalLike, op::RandomUniform, op::RandomUniformLike, op::RoiAlign,
               op::Round, op::Selu, op::Sin, op::Sinh, op::Softplus, op::Softsign, op::Tan, op::ThresholdedRelu}) ? 22 : 0;
    // clang-format on
  }

  void check_element_types() const {
    for (const Values& values : {node_.inputs(), node_.outputs()}) {
      for (const Value value : values) {
        if (value && falls_below(first_opset_with(value.element_type()))) {
          refuse(concat("there it does not take ", value.element_type()));
        }
      }
    }
  }

  ProgramState& state_;
  NodeData& data_;
  Node node_;
  int from_;
  int to_;
};

/// Edits the inferred model in place, after which it must be inferred anew.
inline void convert_opset(ProgramState& state, int target) {
  Model& model = state.model;
  if (!model.functions.empty()) {
    throw ModelError(concat("a model with local functions can't be saved at opset ", target, "; inline them first"));
  }
  state.names.prepare(model);
  std::vector<Finding> unknown_attributes;
  proto::SignatureCheck check_signature(unknown_attributes);
  for_each_node(*model.main, [&](NodeData& node) {
    if (!node.domain().empty()) return;
    NodeConverter converter(state, node, target);
    converter.run();
    try {
      check_signature(node);
    } catch (const ModelError& error) {
      converter.refuse(error.what());
    }
    if (!unknown_attributes.empty()) {
      const std::string& message = unknown_attributes.front().message;
      converter.refuse(message.substr(0, message.rfind(", so")));
    }
  });
  for (ValueData* stored : model.main->initializers) {
    if (stored->uses.empty() && !stored->is_input) stored->graph = nullptr;
  }
  std::erase_if(model.opsets, [](const OpsetImport& import) { return import.domain.empty(); });
  model.opsets.insert(model.opsets.begin(), {"", target});
  // That of the release that brought the opset, since a runtime of that age refuses a later one. Other domains may
  // need the model's own.
  const std::int64_t released_with = target <= 18 ? 8 : target <= 20 ? 9 : target <= 22 ? 10 : 11;
  model.ir_version = model.opsets.size() == 1 ? released_with : std::max(model.ir_version, released_with);
  ++state.edits;
}

DIMGUARD_INLINE std::unique_ptr<ProgramState> copy_at_opset(const ProgramState& state, int opset) {
  if (opset == state.model.opset()) return copy_program(state, state.policy);
  if (opset < 17 || opset > 23) throw UsageError(concat("the opset must be the model's own or 17 to 23, not ", opset));
  const std::unique_ptr<ProgramState> converted = copy_program(state, state.policy);
  convert_opset(*converted, opset);
  return copy_program(*converted, state.policy);
}

}  // namespace dimguard::detail
