// Erasing the functions that rules are given. Lighter to compile than `std::function`: two small functions for each.
#pragma once

#include <utility>

#include "dimguard/rewrite/pattern/impl/core.hpp"

namespace dimguard::detail::matching {

/// A capture, as whichever type the function takes it.
template <bool IsList>
struct Argument {
  Value value;
  explicit Argument(const Binding& binding) : value(binding.value) {}
  operator Value() const { return value; }
  operator Node() const { return value ? value.producer() : Node(); }
};
template <>
struct Argument<true> {
  const Binding& binding;
  explicit Argument(const Binding& bound) : binding(bound) {}
  operator Values() const { return binding.list(); }
};

/// An attribute of whichever type a function gives.
struct AttributeValue {
  Attribute attribute;
  template <class T>
  explicit AttributeValue(T value) : attribute("", std::move(value)) {}
};

template <class Function>
void destroy(const void* function) {
  delete static_cast<const Function*>(function);
}

template <class Answer, class Function, class Indices, bool... IsList>
struct Caller;
template <class Answer, class Function, std::size_t... Index, bool... IsList>
struct Caller<Answer, Function, std::index_sequence<Index...>, IsList...> {
  static Answer call(const void* erased, const Match& match, const std::string_view* captures) {
    const Function& function = *static_cast<const Function*>(erased);
    if constexpr (requires(Argument<IsList>... each) { function(match.rewriter, each...); }) {
      return Answer(function(match.rewriter, Argument<IsList>(*match.find(captures[Index]))...));
    } else {
      constexpr bool fits = requires(Argument<IsList>... each) { function(each...); };
      static_assert(fits,
                    "dimguard: this function does not take these captures; give it a Value or a Node for each, or "
                    "Values for a rest, after a BasicRewriter& if it wants one");
      if constexpr (fits) return Answer(function(Argument<IsList>(*match.find(captures[Index]))...));
    }
  }
};

template <class Answer, class Function>
Callback callback_of(Callback::Thunk<Answer> thunk, const Function& function) {
  return {reinterpret_cast<void (*)()>(thunk), static_cast<const void*>(new Function(function)), destroy<Function>};
}

/// For a function that takes captures one by one.
template <class Answer, bool... IsList, class Function>
Callback callback_on_captures(const Function& function) {
  return callback_of<Answer>(Caller<Answer, Function, std::make_index_sequence<sizeof...(IsList)>, IsList...>::call,
                             function);
}

template <class Answer, class Captures, class Function>
Answer call_on_match(const void* function, const Match& match, const std::string_view* /*captures*/) {
  return Answer((*static_cast<const Function*>(function))(Captures(match)));
}

}  // namespace dimguard::detail::matching
