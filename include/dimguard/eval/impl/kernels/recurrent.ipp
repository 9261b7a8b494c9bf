#pragma once

#include <algorithm>

#include "dimguard/eval/impl/kernels/families.hpp"

namespace dimguard::detail::kernels {

/// RNN, GRU, LSTM and DynamicQuantizeLSTM. States are `[batch, hidden]`.
class Recurrence {
 public:
  explicit Recurrence(Context& c)
      : c_(c),
        is_quantized_(c.node().op() == op::Other),
        op_(is_quantized_ ? op::LSTM : c.node().op()),
        gates_(op_ == op::LSTM  ? 4
               : op_ == op::GRU ? 3
                                : 1),
        batch_first_(flag_of(c, "layout")),
        x_(in_time_order(working_input(c, 0))),
        hidden_(size_of(c.input(2), is_quantized_ ? 1 : 2)) {}

  void run() {
    const std::size_t direction = choice_of(c_, "direction", {"forward", "reverse", "bidirectional"});
    const Index directions = direction == 2 ? 2 : 1;
    const Ints& sizes = x_.sizes();
    require(int_of(c_, "hidden_size", hidden_) == hidden_, "hidden_size does not match the weights");
    const Ints state_sizes{directions, sizes[1], hidden_};
    const Tensor weights = matrices(1, directions, sizes[2]);
    const Tensor recurrences = matrices(2, directions, hidden_);
    const Tensor biases = parameter(3, {directions, 2 * gates_ * hidden_});
    const Tensor first_hidden = parameter(5, state_sizes);
    const Tensor first_cell = parameter(6, state_sizes);
    const Tensor peepholes = parameter(7, {directions, 3 * hidden_});
    const Indices lengths(c_, c_.has_input(4) ? c_.input(4) : expand(c_, Tensor::scalar(sizes[0]), {sizes[1]}));
    require_sizes(lengths.tensor, {sizes[1]}, "the lengths");
    for (Index b = 0; b < sizes[1]; ++b) require(lengths[b] >= 0 && lengths[b] <= sizes[0], "a length is out of range");
    // The range by which a state is quantized would depend on which sequences have ended.
    if (is_quantized_ && std::any_of(lengths.data, lengths.data + sizes[1], [&](Index n) { return n != sizes[0]; }))
      unsupported({"sequences of different lengths"});
    read_activations(directions);
    const Tensor y = c_.allocate(x_.type(), joined({sizes[0]}, state_sizes));
    const Tensor last_hidden = c_.allocate(x_.type(), state_sizes);
    const Tensor last_cell = c_.allocate(x_.type(), state_sizes);
    for (Index d = 0; y.count() > 0 && d < directions; ++d) {
      const auto own = [&](const Tensor& all) { return without_axis(slice_axis(c_, all, 0, d, 1), 0); };
      const Tensor bias = own(biases);
      const Tensor projected = combine(c_, op::Add, product_with(x_, {own(weights), 8, d}), part(bias, 0, gates_));
      Cell cell{{own(recurrences), 10, d},
                part(bias, gates_, gates_),
                own(peepholes),
                own(first_hidden),
                own(first_cell),
                activations_.data() + d * std::ssize(activations_) / directions};
      const bool backwards = direction == 1 || d == 1;
      const Indices times = Indices::zeros(c_, {sizes[1]});
      const Indices rows = Indices::zeros(c_, {sizes[1]});
      for (Index step = 0; step < sizes[0]; ++step) {
        // A sequence that has ended goes on with any input, since its outputs have been taken.
        for (Index b = 0; b < sizes[1]; ++b) {
          times[b] = backwards ? std::max<Index>(lengths[b] - 1 - step, 0) : step;
          rows[b] = times[b] * sizes[1] + b;
        }
        advance_cell(cell, gather(c_, projected.reshaped({sizes[0] * sizes[1], gates_ * hidden_}), 0, rows));
        for (Index b = 0; b < sizes[1]; ++b) {
          if (step >= lengths[b]) continue;
          Mover(y, cell.hidden).copy(((times[b] * directions + d) * sizes[1] + b) * hidden_, b * hidden_, hidden_);
          Mover(last_hidden, cell.hidden).copy((d * sizes[1] + b) * hidden_, b * hidden_, hidden_);
          Mover(last_cell, cell.memory).copy((d * sizes[1] + b) * hidden_, b * hidden_, hidden_);
        }
      }
    }
    finish(c_, 0, batch_first_ ? move_axis(c_, y, 2, 0) : y);
    finish(c_, 1, in_time_order(last_hidden));
    finish(c_, 2, in_time_order(last_cell));
  }

 private:
  struct Matrix {
    Tensor weights;
    std::size_t scale;  // if it is quantized: the input of its scales, which its zero points follow
    Index direction;
  };

  struct Cell {
    Matrix recurrence;
    Tensor bias;
    Tensor peepholes;
    Tensor hidden;
    Tensor memory;
    const Activation* activations;
  };

  /// Its own inverse.
  Tensor in_time_order(const Tensor& x) const {
    require_rank(x, 3, "the input or a state");
    return batch_first_ ? move_axis(c_, x, 1, 0) : x;
  }

  Tensor parameter(std::size_t input, const Ints& sizes) const {
    if (!c_.has_input(input)) return c_.allocate(x_.type(), sizes);
    const Tensor given =
        convert(c_, input == 5 || input == 6 ? in_time_order(c_.input(input)) : c_.input(input), x_.type());
    if (given.sizes() != sizes) fail({"input ", input, " must have the sizes ", sizes, ", not ", given.sizes()});
    return given;
  }

  /// Quantized weights are stored transposed.
  Tensor matrices(std::size_t input, Index directions, Index depth) const {
    if (!is_quantized_) return parameter(input, {directions, gates_ * hidden_, depth});
    require_sizes(c_.input(input), {directions, depth, gates_ * hidden_}, "the weights");
    return c_.input(input);
  }

  Tensor product_with(const Tensor& x, const Matrix& matrix) const {
    if (!is_quantized_) return matmul(c_, x, matrix.weights, true);
    const auto own = [&](std::size_t input) {
      return without_axis(slice_axis(c_, c_.input(input), axis_of(0, c_.input(input).rank()), matrix.direction, 1), 0);
    };
    const std::array<Tensor, 3> a = quantize_dynamically(c_, x);
    const Tensor sums = integer_matmul(c_, a[0], a[2], matrix.weights, own(matrix.scale + 1));
    const Tensor factor = times(own(matrix.scale), a[1]);
    broadcast_strides(factor.sizes(), sums.sizes());
    return times(convert(c_, sums, ElementType::Float), factor);
  }

  /// Some gates' share of the last axis.
  Tensor part(const Tensor& x, Index first, Index gates = 1) const {
    return slice_axis(c_, x, x.rank() - 1, first * hidden_, gates * hidden_);
  }

  void read_activations(Index directions) {
    const std::size_t each = op_ == op::LSTM ? 3 : op_ == op::GRU ? 2 : 1;
    const std::size_t needed = each * static_cast<std::size_t>(directions);
    const std::vector<std::string>* names = c_.node().strings_attribute("activations");
    require(names == nullptr || names->size() == needed || (op_ == op::RNN && names->size() == 2),
            "there are too few or too many activations");
    std::array<std::size_t, 2> used{};
    const auto next = [&](std::size_t which) -> std::optional<double> {
      const std::vector<float>* list = c_.node().floats_attribute(which == 0 ? "activation_alpha" : "activation_beta");
      if (list == nullptr || used[which] == list->size()) return std::nullopt;
      return (*list)[used[which]++];
    };
    for (std::size_t i = 0; i < needed; ++i) {
      const std::string_view name = names != nullptr            ? std::string_view((*names)[i])
                                    : i % each == 0 && each > 1 ? "Sigmoid"
                                                                : "Tanh";
      Activation& activation = activations_.emplace_back(Activation{find_op(name, newest_opset)});
      const Op op = activation.op;
      if (op == op::LeakyRelu || op == op::ThresholdedRelu || op == op::Elu || op == op::HardSigmoid) {
        activation.alpha = next(0);
        if (op == op::HardSigmoid) activation.beta = next(1);
      } else if (op != op::Relu && op != op::Tanh && op != op::Sigmoid && op != op::Softsign && op != op::Softplus) {
        unsupported({"the activation ", name});
      }
    }
  }

  Tensor activate(const Activation& activation, const Tensor& x) const {
    if (c_.node().attribute("clip") == nullptr) return apply(c_, activation, x);
    const double limit = real_of(c_, "clip", 0);
    return apply(c_, activation, combine(c_, op::Min, combine(c_, op::Max, x, -limit), limit));
  }

  Tensor plus(const Tensor& a, const Tensor& b) const { return combine(c_, op::Add, a, b); }
  Tensor times(const Tensor& a, const Tensor& b) const { return combine(c_, op::Mul, a, b); }
  Tensor complement(const Tensor& x) const { return combine(c_, op::Sub, scalar_of(x.type(), 1), x); }

  void advance_cell(Cell& cell, const Tensor& input) const {
    const Activation* f = cell.activations;
    const Tensor recurrent = plus(product_with(cell.hidden, cell.recurrence), cell.bias);
    const Tensor sums = plus(input, recurrent);
    if (op_ == op::RNN) {
      cell.hidden = activate(f[0], sums);
    } else if (op_ == op::GRU) {
      const Tensor update = activate(f[0], part(sums, 0));
      const Tensor reset = activate(f[0], part(sums, 1));
      const Tensor recalled = flag_of(c_, "linear_before_reset")
                                  ? times(reset, part(recurrent, 2))
                                  : plus(matmul(c_, times(reset, cell.hidden),
                                                slice_axis(c_, cell.recurrence.weights, 0, 2 * hidden_, hidden_), true),
                                         part(cell.bias, 2));
      cell.hidden =
          plus(times(complement(update), activate(f[1], plus(part(input, 2), recalled))), times(update, cell.hidden));
    } else {
      const auto gate = [&](Index index) {
        return activate(f[0], plus(part(sums, index), times(part(cell.peepholes, index), cell.memory)));
      };
      const Tensor admit = gate(0);
      const Tensor keep = flag_of(c_, "input_forget") ? complement(admit) : gate(2);
      cell.memory = plus(times(keep, cell.memory), times(admit, activate(f[1], part(sums, 3))));
      cell.hidden = times(gate(1), apply(c_, f[2], cell.memory));
    }
  }

  Context& c_;
  bool is_quantized_;
  Op op_;
  Index gates_;
  bool batch_first_;
  Tensor x_;
  Index hidden_;
  std::vector<Activation> activations_;
};

inline void run_recurrence(Context& c) { Recurrence(c).run(); }

DIMGUARD_INLINE void add_recurrent_kernels(Kernels& table) {
  add_all(table, {{op::GRU, run_recurrence}, {op::LSTM, run_recurrence}, {op::RNN, run_recurrence}});
  add_all(table, "com.microsoft", 1, {{"DynamicQuantizeLSTM", run_recurrence}});
}

}  // namespace dimguard::detail::kernels
