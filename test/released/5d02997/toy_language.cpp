// The front end of a small stack language, whose ranks are known only once a script has been read.
#include <dimguard/dimguard.hpp>
#include <iostream>
#include <map>
#include <sstream>

namespace dg = dimguard;

namespace {

using Policy = dg::Policy<dg::Oblivious, dg::Hint::Dynamic>;

/// Runs one word: an operator, `rows`, `sum`, `->NAME` for an output, or the name of an input.
void run_word(dg::BasicBuilder& builder, const std::string& word, dg::Values& stack) {
  const auto pop = [&] {
    if (stack.empty()) throw dg::UsageError("'" + word + "' finds the stack empty");
    const dg::Value top = stack.back();
    stack.pop_back();
    return top;
  };
  const std::map<std::string, dg::Op> binary{{"+", dg::op::Add}, {"/", dg::op::Div}, {"@", dg::op::MatMul}};
  if (binary.contains(word)) {
    const dg::Value right = pop();
    stack.push_back(builder.add(binary.at(word), {pop(), right}));
  } else if (word == "rows") {
    const dg::Value count = builder.size_value(pop().shape()[0]);
    stack.push_back(builder.add(dg::op::Cast, {count}, {{"to", dg::ElementType::Float}}));
  } else if (word == "sum") {
    stack.push_back(builder.reduce(dg::op::ReduceSum, pop(), {0}, false));
  } else if (word.starts_with("->")) {
    builder.output(word.substr(2), pop());
  } else {
    stack.push_back(builder.input(word));
  }
}

dg::Program<Policy> compile(const std::vector<dg::InputDeclaration>& inputs, const std::string& script) {
  dg::Builder<Policy> builder(inputs);
  dg::Values stack;
  std::istringstream lines(script);
  std::uint32_t number = 0;
  for (std::string line; std::getline(lines, line);) {
    builder.at({"script.toy", ++number});
    std::istringstream words(line);
    for (std::string word; words >> word;) run_word(builder, word, stack);
  }
  return builder.finish();
}

}  // namespace

int main() {
  const std::string script = "x w @ sum\nx rows / ->mean";
  const auto program =
      compile({{"x", dg::ElementType::Float, {"n", 3}}, {"w", dg::ElementType::Float, {3, 2}}}, script);
  std::cout << dg::to_text(program);

  try {
    compile({{"x", dg::ElementType::Float, {"n", "k"}}, {"w", dg::ElementType::Float, {3, 2}}}, script);
    return 1;
  } catch (const dg::PolicyError& error) {
    std::cout << error.what() << '\n';  // script.toy:1 forces k to 3
  }
  return program.proven(program.value("mean").shape() == dg::Shape{2}) ? 0 : 1;
}
