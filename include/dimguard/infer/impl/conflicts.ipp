#pragma once

#include <unordered_map>

#include "dimguard/infer/impl/declarations.hpp"
#include "dimguard/ir/impl/defined_values.hpp"
#include "dimguard/symbolic/formula.hpp"

namespace dimguard::detail {

DIMGUARD_INLINE void reserve_declared_names(const Model& model, SymbolTable& symbols) {
  // Generated labels are never written back, so reusing them is safe, and inferring a file twice gives the same file.
  for_each_graph(*model.main, [&](const GraphData& graph) {
    const bool is_opaque = graph.owner != nullptr && graph.owner->op == op::Other;
    for_each_defined_value(graph, [&](const ValueData& value) {
      const bool is_kept = is_opaque || (value.is_input && &graph == model.main);
      for (const DeclaredType* type = value.declared.get(); type != nullptr; type = type->inner.get()) {
        if (!type->shape) continue;
        for (const DeclaredDim& dim : *type->shape) {
          if (!dim.name.empty() && (is_kept || !is_generated_label(dim.name))) symbols.reserve_name(dim.name);
        }
      }
    });
  });
}

class ConflictFinder {
 public:
  ConflictFinder(SymbolTable& symbols, const SymbolReplacements& size_of) : symbols_(symbols), size_of_(size_of) {}

  void search(const GraphData& graph) {
    if (!graph.facts) return;
    for_each_defined_value(graph, [&](const ValueData& value) {
      const bool is_given = value.is_input && graph.owner == nullptr;
      if (value.declared && !is_given && contradicts(value.type, *value.declared, *graph.facts)) report(value);
    });
    for (NodeData* node = graph.first; node != nullptr; node = node->next) {
      for_each_subgraph(*node, [&](const GraphData& inner) {
        if (!is_never_taken(*node, inner)) search(inner);
      });
    }
  }

  std::vector<Finding> findings;
  bool has_defaults = false;  ///< then a size that depends on data may be the declared one unless a caller overrides it

 private:
  static bool is_never_taken(NodeData& owner, const GraphData& branch) {
    if (owner.op != op::If || !Node(&owner).input(0)) return false;
    const Dims* condition = Node(&owner).input(0).elements();
    if (condition == nullptr || condition->size() != 1) return false;
    const Attribute* then = Node(&owner).attribute("then_branch");
    const bool is_then = then != nullptr && then->payload && !Subgraphs::of(*then->payload).empty() &&
                         Subgraphs::of(*then->payload)[0] == &branch;
    return owner.graph->facts->proven(is_then ? condition->front() == 0 : condition->front() != 0);
  }

  bool contradicts(const Type& type, const DeclaredType& declared, const Facts& facts) {
    using Kind = DeclaredType::Kind;
    if (type.kind == Type::Kind::Unknown || type.kind == Type::Kind::Other) return false;
    const DeclaredType* content = declared.kind == Kind::Optional ? declared.inner.get() : &declared;
    if (content == nullptr || content->kind == Kind::Other || content->kind == Kind::SparseTensor) return false;
    const bool is_sequence = type.kind == Type::Kind::Sequence;
    if (content->kind != (is_sequence ? Kind::Sequence : Kind::Tensor)) return type.element != ElementType::Undefined;
    if (is_sequence) content = content->inner.get();
    if (content == nullptr) return false;
    const bool have_elements = type.element != ElementType::Undefined && content->element != ElementType::Undefined;
    if (have_elements && type.element != content->element) return true;
    if (!content->shape) return false;

    const std::vector<DeclaredDim>& dims = *content->shape;
    if (is_sequence) {
      if (!type.items || !type.items->common) return false;
      const auto& common = *type.items->common;
      if (common.size() != dims.size()) return true;
      for (std::size_t axis = 0; axis < dims.size(); ++axis) {
        const std::optional<Dim>& size = common[axis];
        if (size && dims[axis].value && contradicts(*size, dims[axis], facts)) return true;
      }
      return false;
    }
    if (!type.shape.ranked()) return false;
    if (type.shape.rank() != dims.size()) return true;
    for (std::size_t axis = 0; axis < dims.size(); ++axis) {
      if (contradicts(type.shape[axis], dims[axis], facts)) return true;
    }
    return false;
  }

  bool contradicts(Dim size, const DeclaredDim& dim, const Facts& facts) {
    const std::optional<Dim> claim = read(dim);
    if (!claim || identical(*claim, size)) return false;
    const Truth truth = facts.decide(*claim == size);
    if (truth != Truth::Unknown) return truth == Truth::False;
    if (dim.value) {
      // A number for a size that does change. Where we merely don't know the size, the number may be right.
      for (const Symbol* symbol : symbols_of(size)) {
        if (symbol->kind == SymbolKind::Unknown || (has_defaults && symbol->kind != SymbolKind::Input)) return false;
      }
      return true;
    }
    // `n` is no other spelling of `2*n`, although they agree at 0. Exporters reason as if no size were 0 or 1.
    Facts usual(symbols_, facts);
    for (const Symbol* symbol : symbols_of(*claim - size)) {
      if (symbol->kind != SymbolKind::Input) return false;
      usual.assume(symbol->dim >= 2);
    }
    return usual.decide(*claim == size) == Truth::False;
  }

  std::optional<Dim> read(const DeclaredDim& dim) {
    if (dim.value) return stated_size(dim, symbols_);
    const auto [entry, is_new] = labels_.try_emplace(dim.name);
    if (!is_new) return entry->second;
    if (const std::optional<Dim> stated = stated_size(dim, symbols_)) entry->second = substitute(*stated, size_of_);
    return entry->second;
  }

  static std::string spell(const DeclaredType& declared) {
    using Kind = DeclaredType::Kind;
    if (declared.kind == Kind::Sequence || declared.kind == Kind::Optional) {
      return concat(declared.kind == Kind::Sequence ? "seq(" : "optional(",
                    declared.inner ? spell(*declared.inner) : "?", ')');
    }
    if (declared.kind == Kind::Map) return "map";
    if (!declared.shape) return concat(declared.element, "[...]");
    std::vector<std::string> dims;
    for (const DeclaredDim& dim : *declared.shape) {
      dims.push_back(dim.value ? std::to_string(*dim.value) : dim.name.empty() ? "?" : dim.name);
    }
    return concat(declared.element, '[', join(dims), ']');
  }

  void report(const ValueData& value) {
    const NodeData* node = value.producer != nullptr ? value.producer : value.graph->owner;
    Finding& finding = findings.emplace_back();
    finding.rule = "shape-conflict";
    finding.message =
        printable(concat(quote(value.name), " is declared as ", spell(*value.declared), ", but is ", value.type));
    if (node == nullptr) return;
    finding.node = label(*node);
    if (node->source) finding.source = *node->source;
  }

  SymbolTable& symbols_;
  const SymbolReplacements& size_of_;
  std::unordered_map<std::string, std::optional<Dim>> labels_;
};

DIMGUARD_INLINE std::vector<Finding> find_conflicts(const Model& model, SymbolTable& symbols,
                                                    const SymbolReplacements& size_of) {
  ConflictFinder finder(symbols, size_of);
  for (const ValueData* input : model.main->inputs) finder.has_defaults |= input->initializer != nullptr;
  finder.search(*model.main);
  return std::move(finder.findings);
}

}  // namespace dimguard::detail
