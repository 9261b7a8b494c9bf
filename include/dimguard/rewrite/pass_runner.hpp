// The non-template core of a pipeline: it hands each pass its rewriter, times it and tells the observers.
#pragma once

#include <functional>

#include "dimguard/program/program.hpp"
#include "dimguard/rewrite/rewriter.hpp"

namespace dimguard::detail {

/// Whether `T` is made of other passes, which it runs in `run_parts(PassRunner&)`.
template <class T>
inline constexpr bool is_composite = false;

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

/// The last part of the type's name in a `__PRETTY_FUNCTION__` that ends in `T = name]`.
DIMGUARD_INLINE std::string_view bare_type_name(std::string_view signature);

template <class T>
const char* signature_with() {
  return __PRETTY_FUNCTION__;
}

/// The pass's own `name`, or else that of its type.
template <class Pass>
std::string_view pass_name(const Pass& pass) {
  if constexpr (requires { std::string_view(pass.name); }) {
    return pass.name;
  } else {
    return bare_type_name(signature_with<Pass>());
  }
}

class PassRunner {
 public:
  DIMGUARD_INLINE PassRunner(const AnyProgram& program, const PipelineOptions& options);
  DIMGUARD_INLINE ~PassRunner();
  PassRunner(const PassRunner&) = delete;
  PassRunner& operator=(const PassRunner&) = delete;

  /// The caller has checked that the policy admits `pass`.
  template <class Pass>
  void run(const Pass& pass) {
    if constexpr (is_composite<Pass>) {
      pass.run_parts(*this);
    } else if constexpr (std::is_invocable_v<const Pass&, Rewriter<NeedsOf<Pass>>&>) {  // else `PassCheck` has spoken
      run_one(pass_name(pass), &pass, [](const void* erased, PassContext& context) {
        auto rewriter = RewriterAccess::make<NeedsOf<Pass>>(context);
        (*static_cast<const Pass*>(erased))(rewriter);
      });
    }
  }

  DIMGUARD_INLINE std::size_t edits() const;
  DIMGUARD_INLINE void report_endless(std::size_t rounds);
  PipelineReport take_report() { return std::move(report_); }

 private:
  DIMGUARD_INLINE void run_one(std::string_view name, const void* pass, void (*call)(const void*, PassContext&));
  DIMGUARD_INLINE std::size_t node_count();

  const AnyProgram& program_;
  const PipelineOptions& options_;
  PipelineReport report_;
};

/// A pass chosen at run time, by the command line. `refusal(policy, needs)` stands in for the compiler.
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
