// Making the nodes of a replacement.
#pragma once

#include <algorithm>

#include "dimguard/rewrite/pattern/impl/term.hpp"
#include "dimguard/support/error.hpp"

namespace dimguard::detail::matching {

/// A term that occurs twice is made once.
class ResultMaker {
 public:
  explicit ResultMaker(const Match& match) : match_(match), rw_(match.rewriter) {}

  /// `type` is that of a bare number.
  Value make(const Term& term, ElementType type) {
    switch (term.kind) {
      case Kind::Any:
      case Kind::Literal:
      case Kind::Maybe:
        return bound_to(term).value;
      case Kind::Absent:
        return {};
      case Kind::Number:
        return rw_.scalar(type, term.number);
      case Kind::Named:
        return make(*term.parts[0], type);
      case Kind::Call:
      case Kind::Output: {
        const Node node = make_call(*call_of(term), type);
        return node ? node.output(term.index) : Value();
      }
      case Kind::Computed: {
        const auto result = term.run<pattern::Result>(match_);
        if (result.new_values.size() == 1 && result.new_values[0]) return result.new_values[0];
        obstacle = result.reason != nullptr ? result.reason : "the replacement declined";
        return {};
      }
      case Kind::Sizes: {
        const Value value = make_sizes(*term.parts[0]);
        if (!value) obstacle = "a size in the replacement is not known";
        return value;
      }
      default:
        throw UsageError("a replacement can't hold a choice, a fill, or a list outside an operator's inputs");
    }
  }

  std::string obstacle;  ///< why there is no replacement

 private:
  const Binding& bound_to(const Term& capture) const {
    if (capture.name.empty()) throw UsageError("a replacement can't hold anything or etc, which bind nothing");
    return *match_.find(capture.name);
  }

  Value make_sizes(const Term& query) {
    if (query.question == Question::Shape) {
      const Shape* shape = shape_answer(query, match_);
      return shape != nullptr && shape->ranked() ? rw_.shape_value(shape->dims()) : Value();
    }
    const std::optional<Dim> size = size_answer(query, match_);
    return size ? rw_.size_value(*size) : Value();
  }

  Values make_inputs(const Term& call, Op op, ElementType type) {
    Values inputs;
    inputs.reserve(call.parts.size());
    std::vector<std::pair<std::size_t, const Term*>> numbers;
    for (const TermPtr& part : call.parts) {
      if (part->kind == Kind::Rest) {
        const Binding& list = bound_to(*part);
        for (std::size_t i = 0; i < list.count; ++i) inputs.push_back(list.reader.input(list.first + i));
        continue;
      }
      if (part->kind == Kind::Number) numbers.emplace_back(inputs.size(), &*part);
      inputs.push_back(part->kind == Kind::Number ? Value() : make(*part, type));
    }
    // A number takes the type of the operand beside it; Where's first input is only the condition.
    const auto first = inputs.begin() + (op == op::Where && !inputs.empty() ? 1 : 0);
    const auto typed = std::find_if(first, inputs.end(), [](Value input) { return static_cast<bool>(input); });
    const ElementType beside = typed == inputs.end() ? type : typed->element_type();
    if (!numbers.empty() && beside == ElementType::Undefined) obstacle = "the type of a number is not known";
    for (const auto& [index, number] : numbers) inputs[index] = obstacle.empty() ? make(*number, beside) : Value();
    return inputs;
  }

  Node make_call(const Term& call, ElementType type) {
    for (const auto& [earlier, node] : made_) {
      if (earlier == &call) return node;
    }
    if (call.is_family && call.ops.any()) throw UsageError("a replacement names one operator; write like(capture)");
    const Value original = call.attributes_of.empty() ? Value() : match_.find(call.attributes_of)->value;
    const Node model = original ? original.producer() : Node();
    if (call.is_family && !model) obstacle = concat(call.attributes_of, " is no operator's result");
    if (call.op != op::Other && !rw_.has(call.op)) obstacle = concat("the model's opsets have no ", call.text);
    if (!obstacle.empty()) return {};
    const Values inputs = make_inputs(call, call.is_family ? model.op() : call.op, type);
    Attributes attributes = model && !call.is_family ? model.attributes() : Attributes();
    for (const Term::Setting& setting : call.attributes) {
      const std::optional<Attribute> attribute = attribute_answer(setting, match_);
      if (!attribute) obstacle = concat(setting.attribute.name, " is not a known number");
      if (!attribute) break;
      std::erase_if(attributes, [&](const Attribute& old) { return old.name == attribute->name; });
      attributes.push_back(*attribute);
    }
    if (!obstacle.empty()) return {};
    const Node node = call.is_family ? rw_.add_like(model, inputs, attributes)
                                     : rw_.add_node(call.domain, call.text, inputs, std::move(attributes),
                                                    std::max<std::size_t>(call.outputs, 1));
    return made_.emplace_back(&call, node).second;
  }

  const Match& match_;
  BasicRewriter& rw_;
  std::vector<std::pair<const Term*, Node>> made_;
};

}  // namespace dimguard::detail::matching
