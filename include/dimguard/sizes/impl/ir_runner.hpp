// Runs passes over an IR that we know nothing about.
#pragma once

#include "dimguard/sizes/context.hpp"
#include "dimguard/sizes/impl/pass_log.hpp"
#include "dimguard/support/error.hpp"

namespace dimguard::detail {

template <class Pass, class Ir>
concept TakesIr = std::is_invocable_v<const Pass&, Ir&, SizeAccess<NeedsOf<Pass>>&>;

template <class Pass, class Ir>
concept TellsChanges = std::is_same_v<std::invoke_result_t<const Pass&, Ir&, SizeAccess<NeedsOf<Pass>>&>, bool>;

/// Stops the compiler with one sentence unless `Pass` has the form of a pass over `Ir`.
template <class Pass, class Ir, bool Repeated>
struct IrPassCheck {
  static constexpr bool declares_needs = DeclaresNeeds<Pass>;
  static constexpr bool takes_its_access = !declares_needs || TakesIr<Pass, Ir>;
  static constexpr bool tells_changes = !Repeated || !TakesIr<Pass, Ir> || TellsChanges<Pass, Ir>;
  static_assert(declares_needs, "dimguard: a pass must declare what it needs; add 'using needs = Needs<>;' if nothing");
  static_assert(takes_its_access,
                "dimguard: a pass is given only the needs that it declares; write 'void operator()(YourIr&, "
                "SizeAccess<needs>&) const', and list every need in 'needs'");
  static_assert(tells_changes,
                "dimguard: Repeat can't see whether your own IR has changed; let the pass return a bool that says so");
  static constexpr bool value = declares_needs && takes_its_access && tells_changes;
};

template <class Ir>
class IrRunner : public PassLog {
 public:
  IrRunner(Ir& ir, SizeLedger& ledger, const PipelineOptions& options) : PassLog(ledger, options), ir_(ir) {}
  IrRunner(Ir& ir, BasicSizeContext& sizes, const PipelineOptions& options) : IrRunner(ir, sizes.ledger(), options) {
    if (!options.observers.empty()) raise<UsageError>("an Observer watches a Program, not an IR of your own");
  }

  /// The caller has checked `pass`, and that the policy admits it.
  template <class Pass>
  void run(const Pass& pass) {
    if constexpr (is_composite<Pass>) {
      PartsAccess::run(pass, *this);
    } else if (!skips(pass_name(pass))) {
      run_with_rights(pass_name(pass), needs_value<NeedsOf<Pass>>, [&](PassReport& /*report*/) {
        SizeAccess<NeedsOf<Pass>> sizes(ledger_, options_);
        if constexpr (TellsChanges<Pass, Ir>) {
          return pass(ir_, sizes);
        } else {
          pass(ir_, sizes);
          return false;
        }
      });
    }
  }

 private:
  Ir& ir_;
};

}  // namespace dimguard::detail
