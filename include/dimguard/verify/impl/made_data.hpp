// Makes random contents for a value that its readers will accept.
#pragma once

#include <numeric>
#include <unordered_set>

#include "dimguard/eval/datum.hpp"
#include "dimguard/eval/kernel.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/verify/impl/landmarks.hpp"
#include "dimguard/verify/impl/size_search.hpp"

namespace dimguard::detail::checking {

enum class Flavor : std::uint8_t {
  Ordinary,
  Small,     ///< floats near 1e-3, beside which an epsilon matters
  Large,     ///< floats past the usual clipping bounds, negative indices, and other contents for inputs with defaults
  Positive,  ///< for logarithms and roots
  Special,   ///< ordinary, with the landmarks and the first and last indices strewn in
};

/// What integers are drawn from. The later ones are for models that refuse the earlier.
enum class Caution : std::uint8_t { InRange, Binary, Ones, Zeros };

/// How one set of inputs is drawn.
struct Recipe {
  Recipe(Flavor chosen, double factor = 1) : flavor(chosen), scale(factor) {}
  /// Each round goes on in the landmarks where the last one stopped. Without a round, they are picked at random.
  Recipe(const Landmarks& found, std::optional<std::size_t> number)
      : flavor(Flavor::Special), landmarks(&found), round(number) {}

  Flavor flavor;
  double scale = 1;  ///< of floats
  const Landmarks* landmarks = nullptr;
  std::optional<std::size_t> round;
  Caution least_caution = Caution::InRange;
};

inline std::string to_string(Flavor flavor) {
  constexpr const char* names[] = {"random", "small random", "large random", "positive random", "special"};
  return names[static_cast<std::size_t>(flavor)];
}

inline std::uint64_t seed_for(std::uint64_t seed, const Ints& sizes, std::uint64_t variant) {
  for (const std::int64_t size : sizes) seed = mix(seed, static_cast<std::uint64_t>(size));
  return mix(seed, variant);
}

class DataMaker {
 public:
  DataMaker(const SizeSearch& search, const Ints& sizes, std::uint64_t seed, const Recipe& recipe,
            Caution caution = Caution::InRange)
      : search_(search), sizes_(sizes), random_(seed), recipe_(recipe), flavor_(recipe.flavor), caution_(caution) {}

  /// One datum for each of the graph's inputs. Throws `UnsupportedError` for a type that we can't make.
  Data inputs(const GraphData& graph) {
    Data data;
    for (const ValueData* input : graph.inputs) {
      const Type& type = input->type;
      const bool is_left_out = type.optional ? flavor_ == Flavor::Small : keeps_default(*input);
      if (is_left_out) {
        data.emplace_back();
      } else if (type.kind == Type::Kind::Sequence && type.element != ElementType::Undefined) {
        data.push_back(sequence(*input));
      } else if (type.kind == Type::Kind::Tensor && type.element != ElementType::Undefined) {
        data.emplace_back(tensor(*input, type.element, guess_sizes(type.shape)));
      } else {
        throw UnsupportedError(concat("can't make input ", quote(input->name), " of type ", type));
      }
    }
    return data;
  }

  /// How many rounds it takes until the inputs made so far have had all their landmarks.
  std::size_t rounds() const { return rounds_; }

  /// What a value could hold by its inferred type and contents; nothing if these are open.
  Datum invent(const ValueData& value) {
    if (!value.type.is_tensor() || !value.type.shape.ranked() || value.type.element == ElementType::Undefined)
      return {};
    const std::optional<Ints> sizes = numbers(value.type.shape.dims());
    if (!sizes) return {};
    if (!value.elements) return tensor(value, value.type.element, *sizes);
    const std::optional<Ints> known = numbers(value.elements->values);
    if (!known || value.elements->denominator != 1) return {};
    return Tensor::from_integers(value.type.element, *sizes, *known);
  }

  Tensor tensor(const ValueData& value, ElementType type, Ints sizes) {
    Tensor made(type, sizes);
    if (is_mask(value) && (is_floating(type) || is_integer(type) || type == ElementType::Bool)) {
      const Ints elements = mask(made.count(), sizes.empty() ? 1 : sizes.back());
      return Tensor::from_integers(type, std::move(sizes), elements);
    }
    if (is_floating(type)) {
      std::vector<double> elements(made.count());
      const double scale = flavor_ == Flavor::Small ? 1e-3 : flavor_ == Flavor::Large ? 5 : 1;
      for (double& element : elements) {
        element =
            recipe_.scale * (flavor_ == Flavor::Positive ? 0.05 + std::abs(random_.bell()) : scale * random_.bell());
      }
      if (recipe_.landmarks != nullptr) strew(std::span(elements), recipe_.landmarks->of(value.name).numbers);
      return Tensor::from_doubles(type, std::move(sizes), elements);
    }
    if (type == ElementType::String) {
      for (std::string& element : made.mutable_data<std::string>()) element = concat(random_.between(0, 9));
      if (recipe_.landmarks != nullptr) {
        const std::vector<std::string>& words = recipe_.landmarks->of(value.name).words;
        for (const auto& [at, word] : places_for(made.count(), words.size(), false))
          made.mutable_data<std::string>()[at] = words[word];
      }
    }
    if (!is_integer(type) && type != ElementType::Bool) return made;
    const Ints elements = integers(value, type, made.count());
    return Tensor::from_integers(type, std::move(sizes), elements);
  }

 private:
  /// What the readers of an integer tensor accept.
  struct Role {
    enum Kind : std::uint8_t { Number, Index, Axes, ReshapeTarget, Parts, Fixed };
    Kind kind = Number;
    std::int64_t low = INT64_MIN;
    std::int64_t high = INT64_MAX;

    void narrow(Kind reading, std::int64_t least, std::int64_t most) {
      kind = std::max(kind, reading);
      low = std::max(low, least);
      high = std::min(high, most);
    }
  };

  bool keeps_default(const ValueData& input) const {
    if (!input.initializer) return false;
    const bool fits = !input.type.shape.ranked() || guess_sizes(input.type.shape) == input.initializer->sizes();
    return fits && (flavor_ != Flavor::Large || caution_ != Caution::InRange);
  }

  std::optional<Ints> numbers(std::span<const Dim> dims) const {
    Ints all;
    for (const Dim dim : dims) {
      const std::optional<std::int64_t> number = search_.value(dim, sizes_);
      if (!number) return std::nullopt;
      all.push_back(*number);
    }
    return all;
  }

  Ints guess_sizes(const Shape& shape) const {
    if (!shape.ranked()) return flavor_ == Flavor::Small ? Ints{3} : Ints{2, 3};
    Ints sizes;
    for (const Dim dim : shape) sizes.push_back(search_.value(dim, sizes_).value_or(3));
    return sizes;
  }

  Datum sequence(const ValueData& input) {
    Ints sizes{2, 3};
    if (input.type.items && input.type.items->common) {
      sizes.clear();
      for (const auto& dim : *input.type.items->common)
        sizes.push_back(search_.value(dim.value_or(3), sizes_).value_or(3));
    }
    std::vector<Tensor> items(flavor_ == Flavor::Small ? 1 : 3);
    for (Tensor& item : items) item = tensor(input, input.type.element, sizes);
    return Datum::sequence(input.type.element, std::move(items));
  }

  /// The size of an axis; 1 if it is not known, since 0 is then the only safe index.
  std::int64_t extent(Value value, std::int64_t axis) const {
    if (!value || !value.shape().ranked()) return 1;
    const auto rank = static_cast<std::int64_t>(value.shape().rank());
    return axis < -rank || axis >= rank ? 1 : search_.value(value.shape()[axis], sizes_).value_or(1);
  }

  /// By its name, since nothing in the graph says that only 0 and 1 are meant.
  static bool is_mask(const ValueData& value) {
    std::string name = value.name;
    for (char& letter : name) letter = static_cast<char>(letter | ' ');
    const std::size_t at = name.rfind("mask");
    return at != std::string::npos && at != name.rfind("masked") &&
           (value.is_input || !is_floating(value.type.element));
  }

  /// Padding at the end of each row, which is all that fused attention can express.
  Ints mask(std::size_t count, std::int64_t row) {
    Ints elements(count, caution_ == Caution::Zeros ? 0 : 1);
    const std::int64_t least = row == 1 && flavor_ == Flavor::Large ? 0 : (row + 1) / 2;
    for (auto start = elements.begin(); caution_ < Caution::Ones && start != elements.end(); start += row) {
      std::fill(start + random_.between(least, row), start + row, 0);
    }
    return elements;
  }

  /// Which elements get which of `choices` landmarks in this round: one of each two neighbours.
  std::vector<std::pair<std::size_t, std::size_t>> places_for(std::size_t count, std::size_t choices,
                                                              bool one_a_round) {
    std::vector<std::pair<std::size_t, std::size_t>> places;
    if (count == 0 || choices == 0) return places;
    const std::size_t slots = one_a_round ? 1 : (count + 1) / 2;
    rounds_ = std::max(rounds_, (choices + slots - 1) / slots);
    for (std::size_t slot = 0; slot < slots; ++slot) {
      const std::size_t choice = recipe_.round ? *recipe_.round * slots + slot : random_.bits();
      places.emplace_back(std::min<std::size_t>(2 * slot + random_.bits() % 2, count - 1), choice % choices);
    }
    return places;
  }

  template <class Number>
  void strew(std::span<Number> elements, const std::vector<Landmark>& landmarks) {
    const bool any_fills =
        std::any_of(landmarks.begin(), landmarks.end(), [](const Landmark& each) { return each.fills; });
    for (const auto& [at, choice] : places_for(elements.size(), landmarks.size(), any_fills)) {
      const Landmark& landmark = landmarks[choice];
      std::ranges::fill(landmark.fills ? elements : elements.subspan(at, 1), static_cast<Number>(landmark.value));
    }
  }

  /// The arguments of ONNX Runtime's operators for text generation.
  void learn_generation_role(Role& role, Node reader, std::size_t slot) const {
    const std::string& name = reader.op_type();
    const std::int64_t length = extent(reader.input(0), 1);
    const auto exactly = [&](std::int64_t number) { role.narrow(Role::Fixed, number, number); };
    if (name == "GroupQueryAttention" && (slot == 5 || slot == 6) && reader.input(slot).is_input())
      exactly(slot == 5 ? length - 1 : length);
    if (!name.ends_with("BeamSearch") && name != "GreedySearch" && name != "Sampling") return;
    if (slot == 1) exactly(length + 4);                                        // the longest result
    if (slot == 2 || (slot == 4 && name.ends_with("BeamSearch"))) exactly(1);  // the shortest, and how many
    if (slot == 3 && name.ends_with("BeamSearch")) exactly(2);                 // the beams
  }

  void learn_role(Role& role, Node reader, std::size_t slot) const {
    const Value data = reader.input(0);
    const auto index_into = [&](std::int64_t size) {
      role.narrow(Role::Index, flavor_ == Flavor::Large && reader.opset() >= 11 ? -size : 0, size - 1);
    };
    const auto is = [&](std::size_t place, std::initializer_list<Op> ops) {
      return slot == place && std::find(ops.begin(), ops.end(), reader.op()) != ops.end();
    };
    if (is(1, {op::Gather, op::GatherElements, op::ScatterElements, op::Scatter})) {
      index_into(extent(data, reader.int_attribute("axis", 0)));
    } else if (is(1, {op::GatherND, op::ScatterND})) {
      const std::int64_t first = std::clamp<std::int64_t>(reader.int_attribute("batch_dims", 0), 0, 64);
      const std::int64_t depth = std::min<std::int64_t>(extent(reader.input(1), -1), 64);
      for (std::int64_t axis = first; axis < first + depth; ++axis) index_into(extent(data, axis));
    } else if (is(1, {op::NegativeLogLikelihoodLoss, op::SoftmaxCrossEntropyLoss})) {
      role.narrow(Role::Index, 0, extent(data, 1) - 1);
    } else if (reader.op_type() == "EmbedLayerNormalization" && slot < 2) {
      role.narrow(Role::Index, 0, extent(reader.input(slot == 0 ? 2 : 4), 0) - 1);
    } else if (is(1, {op::TopK})) {
      role.narrow(Role::Index, 0, extent(data, reader.int_attribute("axis", -1)));
    } else if (is(1, {op::CumSum, op::Squeeze, op::Unsqueeze}) || is(3, {op::Slice, op::Pad}) ||
               (slot == 1 && reader.is(Trait::Reduction))) {
      const bool is_ranked = data && data.shape().ranked();
      role.narrow(Role::Axes, 0, is_ranked ? static_cast<std::int64_t>(data.shape().rank()) - 1 : 0);
    } else if (is(1, {op::Div, op::Mod, op::Tile}) || is(2, {op::Range}) || is(4, {op::Slice})) {
      role.narrow(Role::Number, 1, 3);
    } else if (is(1, {op::Reshape}) && reader.input(1).is_input()) {
      role.narrow(Role::ReshapeTarget, 1, 1);
    } else if (is(1, {op::Split}) && reader.input(1).is_input()) {
      role.narrow(Role::Parts, 0, extent(data, reader.int_attribute("axis", 0)));
    } else if (reader.domain() == "com.microsoft") {
      learn_generation_role(role, reader, slot);
    }
  }

  Role role_of(const ValueData& value) const {
    Role role;
    std::unordered_set<const ValueData*> seen{&value};
    for (std::vector<const ValueData*> pending{&value}; !pending.empty();) {
      const ValueData* read = pending.back();
      pending.pop_back();
      for (const Use& use : read->uses) {
        learn_role(role, Node(use.node), use.input);
        if (!passes_on(Node(use.node), use.input)) continue;
        for (const ValueData* output : use.node->outputs) {
          if (output != nullptr && is_integer(output->type.element) && seen.insert(output).second) {
            pending.push_back(output);
          }
        }
      }
    }
    return role;
  }

  Ints integers(const ValueData& value, ElementType type, std::size_t count) {
    Role role = type == ElementType::Bool ? Role() : role_of(value);
    const std::int64_t span = std::int64_t{1} << std::min<std::size_t>(bit_width(type), 32);
    role.narrow(Role::Number, is_signed(type) ? -span / 2 : 0, (is_signed(type) ? span / 2 : span) - 1);
    Ints elements(count, role.kind == Role::Fixed ? role.low : caution_ == Caution::Zeros ? 0 : 1);
    if (count == 0 || role.kind == Role::Fixed) return elements;
    if (caution_ < Caution::Ones) draw(elements, role, type);
    if (recipe_.landmarks == nullptr || role.kind > Role::Index || type == ElementType::Bool) return elements;
    std::vector<Landmark> landmarks = recipe_.landmarks->of(value.name).numbers;
    if (role.kind == Role::Index && caution_ == Caution::InRange) {  // rows of padding, and of the first special tokens
      for (const std::int64_t index : Ints{0, 1, 2, role.high}) landmarks.push_back({static_cast<double>(index)});
    }
    std::erase_if(landmarks, [&](const Landmark& each) {
      return each.value < static_cast<double>(role.low) || each.value > static_cast<double>(role.high);
    });
    strew(std::span(elements), landmarks);
    return elements;
  }

  void draw(Ints& elements, Role role, ElementType type) {
    const std::size_t count = elements.size();
    if (type == ElementType::Bool || caution_ == Caution::Binary) {
      role.narrow(Role::Number, 0, 1);
    } else if (role.kind == Role::Number && bit_width(type) > 8) {
      role.narrow(Role::Number, flavor_ == Flavor::Large ? -9 : 0, flavor_ == Flavor::Large ? 9 : 4);
    }
    for (std::int64_t& element : elements) element = random_.between(role.low, role.high);
    if (role.kind == Role::ReshapeTarget) elements[random_.bits() % count] = -1;
    if (role.kind == Role::Parts) {
      elements.back() = role.high;
      std::sort(elements.begin(), elements.end());
      std::adjacent_difference(elements.begin(), elements.end(), elements.begin());
    }
    if (role.kind == Role::Axes && role.high > 0) {
      for (std::size_t i = 1; i < count; ++i) elements[i] = (elements[i - 1] + 1) % (role.high + 1);
    }
  }

  const SizeSearch& search_;
  const Ints& sizes_;
  Random random_;
  Recipe recipe_;
  Flavor flavor_;
  Caution caution_;
  std::size_t rounds_ = 0;
};

/// Calls `attempt` with ever more cautious inputs until it does not throw. If it always does, throws its first error.
template <class Attempt>
void with_made_inputs(const GraphData& graph, const SizeSearch& search, const Ints& sizes, std::uint64_t seed,
                      const Recipe& recipe, const Attempt& attempt) {
  const bool has_choices = std::any_of(graph.inputs.begin(), graph.inputs.end(), [](const ValueData* input) {
    return !is_floating(input->type.element) || input->initializer;
  });
  std::string first_error;
  for (const Caution caution : {Caution::InRange, Caution::Binary, Caution::Ones, Caution::Zeros}) {
    if (caution < recipe.least_caution) continue;
    try {
      attempt(DataMaker(search, sizes, seed, recipe, caution).inputs(graph));
      return;
    } catch (const UsageError&) {
      throw;
    } catch (const Error& error) {
      if (first_error.empty()) first_error = error.what();
    }
    if (!has_choices) break;
  }
  throw EvaluationError(first_error);
}

}  // namespace dimguard::detail::checking
