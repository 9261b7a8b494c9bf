// The operators of `ai.onnx.ml` that prepare features and labels.
#pragma once

#include <algorithm>
#include <cmath>
#include <functional>

#include "dimguard/eval/impl/kernels/families.hpp"

namespace dimguard::detail::kernels {

DIMGUARD_INLINE Tensor attribute_list(Context& c, std::initializer_list<std::string> names) {
  using Kind = Attribute::Kind;
  for (const std::string& name : names) {
    const Attribute* given = c.node().attribute(name);
    if (given == nullptr) continue;
    Tensor list(ElementType::Float, {0});
    if (given->kind == Kind::Int) list = Tensor::scalar(given->integer);
    if (given->kind == Kind::Float) list = Tensor::scalar(given->real);
    if (given->kind == Kind::Ints) list = list_of(c, given->integers);
    if (given->kind == Kind::Tensor) list = c.node().tensor_attribute(name)->aligned();
    if (const AttributePayload* stored = given->payload.get()) {
      if (!stored->floats.empty()) list = Tensor::of({std::ssize(stored->floats)}, stored->floats);
      if (!stored->strings.empty()) list = Tensor::of({std::ssize(stored->strings)}, stored->strings);
    }
    if (list.count() > 0) return list.reshaped({count(list)});
  }
  return {ElementType::Float, {0}};
}

DIMGUARD_INLINE Tensor examples_of(Context& c, std::size_t input, ElementType type) {
  const Tensor& x = c.input(input);
  require(x.rank() == 1 || x.rank() == 2, "the features must be a list or a matrix");
  return convert(c, x.rank() == 1 ? with_axis(x, 0) : x, type);
}

template <class T, class Less>
void find_places(const Indices& places, const T* elements, const T* keys, Index key_count, const Less& less) {
  Ints order = all_axes(static_cast<std::size_t>(key_count));
  std::sort(order.begin(), order.end(),
            [&](Index a, Index b) { return less(keys[a], keys[b]) || (!less(keys[b], keys[a]) && a < b); });
  for (Index i = 0; i < places.count(); ++i) {
    const auto found =
        std::partition_point(order.begin(), order.end(), [&](Index key) { return less(keys[key], elements[i]); });
    places[i] = found == order.end() || less(elements[i], keys[*found]) ? key_count : *found;
  }
}

DIMGUARD_INLINE Indices places_among(Context& c, const Tensor& x, const Tensor& keys) {
  Indices places = Indices::zeros(c, x.sizes());
  if (keys.count() == 0) return places;
  if (x.type() == ElementType::String || keys.type() == ElementType::String) {
    require_same_type(x, keys);
    find_places(places, x.data<std::string>().data(), keys.data<std::string>().data(), count(keys), std::less<>());
  } else if (is_floating(keys.type())) {
    const auto less = [](double a, double b) { return std::isnan(b) ? !std::isnan(a) : a < b; };
    find_places(places, Reals(c, x).data, Reals(c, keys).data, count(keys), less);
  } else {
    find_places(places, Indices(c, x).data, Indices(c, keys).data, count(keys), std::less<>());
  }
  return places;
}

inline void run_array_feature_extractor(Context& c) {
  // Of a list, runtimes give one row.
  const Tensor x = c.input(0).rank() == 1 ? with_axis(c.input(0), 0) : c.input(0);
  const Indices picked(c, indices_of(c, 1).tensor.reshaped({count(c.input(1))}));
  for (Index i = 0; i < picked.count(); ++i) require(picked[i] >= 0, "an index is negative");
  c.set_output(0, gather(c, x, axis_of(-1, x.rank()), picked));
}

inline void run_binarizer(Context& c) {
  finish(c, 0, combine(c, op::Greater, convert(c, c.input(0), ElementType::Double), real_of(c, "threshold", 0)));
}

/// An attribute with one entry for all features, or one for each.
inline Tensor per_feature(Context& c, const Tensor& list, const Tensor& x) {
  broadcast_strides(list.sizes(), x.sizes());
  return convert(c, list, x.type());
}

inline void run_scaler(Context& c) {
  Tensor y =
      convert(c, c.input(0), c.input(0).type() == ElementType::Double ? ElementType::Double : ElementType::Float);
  for (const auto& [name, op] : {std::pair("offset", op::Sub), std::pair("scale", op::Mul)}) {
    if (const Tensor list = attribute_list(c, {name}); list.count() > 0) y = combine(c, op, y, per_feature(c, list, y));
  }
  c.set_output(0, convert(c, y, ElementType::Float));
}

inline void run_imputer(Context& c) {
  const Tensor& x = c.input(0);
  const bool real = is_floating(x.type());
  const Tensor missing = real ? Tensor::scalar(c.node().float_attribute("replaced_value_float", 0))
                              : Tensor::scalar(int_of(c, "replaced_value_int64", 0));
  const Tensor is_missing = combine(c, op::Equal, places_among(c, x, missing).tensor, 0);
  const Tensor imputed = attribute_list(c, {real ? "imputed_value_floats" : "imputed_value_int64s"});
  c.set_output(0, where(c, is_missing, per_feature(c, imputed, x), x));
}

/// The maximum is that of the signed numbers, as in ONNX Runtime. A row whose norm is 0 stays.
inline void run_normalizer(Context& c) {
  constexpr Op norms[] = {op::ReduceMax, op::ReduceL1, op::ReduceL2};
  const Tensor x = examples_of(c, 0, ElementType::Float);
  const Tensor norm = reduce(c, norms[choice_of(c, "norm", {"MAX", "L1", "L2"})], x, {1});
  const Tensor y = where(c, combine(c, op::Equal, norm, 0), x, combine(c, op::Div, x, norm));
  c.set_output(0, y.reshaped(c.input(0).sizes()));
}

inline void run_feature_vectorizer(Context& c) {
  const Ints widths = ints_of(c, "inputdimensions");
  require(widths.size() == c.node().input_count(), "there must be one width for each input");
  std::vector<Tensor> parts;
  for (std::size_t i = 0; i < widths.size(); ++i) {
    const Tensor x = examples_of(c, i, ElementType::Float);
    const Index taken = std::min(widths[i], size_of(x, 1));
    parts.push_back(slice_axis(c, x, 1, 0, taken));
    parts.push_back(c.allocate(x.type(), {size_of(x, 0), widths[i] - taken}));
  }
  c.set_output(0, concatenate(c, parts, 1));
}

/// Maps keys to values, and all else to the default of the values' type.
inline void translate(Context& c, const Tensor& keys, const Tensor& values) {
  require(keys.count() == values.count() && keys.count() > 0, "there must be as many keys as values, and some");
  const bool text = values.type() == ElementType::String;
  const bool real = is_floating(values.type());
  Tensor fallback = attribute_list(c, {"default_tensor", text   ? "default_string"
                                                         : real ? "default_float"
                                                                : "default_int64"});
  if (fallback.count() == 0) {
    fallback =
        text ? Tensor::of<std::string>({1}, {"_Unused"}) : scalar_of(values.type(), real ? -0.0 : -1).reshaped({1});
  }
  const Tensor all = concatenate(c, values, text ? fallback : convert(c, fallback, values.type()), 0);
  c.set_output(0, gather(c, all, 0, places_among(c, c.input(0), keys)));
}

inline void translate_either_way(Context& c, const Tensor& names, const Tensor& numbers) {
  const bool reads_names = c.input(0).type() == ElementType::String;
  translate(c, reads_names ? names : numbers, reads_names ? numbers : names);
}

inline void run_category_mapper(Context& c) {
  translate_either_way(c, attribute_list(c, {"cats_strings"}), attribute_list(c, {"cats_int64s"}));
}

inline void run_label_encoder(Context& c) {
  if (c.node().opset() < 2) {
    const Tensor names = attribute_list(c, {"classes_strings"});
    return translate_either_way(c, names, list_of(c, all_axes(names.count())));
  }
  translate(c, attribute_list(c, {"keys_tensor", "keys_strings", "keys_int64s", "keys_floats"}),
            attribute_list(c, {"values_tensor", "values_strings", "values_int64s", "values_floats"}));
}

inline void run_one_hot_encoder(Context& c) {
  const Tensor categories = attribute_list(c, {"cats_strings", "cats_int64s"});
  const Indices places = places_among(c, c.input(0), categories);
  const auto y = Array<float>::zeros(c, joined(c.input(0).sizes(), {count(categories)}));
  const bool allows_others = flag_of(c, "zeros", true);
  for (Index i = 0; i < places.count(); ++i) {
    require(places[i] < count(categories) || allows_others, "an element is of no category");
    if (places[i] < count(categories)) y[i * count(categories) + places[i]] = 1;
  }
  c.set_output(0, y.tensor);
}

/// A map is given as its values, in the order of their keys.
inline void run_zip_map(Context& c) {
  const Tensor keys = attribute_list(c, {"classlabels_strings", "classlabels_int64s"});
  const Tensor scores = examples_of(c, 0, ElementType::Float);
  require(size_of(scores, 1) == count(keys), "there must be one label for each score");
  Ints order = all_axes(keys.count());
  std::sort(order.begin(), order.end(), [&](Index first, Index second) {
    const auto a = static_cast<std::size_t>(first);
    const auto b = static_cast<std::size_t>(second);
    return keys.type() == ElementType::String ? keys.data<std::string>()[a] < keys.data<std::string>()[b]
                                              : keys.integer_at(a) < keys.integer_at(b);
  });
  const Tensor sorted = gather(c, scores, 1, Indices(c, list_of(c, order)));
  const Tensor room = reserve_items(c, size_of(sorted, 0));
  std::vector<Tensor> rows;
  for (Index i = 0; i < size_of(sorted, 0); ++i) rows.push_back(without_axis(slice_axis(c, sorted, 0, i, 1), 0));
  c.set_output(0, Datum::sequence(ElementType::Float, std::move(rows)));
}

DIMGUARD_INLINE void add_ml_features_kernels(Kernels& table) {
  add_all(table, "ai.onnx.ml", newest_ml_opset,
          {{"ArrayFeatureExtractor", run_array_feature_extractor},
           {"Binarizer", run_binarizer},
           {"CategoryMapper", run_category_mapper},
           {"FeatureVectorizer", run_feature_vectorizer},
           {"Imputer", run_imputer},
           {"LabelEncoder", run_label_encoder},
           {"Normalizer", run_normalizer},
           {"OneHotEncoder", run_one_hot_encoder},
           {"Scaler", run_scaler},
           {"ZipMap", run_zip_map}});
}

}  // namespace dimguard::detail::kernels
