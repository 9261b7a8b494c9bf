// traced_operations FOLDER: writes FOLDER/CASE.FORM.onnx for each case.
#include <cstdio>

#include "cases.hpp"
#include "dimguard/passes/all.hpp"
#include "dimguard/passes/decompose.hpp"
#include "dimguard/program/open.hpp"
#include "dimguard/program/save.hpp"

namespace {

std::string& folder() {
  static std::string path;
  return path;
}

template <class Pass>
void write_form(const std::string& name, const dg::AnyProgram& traced, const Pass& pass, int opset) {
  auto program = dg::with_policy<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>>(traced);
  dg::Pipeline{pass}.run(program);
  dg::save(program, folder() + '/' + name + ".onnx", {.opset = opset});
}

}  // namespace

void write_case(const std::string& name, const dg::AnyProgram& program) {
  using dg::passes::Decompose;
  dg::save(program, folder() + '/' + name + ".23.onnx");
  for (int opset = 17; opset < 23; ++opset) {
    write_form(name + '.' + std::to_string(opset), program, Decompose{.opset = opset}, opset);
  }
  write_form(name + ".primitives", program, Decompose{dg::passes::Decomposition::All}, 23);
  write_form(name + ".optimized", program, dg::passes::Optimize{}, 23);
}

int main(int count, char** arguments) {
  if (count != 2) return 2;
  folder() = arguments[1];
  int status = 0;
  for (const auto add : {add_arithmetic_cases, add_arrangement_cases, add_control_flow_cases, add_layer_cases}) {
    try {
      add();
    } catch (const dg::Error& error) {
      std::puts(error.what());
      status = 1;
    }
  }
  return status;
}
