// Changes that leave a model readable but make it odd. Changed bytes alone seldom get past the reader.
#pragma once

#include <algorithm>
#include <limits>
#include <random>

#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/ir/impl/number_format.hpp"
#include "dimguard/ir/impl/schema.hpp"
#include "fuzz/targets.hpp"

namespace fuzz {

class GraphMutator {
 public:
  /// Empty if `bytes` is no self-contained model.
  static std::string mutate(std::string_view bytes, std::uint64_t seed) {
    const auto mutated = attempt([&] {
      GraphMutator mutator(decode(bytes), seed);
      for (std::size_t count = 1 + mutator.below(3); count > 0; --count) mutator.change();
      return dg::detail::encode_model(mutator.model_);
    });
    return mutated.value_or("");
  }

 private:
  using Kind = dg::Attribute::Kind;
  using NodeData = dg::detail::NodeData;
  using ValueData = dg::detail::ValueData;

  GraphMutator(Model model, std::uint64_t seed) : model_(std::move(model)), random_(seed) {
    const auto collect = [&](NodeData& node) { nodes_.push_back(&node); };
    dg::detail::for_each_node(*model_.main, collect);
    for (const auto& function : model_.functions) dg::detail::for_each_node(*function->body, collect);
  }

  std::size_t below(std::size_t count) { return random_() % count; }

  template <class List>
  auto& pick(List& list) {
    return list[below(std::size(list))];
  }

  std::int64_t integer() {
    constexpr std::int64_t edges[] = {INT64_MIN, INT64_MIN + 1, INT64_MAX, INT32_MIN, INT32_MAX,
                                      1LL << 32, 1LL << 62,     65,        1000};
    return below(5) == 0 ? pick(edges) : static_cast<std::int64_t>(below(9)) - 3;
  }

  double real() {
    using Limits = std::numeric_limits<double>;
    constexpr double edges[] = {Limits::quiet_NaN(), Limits::infinity(), -Limits::infinity(), 1e30, 1e-30, 0.5, -0.0};
    return below(3) == 0 ? pick(edges) : static_cast<double>(integer());
  }

  dg::Ints integers() {
    dg::Ints items(below(6));
    for (std::int64_t& item : items) item = integer();
    return items;
  }

  dg::ElementType element_type() {
    if (below(3) == 0) return static_cast<dg::ElementType>(1 + below(26));
    return below(2) == 0 ? dg::ElementType::Float : dg::ElementType::Int64;
  }

  dg::Tensor tensor(dg::ElementType type, dg::Ints sizes) {
    dg::Tensor zeros(type, sizes);
    if (!dg::detail::is_real(type) || zeros.count() > 256) return zeros;
    std::vector<double> elements(zeros.count());
    for (double& element : elements) element = is_floating(type) ? real() : static_cast<double>(integer());
    return dg::Tensor::from_doubles(type, std::move(sizes), elements);
  }

  dg::Tensor any_tensor(dg::ElementType type) {
    dg::Ints sizes(below(4) == 0 ? below(5) : below(2));
    for (std::int64_t& size : sizes) size = static_cast<std::int64_t>(below(5));
    return tensor(type, std::move(sizes));
  }

  dg::detail::DeclaredDim dimension() {
    if (below(2) == 0) return {.value = integer()};
    return {.name = std::string(below(3), 'n')};
  }

  void change_type(ValueData& value) {
    auto type = std::make_shared<dg::detail::DeclaredType>();
    if (value.declared) *type = *value.declared;
    if (!value.declared || below(5) == 0)
      *type = {.kind = dg::detail::DeclaredType::Kind::Tensor, .element = element_type(), .shape = type->shape};
    if (type->shape && !type->shape->empty() && below(3) != 0) {
      pick(*type->shape) = dimension();
    } else if (below(6) == 0) {
      type->shape.reset();
    } else {
      type->shape.emplace(below(6));
      for (auto& dim : *type->shape) dim = dimension();
    }
    value.declared = std::move(type);
  }

  /// A value that `node` may use: a new constant or input, or an earlier node's operand.
  ValueData* operand(NodeData& node, const ValueData* like) {
    if (below(2) == 0) {
      NodeData* other = &node;
      for (std::size_t steps = below(4); steps > 0 && other->previous != nullptr; --steps) other = other->previous;
      if (other != &node && !other->outputs.empty()) return pick(other->outputs);
      if (!other->inputs.empty()) return pick(other->inputs).value;
    }
    const bool is_typed = like != nullptr && like->declared && bit_width(like->declared->element) != 0 && below(4) != 0;
    ValueData& value = model_.new_value();
    if (node.graph == model_.main && below(4) == 0) {
      change_type(value);
      dg::detail::add_graph_input(*model_.main, value);
      return &value;
    }
    NodeData& constant = model_.new_node(dg::op::Constant);
    dg::detail::set_attributes(constant, {{"value", any_tensor(is_typed ? like->declared->element : element_type())}});
    dg::detail::add_output(constant, &value);
    dg::detail::attach(*node.graph, constant, &node);
    return &value;
  }

  void set_attribute(dg::Attributes& attributes, const std::string& name, Kind kind) {
    const char* const words[] = {"",     "SAME_UPPER", "VALID",      "reflect",   "linear", "bidirectional",
                                 "none", "ij,jk",      "...i->i...", "not_larger"};
    dg::Attribute made;
    if (kind == Kind::Int) made = {name, integer()};
    if (kind == Kind::Ints) made = {name, integers()};
    if (kind == Kind::Float) made = {name, real()};
    if (kind == Kind::Floats) made = {name, std::vector<float>(below(5), static_cast<float>(real()))};
    if (kind == Kind::String) made = {name, std::string(pick(words))};
    if (kind == Kind::Strings) made = {name, std::vector<std::string>(below(3), pick(words))};
    if (kind == Kind::Tensor) made = {name, any_tensor(element_type())};
    if (made.kind == Kind::Undefined) return;
    std::erase_if(attributes, [&](const dg::Attribute& old) { return old.name == made.name; });
    attributes.push_back(std::move(made));
  }

  /// Sets the required attributes that are missing, and now and then another.
  void add_attributes(NodeData& node, const dg::detail::Signature& signature) {
    dg::Attributes attributes = node.attributes;
    for (const dg::detail::AttributeRule& rule : dg::detail::attributes_of(signature)) {
      const std::string name(rule.name);
      const bool is_set =
          std::any_of(attributes.begin(), attributes.end(), [&](const dg::Attribute& old) { return old.name == name; });
      if ((rule.is_required && !is_set) || below(4) == 0) set_attribute(attributes, name, rule.kind);
    }
    dg::detail::set_attributes(node, std::move(attributes));
  }

  const dg::detail::Signature* signature_of(dg::Op op) const {
    const bool exists = op != dg::op::Other && dg::detail::op_infos[op].first_opset <= model_.opset();
    return exists ? &dg::detail::signature_of(op, model_.opset()) : nullptr;
  }

  /// A new node after `place`, whose first output becomes one of the graph's or takes the place of `place`'s.
  void add_node(NodeData& place) {
    const dg::Op op = below(4) == 0 ? place.op : static_cast<dg::Op>(below(dg::detail::op_count));
    const auto* signature = signature_of(op);
    if (signature == nullptr) return;
    NodeData& node = model_.new_node(op);
    dg::detail::attach(*place.graph, node, place.next);
    for (int i = 0; i < std::max(signature->min_outputs, 1); ++i) dg::detail::add_output(node, &model_.new_value());
    ValueData* source = place.outputs.empty() ? nullptr : place.outputs[0];
    if (source != nullptr && below(3) == 0) {
      while (!source->uses.empty()) {
        dg::detail::set_input(*source->uses.back().node, source->uses.back().input, node.outputs[0]);
      }
    } else if (node.graph == model_.main) {
      dg::detail::add_input(*model_.main->result, node.outputs[0]);
    }
    const std::size_t count = std::max<std::size_t>(static_cast<std::size_t>(signature->min_inputs),
                                                    below(std::string_view(signature->inputs).size() + 1));
    for (std::size_t i = 0; i < count; ++i)
      dg::detail::add_input(node, i == 0 && source != nullptr ? source : operand(node, nullptr));
    add_attributes(node, *signature);
  }

  void change_attribute(NodeData& node) {
    if (node.attributes.empty()) return;
    dg::Attributes attributes = node.attributes;
    dg::Attribute& chosen = pick(attributes);
    if (!chosen.integers.empty() && below(4) != 0) {
      pick(chosen.integers) = integer();
    } else {
      // Nothing checks the kinds of other domains' attributes before their rules do.
      set_attribute(attributes, std::string(chosen.name),
                    node.op == dg::op::Other && below(4) == 0 ? static_cast<Kind>(below(9)) : chosen.kind);
    }
    dg::detail::set_attributes(node, std::move(attributes));
  }

  void change_input(NodeData& node) {
    if (node.inputs.empty() || below(8) == 0) return dg::detail::add_input(node, operand(node, nullptr));
    const std::size_t index = below(node.inputs.size());
    ValueData* value = node.inputs[index].value;
    if (value != nullptr && value->initializer && below(2) == 0) {
      const dg::Tensor& old = *value->initializer;
      if (old.count() <= 256) value->initializer = std::make_shared<const dg::Tensor>(tensor(old.type(), old.sizes()));
    } else if (value != nullptr && value->is_input && below(2) == 0) {
      change_type(*value);
    } else {
      dg::detail::set_input(node, index, below(12) == 0 ? nullptr : operand(node, value));
    }
  }

  void change() {
    if (nodes_.empty()) return;
    NodeData& node = *pick(nodes_);
    const std::size_t choice = below(20);
    if (choice < 8) return change_input(node);
    if (choice < 11) return change_attribute(node);
    if (choice < 15) return add_node(node);
    if (choice < 17) {
      if (const auto* signature = signature_of(node.op)) add_attributes(node, *signature);
    } else if (choice == 17) {
      dg::detail::add_output(node, below(4) == 0 ? nullptr : &model_.new_value());
    } else if (choice == 18 && !model_.opsets.empty()) {
      pick(model_.opsets).version = 1 + static_cast<int>(below(dg::newest_opset));
    } else if (node.graph->owner != nullptr && !node.outputs.empty() && node.outputs[0] != nullptr) {
      dg::detail::add_input(*node.graph->result, node.outputs[0]);
    }
  }

  Model model_;
  std::mt19937_64 random_;
  std::vector<NodeData*> nodes_;
};

}  // namespace fuzz
