// Lesson 3: needs as capabilities. A policy check from scratch, with Hana alone.
#include <boost/hana.hpp>

namespace hana = boost::hana;

struct Examples {};
struct StaticShapes {};
template <class... Needs>
constexpr auto set_of = hana::make_set(hana::type_c<Needs>...);

template <class Pass>
class Access {  // only `run` can make one, so a pass has what it declared and no more
  int example_;
  explicit Access(int example) : example_(example) {}
  template <class Grants, class... Passes>
  friend int run(Grants grants, int example, Passes... passes);

 public:
  int example() const {
    static_assert(hana::contains(Pass::needs, hana::type_c<Examples>), "declare Examples among the needs");
    return example_;
  }
};

template <class Grants, class... Passes>
int run(Grants /*grants*/, int example, Passes... passes) {
  constexpr auto needs = hana::fold(hana::make_tuple(Passes::needs...), set_of<>, hana::union_);
  static_assert(hana::is_subset(needs, Grants{}), "the policy does not grant what a pass needs");
  return (passes(Access<Passes>(example)) + ...);
}

struct Peek {
  static constexpr auto needs = set_of<Examples>;
  int operator()(Access<Peek> access) const { return access.example(); }
};
struct Blind {
  static constexpr auto needs = set_of<>;
  int operator()(Access<Blind> /*access*/) const { return 0; }
};
int main() { return run(set_of<Examples>, 7, Blind{}, Peek{}) == 7 && run(set_of<>, 7, Blind{}) == 0 ? 0 : 1; }
