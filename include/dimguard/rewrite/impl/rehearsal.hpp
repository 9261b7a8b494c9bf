// No edit teaches a fact about the inputs. A constant in the place of unknown contents can, by way of their readers:
// `Reshape(x, {4, 4})` needs 16 elements. So those readers are first inferred on copies, under facts that are dropped.
#pragma once

#include <map>

#include "dimguard/ir/impl/copy.hpp"
#include "dimguard/rewrite/impl/interchange.hpp"
#include "dimguard/rewrite/impl/size_derived.hpp"

namespace dimguard::detail {

class Rehearsal {
 public:
  Rehearsal(ProgramState& state, GraphData& graph) : state_(state), graph_(graph) {}

  /// Why the replacement is refused; empty if it is not.
  std::string refusal(const Substitutes& substitutes) {
    bool evaluates = true;
    for (const auto& [old_value, new_value] : substitutes) {
      if (!tells_more(*old_value, *new_value)) continue;
      evaluates = evaluates && is_evaluation(*graph_.facts, *old_value, *new_value);
      informative_.emplace_back(old_value, new_value);
    }
    // What a computed constant turns out to be is the program's own fact. It may fix an AUTO dimension, as an operator
    // may, and that is reported.
    weakest_ = evaluates ? Hint::Dynamic : Hint::Auto;
    const auto is_protected = [&](const DimensionState& each) { return *each.stated.hint >= weakest_; };
    if (informative_.empty() || std::none_of(state_.dimensions.begin(), state_.dimensions.end(), is_protected))
      return {};
    return Stage(*this).run();
  }

 private:
  static bool tells_more(const ValueData& was, const ValueData& is) {
    if (was.constant || has_exact_elements(was)) return false;
    if (is.constant) return is.constant->count() <= limits::symbolic_elements || !is_floating(is.type.element);
    const auto same = [](Dim a, Dim b) { return identical(a, b); };
    return is.elements && !(was.elements && std::ranges::equal(was.elements->values, is.elements->values, same));
  }

  class Stage {
   public:
    explicit Stage(const Rehearsal& play)
        : play_(play),
          state_(play.state_),
          known_(*play.graph_.facts),
          trial_(state_.symbols, known_),
          copier_(scratch_) {}
    Stage(const Stage&) = delete;
    Stage& operator=(const Stage&) = delete;

    /// The nodes of a copied subgraph are among the readers of what they capture.
    ~Stage() {
      for (auto copy = copies_.rbegin(); copy != copies_.rend(); ++copy) erase_subgraphs(**copy);
    }

    std::string run() {
      for (const auto& [old_value, new_value] : play_.informative_) stand_in(*old_value, *new_value, *old_value);
      while (!waiting_.empty() && refusal_.empty()) rehearse(*waiting_.extract(waiting_.begin()).mapped());
      return refusal_;
    }

   private:
    /// From now on the readers of `original` read a value with the contents of `contents`.
    void stand_in(const ValueData& original, const ValueData& contents, const ValueData& typed) {
      ValueData& value = scratch_.new_value(original.name);
      value.type = typed.type.shape.ranked() ? typed.type : contents.type;
      value.constant = contents.constant;
      value.elements = contents.elements ? contents.elements : original.elements;
      copier_.map(original, &value);
      if (original.elements && contents.elements && original.elements->denominator == contents.elements->denominator)
        identify(original.elements->values, contents.elements->values);
      if (original.type.shape.ranked() && contents.type.shape.ranked())
        identify(original.type.shape.dims(), contents.type.shape.dims());
      for (const Use& use : original.uses) {
        NodeData* reader = ancestor_in(play_.graph_, *use.node);
        if (reader != nullptr && reader != play_.graph_.result) waiting_.emplace(reader->position, reader);
      }
    }

    /// An unknown that turns out to be a formula may be in what some other node requires.
    void identify(std::span<const Dim> was, std::span<const Dim> is) {
      const std::size_t before = pins_.size();
      for (std::size_t i = 0; i < std::min(was.size(), is.size()); ++i) {
        if (!is_exact(is[i]) || identical(was[i], is[i])) continue;
        if (as_symbol(was[i]) != nullptr && !is_exact(was[i])) {
          pins_.emplace_back(was[i], is[i]);
        } else if (is_exact(was[i])) {
          examine(was[i] == is[i], nullptr);
        }
      }
      if (pins_.size() == before) return;
      for (const Requirement& required : state_.inference.requirements()) {
        if (is_exact(required.cond)) continue;
        Cond pinned = required.cond;
        for (const auto& [symbol, formula] : pins_) pinned = substitute(pinned, symbol, formula);
        examine(pinned, required.node);
      }
    }

    void rehearse(NodeData& node) {
      NodeData& copy = copier_.copy_node(node);
      copies_.push_back(&copy);
      // Inference names the unknown elements of what it reads, which must not reach the real values.
      std::vector<ValueData*> read;
      collect_dependencies(copy, read);
      std::erase_if(read, [](const ValueData* value) { return value->elements != nullptr; });
      for (const Cond taught : state_.inference.infer_on_trial(copy, trial_)) examine(taught, &node);
      for (ValueData* value : read) value->elements = nullptr;
      for (std::size_t i = 0; i < node.outputs.size(); ++i) {
        ValueData* was = node.outputs[i];
        if (was == nullptr) continue;
        const ValueData& is = *copy.outputs[i];
        copier_.map(*was, was);
        if (is_better_known(is.type.shape, was->type.shape) || has_better_elements(is, *was)) stand_in(*was, is, is);
      }
    }

    static bool has_more_exact(std::span<const Dim> is, std::span<const Dim> was) {
      for (std::size_t i = 0; i < is.size(); ++i) {
        if (is_exact(is[i]) && (i >= was.size() || !is_exact(was[i]))) return true;
      }
      return false;
    }
    static bool is_better_known(const Shape& is, const Shape& was) {
      return is.ranked() && (!was.ranked() || has_more_exact(is.dims(), was.dims()));
    }
    static bool has_better_elements(const ValueData& is, const ValueData& was) {
      return is.elements && has_more_exact(is.elements->values, was.elements ? was.elements->values : Dims());
    }

    void examine(Cond taught, const NodeData* teacher) {
      if (!refusal_.empty() || has_symbol_since(indicator(taught), first_new_symbol_) || known_.proven(taught)) return;
      const auto is_protected = [&](const Symbol* symbol) {
        const DimensionState* dimension = state_.dimension(*symbol);
        return dimension != nullptr && *dimension->stated.hint >= play_.weakest_;
      };
      const std::vector<const Symbol*> symbols = symbols_of(taught);
      const bool never_runs = identical(taught, Cond(false)) && &play_.graph_ == state_.model.main;
      if (!never_runs && std::none_of(symbols.begin(), symbols.end(), is_protected)) return;
      refusal_ = concat(
          "with the replacement, ", teacher == nullptr ? "the program" : label(*teacher),
          never_runs ? " could not run" : concat(" would need ", known_.simplify(taught), ", which is not proven"));
    }

    const Rehearsal& play_;
    ProgramState& state_;
    const Facts& known_;
    Facts trial_;
    Model scratch_;
    Copier copier_;
    std::uint32_t first_new_symbol_ = state_.symbols.symbol_count();
    std::vector<NodeData*> copies_;
    std::map<std::uint64_t, NodeData*> waiting_;  // by position
    std::vector<std::pair<Dim, Dim>> pins_;
    std::string refusal_;
  };

  ProgramState& state_;
  GraphData& graph_;
  Substitutes informative_;
  Hint weakest_ = Hint::Auto;  // of the dimensions about which nothing may be learned
};

}  // namespace dimguard::detail
