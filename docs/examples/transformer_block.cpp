// A transformer block with a key-value cache. One model serves the prompt, with an empty cache, and every later step.
#include <boost/hana/define_struct.hpp>
#include <cmath>
#include <dimguard/dimguard.hpp>
#include <iostream>

namespace dg = dimguard;

namespace {

constexpr std::int64_t width = 32;
constexpr std::int64_t heads = 4;
using Batch = dg::Formula<"batch", dg::Dynamic<"batch", 1>>;
using Seq = dg::Formula<"seq", dg::Dynamic<"seq", 1, 4096>>;
using Past = dg::Formula<"past", dg::Dynamic<"past">>;

template <class Length>
struct Cache {
  using Part = dg::Traced<float, Batch, dg::Static<heads>, Length, dg::Static<width / heads>>;
  BOOST_HANA_DEFINE_STRUCT(Cache, (Part, key), (Part, value));
};

/// Stands in for trained weights.
template <std::int64_t... Sizes>
auto weight(const std::string& name) {
  std::vector<float> elements(static_cast<std::size_t>((Sizes * ...)));
  float angle = name.back();
  for (float& element : elements) element = std::sin(angle += 1.7F) / 4;
  return dg::parameter<float, Sizes...>(name, elements);
}

auto block(const dg::Traced<float, Batch, Seq, dg::Static<width>>& x, const Cache<Past>& past) {
  const auto normed = dg::rms_norm(x, weight<width>("norm_1"));
  const auto project = [&](const char* name) {
    const auto by_head = dg::shape(x.size<0>(), x.size<1>(), dg::fixed<heads>, dg::rest);
    return dg::transpose<1, 2>(dg::reshape(dg::linear(normed, weight<width, width>(name)), by_head));
  };
  const Cache<dg::Formula<"past + seq", Past, Seq>> present{dg::cat<2>(past.key, project("w_k")),
                                                            dg::cat<2>(past.value, project("w_v"))};
  const auto mixed = dg::attention(project("w_q"), present.key, present.value, {.causal = true});
  auto y = x + dg::linear(dg::flatten<2, 3>(dg::transpose<1, 2>(mixed)), weight<width, width>("w_o"));

  const auto inner = dg::linear(dg::rms_norm(y, weight<width>("norm_2")), weight<4 * width, width>("w_up"));
  y += dg::linear(dg::gelu(inner), weight<width, 4 * width>("w_down"));
  return std::pair(dg::named("y", y), present);
}

}  // namespace

int main() {
  const auto cached = [](const char* name) {
    return dg::input<float, Batch, dg::Static<heads>, Past, dg::Static<width / heads>>(name);
  };
  auto program = dg::trace<dg::PerDimension<dg::Oblivious>>(block, dg::input<float, Batch, Seq, dg::Static<width>>("x"),
                                                            Cache<Past>{cached("past.key"), cached("past.value")});

  program = dg::convert_opset(program, 18);
  dg::Pipeline{dg::passes::Optimize{}}.run(program);
  dg::save(program, "block.onnx");

  for (const dg::Value output : program.graph().outputs()) {
    std::cout << output.name() << ": " << dg::to_string(output.type()) << '\n';
  }
  const dg::Dim length = program.value("output.1.key").shape()[2];
  return program.proven(length == program.dim("past") + program.dim("seq")) ? 0 : 1;
}
