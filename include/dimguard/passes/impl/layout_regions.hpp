// For one order of axes, each node of a region is either kept or turned. A value costs one Transpose if its producer
// and its readers are not all alike, so the best choice is a minimum cut.
#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>
#include <cmath>
#include <map>

#include "dimguard/passes/impl/minimum_cut.hpp"
#include "dimguard/passes/impl/turned_nodes.hpp"

namespace dimguard::passes::detail::layouts {

inline constexpr std::string_view rule_name = "fewest-transposes";

using Ids = boost::unordered_flat_set<std::size_t>;

/// Whether a Transpose leaves the elements in their order, because it moves only axes of size 1.
inline bool keeps_elements(const Shape& sizes, Ints order) {
  std::erase_if(order, [&](std::int64_t axis) { return sizes[axis].is(1); });
  return is_in_order(order);
}

/// Whether an operand takes another order without a node at run time.
inline bool turns_freely(Value value) {
  if (is_single(value)) return true;
  if (value.producer().op() == op::Transpose && value.producer().input(0).tensor() != nullptr) return true;
  const Tensor* tensor = value.tensor();
  if (tensor == nullptr || !is_ordinary(tensor->type()) || !may_copy(*tensor)) return false;
  return value.use_count() == 1 ||
         std::count(tensor->sizes().begin(), tensor->sizes().end(), 1) + 1 >= std::ssize(tensor->sizes());
}

/// A guess at a value's bytes, good enough to tell a pooled or an upsampled tensor from its source.
inline double guessed_bytes(Value value) {
  constexpr double usual_size = 32;
  auto bytes = static_cast<double>(bit_width(value.element_type())) / 8;
  for (const Dim size : value.shape()) {
    std::int64_t factor = constant(size) ? 1 : 8;
    while (factor > 1 && !(size % factor).is(0)) factor /= 2;
    bytes *= constant(size) ? static_cast<double>(constant(size).value()) : usual_size * static_cast<double>(factor);
  }
  return bytes;
}

/// Runtimes find a quantized operator by the DequantizeLinear right before it and the QuantizeLinear right after.
inline bool borders_quantization(Value value) {
  const std::vector<Node> readers = value.users();
  return value.producer().op() == op::DequantizeLinear ||
         std::any_of(readers.begin(), readers.end(), [](Node reader) { return reader.op() == op::QuantizeLinear; });
}

/// The nodes that can be turned and that such nodes connect to one value.
class Region {
 public:
  /// `explored` holds the values of all regions of this order so far.
  Region(BasicRewriter& rw, Graph graph, Value start, Ints order, Ids& explored)
      : rw_(rw), graph_(graph), order_(std::move(order)), explored_(explored) {
    reach(start);
    for (std::size_t done = 0; done < edges_.size(); ++done) {
      std::vector<std::size_t> ends = ends_of(edges_[done].value);
      edges_[done].ends = std::move(ends);
    }
  }

  bool turn_if_better() {
    for (;;) {
      const std::vector<Node> chosen = nodes_to_turn();
      const std::size_t refused_before = refused_.size();
      for (const Node node : chosen) {
        if (!if_possible([&] { return static_cast<bool>(turned_node(node)); }))
          refused_.push_back(vertices_.at(node.id()));
      }
      if (refused_.size() > refused_before) continue;
      for (const Node node : chosen) if_possible([&] { return turn(node); });
      return !chosen.empty();
    }
  }

 private:
  /// The vertices that stand for all that must be kept, and for all that is turned already.
  static constexpr std::size_t kept = 0;
  static constexpr std::size_t turned = 1;
  static constexpr std::size_t most_vertices = 4096;

  struct Edge {
    Value value;
    std::vector<std::size_t> ends{};
  };
  struct Cost {
    std::size_t transposes = 0;
    double bytes = 0;
  };

  void reach(Value value) {
    if (seen_.insert(value.id()).second) edges_.push_back({value});
    explored_.insert(value.id());
  }

  bool has_the_rank(Value value) const {
    return value && value.shape().has_rank(order_.size()) && is_ordinary(value.element_type()) && !value.is_pinned();
  }

  /// The number of outputs that turn with the node.
  static std::size_t turning_outputs(Node node) { return drops_axes(node) ? 0 : node.output_count(); }

  bool may_turn(Node node) const {
    const std::size_t count = operand_count(node);
    if (count == 0 || !is_inferred(node) || node.graph() != graph_ || nodes_.size() >= most_vertices) return false;
    for (std::size_t i = 0; i < count; ++i) {
      if (!node.input(i) || !(has_the_rank(node.input(i)) || turns_freely(node.input(i)))) return false;
    }
    for (std::size_t i = 0; i < turning_outputs(node); ++i) {
      if (!has_the_rank(node.output(i))) return false;
    }
    return true;
  }

  std::size_t vertex_of(Node node) {
    if (const auto found = vertices_.find(node.id()); found != vertices_.end()) return found->second;
    if (!may_turn(node)) return vertices_[node.id()] = kept;
    for (std::size_t i = 0; i < operand_count(node); ++i) {
      if (!turns_freely(node.input(i))) reach(node.input(i));
    }
    for (std::size_t i = 0; i < turning_outputs(node); ++i) {
      if (!is_single(node.output(i))) reach(node.output(i));
    }
    nodes_.push_back(node);
    return vertices_[node.id()] = nodes_.size() - 1;
  }

  /// Whether the node is a Transpose or a view that can take up the change of order of `value`, its input or output.
  /// It can do that for only one of the two.
  bool absorbs(Node node, Value value) {
    if (!node || node.graph() != graph_ || !is_inferred(node) || node.output().is_pinned()) return false;
    if (node.op() != op::Transpose) {
      const Shape& from = node.input(0) ? node.input(0).shape() : Shape();
      const Shape& to = node.output().shape();
      if (!node.is(Trait::View) || !from.ranked() || !to.ranked() || !keeps_elements(value.shape(), order_))
        return false;
      const Shape other(permuted(value.shape().to_dims(), order_));
      const bool is_read = value == node.input(0);
      if (!rw_.constant_reshape_target(is_read ? other : from, (is_read ? to : other).dims())) return false;
    }
    return absorbing_.insert(node.id()).second;
  }

  std::vector<std::size_t> ends_of(Value value) {
    std::vector<std::size_t> ends;
    ends.reserve(value.use_count() + 1);
    const Node producer = value.producer();
    if (!absorbs(producer, value)) {
      ends.push_back(producer && !drops_axes(producer) ? vertex_of(producer) : kept);
    } else if (order_behind(value) == inverse(order_)) {
      ends.push_back(turned);
    }
    if (value.is_output()) ends.push_back(kept);
    for (const Node reader : value.users()) {
      if (reader.input(0) == value && absorbs(reader, value)) {
        if (reader.op() == op::Transpose && order_of(reader) == order_) ends.push_back(turned);
        continue;
      }
      ends.push_back(vertex_of(reader));
      for (std::size_t i = operand_count(reader); ends.back() != kept && i < reader.input_count(); ++i) {
        if (reader.input(i) == value) ends.push_back(kept);
      }
    }
    return ends;
  }

  static bool is_cut(const Edge& edge, const std::vector<bool>& is_turned) {
    const auto differs = [&](std::size_t end) { return is_turned[end] != is_turned[edge.ends.front()]; };
    return std::any_of(edge.ends.begin(), edge.ends.end(), differs);
  }

  double moved_bytes(Value value) const { return keeps_elements(value.shape(), order_) ? 0 : guessed_bytes(value); }

  Cost cost_of(const std::vector<bool>& is_turned) const {
    Cost cost;
    for (const Edge& edge : edges_) {
      if (is_cut(edge, is_turned)) cost = {cost.transposes + 1, cost.bytes + moved_bytes(edge.value)};
    }
    return cost;
  }

  /// The choice with the fewest Transposes, and among those with the smallest. None unless it has fewer than there are
  /// and moves no more bytes.
  std::vector<Node> nodes_to_turn() const {
    constexpr std::int64_t per_transpose = 1 << 20;
    std::vector<bool> as_it_is(nodes_.size());
    as_it_is[turned] = true;
    const Cost before = cost_of(as_it_is);
    if (before.transposes == 0 || nodes_.size() == 2) return {};
    // The region is connected, so with a kept end anywhere, a lone Transpose can only move.
    const auto has_kept_end = [](const Edge& edge) { return std::ranges::count(edge.ends, kept) > 0; };
    if (before.transposes == 1 && std::ranges::any_of(edges_, has_kept_end)) return {};
    MinimumCut cut(nodes_.size());
    for (const std::size_t vertex : refused_) cut.add_edge({vertex, kept}, MinimumCut::uncuttable);
    for (const Edge& edge : edges_) {
      const bool stays_whole = !is_cut(edge, as_it_is) && borders_quantization(edge.value);
      const int size = std::ilogb(std::min(1 + moved_bytes(edge.value), 0x1p64));
      cut.add_edge(edge.ends, stays_whole ? MinimumCut::uncuttable : per_transpose + size);
    }
    const std::vector<bool> is_turned = cut.side_of(turned, kept);
    const Cost after = cost_of(is_turned);
    std::vector<Node> chosen;
    if (after.transposes >= before.transposes || after.bytes > before.bytes) return chosen;
    for (std::size_t vertex = turned + 1; vertex < nodes_.size(); ++vertex) {
      if (is_turned[vertex]) chosen.push_back(nodes_[vertex]);
    }
    return chosen;
  }

  Value turned_operand(Value value) {
    if (is_single(value)) return value;
    if (const Tensor* tensor = value.tensor(); tensor != nullptr && turns_freely(value)) {
      Ints sizes = tensor->sizes();
      sizes.insert(sizes.begin(), order_.size() - sizes.size(), 1);
      if (keeps_elements(Shape::of(sizes), order_)) return rw_.literal(tensor->reshaped(permuted(sizes, order_)));
      return transposed(rw_, sizes == tensor->sizes() ? value : rw_.literal(tensor->reshaped(sizes)), order_);
    }
    if (value.shape().rank() < order_.size())
      value = rw_.unsqueeze(value, in_order(order_.size() - value.shape().rank()));
    if (order_behind(value) == inverse(order_)) return value.producer().input(0);
    for (const Node reader : value.users()) {
      if (reader.op() == op::Transpose && reader.graph() == graph_ && order_of(reader) == order_)
        return reader.output();
    }
    const Node view = value.producer();
    if (view.is(Trait::View) && keeps_elements(value.shape(), order_)) {
      const std::optional<Ints> target =
          view.input(0).shape().ranked()
              ? rw_.constant_reshape_target(view.input(0).shape(), permuted(value.shape().to_dims(), order_))
              : std::nullopt;
      if (target) return rw_.add(op::Reshape, {view.input(0), rw_.integers(*target)});
    }
    return transposed(rw_, value, order_);
  }

  /// No node unless its outputs provably have the turned shapes.
  Node turned_node(Node node) {
    Values inputs = node.inputs();
    for (std::size_t i = 0; i < operand_count(node); ++i) inputs[i] = turned_operand(inputs[i]);
    const Node result = Turner(rw_, node, order_, std::move(inputs)).build();
    for (std::size_t i = 0; result && i < node.output_count(); ++i) {
      const Shape& old = node.output(i).shape();
      const Shape wanted = drops_axes(node) ? old : Shape(permuted(old.to_dims(), order_));
      if (!same_shape(rw_, node, result.output(i).shape(), wanted)) return {};
    }
    return result;
  }

  /// Puts the turned node between Transposes, and cancels those with their neighbours. The graph is valid after each
  /// node, which one replacement for all could not be: a kept node may stand between two turned ones.
  bool turn(Node node) {
    const Node result = node.attached() ? turned_node(node) : Node();
    if (!result) return false;
    Values restored = result.outputs();
    for (Value& output : restored) output = drops_axes(node) ? output : transposed(rw_, output, inverse(order_));
    if (!rw_.try_replace(node.outputs(), restored, rule_name)) return false;
    for (std::size_t i = 0; i < restored.size(); ++i) {
      for (const Node reader : restored[i] == result.output(i) ? std::vector<Node>{} : restored[i].users()) {
        if (!reader.attached() || reader.graph() != graph_ || !is_inferred(reader)) continue;
        Value direct;
        if (reader.op() == op::Transpose) {
          direct = transposed(rw_, restored[i], order_of(reader));
        } else if (reader.is(Trait::View) && keeps_elements(restored[i].shape(), order_)) {
          direct = view_as(rw_, reader, result.output(i), reader.output().shape());
        }
        if (direct) rw_.try_replace(reader.output(), direct, rule_name);
      }
    }
    return true;
  }

  BasicRewriter& rw_;
  Graph graph_;
  Ints order_;
  Ids& explored_;
  Ids seen_;
  Ids absorbing_;
  std::vector<Edge> edges_;
  std::vector<Node> nodes_{Node(), Node()};  ///< by vertex
  boost::unordered_flat_map<std::size_t, std::size_t> vertices_;
  std::vector<std::size_t> refused_;
};

/// Whether a neighbour of the value might be turned. Most Transposes have none.
inline bool borders_a_region(Value value) {
  if (is_single(value) || !is_ordinary(value.element_type())) return false;
  if (value.producer() && operand_count(value.producer()) > 0) return true;
  const std::vector<Node> readers = value.users();
  return std::any_of(readers.begin(), readers.end(), [](Node reader) { return operand_count(reader) > 0; });
}

inline void choose_layouts(BasicRewriter& rw) {
  std::map<Ints, Ids> explored;
  for (const Node transpose : rw.nodes(op::Transpose)) {
    const Ints order = order_of(transpose);
    if (is_in_order(order) || transpose.input(0).tensor() != nullptr) continue;
    for (const bool is_before : {true, false}) {
      if (!transpose.attached()) break;
      const Value start = is_before ? transpose.input(0) : transpose.output();
      const Ints turning = is_before ? order : inverse(order);
      Ids& values = explored[turning];
      if (!values.insert(start.id()).second || !borders_a_region(start)) continue;
      if (!Region(rw, transpose.graph(), start, turning, values).turn_if_better())
        rw.decline(rule_name, transpose, "no other order of axes takes fewer Transposes and moves no more bytes");
    }
  }
}

}  // namespace dimguard::passes::detail::layouts
