// From text to features: the operators of converted scikit-learn vectorizers.
#pragma once

#include <regex.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "dimguard/eval/impl/kernels/families.hpp"

namespace dimguard::detail::kernels {

inline bool is_ascii(std::string_view text) {
  return std::all_of(text.begin(), text.end(), [](char each) { return static_cast<signed char>(each) > 0; });
}

/// The part of RE2's syntax that POSIX shares, on ASCII. Both take the leftmost longest match.
class TokenPattern {
 public:
  explicit TokenPattern(const std::string& pattern) {
    if (!is_ascii(pattern) || pattern.find_first_of("\\{^$") != std::string::npos ||
        pattern.find("(?") != std::string::npos ||
        ::regcomp(&compiled_, pattern.c_str(), REG_EXTENDED | REG_NEWLINE) != 0) {
      unsupported({"the pattern ", std::string_view(quote(pattern))});
    }
  }
  TokenPattern(const TokenPattern&) = delete;
  TokenPattern& operator=(const TokenPattern&) = delete;
  ~TokenPattern() { ::regfree(&compiled_); }

  /// Appends the matches, or else what lies between them, of at least `least` characters.
  void cut(const std::string& text, bool keeps_matches, std::size_t least, std::vector<std::string>& tokens) const {
    if (!is_ascii(text)) unsupported({"text outside ASCII"});
    const auto keep = [&](std::string token) {
      if (token.size() >= least) tokens.push_back(std::move(token));
    };
    std::size_t at = 0;
    for (regmatch_t match{}; at < text.size() && ::regexec(&compiled_, text.c_str() + at, 1, &match, 0) == 0;) {
      const auto start = static_cast<std::size_t>(match.rm_so);
      const auto end = static_cast<std::size_t>(match.rm_eo);
      if (start == end) unsupported({"a pattern that matches no characters"});
      keep(keeps_matches ? text.substr(at + start, end - start) : text.substr(at, start));
      at += end;
    }
    if (!keeps_matches) keep(text.substr(at));
  }

 private:
  regex_t compiled_{};
};

inline void run_tokenizer(Context& c) {
  const Tensor& x = c.input(0);
  require(x.type() == ElementType::String && (x.rank() == 1 || x.rank() == 2),
          "the input must be a list or matrix of strings");
  if (x.count() == 0) return c.set_output(0, c.allocate(x.type(), joined(sublist(x.sizes(), 0, x.rank() - 1), {0})));
  const Index least = int_of(c, "mincharnum");
  require(least > 0, "mincharnum must be positive");
  const bool keeps_matches = c.node().attribute("separators") == nullptr;
  const Tensor patterns = attribute_list(c, {"separators", "tokenexp"});
  require(patterns.type() == ElementType::String, "it needs separators or a pattern for tokens");
  std::vector<std::vector<std::string>> rows;
  for (const std::string& text : x.data<std::string>()) rows.push_back({text});
  for (const std::string& source : patterns.data<std::string>()) {
    if (source.empty()) unsupported({"single characters as tokens"});
    const TokenPattern pattern(source);
    for (std::vector<std::string>& row : rows) {
      for (const std::string& piece : std::exchange(row, {}))
        pattern.cut(piece, keeps_matches, static_cast<std::size_t>(least), row);
    }
  }
  std::size_t longest = 0;
  for (std::vector<std::string>& row : rows) {
    if (flag_of(c, "mark")) {
      row.insert(row.begin(), "\x02");
      row.emplace_back("\x03");
    }
    longest = std::max(longest, row.size());
  }
  Tensor y = c.allocate(x.type(), joined(x.sizes(), {static_cast<Index>(longest)}));
  auto out = y.mutable_data<std::string>().begin();
  for (std::vector<std::string>& row : rows) {
    row.resize(longest, std::string(c.node().string_attribute("pad_value")));
    out = std::move(row.begin(), row.end(), out);
  }
  c.set_output(0, y);
}

/// The place of each n-gram of the pool, by the places of its words' first occurrences there.
inline std::map<Ints, std::size_t> pooled_grams(Context& c, const Tensor& pool) {
  const Ints words = places_among(c, pool, pool).tensor.to_integers();
  const Ints starts = joined(ints_of(c, "ngram_counts"), {length_of(words)});
  require(starts[0] >= 0 && std::is_sorted(starts.begin(), starts.end()), "ngram_counts must rise within the pool");
  std::map<Ints, std::size_t> grams;
  std::size_t place = 0;
  for (std::size_t n = 1; n < starts.size(); ++n) {
    for (auto at = static_cast<std::size_t>(starts[n - 1]); at + n <= static_cast<std::size_t>(starts[n]); at += n)
      grams.emplace(sublist(words, at, at + n), place++);
  }
  return grams;
}

inline void run_tf_idf_vectorizer(Context& c) {
  const Tensor& x = c.input(0);
  require(x.rank() <= 2, "the input must be a list or a matrix");
  const Tensor pool = attribute_list(c, {"pool_strings", "pool_int64s"});
  const std::map<Ints, std::size_t> grams = pooled_grams(c, pool);
  const Ints columns = ints_of(c, "ngram_indexes");
  require(!columns.empty(), "ngram_indexes is empty");
  const Index width = checked_add(*std::max_element(columns.begin(), columns.end()), 1);
  const Index rows = x.rank() == 2 ? size_of(x, 0) : 1;
  const Index length = x.rank() == 0 ? 1 : size_of(x, -1);
  const Index shortest = int_of(c, "min_gram_length");
  const Index longest = std::min(int_of(c, "max_gram_length"), length_of(ints_of(c, "ngram_counts")));
  const Index skips = std::min(int_of(c, "max_skip_count"), length);
  const Indices words = places_among(c, x, pool);
  const auto counts = Array<float>::zeros(c, x.rank() == 2 ? Ints{rows, width} : Ints{width});
  for (Index start = 0; start < words.count(); ++start) {
    for (Index step = 1; step <= skips + 1; ++step) {
      Ints gram;
      for (Index at = start; at / length == start / length && length_of(gram) < longest; at += step) {
        gram.push_back(words[at]);
        const auto found = grams.find(gram);
        // A single word skips nothing, and counts once.
        if (found == grams.end() || length_of(gram) < shortest || (gram.size() == 1 && step > 1)) continue;
        require(found->second < columns.size(), "an n-gram has no index");
        counts[start / length * width + index_in(columns[found->second], width)] += 1;
      }
    }
  }
  const std::size_t mode = choice_of(c, "mode", {"TF", "IDF", "TFIDF"});
  const Tensor y = mode == 1 ? combine(c, op::Min, counts.tensor, 1) : counts.tensor;
  const Tensor weights = attribute_list(c, {"weights"});
  if (mode == 0 || weights.count() == 0) return c.set_output(0, y);
  require_sizes(weights, {width}, "the weights");
  c.set_output(0, combine(c, op::Mul, y, weights));
}

DIMGUARD_INLINE void add_text_kernels(Kernels& table) {
  add_all(table, {{op::TfIdfVectorizer, run_tf_idf_vectorizer}});
  add_all(table, "com.microsoft", 1, {{"Tokenizer", run_tokenizer}});
}

}  // namespace dimguard::detail::kernels
