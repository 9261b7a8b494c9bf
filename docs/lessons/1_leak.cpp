// Lesson 1: how an example leaks.
#include <dimguard/sizes.hpp>
#include <iostream>

namespace dg = dimguard;

// An exporter runs this once, on an example, and keeps the steps that it returns.
std::string plan_with_numbers(std::int64_t batch) {
  if (batch == 1) return "squeeze, mean, unsqueeze";
  return "mean";
}

// The same decision, on a size that stands for every batch at once.
std::string plan_with_symbols(const dg::SizeQueries& sizes, dg::Dim batch) {
#ifdef FAIL_BRANCH
  // error: a comparison of sizes is not a bool
  // quoted in: docs/lessons/1-leak.md
  if (batch == 1) return "squeeze, mean, unsqueeze";
#endif
  if (sizes.proven(batch == 1)) return "squeeze, mean, unsqueeze";
  return "mean";
}

int main() {
  dg::SizeContext<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>> sizes;
  const dg::Dim batch = sizes.declare("batch");

  const std::string from_example = plan_with_numbers(1);
  const std::string for_any_batch = plan_with_symbols(sizes, batch);
  std::cout << "from an example of 1: " << from_example << "\nfor any batch: " << for_any_batch << '\n';
  return from_example != plan_with_numbers(2) && for_any_batch == "mean" ? 0 : 1;
}
