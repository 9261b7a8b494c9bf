// A first trace: from a function to a file, and what happens when the function narrows a dimension.
#include <dimguard/dimguard.hpp>
#include <iostream>

namespace dg = dimguard;

namespace {

bool trace_and_save() {
  auto centre = [](auto x) { return x - dg::mean<-1>(x); };
  auto program = dg::trace<dg::Oblivious>(centre, dg::input<float, dg::Dynamic<"rows">, dg::Static<4>>("x"));
  std::cout << dg::to_text(program);

  dg::Pipeline{dg::passes::Optimize{}, dg::passes::Decompose{.opset = 17}}.run(program);
  dg::save(program, "centre.onnx", {.opset = 17});
  return dg::load<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>>("centre.onnx").opset() == 17;
}

bool branch_on_a_size() {
  auto differences = [](auto x) {
    const auto rows = x.template size<0>();
    return dg::cond(rows > 1, [&] { return dg::slice<0>(x, 1) - dg::slice<0>(x, 0, -1); }, [&] { return x; });
  };
  auto program = dg::trace<dg::Oblivious>(differences, dg::input<float, dg::Dynamic<"rows">>("x"));
  return program.graph().outputs()[0].producer().op() == dg::op::If;
}

bool narrow_a_dimension() {
  auto last_row = [](auto x) { return dg::at<0>(x, -1); };
  try {
    dg::trace<dg::Oblivious>(last_row, dg::input<float, dg::Dynamic<"rows">>("x"));
    return false;
  } catch (const dg::PolicyError& error) {
    std::cout << error.what() << '\n';
  }
  return dg::trace<dg::Oblivious>(last_row, dg::input<float, dg::Dynamic<"rows", 1>>("x")).findings().empty();
}

}  // namespace

int main() { return trace_and_save() && branch_on_a_size() && narrow_a_dimension() ? 0 : 1; }
