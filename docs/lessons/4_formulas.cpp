// Lesson 4: formulas in types. An array whose length the compiler follows, without knowing the number.
#include <dimguard/sizes.hpp>
#include <iostream>
#include <vector>

namespace dg = dimguard;

template <class Length>
struct Array {
  std::vector<float> elements;
};

template <class A, class B>
Array<dg::Formula<"{0} + {1}", A, B>> join(Array<A> a, const Array<B>& b) {
  a.elements.insert(a.elements.end(), b.elements.begin(), b.elements.end());
  return {a.elements};
}

template <class A>
Array<dg::Formula<"({0} + 1) // 2", A>> every_other(const Array<A>& a) {
  std::vector<float> kept;
  for (std::size_t i = 0; i < a.elements.size(); i += 2) kept.push_back(a.elements[i]);
  return {kept};
}

template <class A, class B>
float dot(const Array<A>& a, const Array<B>& b) {
  static_assert(dg::truth_of<"{0} == {1}", A, B> == dg::Truth::True, "the lengths may differ");
  float sum = 0;
  for (std::size_t i = 0; i < a.elements.size(); ++i) sum += a.elements[i] * b.elements[i];
  return sum;
}

using Past = dg::Dynamic<"past">;
using Seq = dg::Dynamic<"seq", 1, 4096>;

static_assert(std::is_same_v<dg::Formula<"seq + past", Seq, Past>, dg::NormalForm<"past + seq", Past, Seq>>);
static_assert(std::is_same_v<dg::Formula<"(seq + 1) * 2 - seq - seq", Seq>, dg::Static<2>>);

static_assert(dg::truth_of<"past + seq > past", Past, Seq> == dg::Truth::True);
static_assert(dg::truth_of<"2 * past == 2 * seq + 1", Past, Seq> == dg::Truth::False);
static_assert(dg::truth_of<"past < seq", Past, Seq> == dg::Truth::Unknown);

int main() {
  const Array<Past> cache{{1, 2, 3}};
  const Array<Seq> x{{4, 5}};
  const float mixed = dot(join(cache, x), join(x, cache));
  const float halved = dot(every_other(join(x, x)), x);
  std::cout << dg::formula_of<dg::Formula<"(2 * seq + 1) // 2 + past", Past, Seq>> << '\n';
  return mixed == 40 && halved == 36 ? 0 : 1;
}
