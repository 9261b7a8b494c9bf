// Both units include every header with its bodies, so a definition that is not inline fails to link.
#include <cstdio>

#include "every_header.hpp"

using Loaded = dimguard::Program<dimguard::Policy<dimguard::Oblivious, dimguard::Hint::Auto>>;

bool shrinks(Loaded& program);

int main() try {
  auto program = dimguard::load<Loaded::policy>("test/fixtures/llama.onnx");
  return shrinks(program) ? 0 : 1;
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
