#include "every_header.hpp"

bool shrinks(dimguard::Program<dimguard::Policy<dimguard::Oblivious, dimguard::Hint::Auto>>& program) {
  const std::size_t before = program.node_count();
  dimguard::Pipeline{dimguard::passes::FoldShapes{}, dimguard::passes::MergeDuplicates{}}.run(program);
  return program.node_count() < before;
}
