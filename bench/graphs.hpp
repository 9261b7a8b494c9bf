// Graphs of any size, as the bytes of a model.
#pragma once

#include <string>

#include "dimguard/program/load.hpp"
#include "dimguard/program/save.hpp"

namespace bench {

namespace dg = dimguard;
using dg::detail::concat;
using Policy = dg::Policy<dg::Oblivious, dg::Hint::Auto>;

inline constexpr std::int64_t nodes_per_block = 8;

/// What exporters write: a layer between shape arithmetic, an Identity and a Cast that does nothing.
inline std::string block(const std::string& input, std::int64_t index) {
  const auto name = [&](const char* stem) { return concat(stem, index); };
  return concat(name("s"), " = Shape<end = 2>(", input, ")\n",                             //
                name("t"), " = Concat<axis = 0>(", name("s"), ", width)\n",                //
                name("r"), " = Reshape<allowzero = 1>(", input, ", ", name("t"), ")\n",    //
                name("m"), " = MatMul(", name("r"), ", weight)\n",                         //
                name("c"), " = Cast<to = 1>(", name("m"), ")\n",                           //
                name("a"), " = LeakyRelu<alpha = 0.", index + 1, "1>(", name("c"), ")\n",  //
                name("i"), " = Identity(", name("a"), ")\n",                               //
                name("y"), " = Add(", name("i"), ", ", input, ")\n");
}

inline std::string model(const std::string& inputs, const std::string& body) {
  return dg::to_bytes(dg::parse<Policy>(concat("<ir_version: 10, opset_import: [\"\": 18]>\ng (", inputs,
                                               ") => (float[?, ?, ?] out) <int64[1] width = {2}, ",
                                               "float[2, 2] weight = {1, 2, 3, 4}> {\n", body, "}")));
}

/// Each block reads the one before it.
inline std::string chain(std::int64_t nodes) {
  std::string body;
  const std::int64_t blocks = nodes / nodes_per_block;
  for (std::int64_t i = 0; i < blocks; ++i) body += block(i == 0 ? "x" : concat('y', i - 1), i);
  return model("float[batch, seq, 2] x", concat(body, "out = Relu(y", blocks - 1, ")\n"));
}

/// All blocks read one value, and one node reads them all.
inline std::string fan_out(std::int64_t nodes) {
  std::string body;
  std::string results;
  for (std::int64_t i = 0; i < nodes / nodes_per_block; ++i) {
    body += concat("in", i, " = Elu<alpha = 0.", i + 1, "1>(x)\n", block(concat("in", i), i));
    results += concat(i == 0 ? "y" : ", y", i);
  }
  return model("float[batch, seq, 2] x", concat(body, "out = Sum(", results, ")\n"));
}

/// 1,000 inputs, each with a size of its own and a chain of its own.
inline std::string many_symbols(std::int64_t nodes) {
  constexpr std::int64_t symbols = 1000;
  std::string inputs;
  std::string body;
  std::string results;
  const std::int64_t blocks = nodes / nodes_per_block;
  for (std::int64_t i = 0; i < blocks; ++i) body += block(i < symbols ? concat('x', i) : concat('y', i - symbols), i);
  for (std::int64_t i = 0; i < symbols; ++i) {
    inputs += concat(i == 0 ? "" : ", ", "float[batch, n", i, ", 2] x", i);
    body += concat('z', i, " = ReduceSum(y", blocks - 1 - i, ", one)\n");
    results += concat(i == 0 ? "z" : ", z", i);
  }
  return model(inputs, concat("one = Constant<value = int64[1] {1}>()\n", body, "out = Sum(", results, ")\n"));
}

using MakeGraph = std::string (*)(std::int64_t);
inline constexpr std::pair<const char*, MakeGraph> graphs[] = {
    {"chain", chain}, {"fan_out", fan_out}, {"many_symbols", many_symbols}};

}  // namespace bench
