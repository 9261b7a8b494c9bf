// Copies the nodes and weights that lie between the ends of a cut.
#pragma once

#include <algorithm>
#include <unordered_map>
#include <unordered_set>

#include "dimguard/convert/cut.hpp"
#include "dimguard/infer/impl/declarations.hpp"
#include "dimguard/ir/impl/copy.hpp"
#include "dimguard/ir/impl/defined_values.hpp"
#include "dimguard/ir/impl/edit.hpp"
#include "dimguard/onnx/impl/decoder.hpp"

namespace dimguard::detail {

class GraphCut {
 public:
  GraphCut(const ProgramState& state, const CutOptions& options)
      : source_(state.model), annotate_(make_annotator(state.model, state.inference)) {
    if (options.from.empty() && options.to.empty()) throw UsageError("cut: name the values to cut from, or to");
    for_each_graph(*source_.main, [&](const GraphData& graph) {
      for_each_defined_value(graph, [&](ValueData& value) { by_name_.try_emplace(value.name, &value); });
    });
    from_ = values_named(options.from);
    starts_.insert(from_.begin(), from_.end());
    to_ = options.to.empty() ? outputs_after_starts() : values_named(options.to);
    find_needed();
  }

  /// The source's values that are the first inputs of the part.
  const std::vector<ValueData*>& from() const { return from_; }

  Model copy(std::vector<Finding>& findings) {
    Model part;
    Copier copier(part);
    copier.copy_header(source_);
    GraphData& graph = *part.main;
    graph.name = source_.main->name;
    for (const ValueData* start : from_) {
      ValueData& input = copier.copy_value(*start);
      input.initializer = nullptr;
      input.is_variable = false;
      input.declared = type_at_end(*start, findings);
      add_graph_input(graph, input);
    }
    copy_old_sources(copier, graph, findings);
    copy_nodes(copier, graph);
    for (ValueData* end : to_) {
      ValueData* output = copier.mapped(end);
      if (!output->is_input) output->declared = type_at_end(*end, findings);
      add_input(*graph.result, output);
    }
    drop_unused_functions(part);
    copy_kept_fields(part, findings);
    return part;
  }

 private:
  std::vector<ValueData*> values_named(const std::vector<std::string>& names) const {
    std::vector<ValueData*> values;
    for (const std::string& name : names) {
      const auto found = by_name_.find(name);
      if (found == by_name_.end()) refuse_name(name);
      if (const NodeData* owner = found->second->graph->owner) {
        throw UsageError(concat("cut: ", quote(name), " lies inside ", label(*owner), ", which can't be cut open"));
      }
      if (std::find(values.begin(), values.end(), found->second) == values.end()) values.push_back(found->second);
    }
    return values;
  }

  /// Viewers show a node's name more plainly than its output's.
  [[noreturn]] void refuse_name(const std::string& name) const {
    std::vector<std::string> names;
    for_each_defined_value(*source_.main, [&](const ValueData& value) {
      if (value.producer != nullptr && !name.empty() && value.producer->name == name) {
        throw UsageError(concat("cut: ", quote(name), " is a node, not a value; its output is ", quote(value.name)));
      }
      names.push_back(value.name);
    });
    throw UsageError(concat("cut: there is no value ", quote(name), suggestion(name, names)));
  }

  static std::vector<ValueData*> read_by(const NodeData& node) {
    std::vector<ValueData*> values;
    collect_dependencies(node, values);
    return values;
  }

  std::vector<ValueData*> outputs_after_starts() const {
    std::unordered_set<const ValueData*> after = starts_;
    for (const NodeData* node = source_.main->first; node != nullptr; node = node->next) {
      const std::vector<ValueData*> read = read_by(*node);
      if (std::none_of(read.begin(), read.end(), [&](const ValueData* value) { return after.contains(value); }))
        continue;
      after.insert(node->outputs.begin(), node->outputs.end());
    }
    std::vector<ValueData*> outputs = read_by(*source_.main->result);
    std::erase_if(outputs, [&](const ValueData* value) { return !after.contains(value) || starts_.contains(value); });
    if (outputs.empty()) throw UsageError("cut: no output is computed from " + quote(from_.front()->name));
    return outputs;
  }

  void find_needed() {
    for (const ValueData* end : to_) reader_of_.try_emplace(end, nullptr);
    for (const NodeData* node = source_.main->last; node != nullptr; node = node->previous) {
      const auto is_computed = [&](const ValueData* value) {
        return reader_of_.contains(value) && !starts_.contains(value);
      };
      if (std::none_of(node->outputs.begin(), node->outputs.end(), is_computed)) continue;
      nodes_.push_back(node);
      for (const ValueData* value : read_by(*node)) reader_of_[value] = node;
    }
    std::reverse(nodes_.begin(), nodes_.end());
    for (const ValueData* start : from_) {
      if (reader_of_.contains(start)) continue;
      throw UsageError(concat("cut: the part's outputs are not computed from ", quote(start->name)));
    }
  }

  /// The inferred type; the file's own claim where nothing was inferred.
  DeclaredTypePtr type_at_end(const ValueData& value, std::vector<Finding>& findings) const {
    DeclaredTypePtr type = annotate_(value);
    if (!type && value.initializer) {
      DeclaredType stored{.kind = DeclaredType::Kind::Tensor, .element = value.initializer->type()};
      stored.shape.emplace();
      for (const std::int64_t size : value.initializer->sizes()) stored.shape->push_back({.value = size});
      return std::make_shared<DeclaredType>(std::move(stored));
    }
    const auto lacks_rank = [](const DeclaredTypePtr& given) {
      return !given || (given->kind == DeclaredType::Kind::Tensor && !given->shape);
    };
    if (!lacks_rank(type)) return type;
    const std::string node = value.producer == nullptr ? "" : label(*value.producer);
    if (!type) throw ModelError(concat("cut: the type of ", quote(value.name), " is neither inferred nor declared"));
    if (!lacks_rank(value.declared)) return value.declared;
    findings.push_back({Level::Warning, "cut-unknown-rank",
                        concat("the rank of ", quote(value.name), " is not known; ONNX's checker asks for one"), node});
    return type;
  }

  void copy_old_sources(Copier& copier, GraphData& graph, std::vector<Finding>& findings) const {
    const auto is_kept = [&](const ValueData* value) { return reader_of_.contains(value) && !starts_.contains(value); };
    for (const ValueData* input : source_.main->inputs) {
      if (!is_kept(input)) continue;
      add_graph_input(graph, copier.copy_value(*input));
      const NodeData* reader = reader_of_.at(input);
      if (from_.empty() || input->initializer || reader == nullptr) continue;
      findings.push_back({Level::Note, "cut-keeps-input",
                          concat("it reads ", quote(input->name), ", which therefore stays an input"), label(*reader)});
    }
    for (ValueData* stored : source_.main->initializers) {
      if (stored->graph == nullptr || !is_kept(stored)) continue;
      add_initializer(graph, stored->is_input ? *copier.mapped(stored) : copier.copy_value(*stored));
    }
  }

  void copy_nodes(Copier& copier, GraphData& graph) const {
    std::unordered_set<std::string> new_names;
    for (const NodeData* node : nodes_) {
      NodeData& copy = copier.copy_node(*node);
      attach(graph, copy);
      // A Split may be needed for one output while another has become an input.
      for (std::size_t i = 0; i < node->outputs.size(); ++i) {
        const auto start = std::find(from_.begin(), from_.end(), node->outputs[i]);
        if (start == from_.end()) continue;
        copier.map(**start, graph.inputs[static_cast<std::size_t>(start - from_.begin())]);
        std::string& name = copy.outputs[i]->name;
        while (by_name_.contains(name) || !new_names.insert(name).second) name += "_unused";
      }
    }
  }

  static void drop_unused_functions(Model& part) {
    std::unordered_set<const Function*> called;
    std::vector<const GraphData*> pending{part.main};
    while (!pending.empty()) {
      const GraphData& graph = *pending.back();
      pending.pop_back();
      for_each_node(graph, [&](const NodeData& node) {
        if (node.function == nullptr || !called.insert(node.function).second) return;
        pending.push_back(node.function->body);
        for (const Attribute& given : node.function->defaults) {
          if (given.payload)
            pending.insert(pending.end(), Subgraphs::of(*given.payload).begin(), Subgraphs::of(*given.payload).end());
        }
      });
    }
    std::erase_if(part.functions, [&](const auto& function) { return !called.contains(function.get()); });
  }

  /// Two of the fields that we keep encoded name tensors, which may be gone.
  void copy_kept_fields(Model& part, std::vector<Finding>& findings) const {
    using namespace proto;
    const auto is_in_part = [&](std::string_view name) {
      const auto found = by_name_.find(std::string(name));
      return found != by_name_.end() && reader_of_.contains(found->second);
    };
    for_each_field(source_.main->extra, [&](const Field& field) {
      bool stays = true;
      if (field.number == GraphField::QuantizationAnnotation) {
        for_each_field(field.bytes(), [&](const Field& named) {
          if (named.number == AnnotationField::TensorName) stays &= is_in_part(named.bytes());
          if (named.number == AnnotationField::Parameters) stays &= is_in_part(decode_entry(named.bytes()).second);
        });
      }
      if (stays) part.main->extra += field.encoded;
    });
    part.extra.clear();
    for_each_field(source_.extra, [&](const Field& field) {
      if (field.number != ModelField::TrainingInfo) part.extra += field.encoded;
    });
    if (part.extra.size() == source_.extra.size()) return;
    findings.push_back({Level::Warning, "cut-drops-training", "the training information is of the whole model"});
  }

  const Model& source_;
  std::function<DeclaredTypePtr(const ValueData&)> annotate_;
  std::unordered_map<std::string, ValueData*> by_name_;
  std::vector<ValueData*> from_;
  std::vector<ValueData*> to_;
  std::unordered_set<const ValueData*> starts_;
  std::unordered_map<const ValueData*, const NodeData*> reader_of_;  // the needed values, each with its first reader
  std::vector<const NodeData*> nodes_;
};

}  // namespace dimguard::detail
