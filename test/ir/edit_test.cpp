#include "dimguard/ir/impl/edit.hpp"

#include <doctest/doctest.h>

#include "dimguard/ir/graph.hpp"
#include "dimguard/support/error.hpp"

namespace dg = dimguard;
using namespace dg::detail;

namespace {

NodeData& unary(Model& model, ValueData& input) {
  NodeData& node = model.new_node(dg::op::Relu);
  add_input(node, &input);
  add_output(node, &model.new_value());
  return node;
}

}  // namespace

TEST_CASE("use lists follow attaching, detaching and replacing") {
  Model model;
  ValueData& x = model.new_value("x");
  ValueData& y = model.new_value("y");
  NodeData& first = unary(model, x);
  NodeData& second = unary(model, x);
  CHECK(x.uses.empty());
  attach(*model.main, first);
  attach(*model.main, second);
  add_input(*model.main->result, &x);
  CHECK(dg::Value(&x).use_count() == 3);
  CHECK(dg::Value(&x).users().size() == 2);

  detach(first);
  set_input(second, 0, &y);
  set_input(*model.main->result, 0, &y);
  CHECK(x.uses.empty());
  CHECK(first.inputs[0].value == &x);
  CHECK(second.inputs[0].value == &y);
  CHECK(!dg::Value(&x).is_output());
  CHECK(dg::Value(&y).is_output());
}

TEST_CASE("positions stay ordered when one gap is filled again and again") {
  Model model;
  ValueData& x = model.new_value("x");
  NodeData* anchor = &unary(model, x);
  attach(*model.main, *anchor);
  for (int i = 0; i < 3000; ++i) {
    NodeData& node = unary(model, x);
    attach(*model.main, node, anchor);
    if (i % 3 == 0) anchor = &node;
  }
  std::size_t ordered = 0;
  for (const NodeData* node = model.main->first; node->next != nullptr; node = node->next) {
    ordered += node->position < node->next->position ? 1 : 0;
  }
  CHECK(ordered == 3000);
}

TEST_CASE("an attribute of the wrong type names its node") {
  Model model;
  NodeData& node = unary(model, model.new_value("x"));
  node.name = "n";
  set_attributes(node, {{"axis", 1.5F}});
  CHECK(dg::Node(&node).int_attribute("other", 7) == 7);
  CHECK_THROWS_WITH_AS(dg::Node(&node).int_attribute("axis", 0), "Relu 'n': attribute 'axis' must be int, but is float",
                       dg::ModelError);
}

TEST_CASE("an operator is known only at the opsets that we know") {
  CHECK(find_op("Gelu", 20) == dg::op::Gelu);
  CHECK(find_op("Gelu", 19) == dg::op::Other);
  CHECK(find_op("Gelu", dg::newest_opset + 1) == dg::op::Other);
  for (std::size_t code = 1; code < op_count; ++code) CHECK(find_op(op_infos[code].name, dg::newest_opset) == code);
}
