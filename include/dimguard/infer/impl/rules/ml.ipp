// The operators of `ai.onnx.ml`.
#pragma once

#include "dimguard/infer/impl/rules/contrib.hpp"

namespace dimguard::detail::rules {
namespace ml {

/// The length of a list attribute of any type; 0 if it is absent.
inline std::size_t list_size(const ShapeContext& ctx, std::string_view name) {
  const Attribute* list = ctx.node().attribute(name);
  if (list == nullptr) return 0;
  return list->integers.size() + (list->payload ? list->payload->floats.size() + list->payload->strings.size() : 0);
}

/// The number of examples in the first input. A list of features is one example.
inline Dim example_count(ShapeContext& ctx) {
  const Shape& shape = ctx.shape(0);
  if (shape.has_rank(1)) return 1;
  return shape.has_rank(2) ? shape[0] : ctx.unknown_size();
}

inline void like_input_in_floats(ShapeContext& ctx) { ctx.set_output(0, ElementType::Float, ctx.shape(0)); }

inline void array_feature_extractor(ShapeContext& ctx) {
  const Shape& shape = ctx.shape(0);
  // From a list, runtimes give one row where ONNX's inference says a list.
  if (!shape.ranked() || shape.rank() < 2) return ctx.set_output(0, ctx.element_type(0), {});
  const std::optional<Dim> count = element_count(ctx.input(1));
  ctx.set_output(0, ctx.element_type(0), with_size(shape, shape.rank() - 1, count ? *count : ctx.unknown_size()));
}

inline void category_mapper(ShapeContext& ctx) {
  ElementType mapped = ElementType::Undefined;
  if (ctx.element_type(0) == ElementType::String) mapped = ElementType::Int64;
  if (ctx.element_type(0) == ElementType::Int64) mapped = ElementType::String;
  ctx.set_output(0, mapped, ctx.shape(0));
}

inline void label_encoder(ShapeContext& ctx) {
  const Node node = ctx.node();
  if (node.opset() < 2) return category_mapper(ctx);
  ElementType element = ElementType::Undefined;
  if (node.attribute("values_strings") != nullptr) element = ElementType::String;
  if (node.attribute("values_int64s") != nullptr) element = ElementType::Int64;
  if (node.attribute("values_floats") != nullptr) element = ElementType::Float;
  if (const Tensor* values = node.tensor_attribute("values_tensor")) element = values->type();
  ctx.set_output(0, element, ctx.shape(0));
}

inline void one_hot_encoder(ShapeContext& ctx) {
  if (!ctx.shape(0).ranked()) return ctx.set_output(0, ElementType::Float, {});
  Dims sizes = ctx.shape(0).to_dims();
  sizes.emplace_back(list_size(ctx, "cats_int64s") + list_size(ctx, "cats_strings"));
  ctx.set_output(0, ElementType::Float, sizes);
}

inline void cast_map(ShapeContext& ctx) {
  const std::string_view target = ctx.node().string_attribute("cast_to", "TO_FLOAT");
  ElementType element = ElementType::Float;
  if (target == "TO_STRING") element = ElementType::String;
  if (target == "TO_INT64") element = ElementType::Int64;
  const bool is_dense = ctx.node().string_attribute("map_form", "DENSE") == "DENSE";
  ctx.set_output(0, element, {1, is_dense ? ctx.data_dependent_size() : Dim(ctx.node().int_attribute("max_map", 1))});
}

inline void dict_vectorizer(ShapeContext& ctx) {
  const DeclaredType* map = ctx.input(0).type().other.get();
  const ElementType element = map != nullptr && map->inner ? map->inner->element : ElementType::Undefined;
  ctx.set_output(0, element, {1, list_size(ctx, "int64_vocabulary") + list_size(ctx, "string_vocabulary")});
}

inline void feature_vectorizer(ShapeContext& ctx) {
  const Ints* widths = ctx.node().ints_attribute("inputdimensions");
  if (widths == nullptr) return ctx.set_output(0, ElementType::Float, {example_count(ctx), ctx.unknown_size()});
  Dim total = 0;
  for (const std::int64_t width : *widths) total += width;
  ctx.set_output(0, ElementType::Float, {example_count(ctx), total});
}

inline void regressor(ShapeContext& ctx) {
  const Node node = ctx.node();
  Dim targets = node.int_attribute("targets", 1);
  if (node.op_type().starts_with("Tree")) {
    targets = node.attribute("n_targets") != nullptr ? Dim(node.int_attribute("n_targets")) : ctx.unknown_size();
  }
  const ElementType element = node.op_type() == "TreeEnsemble" ? ctx.element_type(0) : ElementType::Float;
  ctx.set_output(0, element, {example_count(ctx), targets});
}

inline Dim score_count(ShapeContext& ctx, std::size_t classes) {
  const std::string& kind = ctx.node().op_type();
  if (kind == "LinearClassifier") {  // one hyperplane between two classes gives a score to each
    const std::size_t planes = list_size(ctx, "intercepts");
    return planes == classes || (planes == 1 && classes == 2) ? Dim(classes) : ctx.unknown_size();
  }
  // Without probabilities, support vectors score each pair of classes, and runtimes differ on how.
  const bool scores_pairs = kind == "SVMClassifier" && list_size(ctx, "prob_a") == 0;
  return scores_pairs || classes < 2 ? ctx.unknown_size() : Dim(classes);
}

inline void classifier(ShapeContext& ctx) {
  const std::size_t names = list_size(ctx, "classlabels_strings");
  const std::size_t numbers = list_size(ctx, "classlabels_ints") + list_size(ctx, "classlabels_int64s");
  const Dim examples = example_count(ctx);
  ctx.set_output(0, names > 0 ? ElementType::String : ElementType::Int64, {examples});
  ctx.set_output(1, ElementType::Float, {examples, score_count(ctx, names > 0 ? names : numbers)});
}

inline void zip_map(ShapeContext& ctx) {
  using Kind = DeclaredType::Kind;
  const auto shared = [](DeclaredType type) { return std::make_shared<const DeclaredType>(std::move(type)); };
  const ElementType key = list_size(ctx, "classlabels_strings") > 0 ? ElementType::String : ElementType::Int64;
  const auto score = shared({.kind = Kind::Tensor, .element = ElementType::Float});
  const auto scores = shared({.kind = Kind::Map, .element = key, .inner = score});
  ctx.set_output(0, {.kind = Type::Kind::Other, .other = shared({.kind = Kind::Sequence, .inner = scores})});
}

}  // namespace ml

DIMGUARD_INLINE void add_ml_rules(ShapeRules& rules) {
  using namespace ml;
  const auto add = [&](std::initializer_list<const char*> names, void (*rule)(ShapeContext&)) {
    constexpr int newest_ml_opset = 5;
    for (const char* name : names) rules.add("ai.onnx.ml", name, rule, newest_ml_opset);
  };
  add({"ArrayFeatureExtractor"}, array_feature_extractor);
  add({"Binarizer", "Imputer"}, infer_like_first_input);
  add({"CastMap"}, cast_map);
  add({"CategoryMapper"}, category_mapper);
  add({"DictVectorizer"}, dict_vectorizer);
  add({"FeatureVectorizer"}, feature_vectorizer);
  add({"LabelEncoder"}, label_encoder);
  add({"LinearClassifier", "SVMClassifier", "TreeEnsembleClassifier"}, classifier);
  add({"LinearRegressor", "SVMRegressor", "TreeEnsemble", "TreeEnsembleRegressor"}, regressor);
  add({"Normalizer", "Scaler"}, like_input_in_floats);
  add({"OneHotEncoder"}, one_hot_encoder);
  add({"ZipMap"}, zip_map);
}

}  // namespace dimguard::detail::rules
