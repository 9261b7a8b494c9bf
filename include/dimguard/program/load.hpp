// From a file, or from text, to a program.
#pragma once

#include "dimguard/onnx/impl/model_file.hpp"
#include "dimguard/program/impl/model_source.hpp"
#include "dimguard/program/open.hpp"

namespace dimguard {

/// Reads an ONNX model (text if the name ends in ".onnxtxt"), checks its dimensions against the policy `P`, and infers
/// its shapes. The weights stay in the file, mapped. With `torch.hpp`, it also reads PyTorch's ".pt2" archives.
template <class P>
Program<P> load(const std::string& path, ProgramOptions options = {}) {
  detail::ModelSource source = detail::read_source(path, detail::policy_value<P>.backed, options.rules);
  return detail::ProgramAccess::make<P>(
      detail::open_source(std::move(source), detail::policy_value<P>, std::move(options)));
}

/// Like `load`, from a model in ONNX's text syntax.
template <class P>
Program<P> parse(std::string_view text, ProgramOptions options = {}) {
  std::vector<Finding> findings;
  detail::Model model = detail::parse_model(text, findings);
  return detail::ProgramAccess::make<P>(
      detail::open_program(std::move(model), detail::policy_value<P>, std::move(options), std::move(findings)));
}

/// Like `load`, from the bytes of a self-contained ONNX file.
template <class P>
Program<P> from_bytes(std::string_view bytes, ProgramOptions options = {}) {
  std::vector<Finding> findings;
  detail::Model model = detail::decode_model(bytes, findings);
  return detail::ProgramAccess::make<P>(
      detail::open_program(std::move(model), detail::policy_value<P>, std::move(options), std::move(findings)));
}

}  // namespace dimguard

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/program/impl/model_source.ipp"
#endif
