// What running a pass takes on any IR: its name, its rights, its time and its report.
#pragma once

#include <functional>

#include "dimguard/sizes/impl/pass_traits.hpp"
#include "dimguard/sizes/pipeline_report.hpp"
#include "dimguard/support/config.hpp"

namespace dimguard::detail {

class SizeLedger;

class PassLog {
 public:
  PassLog(SizeLedger& ledger, const PipelineOptions& options) : ledger_(ledger), options_(options) {}
  PassLog(const PassLog&) = delete;
  PassLog& operator=(const PassLog&) = delete;

  DIMGUARD_INLINE std::size_t edits() const;
  DIMGUARD_INLINE void report_endless(std::size_t rounds);
  PipelineReport take_report() { return std::move(report_); }

 protected:
  ~PassLog() = default;
  DIMGUARD_INLINE bool skips(std::string_view name) const;
  /// Calls `pass` with the rights that `needs` give, and adds its report. `pass` returns whether it changed something
  /// that the ledger does not count.
  DIMGUARD_INLINE PassReport& run_with_rights(std::string_view name, NeedsValue needs,
                                              const std::function<bool(PassReport&)>& pass);

  SizeLedger& ledger_;
  const PipelineOptions& options_;

 private:
  PipelineReport report_;
};

}  // namespace dimguard::detail

#ifndef DIMGUARD_PRECOMPILED
#include "dimguard/sizes/impl/pass_log.ipp"
#endif
