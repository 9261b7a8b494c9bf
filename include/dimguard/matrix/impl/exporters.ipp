#pragma once

#include <array>

#include <boost/hana/at.hpp>
#include <boost/hana/cartesian_product.hpp>
#include <boost/hana/tuple.hpp>
#include <boost/hana/type.hpp>
#include <boost/hana/unpack.hpp>

#include "dimguard/matrix/exporter.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard {
namespace detail::matrix {

struct MakeExporter {
  template <class Guards>
  constexpr Exporter operator()(Guards /*type*/, bool strict, passes::Decomposition decomposition, bool optimized,
                                Exporter::Runtime runtime) const {
    return {std::is_same_v<typename Guards::type, Backed>, strict, decomposition, optimized, runtime};
  }
};

/// The runtime varies fastest, so that neighbours can share one export.
constexpr auto exporter_product() {
  namespace hana = boost::hana;
  using passes::Decomposition;
  using Runtime = Exporter::Runtime;
  const auto product = hana::cartesian_product(hana::make_tuple(
      hana::tuple_t<Oblivious, Backed>, hana::make_tuple(true, false),
      hana::make_tuple(Decomposition::None, Decomposition::Default, Decomposition::All), hana::make_tuple(false, true),
      hana::make_tuple(Runtime::Evaluator, Runtime::Reloaded, Runtime::OnnxRuntime)));
  return hana::unpack(product,
                      [](const auto&... choices) { return std::array{hana::unpack(choices, MakeExporter{})...}; });
}

}  // namespace detail::matrix

DIMGUARD_INLINE std::string to_string(const Exporter& exporter) {
  constexpr std::array decompositions{"intact", "decomposed", "primitive"};
  constexpr std::array runtimes{"evaluator", "reloaded", "onnxruntime"};
  return detail::join(
      std::array{exporter.backed ? "backed" : "oblivious", exporter.strict ? "strict" : "lenient",
                 decompositions.at(static_cast<std::size_t>(exporter.decomposition)),
                 exporter.optimized ? "optimized" : "plain", runtimes.at(static_cast<std::size_t>(exporter.runtime))},
      "-");
}

DIMGUARD_INLINE std::vector<Exporter> all_exporters() {
  constexpr auto product = detail::matrix::exporter_product();
  std::vector<Exporter> exporters(product.begin(), product.end());
#ifndef DIMGUARD_WITH_ONNXRUNTIME
  std::erase_if(exporters, [](const Exporter& each) { return each.runtime == Exporter::Runtime::OnnxRuntime; });
#endif
  return exporters;
}

}  // namespace dimguard
