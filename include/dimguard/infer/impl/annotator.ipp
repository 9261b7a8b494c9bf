#pragma once

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "dimguard/infer/impl/declarations.hpp"
#include "dimguard/infer/impl/declared_types.hpp"
#include "dimguard/ir/impl/pins.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail {

/// Spells inferred types for a file. Runtimes share buffers between dimensions of equal text, so one text is only ever
/// written for one size.
class TypeAnnotator {
 public:
  TypeAnnotator(const Model& model, const Inference& inference) : model_(model), inference_(inference) {
    choose_labels();
    // A branch may squeeze an axis of size 4, as long as it is never taken. Runtimes check it all the same, and refuse
    // the model once they are told the 4.
    const std::span<const NodeData* const> dead_ends = inference.nodes_with_dead_ends();
    for (const ValueData* value : values_leading_to({dead_ends.begin(), dead_ends.end()}))
      without_numbers_.insert(value);
    find_values_after_disputes();
  }

  DeclaredTypePtr annotate(const ValueData& value) {
    if (keeps_declaration(value)) return with_placeholders(value);
    if (without_rank_.contains(&value))
      return value.declared && is_main_output(value) ? value.declared : without_sizes(spell_type(value));
    DeclaredTypePtr type = spell_type(value);
    if (value.declared && is_stacked(value)) type = with_declared_numbers(type, *value.declared);
    if (value.initializer || !without_numbers_.contains(&value)) return type;
    return with_numbers_as_text(type, value.declared.get());
  }

 private:
  using Kind = DeclaredType::Kind;

  DeclaredTypePtr spell_type(const ValueData& value) {
    const bool is_plain_weight = value.initializer && !value.declared && value.output_uses == 0;
    if (is_plain_weight && model_.ir_version >= 4) return nullptr;

    const Type& type = value.type;
    if (type.kind == Type::Kind::Other) return value.declared ? value.declared : type.other;
    const DeclaredType* declared = value.declared.get();
    const DeclaredType* content =
        declared != nullptr && declared->kind == Kind::Optional ? declared->inner.get() : declared;
    const Kind kind = type.kind == Type::Kind::Sequence ? Kind::Sequence : Kind::Tensor;
    const bool matches = content != nullptr && content->kind == kind;
    if (!matches) content = nullptr;
    // Runtimes reject a type without an element type.
    if (type.element == ElementType::Undefined && !matches) return without_sizes(value.declared);

    DeclaredTypePtr written = kind == Kind::Sequence ? sequence_type(type, content) : tensor_type(value, content);
    const bool is_optional = type.kind == Type::Kind::Unknown ? content != declared : type.optional;
    if (!written || !is_optional) return written;
    return wrap(Kind::Optional, std::move(written), declared);
  }

  struct TensorKey {
    ElementType element;
    Shape shape;
    bool operator==(const TensorKey& other) const { return element == other.element && identical(shape, other.shape); }
  };
  struct TensorKeyHash {
    std::size_t operator()(const TensorKey& key) const {
      auto hash = static_cast<std::size_t>(key.element);
      if (!key.shape.ranked()) return hash;
      for (const Dim size : key.shape) hash = hash * 1000003U + DimHash()(size) + 1;
      return hash;
    }
  };

  bool keeps_declaration(const ValueData& value) const {
    const GraphData* graph = value.graph;
    if (graph == nullptr || !graph->facts) return true;  // a function's body has other types in each call
    if (graph->owner == nullptr) return value.is_input;
    if (is_held_by_opaque(value)) return true;
    if (!value.declared) return false;
    // An operator that we don't know may read its subgraph's signature, as a Loop reads the rank of its counter.
    if (!inference_.has_rule(*graph->owner)) return value.is_input || value.output_uses > 0;
    return graph->owner->op == op::Loop && graph->inputs.size() > 1 && &value == graph->inputs[1] &&
           !value.type.shape.ranked();
  }

  /// Runtimes fix a dimension by its label, so "None" is written back wherever loading will give it the same name
  /// again.
  static DeclaredTypePtr with_placeholders(const ValueData& value) {
    const auto has_one = [](const DeclaredDim& dim) { return !dim.placeholder.empty(); };
    if (!value.declared || !value.declared->shape || std::ranges::none_of(*value.declared->shape, has_one))
      return value.declared;
    DeclaredType type = *value.declared;
    for (std::size_t axis = 0; axis < type.shape->size(); ++axis) {
      DeclaredDim& dim = (*type.shape)[axis];
      if (has_one(dim) && dim.name == default_axis_name(value.name, axis)) dim.name = dim.placeholder;
    }
    return std::make_shared<DeclaredType>(std::move(type));
  }

  /// ONNX's checker refuses a number or a rank that its own inference contradicts, also where that is what is wrong.
  void find_values_after_disputes() {
    for (const Dispute& dispute : inference_.disputes()) {
      if (dispute.is_certain())
        add_values_after(*dispute.node, dispute.is_about_rank ? without_rank_ : without_numbers_);
    }
  }

  static void add_values_after(const NodeData& first, std::unordered_set<const ValueData*>& values) {
    std::unordered_set<const NodeData*> visited{&first};
    std::vector<const NodeData*> pending{&first};
    const auto reach = [&](ValueData* value) {
      if (value == nullptr) return;
      values.insert(value);
      for (const Use& use : value->uses) {
        const NodeData* reader = use.node == use.node->graph->result ? use.node->graph->owner : use.node;
        if (reader != nullptr && visited.insert(reader).second) pending.push_back(reader);
      }
    };
    while (!pending.empty()) {
      const NodeData& node = *pending.back();
      pending.pop_back();
      for (ValueData* output : node.outputs) reach(output);
      for_each_subgraph(node, [&](const GraphData& graph) {
        for (ValueData* input : graph.inputs) reach(input);
      });
    }
  }

  /// Whether a Loop stacks the value. ONNX Runtime sizes an empty stack by the numbers that the body declares for it.
  static bool is_stacked(const ValueData& value) {
    const NodeData* loop = value.graph->owner;
    if (value.output_uses == 0 || loop == nullptr || loop->op != op::Loop) return false;
    return std::any_of(value.uses.begin(), value.uses.end(), [&](const Use& use) {
      return use.node == value.graph->result && use.input + 1 >= loop->inputs.size();
    });
  }

  static DeclaredTypePtr with_declared_numbers(const DeclaredTypePtr& type, const DeclaredType& declared) {
    if (!type || !type->shape || !declared.shape || type->shape->size() != declared.shape->size()) return type;
    DeclaredType copy = *type;
    for (std::size_t axis = 0; axis < copy.shape->size(); ++axis) {
      const DeclaredDim& old = (*declared.shape)[axis];
      if (old.value && *old.value >= 0 && !(*copy.shape)[axis].value) (*copy.shape)[axis] = old;
    }
    return std::make_shared<DeclaredType>(std::move(copy));
  }

  /// The numbers that `declared` has already stay numbers.
  static DeclaredTypePtr with_numbers_as_text(const DeclaredTypePtr& type, const DeclaredType* declared) {
    if (!type) return nullptr;
    DeclaredType copy = *type;
    copy.inner = with_numbers_as_text(copy.inner, declared != nullptr ? declared->inner.get() : nullptr);
    if (copy.shape) {
      const bool has_rank = declared != nullptr && declared->shape && declared->shape->size() == copy.shape->size();
      for (std::size_t axis = 0; axis < copy.shape->size(); ++axis) {
        DeclaredDim& dim = (*copy.shape)[axis];
        if (!dim.value || (has_rank && (*declared->shape)[axis].value == dim.value)) continue;
        dim.name = std::to_string(*dim.value);
        dim.value.reset();
      }
    }
    return std::make_shared<DeclaredType>(std::move(copy));
  }

  bool is_main_output(const ValueData& value) const {
    return value.output_uses > 0 && value.graph == model_.main && outputs_.contains(&value);
  }

  /// Finds the labels on the outputs that name one size only.
  void choose_labels() {
    std::unordered_map<std::string_view, std::optional<Dim>> first_use;
    for (const Operand& output : model_.main->result->inputs) {
      const ValueData* value = output.value;
      if (value == nullptr || !outputs_.insert(value).second || !value->declared) continue;
      const auto& dims = value->declared->shape;
      const Shape& shape = value->type.shape;
      if (!dims || (shape.ranked() && shape.rank() != dims->size())) continue;
      for (std::size_t axis = 0; axis < dims->size(); ++axis) {
        const std::string& name = (*dims)[axis].name;
        if (!is_authors_label(name)) continue;
        const std::optional<Dim> size = shape.ranked() ? std::optional(shape[axis]) : std::nullopt;
        const auto [first, is_first] = first_use.try_emplace(name, size);
        const std::optional<Dim>& other = first->second;
        bool& names_one_size = labels_.try_emplace(name, true).first->second;
        names_one_size &= is_first || (size && other && model_.main->facts->proven(*size == *other));
      }
    }
    // The items of an input sequence, and the signatures of opaque subgraphs, keep their labels for other sizes.
    for_each_graph(*model_.main, [&](const GraphData& graph) {
      const auto exclude = [&](const ValueData* value) {
        if (value == nullptr || !keeps_declaration(*value)) return;
        for (const DeclaredType* type = value->declared.get(); type != nullptr; type = type->inner.get()) {
          if (!type->shape) continue;
          for (const DeclaredDim& dim : *type->shape) labels_[dim.name] = false;
        }
      };
      for (const ValueData* input : graph.inputs) exclude(input);
      for (const Operand& output : graph.result->inputs) exclude(output.value);
    });
  }

  /// Whether a name says nothing but "this size": it is neither generated, nor a symbol's, nor a formula.
  bool is_authors_label(const std::string& name) const {
    return !is_generated_label(name) && name.find_first_of("+*/%(") == std::string::npos &&
           inference_.symbols().find(name) == nullptr && !stated_size({.name = name}, inference_.symbols());
  }

  /// Whether a dimension that an output declares can stay as it is. `size` is absent if the rank is unknown.
  bool can_stay(const DeclaredDim& dim, std::optional<Dim> size) const {
    if (size && constant(*size)) return false;
    if (const auto label = labels_.find(dim.name); label != labels_.end() && label->second) return true;
    const Symbol* input = inference_.symbols().find(dim.name);
    return size && input != nullptr && input->kind == SymbolKind::Input &&
           model_.main->facts->proven(input->dim == *size);
  }

  DeclaredDim spell(Dim size) {
    if (constant(size)) return {.value = constant(size).value()};
    const auto [entry, is_new] = texts_.try_emplace(size);
    std::string& text = entry->second;
    if (!is_new) return {.name = text};
    if (!is_exact(size)) {
      for (const Symbol* symbol : symbols_of(size)) {
        if (inference_.varies(*symbol)) return {};
      }
    }
    if (const Symbol* symbol = as_symbol(size)) {
      text = symbol->name;
    } else {
      text = to_string(size);
      // An input may be called "past + 1" without being that.
      while (inference_.symbols().find(text) != nullptr || labels_.contains(text)) text = concat('(', text, ')');
    }
    return {.name = text};
  }

  static bool has_denotations(const DeclaredType& declared) {
    if (!declared.extra.empty()) return true;
    if (!declared.shape) return false;
    for (const DeclaredDim& dim : *declared.shape) {
      if (!dim.extra.empty()) return true;
    }
    return false;
  }

  DeclaredType spell_tensor(ElementType element, const Shape& shape) {
    DeclaredType written{.kind = Kind::Tensor, .element = element};
    if (!shape.ranked()) return written;
    std::vector<DeclaredDim>& dims = written.shape.emplace();
    dims.reserve(shape.rank());
    for (const Dim size : shape) dims.push_back(spell(size));
    return written;
  }

  DeclaredTypePtr tensor_type(const ValueData& value, const DeclaredType* declared) {
    const Shape& shape = value.type.shape;
    ElementType element = value.type.element;
    if (element == ElementType::Undefined) element = declared->element;
    const bool is_output = is_main_output(value);
    if (element == ElementType::Undefined && !is_output) return nullptr;
    const bool is_trusted = (inference_.settings().trust_declared || model_.opset() > newest_opset) && !shape.ranked();

    if (declared == nullptr || !(is_output || is_trusted || has_denotations(*declared))) {
      DeclaredTypePtr& cached = tensors_[{element, shape.ranked() ? shape : Shape::unranked(1)}];
      if (!cached) cached = std::make_shared<DeclaredType>(spell_tensor(element, shape));
      return cached;
    }

    DeclaredType written = spell_tensor(element, shape);
    written.extra = declared->extra;
    // ONNX's checker wants a shape on each output of the main graph, so there the declared rank stays.
    if (!written.shape && declared->shape && (is_output || is_trusted)) written.shape.emplace(declared->shape->size());
    if (written.shape && declared->shape && written.shape->size() == declared->shape->size()) {
      for (std::size_t axis = 0; axis < written.shape->size(); ++axis) {
        const DeclaredDim& old = (*declared->shape)[axis];
        const std::optional<Dim> size = shape.ranked() ? std::optional(shape[axis]) : std::nullopt;
        const bool stays = is_trusted ? old.value || !is_generated_label(old.name) : is_output && can_stay(old, size);
        if (stays) (*written.shape)[axis] = old;
        (*written.shape)[axis].extra = old.extra;
      }
    }
    return std::make_shared<DeclaredType>(std::move(written));
  }

  DeclaredTypePtr sequence_type(const Type& type, const DeclaredType* declared) {
    const DeclaredType* old = declared != nullptr ? declared->inner.get() : nullptr;
    DeclaredType item{.kind = Kind::Tensor, .element = type.element};
    if (old != nullptr && old->kind == Kind::Tensor) {
      item.extra = old->extra;
      if (item.element == ElementType::Undefined) item.element = old->element;
    }
    if (item.element == ElementType::Undefined) {
      return declared == nullptr ? nullptr : wrap(Kind::Sequence, without_sizes(declared->inner), declared);
    }
    if (type.items && type.items->common) {
      std::vector<DeclaredDim>& dims = item.shape.emplace();
      for (const std::optional<Dim>& size : *type.items->common) dims.push_back(size ? spell(*size) : DeclaredDim{});
    }
    return wrap(Kind::Sequence, std::make_shared<DeclaredType>(std::move(item)), declared);
  }

  static DeclaredTypePtr wrap(Kind kind, DeclaredTypePtr inner, const DeclaredType* declared) {
    DeclaredType outer{.kind = kind, .inner = std::move(inner)};
    if (declared != nullptr && declared->kind == kind) outer.extra = declared->extra;
    return std::make_shared<DeclaredType>(std::move(outer));
  }

  static DeclaredTypePtr without_sizes(const DeclaredTypePtr& declared) {
    if (!declared) return nullptr;
    DeclaredType bare = *declared;
    if (bare.kind == Kind::Tensor) bare.shape.reset();
    if (bare.kind != Kind::Map) bare.inner = without_sizes(bare.inner);
    return std::make_shared<DeclaredType>(std::move(bare));
  }

  const Model& model_;
  const Inference& inference_;
  std::unordered_set<const ValueData*> outputs_;
  std::unordered_set<const ValueData*> without_numbers_;  // whose numbers are written as formulas: "4"
  std::unordered_set<const ValueData*> without_rank_;
  std::unordered_map<std::string, bool> labels_;  // that are in the file; true for those that an output may keep
  std::unordered_map<Dim, std::string, DimHash, DimIdentical> texts_;
  std::unordered_map<TensorKey, DeclaredTypePtr, TensorKeyHash> tensors_;
};

DIMGUARD_INLINE std::function<DeclaredTypePtr(const ValueData&)> make_annotator(const Model& model,
                                                                                const Inference& inference) {
  return [annotator = std::make_shared<TypeAnnotator>(model, inference)](const ValueData& value) {
    return annotator->annotate(value);
  };
}

}  // namespace dimguard::detail
