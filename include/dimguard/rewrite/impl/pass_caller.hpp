// Calls a pass of any type with its rewriter. What that takes besides is behind virtual functions, so that a file of
// passes can run other passes without compiling it.
#pragma once

#include "dimguard/sizes/impl/pass_traits.hpp"

namespace dimguard {
template <class N>
class Rewriter;
class PassList;
}  // namespace dimguard

namespace dimguard::detail {

struct PassContext;

struct RewriterAccess {
  /// The caller has checked that the program's policy grants `N`.
  template <class N>
  static Rewriter<N> make(PassContext& context) {
    return Rewriter<N>(context);
  }
};

template <class Pass>
concept HasParts = DeclaresNeeds<Pass> && std::same_as<decltype(std::declval<const Pass&>().parts()), PassList>;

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

class PassCaller {
 public:
  /// The caller has checked that the policy admits `pass`.
  template <class Pass>
  void run(const Pass& pass) {
    if constexpr (is_composite<Pass>) {
      PartsAccess::run(pass, *this);
    } else if constexpr (HasParts<Pass>) {
      run(pass.parts());
    } else if constexpr (std::is_invocable_v<const Pass&, Rewriter<NeedsOf<Pass>>&>) {  // else `PassCheck` has spoken
      run_one(pass_name(pass), needs_value<NeedsOf<Pass>>, &pass, [](const void* erased, PassContext& context) {
        auto rewriter = RewriterAccess::make<NeedsOf<Pass>>(context);
        (*static_cast<const Pass*>(erased))(rewriter);
      });
    }
  }

  virtual std::size_t edits() const = 0;
  virtual void report_endless(std::size_t rounds) = 0;

 protected:
  ~PassCaller() = default;

 private:
  virtual void run_one(std::string_view name, NeedsValue needs, const void* pass,
                       void (*call)(const void*, PassContext&)) = 0;
};

}  // namespace dimguard::detail
