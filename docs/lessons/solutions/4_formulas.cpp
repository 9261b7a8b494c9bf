// Padding to whole blocks. The compiler proves that no element is lost, and that no tail is left.
#include <dimguard/sizes.hpp>
#include <vector>

namespace dg = dimguard;

template <class Length>
struct Array {
  std::vector<float> elements;
};

template <class A>
auto padded(Array<A> a) {
  using Length = dg::Formula<"({0} + 7) // 8 * 8", A>;
  static_assert(dg::truth_of<"{0} <= {1} < {0} + 8", A, Length> == dg::Truth::True);
  a.elements.resize((a.elements.size() + 7) / 8 * 8);
  return Array<Length>{a.elements};
}

template <class A>
std::size_t count_blocks(const Array<A>& a) {
  static_assert(dg::truth_of<"{0} % 8 == 0", A> == dg::Truth::True, "there may be a tail");
  return a.elements.size() / 8;
}

int main() {
  const Array<dg::Dynamic<"n">> x{std::vector<float>(11)};
  static_assert(std::is_same_v<decltype(padded(padded(x))), decltype(padded(x))>);
  static_assert(std::is_same_v<decltype(padded(Array<dg::Dynamic<"n", 1, 8>>{})), Array<dg::Static<8>>>);
  return count_blocks(padded(x)) == 2 ? 0 : 1;
}
