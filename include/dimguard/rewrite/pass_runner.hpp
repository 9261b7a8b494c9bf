// The non-template core of a pipeline: it hands each pass its rewriter, times it and tells the observers.
#pragma once

#include <functional>

#include "dimguard/program/program.hpp"
#include "dimguard/rewrite/rewriter.hpp"
#include "dimguard/sizes/impl/pass_log.hpp"

namespace dimguard::detail {

/// Stops the compiler with one sentence unless `Pass` has the form of a pass.
template <class Pass>
struct PassCheck {
  static constexpr bool declares_needs = DeclaresNeeds<Pass>;
  static constexpr bool takes_its_rewriter =
      !declares_needs || std::is_invocable_v<const Pass&, Rewriter<NeedsOf<Pass>>&>;
  static_assert(declares_needs, "dimguard: a pass must declare what it needs; add 'using needs = Needs<>;' if nothing");
  static_assert(takes_its_rewriter,
                "dimguard: a pass is given only the needs that it declares; write 'void operator()(Rewriter<needs>&) "
                "const', and list every need in 'needs'");
  static constexpr bool value = declares_needs && takes_its_rewriter;
};

class PassRunner : public PassLog {
 public:
  PassRunner(const AnyProgram& program, const PipelineOptions& options)
      : PassLog(state_of(program), options), program_(program) {}

  /// The caller has checked that the policy admits `pass`.
  template <class Pass>
  void run(const Pass& pass) {
    if constexpr (is_composite<Pass>) {
      PartsAccess::run(pass, *this);
    } else if constexpr (std::is_invocable_v<const Pass&, Rewriter<NeedsOf<Pass>>&>) {  // else `PassCheck` has spoken
      run_one(pass_name(pass), needs_value<NeedsOf<Pass>>, &pass, [](const void* erased, PassContext& context) {
        auto rewriter = RewriterAccess::make<NeedsOf<Pass>>(context);
        (*static_cast<const Pass*>(erased))(rewriter);
      });
    }
  }

 private:
  DIMGUARD_INLINE void run_one(std::string_view name, NeedsValue needs, const void* pass, void (*call)(const void*, PassContext&));
  DIMGUARD_INLINE std::size_t node_count();

  const AnyProgram& program_;
};

/// A pass chosen at run time, by the command line. `refusal_by_dimension(needs)` stands in for the compiler.
struct AnyPass {
  std::string name;
  std::string summary;
  NeedsValue needs;
  std::function<void(PassRunner&)> run;
};

template <class Pass>
AnyPass make_any_pass(const Pass& pass) {
  AnyPass erased{std::string(pass_name(pass)), "", needs_value<NeedsOf<Pass>>, {}};
  if constexpr (requires { std::string_view(pass.summary); }) erased.summary = pass.summary;
  if constexpr (PassCheck<Pass>::value) erased.run = [pass](PassRunner& runner) { runner.run(pass); };
  return erased;
}

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/rewrite/impl/inlining.ipp"
#include "dimguard/rewrite/impl/pass_runner.ipp"
#include "dimguard/rewrite/impl/rewriter.ipp"
#endif
