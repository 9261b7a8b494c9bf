// The classifiers and regressors of `ai.onnx.ml`. Where its text is silent, as on two classes, they follow ONNX
// Runtime.
#pragma once

#include <algorithm>
#include <cmath>
#include <map>

#include "dimguard/eval/impl/kernels/families.hpp"

namespace dimguard::detail::kernels {

enum class PostTransform : std::uint8_t { None, Softmax, Logistic, SoftmaxZero, Probit };

inline PostTransform post_transform_of(Context& c) {
  const Index code = c.node().op_type() == "TreeEnsemble"
                         ? index_in(int_of(c, "post_transform", 0), 5)
                         : static_cast<Index>(choice_of(c, "post_transform",
                                                        {"NONE", "SOFTMAX", "LOGISTIC", "SOFTMAX_ZERO", "PROBIT"}));
  // Runtimes approximate the probit, each in its own way.
  if (code == static_cast<Index>(PostTransform::Probit)) unsupported({"the PROBIT transform"});
  return static_cast<PostTransform>(code);
}

/// Of a matrix with a row of scores for each example.
inline Tensor post_transformed(Context& c, const Tensor& scores) {
  const PostTransform transform = post_transform_of(c);
  if (transform == PostTransform::None) return scores;
  if (transform == PostTransform::Logistic) return apply(c, {op::Sigmoid}, scores);
  if (size_of(scores, 1) == 1) unsupported({"a softmax of one score"});
  if (transform == PostTransform::Softmax) return softmax(c, scores, 1);
  return softmax(c, where(c, combine(c, op::Equal, scores, 0), scalar_of(scores.type(), -HUGE_VAL), scores), 1);
}

inline void set_scores(Context& c, std::size_t output, const Tensor& scores) {
  c.set_output(output, convert(c, scores, ElementType::Float));
}

inline Tensor class_labels(Context& c) {
  Tensor labels = attribute_list(c, {"classlabels_strings", "classlabels_ints", "classlabels_int64s"});
  if (labels.count() < 2) unsupported({"fewer than two class labels"});
  return labels;
}

/// The place of each row's first maximum.
inline Indices best_columns(Context& c, const Tensor& matrix) {
  const Reals scores(c, matrix);
  const Index width = size_of(matrix, 1);
  Indices best = Indices::zeros(c, {size_of(matrix, 0)});
  for (Index i = 0; i < best.count(); ++i) {
    const double* row = scores.data + i * width;
    best[i] = std::max_element(row, row + width) - row;
  }
  return best;
}

/// 1 for each row of one score that is past the threshold, and else 0.
inline Indices sides_of(Context& c, const Tensor& scores, double threshold) {
  return {c, without_axis(combine(c, op::Greater, scores, threshold), 1)};
}

/// The scores of both classes from that of the second: `sum` less it for the first.
inline Tensor both_classes(Context& c, const Tensor& scores, double sum) {
  return concatenate(c, combine(c, op::Sub, scalar_of(scores.type(), sum), scores), scores, 1);
}

inline Tensor real_matrix(Context& c, const char* attribute, Index rows, Index columns) {
  const Tensor list = attribute_list(c, {attribute});
  if (count(list) != checked_multiply(rows, columns))
    fail({"attribute ", attribute, " must have ", rows, " times ", columns, " entries"});
  return convert(c, list, ElementType::Double).reshaped({rows, columns});
}

inline Tensor linear_scores(Context& c, Index planes) {
  const Tensor x = examples_of(c, 0, ElementType::Double);
  const Tensor y = matmul(c, x, real_matrix(c, "coefficients", planes, size_of(x, 1)), true);
  return attribute_list(c, {"intercepts"}).count() == 0
             ? y
             : combine(c, op::Add, y, real_matrix(c, "intercepts", 1, planes));
}

inline void run_linear_regressor(Context& c) {
  const Tensor scores = linear_scores(c, int_of(c, "targets", 1));
  if (size_of(scores, 1) == 1 && post_transform_of(c) != PostTransform::None)
    unsupported({"a transform of one target"});
  set_scores(c, 0, post_transformed(c, scores));
}

inline void run_linear_classifier(Context& c) {
  const Tensor labels = class_labels(c);
  const Index planes = count(attribute_list(c, {"intercepts"}));
  require(planes == count(labels) || (planes == 1 && count(labels) == 2), "there must be one intercept for each class");
  const Tensor scores = linear_scores(c, planes);
  c.set_output(0, gather(c, labels, 0, planes == 1 ? sides_of(c, scores, 0) : best_columns(c, scores)));
  if (planes == 1 && post_transform_of(c) != PostTransform::None)
    unsupported({"a transform of one score for two classes"});
  set_scores(c, 1, planes == 1 ? both_classes(c, scores, 1) : post_transformed(c, scores));
}

inline void run_svm_regressor(Context& c) {
  const Tensor x = examples_of(c, 0, ElementType::Double);
  const Index supports = int_of(c, "n_supports", 0);
  Tensor features = x;
  if (supports > 0) {
    const Tensor vectors = real_matrix(c, "support_vectors", supports, size_of(x, 1));
    const std::size_t kernel = choice_of(c, "kernel_type", {"LINEAR", "POLY", "RBF", "SIGMOID"});
    features = kernel == 2
                   ? without_axis(reduce(c, op::ReduceSumSquare, combine(c, op::Sub, with_axis(x, 1), vectors), {2}), 2)
                   : matmul(c, x, vectors, true);
    if (kernel > 0) {
      const Reals parameters(c, real_matrix(c, "kernel_params", 1, 3));  // gamma, a constant term, the degree
      features = combine(c, op::Mul, features, kernel == 2 ? -parameters[0] : parameters[0]);
      if (kernel != 2) features = combine(c, op::Add, features, parameters[1]);
      features = kernel == 1 ? combine(c, op::Pow, features, parameters[2])
                             : apply(c, {kernel == 2 ? op::Exp : op::Tanh}, features);
    }
  }
  if (post_transform_of(c) != PostTransform::None) unsupported({"a transform of one target"});
  const Tensor sums = matmul(c, features, real_matrix(c, "coefficients", 1, size_of(features, 1)), true);
  const Tensor y = combine(c, op::Add, sums, real_matrix(c, "rho", 1, 1));
  const Tensor inside = combine(c, op::Greater, y, 0);
  set_scores(c, 0, flag_of(c, "one_class") ? where(c, inside, scalar_of(y.type(), 1), scalar_of(y.type(), -1)) : y);
}

/// The trees of any of the three ensembles.
class Forest {
 public:
  enum class Aggregate : std::uint8_t { Average, Sum, Min, Max };

  /// TreeEnsembleClassifier and TreeEnsembleRegressor, whose nodes have ids. `leaf` starts the leaves' attributes.
  Forest(Context& c, const std::string& leaf) : c_(c) {
    const Ints trees = ints_of(c, "nodes_treeids");
    const Ints ids = ints("nodes_nodeids", trees.size());
    std::map<std::pair<Index, Index>, std::size_t> places;
    for (std::size_t i = 0; i < trees.size(); ++i) {
      const auto next = places.lower_bound({trees[i], INT64_MIN});
      if (next == places.end() || next->first.first != trees[i]) roots_.push_back(i);
      require(places.try_emplace({trees[i], ids[i]}, i).second, "two nodes of a tree have one id");
    }
    const auto place_of = [&](Index tree, Index id) {
      const auto found = places.find({tree, id});
      if (found == places.end()) fail({"tree ", tree, " has no node ", id});
      return found->second;
    };
    const std::vector<std::string>* modes = c.node().strings_attribute("nodes_modes");
    require(modes != nullptr && modes->size() == trees.size(), "there must be one mode for each node");
    read_tests(reals("nodes_values", trees.size()));
    const Ints yes = ints("nodes_truenodeids", trees.size());
    const Ints no = ints("nodes_falsenodeids", trees.size());
    constexpr std::string_view names[] = {"BRANCH_LEQ", "BRANCH_LT", "BRANCH_GTE",
                                          "BRANCH_GT",  "BRANCH_EQ", "BRANCH_NEQ"};
    for (std::size_t i = 0; i < trees.size(); ++i) {
      if ((*modes)[i] == "LEAF") continue;
      const auto* name = std::find(std::begin(names), std::end(names), (*modes)[i]);
      if (name == std::end(names)) unsupported({"the mode ", std::string_view((*modes)[i])});
      nodes_[i].mode = static_cast<Mode>(name - std::begin(names));
      nodes_[i].next = {place_of(trees[i], no[i]), place_of(trees[i], yes[i])};
    }
    const Ints leaf_trees = ints_of(c, (leaf + "_treeids").c_str());
    const Ints leaf_ids = ints(leaf + "_nodeids", leaf_trees.size());
    const Ints targets = ints(leaf + "_ids", leaf_trees.size());
    const std::vector<double> weights = reals(leaf + "_weights", leaf_trees.size());
    for (std::size_t i = 0; i < leaf_trees.size(); ++i)
      nodes_[place_of(leaf_trees[i], leaf_ids[i])].votes.emplace_back(targets[i], weights[i]);
  }

  /// TreeEnsemble, whose inner nodes and leaves are in two lists.
  explicit Forest(Context& c) : c_(c) {
    read_tests(attribute_list(c, {"nodes_splits"}).to_doubles());
    const std::size_t inner = nodes_.size();
    const Ints targets = ints_of(c, "leaf_targetids");
    const std::vector<double> weights = reals("leaf_weights", targets.size());
    for (std::size_t i = 0; i < targets.size(); ++i) nodes_.emplace_back().votes = {{targets[i], weights[i]}};
    const auto place_of = [&](Index id, bool is_leaf) {
      return (is_leaf ? inner : 0) +
             static_cast<std::size_t>(index_in(id, static_cast<Index>(is_leaf ? targets.size() : inner)));
    };
    for (const Index root : ints_of(c, "tree_roots")) roots_.push_back(place_of(root, false));
    for (const bool outcome : {false, true}) {
      const Ints ids = ints(outcome ? "nodes_truenodeids" : "nodes_falsenodeids", inner);
      const Ints leaves = ints(outcome ? "nodes_trueleafs" : "nodes_falseleafs", inner);
      for (std::size_t i = 0; i < inner; ++i) nodes_[i].next[outcome ? 1 : 0] = place_of(ids[i], leaves[i] != 0);
    }
    const Ints modes = ints("nodes_modes", inner);
    const std::vector<double> members = attribute_list(c, {"membership_values"}).to_doubles();
    auto member = members.begin();  // a NaN ends each set
    for (std::size_t i = 0; i < inner; ++i) {
      nodes_[i].mode = static_cast<Mode>(index_in(modes[i], static_cast<Index>(Mode::Leaf)));
      if (nodes_[i].mode != Mode::Member) continue;
      for (; member != members.end() && !std::isnan(*member); ++member) nodes_[i].members.push_back(*member);
      if (member != members.end()) ++member;
    }
  }

  /// A row for each example. A target for which no leaf votes is `unvoted`.
  Tensor scores(Index targets, Aggregate aggregate, double unvoted = 0) const {
    const Reals x(c_, examples_of(c_, 0, ElementType::Double));
    const Index width = size_of(x.tensor, 1);
    const Reals y = Reals::zeros(c_, {size_of(x.tensor, 0), targets});
    const auto voted = Array<bool>::zeros(c_, y.tensor.sizes());
    for (Index row = 0; y.count() > 0 && row < size_of(x.tensor, 0); ++row) {
      for (const std::size_t root : roots_) {
        for (const auto& [target, weight] : leaf_for(root, x.data + row * width, width).votes) {
          const Index at = row * targets + index_in(target, targets);
          if (aggregate == Aggregate::Average || aggregate == Aggregate::Sum) {
            y[at] += aggregate == Aggregate::Sum ? weight : weight / static_cast<double>(roots_.size());
          } else if (!voted[at] || (weight < y[at]) == (aggregate == Aggregate::Min)) {
            y[at] = weight;
          }
          voted[at] = true;
        }
      }
    }
    return where(c_, voted.tensor, y.tensor, scalar_of(ElementType::Double, unvoted));
  }

 private:
  enum class Mode : std::uint8_t { AtMost, Less, AtLeast, Greater, Equal, Unequal, Member, Leaf };

  struct TreeNode {
    Mode mode = Mode::Leaf;
    bool holds_if_missing = false;
    Index feature = 0;
    double bound = 0;
    std::array<std::size_t, 2> next{};  // if the test fails, and if it holds
    std::vector<double> members{};
    std::vector<std::pair<Index, double>> votes{};
  };

  Tensor list(const std::string& name, std::size_t length) const {
    Tensor found = attribute_list(c_, {name, name + "_as_tensor"});
    if (found.count() != length) fail({"attribute ", std::string_view(name), " must have ", length, " entries"});
    return found;
  }
  Ints ints(const std::string& name, std::size_t length) const {
    return convert(c_, list(name, length), ElementType::Int64).to_integers();
  }
  std::vector<double> reals(const std::string& name, std::size_t length) const {
    return list(name, length).to_doubles();
  }

  void read_tests(const std::vector<double>& bounds) {
    const Ints features = ints("nodes_featureids", bounds.size());
    const Ints missing = ints_of(c_, "nodes_missing_value_tracks_true");
    for (std::size_t i = 0; i < bounds.size(); ++i)
      nodes_.push_back(
          {.holds_if_missing = i < missing.size() && missing[i] != 0, .feature = features[i], .bound = bounds[i]});
  }

  static bool holds(const TreeNode& node, double x) {
    if (node.holds_if_missing && std::isnan(x)) return true;
    // clang-format off
    switch (node.mode) {
      case Mode::AtMost: return x <= node.bound;
      case Mode::Less: return x < node.bound;
      case Mode::AtLeast: return x >= node.bound;
      case Mode::Greater: return x > node.bound;
      case Mode::Equal: return x == node.bound;
      case Mode::Unequal: return x != node.bound;
      default: return std::find(node.members.begin(), node.members.end(), x) != node.members.end();
    }
    // clang-format on
  }

  const TreeNode& leaf_for(std::size_t place, const double* features, Index width) const {
    for (std::size_t depth = 0; nodes_[place].mode != Mode::Leaf; ++depth) {
      require(depth < nodes_.size(), "a tree has a cycle");
      const TreeNode& node = nodes_[place];
      place = node.next[holds(node, features[index_in(node.feature, width)]) ? 1 : 0];
    }
    return nodes_[place];
  }

  Context& c_;
  std::vector<TreeNode> nodes_;
  std::vector<std::size_t> roots_;
};

inline void run_tree_ensemble(Context& c) {
  const auto aggregate = static_cast<Forest::Aggregate>(index_in(int_of(c, "aggregate_function", 1), 4));
  finish(c, 0, post_transformed(c, Forest(c).scores(int_of(c, "n_targets"), aggregate)));
}

inline Tensor base_values(Context& c) {
  return convert(c, attribute_list(c, {"base_values", "base_values_as_tensor"}), ElementType::Double);
}

inline Tensor with_base_values(Context& c, const Tensor& scores) {
  const Tensor base = base_values(c);
  if (base.count() == 0) return scores;
  require_sizes(base, {size_of(scores, 1)}, "the base values");
  return combine(c, op::Add, scores, base);
}

inline void run_tree_regressor(Context& c) {
  using Aggregate = Forest::Aggregate;
  constexpr Aggregate aggregates[] = {Aggregate::Sum, Aggregate::Average, Aggregate::Min, Aggregate::Max};
  const Aggregate aggregate = aggregates[choice_of(c, "aggregate_function", {"SUM", "AVERAGE", "MIN", "MAX"})];
  const Index targets = int_of(c, "n_targets");
  if (targets == 1 && post_transform_of(c) != PostTransform::None) unsupported({"a transform of one target"});
  // ONNX Runtime leaves out the base value of such a target, and the specification adds it.
  const bool disputes_unvoted = targets > 1 && base_values(c).count() > 0;
  const Tensor scores = Forest(c, "target").scores(targets, aggregate, disputes_unvoted ? NAN : 0);
  if (disputes_unvoted && std::ranges::any_of(scores.to_doubles(), [](double score) { return std::isnan(score); }))
    unsupported({"a base value of a target for which no leaf votes"});
  set_scores(c, 0, post_transformed(c, with_base_values(c, scores)));
}

/// Of two classes, converters let the leaves score only the second, and list it as class 0. That score is a
/// margin. If no weight is negative, ONNX's reference takes it for a probability, and ONNX Runtime 1.26 does not.
inline void classify_by_one_score(Context& c, const Forest& forest, const Tensor& labels) {
  const Ints voted = ints_of(c, "class_ids");
  const PostTransform transform = post_transform_of(c);
  if (std::count(voted.begin(), voted.end(), 0) != length_of(voted) || base_values(c).count() > 1 ||
      (transform != PostTransform::None && transform != PostTransform::Logistic)) {
    unsupported({"two classes with a score each"});
  }
  const std::vector<double> weights = attribute_list(c, {"class_weights", "class_weights_as_tensor"}).to_doubles();
  if (std::none_of(weights.begin(), weights.end(), [](double weight) { return weight < 0; }))
    unsupported({"one score for two classes, without a negative weight"});
  const Tensor score = with_base_values(c, forest.scores(1, Forest::Aggregate::Sum));
  c.set_output(0, gather(c, labels, 0, sides_of(c, score, 0)));
  set_scores(c, 1, post_transformed(c, both_classes(c, score, 0)));
}

inline void run_tree_classifier(Context& c) {
  const Tensor labels = class_labels(c);
  const Forest forest(c, "class");
  if (labels.count() == 2) return classify_by_one_score(c, forest, labels);
  // A class without a vote or a base value can't win.
  const Tensor ranked = with_base_values(
      c, forest.scores(count(labels), Forest::Aggregate::Sum, base_values(c).count() == 0 ? -HUGE_VAL : 0));
  c.set_output(0, gather(c, labels, 0, best_columns(c, ranked)));
  const Tensor scores = where(c, combine(c, op::Equal, ranked, -HUGE_VAL), scalar_of(ranked.type(), 0), ranked);
  set_scores(c, 1, post_transformed(c, scores));
}

DIMGUARD_INLINE void add_ml_models_kernels(Kernels& table) {
  add_all(table, "ai.onnx.ml", newest_ml_opset,
          {{"LinearClassifier", run_linear_classifier},
           {"LinearRegressor", run_linear_regressor},
           {"SVMRegressor", run_svm_regressor},
           {"TreeEnsemble", run_tree_ensemble},
           {"TreeEnsembleClassifier", run_tree_classifier},
           {"TreeEnsembleRegressor", run_tree_regressor}});
}

}  // namespace dimguard::detail::kernels
