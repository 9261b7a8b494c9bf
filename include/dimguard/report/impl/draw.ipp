#pragma once

#include <algorithm>
#include <unordered_map>

#include "dimguard/report/draw.hpp"
#include "dimguard/report/impl/graphviz.hpp"
#include "dimguard/report/impl/markup.hpp"
#include "dimguard/support/error.hpp"

namespace dimguard {
namespace detail::drawing {

inline const char* colour(SizeKind kind) {
  return kind == SizeKind::Static ? "#666666" : kind == SizeKind::Dynamic ? "#0b62c4" : "#d95f02";
}

/// For an HTML-like label, in which Graphviz also expands backslashes and drops a lone `]`.
inline std::string label_text(std::string_view text, std::size_t most = 48) {
  std::string shown(text);
  if (text.size() > most) {
    // The end of an exporter's name is the part that tells it from the others.
    std::size_t start = text.size() - most;
    while (start < text.size() && (static_cast<unsigned char>(text[start]) & 0xC0U) == 0x80U) ++start;
    shown = concat("…", text.substr(start));
  }
  std::string out;
  for (const char c : escape_markup(shown)) out += c == '\\' ? "\\\\" : c == ']' ? "&#93;" : std::string(1, c);
  return out.empty() ? " " : out;  // an empty element is a syntax error
}

inline std::string coloured(SizeKind kind, std::string_view markup) {
  return concat("<font color=\"", colour(kind), "\">", markup, "</font>");
}

inline std::string small_line(std::string_view markup, std::string_view ink = "#666666") {
  return concat("<br/><font point-size=\"9\" color=\"", ink, "\">", markup, "</font>");
}

inline SizeKind kind_of_type(const Type& type) {
  if (!type.shape.ranked() || type.element == ElementType::Undefined) return SizeKind::Open;
  SizeKind kind = SizeKind::Static;
  for (const Dim size : type.shape) kind = std::max(kind, kind_of_size(size));
  return kind;
}

inline constexpr std::size_t longest_formula = 120;

inline std::string sizes_label(std::span<const Dim> sizes) {
  std::string markup;
  for (const Dim size : sizes) {
    markup +=
        concat(markup.empty() ? "" : ", ", coloured(kind_of_size(size), label_text(to_string(size), longest_formula)));
  }
  return markup;
}

inline std::string type_label(const Type& type) {
  if (!type.is_tensor() || !type.shape.ranked()) {
    return coloured(SizeKind::Open, label_text(to_string(type), longest_formula));
  }
  return concat(label_text(to_string(type.element)), '[', sizes_label(type.shape.dims()), "&#93;");
}

/// The type, and the contents of a computed shape.
inline std::string value_label(const ValueData& value) {
  const Elements* known = is_floating(value.type.element) ? nullptr : value.elements.get();
  if (known == nullptr || known->values.size() > 6) return type_label(value.type);
  return concat(type_label(value.type), " {", sizes_label(known->values), '}');
}

/// A constant is written into the boxes that read it, and has no box of its own.
inline bool is_stored(const ValueData& value) {
  return value.producer == nullptr ? !value.is_input : value.producer->op == op::Constant;
}

inline std::string stored_label(const ValueData& value) {
  const Tensor* tensor = value.constant.get();
  const bool brief = tensor != nullptr && tensor->count() <= 6 && tensor->rank() <= 1;
  return label_text(brief ? to_string(*tensor) : to_string(value.type));
}

inline std::string edge_style(const Type& type) {
  const SizeKind kind = kind_of_type(type);
  return concat("color=\"", colour(kind), '"', kind == SizeKind::Open ? " style=dashed" : "");
}

class DotWriter {
 public:
  DotWriter(const AnyProgram& program, const DrawOptions& options)
      : state_(state_of(program)),
        whole_(options.around.empty()),
        node_shown_(state_.model.node_ids(), whole_),
        input_shown_(state_.model.value_ids()) {
    if (!whole_) show_around(options);
    for (const Freeze& freeze : state_.inference.freezes()) {
      if (freeze.node != nullptr) mark(*freeze.node, concat("freezes ", freeze.symbol->name, " to ", freeze.size));
    }
    for_each_node(*state_.model.main, [&](const NodeData& node) {
      for (const Guard& guard : program.guards()) {
        if (guard.node == label(node)) mark(node, concat("guard: ", guard.cond));
      }
    });
  }

  std::string write() {
    // Graphviz places each coloured piece by its own font's widths, which only a fixed pitch shares with the viewer's.
    text_ = concat("digraph model {\n  graph [fontname=monospace fontsize=10 ranksep=0.3 nslimit=4 labelloc=t label=<",
                   "sizes: ", coloured(SizeKind::Dynamic, "dynamic,"), ' ', coloured(SizeKind::Static, "static,"), ' ',
                   coloured(SizeKind::Open, "open"), "<br/> >];\n",
                   "  node [fontname=monospace fontsize=12 shape=box style=\"rounded,filled\" fillcolor=\"#f5f5f5\" "
                   "color=\"#999999\" height=0.3];\n"
                   "  edge [fontname=monospace fontsize=10 fontcolor=\"#666666\" arrowsize=0.7];\n");
    write_graph(*state_.model.main);
    return concat(text_, edges_, "}\n");
  }

  std::size_t boxes() const { return boxes_; }

 private:
  using Nodes = std::vector<const NodeData*>;

  void mark(const NodeData& node, const std::string& text) {
    marks_[&node] += small_line(concat("<b>", label_text(text), "</b>"), "#b00020");
  }

  /// The nodes that read the value, or that hand it on as the output of their subgraph.
  static void add_readers(const ValueData& value, Nodes& nodes) {
    for (const Use& use : value.uses) {
      const GraphData* graph = use.node->graph;
      if (graph == nullptr) continue;
      const NodeData* reader = use.node == graph->result ? graph->owner : use.node;
      if (reader != nullptr) nodes.push_back(reader);
    }
  }

  static void add_producers(const NodeData& node, Nodes& nodes) {
    for (const Operand& input : node.inputs) {
      if (input.value != nullptr && input.value->producer != nullptr) nodes.push_back(input.value->producer);
    }
  }

  void show_around(const DrawOptions& options) {
    Nodes start;
    std::vector<std::string> names;
    for_each_graph(*state_.model.main, [&](const GraphData& graph) {
      const auto consider = [&](const ValueData* value) {
        if (value == nullptr || value->graph == nullptr) return;
        names.push_back(value->name);
        if (value->name != options.around) return;
        if (value->producer == nullptr || is_stored(*value)) return add_readers(*value, start);
        start.push_back(value->producer);
      };
      std::for_each(graph.inputs.begin(), graph.inputs.end(), consider);
      std::for_each(graph.initializers.begin(), graph.initializers.end(), consider);
      for (const NodeData* node = graph.first; node != nullptr; node = node->next) {
        if (!node->name.empty()) names.push_back(node->name);
        if (node->name == options.around) start.push_back(node);
        std::for_each(node->outputs.begin(), node->outputs.end(), consider);
      }
    });
    if (start.empty()) {
      std::erase(names, options.around);
      throw UsageError(concat("no node is or uses ", quote(options.around), suggestion(options.around, names)));
    }
    centre_ = start;
    // Up and down, but never sideways: a shared size has hundreds of readers.
    spread(start, options.depth, [](const NodeData& node, Nodes& next) {
      add_producers(node, next);
      for_each_subgraph(node, [&](const GraphData& inner) { add_producers(*inner.result, next); });
    });
    spread(start, options.depth, [](const NodeData& node, Nodes& next) {
      for (const ValueData* output : node.outputs) {
        if (output != nullptr) add_readers(*output, next);
      }
    });
  }

  template <class Step>
  void spread(Nodes front, std::size_t depth, const Step& step) {
    std::vector<bool> seen(node_shown_.size());
    for (std::size_t distance = 0; distance <= depth && !front.empty(); ++distance) {
      Nodes next;
      for (const NodeData* node : front) {
        if (seen[node->id]) continue;
        seen[node->id] = true;
        for (const NodeData* outer = node; outer != nullptr; outer = outer->graph->owner) node_shown_[outer->id] = true;
        step(*node, next);
      }
      front = std::move(next);
    }
  }

  void write_graph(const GraphData& graph) {
    for (const ValueData* input : graph.inputs) {
      Nodes readers;
      add_readers(*input, readers);
      if (!whole_ && std::none_of(readers.begin(), readers.end(), [&](auto* node) { return node_shown_[node->id]; })) {
        continue;
      }
      input_shown_[input->id] = true;
      write_port(concat('v', input->id), label_text(input->name));
    }
    for (const NodeData* node = graph.first; node != nullptr; node = node->next) {
      if (node->op != op::Constant && node_shown_[node->id]) write_node(*node);
    }
    for (std::size_t index = 0; index < graph.result->inputs.size(); ++index) {
      const ValueData* output = graph.result->inputs[index].value;
      if (output == nullptr || (!whole_ && box_of(*output).empty())) continue;
      const std::string port = concat('o', graph.result->id, '_', index);
      write_port(port, label_text(output->name) + (is_stored(*output) ? small_line(stored_label(*output)) : ""));
      if (!is_stored(*output)) write_edge(*output, port);
      if (graph.owner != nullptr) edges_ += concat("  ", port, " -> n", graph.owner->id, " [color=\"#999999\"];\n");
    }
  }

  void write_port(const std::string& id, const std::string& markup) {
    text_ += concat("  ", id, " [label=<", markup, "> shape=ellipse style=filled fillcolor=\"#e4f1e1\"];\n");
  }

  void write_node(const NodeData& node) {
    ++boxes_;
    for (const Attribute& attribute : node.attributes) {
      if (!attribute.payload) continue;
      for (const GraphData* inner : Subgraphs::of(*attribute.payload)) {
        text_ +=
            concat("  subgraph cluster_", inner->result->id, " {\n  graph [color=\"#bbbbbb\" style=rounded label=<",
                   label_text(concat(node.op_type(), ' ', attribute.name)), ">];\n");
        write_graph(*inner);
        text_ += "  }\n";
      }
    }
    const std::string id = concat('n', node.id);
    std::string markup = concat("<b>", label_text(node.op_type()), "</b>");
    if (!node.name.empty()) markup += small_line(label_text(node.name));
    markup += write_inputs(node, id);
    std::string style;
    if (const auto marked = marks_.find(&node); marked != marks_.end()) {
      markup += marked->second;
      style = R"( color="#b00020" fillcolor="#fde7ea" penwidth=2)";
    } else if (std::find(centre_.begin(), centre_.end(), &node) != centre_.end()) {
      style = R"( color="#222222" fillcolor="#fff6d6" penwidth=2)";
    }
    text_ += concat("  ", id, " [label=<", markup, '>', style, "];\n");
    for (const ValueData* output : node.outputs) {
      if (output != nullptr) write_hidden_readers(*output);
    }
  }

  /// Draws the edges, and gives the lines for the constants.
  std::string write_inputs(const NodeData& node, const std::string& id) {
    constexpr std::size_t most_lines = 8;
    std::string lines;
    std::size_t stored = 0;
    for (std::size_t index = 0; index < node.inputs.size(); ++index) {
      const ValueData* input = node.inputs[index].value;
      if (input == nullptr) continue;
      if (!is_stored(*input)) {
        write_edge(*input, id);
      } else if (++stored <= most_lines) {
        lines += small_line(concat(index, ": ", stored_label(*input)));
      }
    }
    return stored > most_lines ? lines + small_line(concat(stored - most_lines, " more constants")) : lines;
  }

  /// Empty if the value's maker is not drawn.
  std::string box_of(const ValueData& value) const {
    if (is_stored(value)) return "";
    if (value.producer == nullptr) return input_shown_[value.id] ? concat('v', value.id) : "";
    return node_shown_[value.producer->id] ? concat('n', value.producer->id) : "";
  }

  std::string write_stub(const std::string& markup) {
    std::string id = concat('s', stubs_++);
    edges_ += concat("  ", id, " [label=<", markup, "> shape=plain style=solid fontsize=9 fontcolor=\"#888888\"];\n");
    return id;
  }

  void write_edge(const ValueData& value, const std::string& to) {
    std::string from = box_of(value);
    if (from.empty()) from = write_stub(label_text(value.name));
    edges_ += concat("  ", from, " -> ", to, " [label=< ", value_label(value), " > ", edge_style(value.type), "];\n");
  }

  void write_hidden_readers(const ValueData& value) {
    if (whole_) return;
    Nodes readers;
    add_readers(value, readers);
    const auto hidden =
        std::count_if(readers.begin(), readers.end(), [&](auto* node) { return !node_shown_[node->id]; });
    if (hidden > 0) write_edge(value, write_stub(concat(hidden, " more")));
  }

  const ProgramState& state_;
  bool whole_;
  std::vector<bool> node_shown_;
  std::vector<bool> input_shown_;
  Nodes centre_;
  std::unordered_map<const NodeData*, std::string> marks_;
  std::string text_;
  std::string edges_;  // last, since an edge inside a cluster would pull its ends in
  std::size_t boxes_ = 0;
  std::size_t stubs_ = 0;
};

}  // namespace detail::drawing

DIMGUARD_INLINE std::string to_dot(const AnyProgram& program, const DrawOptions& options) {
  return detail::drawing::DotWriter(program, options).write();
}

DIMGUARD_INLINE std::string to_svg(const AnyProgram& program, const DrawOptions& options) {
  constexpr std::size_t most_boxes = 2000;
  detail::drawing::DotWriter writer(program, options);
  const std::string dot = writer.write();
  if (writer.boxes() <= most_boxes) return detail::run_graphviz(dot);
  throw LimitError(detail::concat(writer.boxes(), " nodes are too many to lay out (at most ", most_boxes,
                                  "); draw a part, as with --around NODE, or write a .dot file"));
}

}  // namespace dimguard
