// A back end's first step: each buffer's size as C, and the node after which it can be freed.
#include <dimguard/dimguard.hpp>
#include <dimguard/symbolic/to_c.hpp>
#include <iostream>
#include <map>
#include <sstream>

namespace dg = dimguard;

// An analysis is any type that is constructed from a program.
struct Liveness {
  explicit Liveness(const dg::AnyProgram& program) {
    for (const dg::Node node : program.graph().nodes()) {
      for (const dg::Value input : node.inputs()) last_reader[input] = node;
    }
  }
  std::map<dg::Value, dg::Node> last_reader;
};

struct PrintBuffers {
  using needs = dg::Needs<>;
  std::ostream* out;

  void operator()(dg::Rewriter<needs>& rw) const {
    const auto liveness = rw.analysis<Liveness>();
    for (const auto& [value, reader] : liveness->last_reader) {
      if (!value || !value.producer() || value.is_output()) continue;
      dg::Dim count = 1;
      for (const dg::Dim size : value.shape()) count = count * size;
      if (!is_exact(count)) continue;  // it depends on data, so it is known only when the node has run
      *out << "int64_t " << dg::c_identifier(value.name()) << "_count = " << dg::to_c(rw.simplify(count))
           << ";  // until " << reader << '\n';
    }
  }
};

constexpr const char* model = R"(
  <ir_version: 10, opset_import: ["": 18]>
  pool (float[1, 4, past] cache, float[1, 4, seq] x) => (float[1, 4, ?] y) {
    all = Concat<axis = 2>(cache, x)
    pooled = MaxPool<kernel_shape = [2], strides = [2]>(all)
    y = Relu(pooled)
  })";

int main() {
  auto program = dg::parse<dg::Policy<dg::Oblivious, dg::Hint::Dynamic>>(model);
  std::ostringstream c;
  dg::Pipeline{PrintBuffers{&c}}.run(program);
  std::cout << dg::c_prelude() << c.str();
  return c.str().find("pooled_count = (4 * ((past + seq) / 2));  // until Relu") != std::string::npos ? 0 : 1;
}
