// Writes the graphs of graphs.hpp as files, for costs.py:  write_graphs FOLDER NODES
#include <cstdio>

#include "dimguard/support/impl/file.hpp"
#include "graphs.hpp"

int main(int argc, char** argv) try {
  using namespace bench;
  if (argc != 3) throw dg::UsageError("usage: write_graphs FOLDER NODES");
  for (const auto& [name, make] : graphs) {
    dg::detail::write_file(concat(argv[1], '/', name, '-', argv[2], ".onnx"), make(std::stoll(argv[2])));
  }
} catch (const std::exception& error) {
  std::puts(error.what());
  return 1;
}
