// The tensors within arguments and results: tuples, pairs, arrays, vectors, optionals and Hana structs, nested at will.
#pragma once

#include <array>
#include <tuple>

#include <boost/hana/accessors.hpp>
#include <boost/hana/concept/struct.hpp>
#include <boost/hana/first.hpp>
#include <boost/hana/for_each.hpp>
#include <boost/hana/second.hpp>
#include <boost/hana/unpack.hpp>

#include "dimguard/trace/traced.hpp"

namespace dimguard {

/// A tensor whose rank depends on a branch. It can only be a result.
template <class T>
class Unranked {
 public:
  using element = T;  ///< The C++ type of its elements.

 private:
  friend struct detail::TraceAccess;
  explicit Unranked(detail::Handle handle) : handle_(std::move(handle)) {}

  detail::Handle handle_;
};

/// Forgets the rank, so that the branches of `cond` may differ in it.
template <class T, class... Axes>
Unranked<T> unranked(const Traced<T, Axes...>& x) {
  return detail::make_traced<Unranked<T>>(detail::handle_of(x));
}

/// `x`, to be called `name` if it is returned as an output.
template <detail::AnyTraced X>
X named(std::string name, const X& x) {
  return detail::make_traced<X>(detail::with_output_name(detail::handle_of(x), std::move(name)));
}

namespace detail {

template <class T>
inline constexpr bool holds_handle = is_traced<T>;
template <class T>
inline constexpr bool holds_handle<Unranked<T>> = true;

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;

template <class T>
inline constexpr bool is_list = false;
template <class T>
inline constexpr bool is_list<std::vector<T>> = !std::is_arithmetic_v<T>;
template <class T, std::size_t Count>
inline constexpr bool is_list<std::array<T, Count>> = true;

template <class T>
inline constexpr bool is_tuple = false;
template <class... Parts>
inline constexpr bool is_tuple<std::tuple<Parts...>> = true;
template <class First, class Second>
inline constexpr bool is_tuple<std::pair<First, Second>> = true;

template <class T>
inline constexpr bool is_hana_tuple = false;
template <class... Parts>
inline constexpr bool is_hana_tuple<boost::hana::tuple<Parts...>> = true;

/// Calls `visit(path, leaf)` for each part that is no structure. The path lists positions and members, after dots.
template <class T, class Visit>
void for_each_leaf(T& value, const std::string& path, Visit& visit) {
  std::size_t index = 0;
  const auto next = [&](auto& part) { for_each_leaf(part, concat(path, '.', index++), visit); };
  if constexpr (is_optional<T>) {
    if (value) for_each_leaf(*value, path, visit);
  } else if constexpr (is_list<T>) {
    for (auto& part : value) next(part);
  } else if constexpr (is_tuple<T>) {
    std::apply([&](auto&... parts) { (next(parts), ...); }, value);
  } else if constexpr (is_hana_tuple<T>) {
    boost::hana::for_each(value, next);
  } else if constexpr (boost::hana::Struct<T>::value) {
    boost::hana::for_each(boost::hana::accessors<T>(), [&](auto member) {
      for_each_leaf(boost::hana::second(member)(value), concat(path, '.', boost::hana::first(member).c_str()), visit);
    });
  } else {
    visit(path, value);
  }
}

/// Lists the handles of the tensors, in order.
struct HandleFinder {
  template <class Leaf>
  void operator()(const std::string& /*path*/, Leaf& leaf) {
    if constexpr (holds_handle<Leaf>) found.push_back(&TraceAccess::handle(leaf));
  }

  std::vector<Handle*> found;
};

/// The same structure, with formulas in its tensors' types. The members of a struct are declared, and stay as they are.
template <class T>
struct WithFormulas {
  using type = T;
};
template <class T, class... Axes>
struct WithFormulas<Traced<T, Axes...>> {
  using type = Traced<T, typename ExactRule<Axes>::type...>;
};
template <class T>
struct WithFormulas<std::optional<T>> {
  using type = std::optional<typename WithFormulas<T>::type>;
};
template <class T>
struct WithFormulas<std::vector<T>> {
  using type = std::vector<typename WithFormulas<T>::type>;
};
template <class T, std::size_t Count>
struct WithFormulas<std::array<T, Count>> {
  using type = std::array<typename WithFormulas<T>::type, Count>;
};
template <template <class...> class Tuple, class... Parts>
  requires(is_tuple<Tuple<Parts...>> || is_hana_tuple<Tuple<Parts...>>)
struct WithFormulas<Tuple<Parts...>> {
  using type = Tuple<typename WithFormulas<Parts>::type...>;
};

/// The same handles in a structure of other tensor types, which the caller vouches for or refills.
template <class To, class From>
To retyped(From from) {
  if constexpr (std::is_same_v<To, From>) {
    return from;
  } else if constexpr (holds_handle<To>) {
    return TraceAccess::make<To>(handle_of(from));
  } else if constexpr (is_optional<To>) {
    return from ? To(retyped<typename To::value_type>(std::move(*from))) : To();
  } else if constexpr (is_hana_tuple<To>) {
    return [&]<class... Parts>(const boost::hana::tuple<Parts...>*) {
      return boost::hana::unpack(std::move(from),
                                 [](auto... parts) { return To{retyped<Parts>(std::move(parts))...}; });
    }(static_cast<const To*>(nullptr));
  } else if constexpr (requires(To list) { list.reserve(0); }) {
    To list;
    for (auto& part : from) list.push_back(retyped<typename To::value_type>(std::move(part)));
    return list;
  } else {
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      return To{retyped<std::tuple_element_t<Index, To>>(std::move(std::get<Index>(from)))...};
    }(std::make_index_sequence<std::tuple_size_v<To>>{});
  }
}

template <class... Axes>
struct AxisSet {
  static constexpr Hint hint = strongest_hint<Axes...>();
};

/// The distinct axes that are no numbers among the tensors of a type, as an `AxisSet`. A derived axis gives its roots.
template <class T>
struct AxesIn {
  using type = AxisSet<>;
};

template <class... Parts>
struct AxesInAll {
  using type = UnionOf<AxisSet, typename AxesIn<std::remove_cvref_t<Parts>>::type...>;
};

template <class Axis>
struct RootsOf {
  using type = std::conditional_t<Axis::hint == Hint::Static, AxisSet<>, AxisSet<Axis>>;
};
template <FixedString Text, class... Roots>
struct RootsOf<Derived<Text, Roots...>> {
  using type = UnionOf<AxisSet, typename RootsOf<Roots>::type...>;
};
template <FixedString Text, class... Roots>
struct RootsOf<NormalForm<Text, Roots...>> {
  using type = AxisSet<Roots...>;
};

template <class T, class... Axes>
struct AxesIn<Traced<T, Axes...>> {
  using type = UnionOf<AxisSet, typename RootsOf<Axes>::type...>;
};
template <class T>
  requires(is_optional<T> || is_list<T>)
struct AxesIn<T> : AxesIn<typename T::value_type> {};
template <template <class...> class Tuple, class... Parts>
  requires(is_tuple<Tuple<Parts...>> || is_hana_tuple<Tuple<Parts...>>)
struct AxesIn<Tuple<Parts...>> : AxesInAll<Parts...> {};

template <class T, class... Members>
AxesInAll<decltype(boost::hana::second(std::declval<Members>())(std::declval<T&>()))...> axes_of_members(
    const boost::hana::tuple<Members...>&);

template <class T>
  requires boost::hana::Struct<T>::value
struct AxesIn<T> : decltype(axes_of_members<T>(boost::hana::accessors<T>())) {};

}  // namespace detail
}  // namespace dimguard
