// Sets of types: of needs, of axes, and of the names in a size.
#pragma once

#include <boost/hana/basic_tuple.hpp>
#include <boost/hana/fold_left.hpp>
#include <boost/hana/type.hpp>
#include <boost/hana/unpack.hpp>

namespace dimguard::detail {

/// Adds the members of a list, or one `hana::type`, to a set that is a tuple of `hana::type`s.
struct AddToSet {
  template <class... Known, class New>
  constexpr auto operator()(boost::hana::basic_tuple<boost::hana::basic_type<Known>...> set,
                            boost::hana::basic_type<New> /*member*/) const {
    if constexpr ((std::is_same_v<Known, New> || ...)) {
      return set;
    } else {
      return boost::hana::basic_tuple<boost::hana::basic_type<Known>..., boost::hana::basic_type<New>>{};
    }
  }
  template <class Set, class... Members>
  constexpr auto operator()(Set set, boost::hana::basic_tuple<Members...> members) const {
    return boost::hana::fold_left(members, set, *this);
  }
};

template <class List>
struct MembersOf;
template <template <class...> class List, class... Members>
struct MembersOf<List<Members...>> {
  using type = boost::hana::basic_tuple<boost::hana::basic_type<Members>...>;
};

/// `Result<...>` of the distinct members of the lists, in the order in which they first appear.
template <template <class...> class Result, class... Lists>
using UnionOf = typename decltype(boost::hana::unpack(
    boost::hana::fold_left(boost::hana::basic_tuple<typename MembersOf<Lists>::type...>{}, boost::hana::basic_tuple<>{},
                           AddToSet{}),
    boost::hana::template_<Result>))::type;

}  // namespace dimguard::detail
