// The user's inputs: their names and axes, and what the file requires of their sizes.
#pragma once

#include <cctype>

#include "dimguard/symbolic/formula.hpp"
#include "dimguard/torch/impl/interpreter.hpp"
#include "dimguard/torch/impl/sympy.hpp"

namespace dimguard::pt2::detail {

using TorchBuilder = Builder<Policy<Oblivious, Hint::Auto>>;

inline bool is_word_character(char c) { return std::isalnum(static_cast<unsigned char>(c)) != 0 || c == '_'; }

/// The words of `text` in lower case, joined by underscores: how PyTorch names the input at `['cache'].Keys[0]`.
inline std::string identifier_from(std::string_view text) {
  std::string name;
  for (const char c : text) {
    const bool separates = !is_word_character(c) || c == '_';
    if (!separates) name += static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
    if (separates && !name.empty() && name.back() != '_') name += '_';
  }
  if (name.ends_with('_')) name.pop_back();
  return name;
}

class UserInputs {
 public:
  /// Guards that say that two axes are equal give them one name, so they are first tried on the inputs alone.
  UserInputs(const ExportedProgram& program, std::vector<Finding>& findings) : program_(program) {
    for (std::size_t i = 0; i < program.inputs.size(); ++i) {
      const Argument& input = program.graph.inputs[i];
      if (program.inputs[i].kind == Role::User && !input.name.empty()) declare(input);
    }
    TorchBuilder trial(declarations);
    state_conditions(trial, findings);
    for (std::size_t i = 0; i < declarations.size(); ++i) {
      InputDeclaration& input = declarations[i];
      hints.push_back({input.name});
      for (std::size_t axis = 0; axis < input.axes.size(); ++axis) {
        if (input.axes[axis].size) continue;
        const Dim size = trial.simplify(trial.input(input.name).shape()[axis]);
        const Symbol* symbol = as_symbol(size);
        if (constant(size)) input.axes[axis] = constant(size).value();
        if (symbol != nullptr && symbol->name != input.axes[axis].name) input.axes[axis] = symbol->name;
        if (input.axes[axis].name == concat(input.name, "_dim", axis)) add_hint(infos_[i]->sizes[axis], axis);
      }
    }
  }

  /// Assumes the derived sizes, the ranges and the guards, and reports the guards that say something new.
  void state_conditions(BasicBuilder& builder, std::vector<Finding>& findings) const {
    const Symbols symbols = bind_symbols(builder);
    for (const auto& [formula, range] : program_.ranges) {
      const std::optional<std::string> text = with_our_names(formula, symbols);
      if (!text) continue;  // it depends on data, and the graph asserts its range
      const Dim size = builder.dim(*text);
      builder.assume(size >= enforced_minimum(range) && (has_maximum(range) ? size <= range.max : Cond(true)));
    }
    for (const std::string& guard : program_.guards) {
      if (guard.find(".stride()") != std::string::npos || guard.find(".storage_offset()") != std::string::npos)
        continue;
      try {
        const Cond holds = builder.dim(with_our_axes(guard, builder)) != 0;
        if (builder.proven(holds)) continue;
        builder.assume(holds);
        findings.push_back(guard_finding(holds));
      } catch (const UsageError&) {
        findings.push_back({Level::Warning, "guard",
                            concat("the exported program holds only where ", printable(guard),
                                   ", which is no formula of input sizes, and is not kept")});
      }
    }
  }

  std::vector<InputDeclaration> declarations;
  std::vector<InputHints> hints;

 private:
  using Symbols = std::map<std::string, Dim, std::less<>>;

  /// PyTorch reasons as if no size were 0 or 1, and lets them through when it runs the program.
  static std::int64_t enforced_minimum(Interval range) { return range.min > 2 ? range.min : 0; }
  static bool has_maximum(Interval range) { return range.max < Interval::unbounded_above - 1; }

  static std::vector<std::string> symbols_in(const Size& size) {
    std::vector<std::string> names;
    size_from(size, [&](std::string_view name) {
      if (std::count(names.begin(), names.end(), name) == 0) names.emplace_back(name);
      return Dim(1);
    });
    return names;
  }
  static bool is_symbol(const Size& size) { return size.formula.starts_with("Symbol("); }

  void declare(const Argument& input) {
    InputDeclaration& declared = declarations.emplace_back(InputDeclaration{input.name, ElementType::Double});
    const TensorInfo* info = infos_.emplace_back(program_.graph.info(input.name));
    if (input.value.kind == TorchValue::Kind::Integer) declared.type = ElementType::Int64;
    if (input.value.kind == TorchValue::Kind::Boolean) declared.type = ElementType::Bool;
    if (input.value.kind != TorchValue::Kind::Tensor) return;
    if (info == nullptr || info->type == ElementType::Undefined) {
      throw ModelError(concat("the input ", quote(input.name), " has no element type that ONNX has"));
    }
    declared.type = info->type;
    for (const Size& size : info->sizes) {
      if (size.number < 0) throw ModelError(concat("the input ", quote(input.name), " has a negative size"));
      const std::string own = concat(input.name, "_dim", declared.axes.size());
      if (size.formula.empty()) declared.axes.emplace_back(size.number);
      if (!size.formula.empty()) declared.axes.emplace_back(axis_names_.emplace(size.formula, own).first->second);
    }
    if (info->is_complex) declared.axes.emplace_back(2);
  }

  void add_hint(const Size& size, std::size_t axis) {
    DimensionHint hint{.example = size.example};
    const auto range = is_symbol(size) ? program_.ranges.find(symbols_in(size).at(0)) : program_.ranges.end();
    if (range != program_.ranges.end()) {
      hint.min = enforced_minimum(range->second);
      if (has_maximum(range->second)) hint.max = range->second.max;
    }
    if (hint.example && (*hint.example < hint.min || *hint.example > hint.max.value_or(INT64_MAX)))
      hint.example.reset();
    hints.back().axes.push_back({static_cast<std::int64_t>(axis), hint});
  }

  /// A symbol that has no axis of its own is solved from one of the form `a*symbol + b`.
  Symbols bind_symbols(BasicBuilder& builder) const {
    Symbols symbols;
    for (const bool plain : {true, false}) {
      for (std::size_t i = 0; i < declarations.size(); ++i) {
        if (declarations[i].axes.empty()) continue;
        for (std::size_t axis = 0; axis < infos_[i]->sizes.size(); ++axis) {
          const Size& size = infos_[i]->sizes[axis];
          if (size.formula.empty() || is_symbol(size) != plain) continue;
          const Dim actual = builder.input(declarations[i].name).shape()[axis];
          const auto at = [&](Dim unknown) {
            return size_from(size, [&](std::string_view name) {
              const auto known = symbols.find(name);
              return known == symbols.end() ? unknown : known->second;
            });
          };
          std::vector<std::string> open = symbols_in(size);
          std::erase_if(open, [&](const std::string& name) { return symbols.contains(name); });
          if (open.size() > 1) continue;
          if (open.size() == 1) symbols.emplace(open[0], floor_div(actual - at(0), at(1) - at(0)));
          builder.assume(actual == at(0));
        }
      }
    }
    return symbols;
  }

  static std::string spelled(Dim size) { return concat("(", size + 1, " - 1)"); }  // a lone name is printed bare

  /// Nothing if it has a symbol that is no input's.
  static std::optional<std::string> with_our_names(std::string_view formula, const Symbols& symbols) {
    std::string text;
    while (!formula.empty()) {
      const auto length = static_cast<std::size_t>(std::find_if_not(formula.begin(), formula.end(), is_word_character) -
                                                   formula.begin());
      const std::string_view word = formula.substr(0, std::max<std::size_t>(length, 1));
      formula.remove_prefix(word.size());
      const auto known = symbols.find(word);
      if (known == symbols.end() && std::isalpha(static_cast<unsigned char>(word[0])) != 0) return std::nullopt;
      text += known == symbols.end() ? std::string(word) : spelled(known->second);
    }
    return text;
  }

  /// Replaces each `L['x'][0].size()[1]`. What remains of other references does not parse.
  std::string with_our_axes(std::string guard, BasicBuilder& builder) const {
    constexpr std::string_view opening = ".size()[";
    for (std::size_t at = 0; (at = guard.find("math.", at)) != std::string::npos;) guard.erase(at, 5);
    for (std::size_t start = guard.find("L["); start != std::string::npos; start = guard.find("L[", start + 1)) {
      const std::size_t middle = guard.find(opening, start);
      const std::size_t end = guard.find(']', middle);
      if (end == std::string::npos) break;
      const std::string name = identifier_from(std::string_view(guard).substr(start + 1, middle - start - 1));
      std::size_t axis = SIZE_MAX;
      std::from_chars(guard.data() + middle + opening.size(), guard.data() + end, axis);
      const auto called = [&](const std::string& wanted) {
        return std::find_if(declarations.begin(), declarations.end(),
                            [&](const InputDeclaration& input) { return identifier_from(input.name) == wanted; });
      };
      // The name of a Python built-in, such as `input`, may have got a number.
      const auto input = called(name) != declarations.end() ? called(name) : called(name + "_1");
      if (input == declarations.end() || axis >= input->axes.size()) break;
      const InputAxis& found = input->axes[axis];
      guard.replace(start, end + 1 - start, spelled(found.size ? Dim(*found.size) : builder.dim(found.name)));
    }
    return guard;
  }

  const ExportedProgram& program_;
  std::vector<const TensorInfo*> infos_;
  std::map<std::string, std::string> axis_names_;
};

}  // namespace dimguard::pt2::detail
