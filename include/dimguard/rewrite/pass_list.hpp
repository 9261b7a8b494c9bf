// Pipelines that are put together at run time.
#pragma once

#include "dimguard/rewrite/impl/pipeline.hpp"

namespace dimguard {

/// `pass_name(pass)` is the pass's own `name`, or else that of its type.
using detail::pass_name;

/// Passes that need nothing, and run in order. Unlike those of a `Pipeline` they are not in its type, so they can be
/// chosen at run time. A struct with `PassList parts() const` in place of a call operator is a pass that runs these.
class PassList {
 public:
  /// Nothing.
  using needs = Needs<>;

  /// Appends a pass, a `Pipeline` or a `Repeat`.
  template <class Pass>
  PassList& add(const Pass& pass) {
    static_assert(std::is_same_v<NeedsOf<Pass>, needs>,
                  "dimguard: the passes of a PassList must need nothing; put this one in a Pipeline");
    passes_.push_back(detail::make_any_pass(pass));
    return *this;
  }

 private:
  friend struct detail::PartsAccess;
  void run_parts(detail::PassCaller& runner) const {
    for (const detail::AnyPass& pass : passes_) pass.run(runner);
  }
  std::vector<detail::AnyPass> passes_;
};

namespace detail {

template <>
inline constexpr bool is_composite<PassList> = true;
template <>
struct PassCheck<PassList> : std::true_type {};
template <HasParts Pass>
struct PassCheck<Pass> : std::true_type {};

}  // namespace detail
}  // namespace dimguard
