// The one way to change a program. Whatever a pass does through it, the graph stays sorted and valid, its shapes stay
// current, and no size is narrowed without a guard.
#pragma once

#include <initializer_list>

#include "dimguard/program/emitter.hpp"
#include "dimguard/rewrite/impl/pass_caller.hpp"
#include "dimguard/rewrite/model_editor.hpp"
#include "dimguard/rewrite/node_range.hpp"
#include "dimguard/rewrite/observer.hpp"

namespace dimguard {

class BasicRewriter;

namespace detail {
struct ProposedBranch;

template <class Analysis>
inline constexpr char analysis_key = 0;

/// What a rewriter knows of the pass that it serves.
struct PassContext {
  const AnyProgram& program;
  const PipelineOptions& options;
  PassReport& report;
  Node current{};                    ///< the node that the pass is looking at: it is blamed for a guard or a refusal
  ProposedBranch* branch = nullptr;  ///< the innermost one that `cond` is making
};

inline PassContext& context_of(BasicRewriter& rewriter);

}  // namespace detail

/// What every pass may do. Code that needs no right can take this instead of being a template.
///
/// New nodes and constants are only proposals: they enter the graph when a replacement uses them, and teach no facts.
class BasicRewriter : public Emitter {
 public:
  /// The program, for reading.
  const AnyProgram& program() const { return context_.program; }
  /// The main graph.
  Graph graph() const { return program().graph(); }
  /// The size of the input dimension of this name. Throws `UsageError` if there is none.
  Dim dim(std::string_view name) const { return program().dim(name); }
  /// The same, with the name in its type, so that the compiler checks a guard on it.
  template <detail::FixedString Name>
  DimOf<Name> dim() const {
    return program().dim<Name>();
  }
  /// All nodes, each before those of its subgraphs.
  NodeRange nodes();
  /// The nodes of one operator.
  NodeRange nodes(Op op) { return nodes({op}); }
  /// The nodes of any of these operators.
  NodeRange nodes(std::initializer_list<Op> ops);

  using Emitter::proven;
  /// Whether `cond` holds whenever `node` runs, which in a branch or loop body may be more than holds outside.
  bool proven(Cond cond, Node node) const;

  /// Makes the nodes of a branch, and returns its results. It may read any value of the graph, and earlier proposals.
  using Branch = std::function<Values()>;
  /// The results of an If that runs `then` where `holds`, and `otherwise` elsewhere. While a branch is being made, the
  /// rewriter knows its case, and replaces nothing. A condition that is proven or refuted makes only its branch.
  Values cond(Cond holds, const Branch& then, const Branch& otherwise);
  /// Likewise for branches that give one value.
  template <class Then, class Otherwise>
    requires std::same_as<std::invoke_result_t<const Then&>, Value>
  Value cond(Cond holds, const Then& then, const Otherwise& otherwise) {
    return cond(holds, Branch([&] { return Values{then()}; }), Branch([&] { return Values{otherwise()}; }))[0];
  }

  /// `Analysis(program())`, made again only if the program has changed since any pass last asked for it.
  template <std::constructible_from<const AnyProgram&> Analysis>
  std::shared_ptr<const Analysis> analysis() const {
    const auto make = [](const AnyProgram& of) -> std::shared_ptr<const void> {
      return std::make_shared<Analysis>(of);
    };
    return std::static_pointer_cast<const Analysis>(cached(&detail::analysis_key<Analysis>, make));
  }

  /// Makes every reader of `old_value` read `new_value`, and removes what is then unused. The pass vouches that the
  /// two are equal. Outputs keep their names. Throws `RewriteError`, and changes nothing, unless the new nodes' size
  /// requirements are proven, `new_value` provably has the old type, shape and symbolic contents, and no dimension is
  /// narrowed or baked in. `rule` is for reports.
  void replace(Value old_value, Value new_value, std::string_view rule = {}) {
    replace(Values{old_value}, Values{new_value}, rule);
  }
  /// Replaces several values of one graph, all or none.
  void replace(const Values& old_values, const Values& new_values, std::string_view rule = {});
  /// Like `replace`, but where that throws this returns false, as it does when there is nothing to change.
  bool try_replace(Value old_value, Value new_value, std::string_view rule = {}) {
    return try_replace(Values{old_value}, Values{new_value}, rule);
  }
  /// Several values at once: all are replaced, or none.
  bool try_replace(const Values& old_values, const Values& new_values, std::string_view rule = {});
  /// Why the last `try_replace` returned false.
  const std::string& last_refusal() const { return refusal_; }

  /// Replaces the outputs of `duplicate` by those of `original`, if the two are the same deterministic computation.
  /// Unlike `replace`, this works where the sizes depend on data. Returns whether it changed anything.
  bool merge(Node duplicate, Node original);
  /// Removes a node whose outputs are unused, and what is unused then, if it is `is_removable`. Returns whether it did.
  bool remove(Node node);
  /// Removes an unused initializer that is no input, or omits an unused optional output. Returns whether it did.
  bool remove(Value value);
  /// Removes the local functions that nothing calls.
  void remove_unused_functions();
  /// Replaces a call of a local function by its body, or an If whose condition is proven by that branch. Returns
  /// whether it did.
  bool inline_node(Node node);
  /// Replaces a Loop or Scan by copies of its body, if it provably makes one number of trips, and at most `most_trips`.
  /// Returns whether it did.
  bool unroll(Node loop, std::size_t most_trips);

  /// Adds a finding, in this pass's name.
  void report(Level level, std::string rule, std::string message, Node node = {});
  /// Whether the user asked why `rule` does not fire.
  bool explains(std::string_view rule) const { return !rule.empty() && rule == context_.options.explain; }
  /// Says why `rule` does not fire at a near match, if `explains(rule)`. Refused replacements say so by themselves.
  void decline(std::string_view rule, Node node, std::string_view reason);
  /// Whether this pass has changed the program so far.
  bool changed() const;

 private:
  template <class N>
  friend class Rewriter;
  friend class ModelEditor;
  explicit BasicRewriter(detail::PassContext& context);
  ~BasicRewriter() = default;

  bool guard_on_example(Cond cond, detail::NeedsValue needs);
  std::int64_t specialize_to_example(Dim dim, detail::NeedsValue needs);
  Ints static_sizes(Value value) const;
  PipelineReport run_nested(const void* pass, void (*call)(const void*, detail::PassCaller&));
  std::shared_ptr<const void> cached(const void* key, std::shared_ptr<const void> (*make)(const AnyProgram&)) const;
  detail::ProposedBranch make_branch(const char* name, Cond holds, const Branch& body);
  void expect_no_open_branch() const;

  friend detail::PassContext& detail::context_of(BasicRewriter& rewriter);
  detail::Facts& facts() const final;
  void place(detail::NodeData& node) final;
  void place(detail::ValueData& /*literal*/) final {}
  detail::ValueData* reachable(detail::ValueData& value) final;
  [[noreturn]] void refuse(const std::string& reason) const final;

  enum class Outcome : std::uint8_t { Changed, Unchanged, Refused };
  /// `same_by_construction`: the rewriter itself knows the values to be equal, so their types need no proof.
  Outcome attempt(const Values& old_values, const Values& new_values, std::string_view rule, bool same_by_construction);
  Guard asker() const;
  bool inline_call(detail::NodeData& call);
  bool inline_branch(detail::NodeData& node);
  void finish_inlining(detail::NodeData& node, const Values& results, std::string_view rule);

  detail::PassContext& context_;
  std::size_t edits_at_start_;
  std::string refusal_;
};

inline detail::PassContext& detail::context_of(BasicRewriter& rewriter) { return rewriter.context_; }

/// What a pass with the needs `N` is given. It offers those and nothing more.
template <class N>
class Rewriter final : public BasicRewriter {
 public:
  /// What it offers.
  using needs = N;

  /// Needs the examples of its dimensions. Whether `cond` holds at the example sizes. Unless that was proven anyway,
  /// the program from now on holds only at sizes that give the same answer.
  template <std::convertible_to<Cond> C = Cond>
  bool guard(C cond) {
    static_assert(detail::reads_examples<N>,
                  "dimguard: guard(cond) reads the example sizes; declare 'using needs = Needs<Examples>', or decide "
                  "with proven(cond) instead");
    static_cast<void>(detail::CoverCheck<N, C>::value);
    return guard_on_example(cond, detail::needs_value<N>);
  }
  /// Needs the examples of its dimensions. The size of `dim` in the example, to which it is fixed from now on.
  template <std::convertible_to<Dim> S = Dim>
  std::int64_t specialize(S dim) {
    static_assert(detail::reads_examples<N>,
                  "dimguard: specialize(dim) reads the example sizes; declare 'using needs = Needs<Examples>', or use "
                  "constant(dim) or size_value(dim) instead");
    static_cast<void>(detail::CoverCheck<N, S>::value);
    return specialize_to_example(dim, detail::needs_value<N>);
  }
  /// Needs `StaticShapes`. The shape as integers. Throws `PolicyError` for a size that depends on data.
  Ints sizes(Value value) const {
    static_assert(N::template has<StaticShapes>,
                  "dimguard: sizes(value) takes every size for an integer; declare 'using needs = "
                  "Needs<StaticShapes>', or use value.shape() instead");
    return static_sizes(value);
  }
  /// Needs `ChangesMeaning`. The edits of inputs, outputs and weights.
  ModelEditor editor() {
    static_assert(N::template has<ChangesMeaning>,
                  "dimguard: editor() changes what the program means; declare 'using needs = Needs<ChangesMeaning>'");
    return ModelEditor(*this);
  }
  /// Runs another pass, or a pipeline, whose needs are among `N`. The rules that fire count for this pass too.
  template <class Pass>
  PipelineReport run(const Pass& pass) {
    if constexpr (detail::NestingCheck<N, NeedsOf<Pass>>::value && detail::PassCheck<Pass>::value) {
      return run_nested(
          &pass, [](const void* erased, detail::PassCaller& caller) { caller.run(*static_cast<const Pass*>(erased)); });
    }
    return {};
  }

 private:
  friend struct detail::RewriterAccess;
  explicit Rewriter(detail::PassContext& context) : BasicRewriter(context) {}
};

}  // namespace dimguard
