// Lesson 8: a front end, for a language whose every line is a layer.
#include <dimguard/dimguard.hpp>
#include <iostream>

namespace dg = dimguard;

using Policy = dg::PerDimension<dg::Oblivious, dg::Dynamic<"batch">, dg::Dynamic<"seq">>;

dg::Value lower(dg::BasicBuilder& builder, const std::string& layer, dg::Value x) {
  const dg::Shape& shape = x.shape();
  if (layer == "relu") return builder.add(dg::op::Relu, {x});
  if (layer == "repeat") return builder.add(dg::op::Concat, {x, x}, {{"axis", 1}});
  if (layer == "flatten") return builder.reshape(x, {shape[0], shape[1] * shape[2]});
  if (layer == "unbatch") return builder.squeeze(x, {0});
  throw dg::UsageError("no layer is called " + layer);
}

dg::Program<Policy> compile(const std::vector<std::string>& layers) {
  dg::Builder<Policy> builder({{"x", dg::ElementType::Float, {"batch", "seq", 8}}});
  dg::Value x = builder.input("x");
  std::uint32_t line = 0;
  for (const std::string& layer : layers) x = lower(builder.at({"net.txt", ++line}), layer, x);
  builder.output("y", x);
  return builder.finish();
}

int main() {
  const auto program = compile({"repeat", "relu", "flatten"});
  std::cout << program.value("y") << '\n';
  try {
    compile({"relu", "unbatch"});
    return 1;
  } catch (const dg::PolicyError& error) {
    std::cout << error.what() << '\n';
  }
  return to_string(program.value("y").shape()) == "[batch, 16 * seq]" ? 0 : 1;
}
