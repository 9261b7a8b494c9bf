// What the fuzzers feed, and what they expect of it. A target returns whether the input was accepted. It may refuse
// anything with one of our errors; whatever else it throws is a finding, as is a crash.
#pragma once

#include <unistd.h>

#include <filesystem>
#include <optional>
#include <stdexcept>

#include "dimguard/onnx/impl/model_file.hpp"
#include "dimguard/onnx/tensor_file.hpp"
#include "dimguard/passes/all.hpp"
#include "dimguard/program/load.hpp"
#include "dimguard/program/save.hpp"
#include "dimguard/rewrite/impl/pipeline.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/symbolic/formula.hpp"
#include "fuzz/archive_targets.hpp"

namespace fuzz {

namespace dg = dimguard;
using dg::detail::Model;

inline void expect(bool holds, const char* promise) {
  if (!holds) throw std::logic_error(promise);
}

/// The result of `action`, or nothing if it throws a `Refusal`, whose message must be safe to show.
template <class Refusal = dg::Error, class Action>
auto attempt(const Action& action) -> std::optional<decltype(action())> {
  try {
    return action();
  } catch (const Refusal& error) {
    expect(dg::detail::printable(error.what()) == error.what(), "a message is one printable line");
    return std::nullopt;
  }
}

/// Like `attempt`, but no file is to blame for a `UsageError` or a `RewriteError`: those are our own mistakes.
template <class Action>
auto attempt_on_file(const Action& action) {
  return attempt([&] {
    try {
      return action();
    } catch (const dg::UsageError& error) {
      throw std::logic_error(error.what());
    } catch (const dg::RewriteError& error) {
      throw std::logic_error(error.what());
    }
  });
}

inline Model decode(std::string_view bytes) {
  std::vector<dg::Finding> findings;
  return dg::detail::decode_model(bytes, findings);
}

inline Model parse(std::string_view text) {
  std::vector<dg::Finding> findings;
  return dg::detail::parse_model(text, findings);
}

inline bool onnx_reader(std::string_view bytes) {
  const auto model = attempt_on_file([&] { return decode(bytes); });
  if (!model) return false;
  dg::detail::print_model(*model, {}, 16);
  // Fails only for missing weights.
  const auto saved = attempt<dg::FileError>([&] { return dg::detail::encode_model(*model); });
  expect(!saved || dg::detail::encode_model(decode(*saved)) == *saved, "a saved model reads back as itself");
  return true;
}

inline bool text_parser(std::string_view text) {
  const auto model = attempt_on_file([&] { return parse(text); });
  if (!model) return false;
  const std::string printed = dg::detail::print_model(*model);
  expect(dg::detail::print_model(parse(printed)) == printed, "a printed model parses as itself");
  return true;
}

inline bool formula_parser(std::string_view text) {
  using dg::detail::NewNames;
  dg::detail::SymbolTable symbols;
  const auto cond = attempt([&] { return dg::detail::parse_cond(symbols, text, NewNames::Declare); });
  const auto dim = attempt([&] { return dg::detail::parse_dim(symbols, text, NewNames::Declare); });
  if (!dim || !dg::detail::is_exact(*dim)) return cond.has_value();
  // Only a limit may keep a printed formula from parsing.
  const auto again = attempt<dg::LimitError>([&] { return dg::detail::parse_dim(symbols, to_string(*dim)); });
  for (std::int64_t base = 0; again && base < 3; ++base) {
    const auto sizes = [&](const auto& symbol) { return std::optional<std::int64_t>(base + symbol.index % 3); };
    const auto before = dg::detail::evaluate(*dim, sizes);
    const auto after = dg::detail::evaluate(*again, sizes);
    expect(!before || !after || before == after, "a printed formula parses to the same values");
  }
  return true;
}

inline bool npy_reader(std::string_view bytes) {
  const auto tensor = attempt_on_file([&] { return dg::detail::decode_npy(bytes); });
  if (!tensor) return false;
  expect(identical(dg::detail::decode_npy(dg::detail::encode_npy(*tensor)), *tensor), "an array reads back as itself");
  expect(identical(dg::detail::decode_tensor(dg::detail::encode_tensor(*tensor)).tensor, *tensor),
         "so does its TensorProto");
  return true;
}

/// Reads, infers, optimizes and saves.
inline bool pipeline(std::string_view bytes) {
  const auto saved = attempt_on_file([&] {
    auto program = dg::from_bytes<dg::Policy<dg::Oblivious, dg::Hint::Auto>>(bytes);
    dg::to_bytes(program);
    dg::Pipeline{dg::passes::Optimize{}}.run(program);
    return dg::to_bytes(program);
  });
  if (saved) decode(*saved);
  return saved.has_value();
}

/// Converts and saves the archive that `write` puts at a path.
template <class Write>
bool converted(const Write& write) {
  const std::string path =
      std::filesystem::temp_directory_path() / dg::detail::concat("dimguard-fuzz-", ::getpid(), ".pt2");
  write(path);
  const auto saved =
      attempt_on_file([&] { return dg::to_bytes(dg::load<dg::Policy<dg::Backed, dg::Hint::Auto>>(path)); });
  std::filesystem::remove(path);
  if (saved) decode(*saved);
  return saved.has_value();
}

inline bool archive_reader(std::string_view bytes) {
  return converted([&](const std::string& path) { dg::detail::write_file(path, bytes); });
}

inline bool torch_graph(std::string_view text) {
  return converted([&](const std::string& path) { archives::pack(path, parts_from_text(text)); });
}

enum class Format { Binary, Text, Formula, Npy, Archive, TorchGraph };

struct Target {
  std::string_view name;
  bool (*run)(std::string_view);
  Format format;
};

inline constexpr Target targets[] = {
    {"onnx", onnx_reader, Format::Binary},        {"text", text_parser, Format::Text},
    {"formula", formula_parser, Format::Formula}, {"npy", npy_reader, Format::Npy},
    {"pipeline", pipeline, Format::Binary},       {"pt2", archive_reader, Format::Archive},
    {"torch", torch_graph, Format::TorchGraph}};

}  // namespace fuzz
