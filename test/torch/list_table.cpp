// Prints the names in the table of PyTorch's operators, for test/peer/compare_with_pytorch.py.
#include <cstdio>

#include "dimguard/torch.hpp"

int main() {  // NOLINT(bugprone-exception-escape)
  for (const auto& entry : dimguard::torch_operators().entries()) std::puts(entry.first.c_str());
}
