#pragma once

#include <filesystem>

#include "dimguard/program/save.hpp"
#include "dimguard/report/dump.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/file.hpp"
#include "dimguard/support/impl/text.hpp"

namespace dimguard {

DIMGUARD_INLINE DumpObserver::DumpObserver(std::string folder, std::size_t most_elements)
    : folder_(std::move(folder)), most_elements_(most_elements) {
  std::error_code error;
  std::filesystem::create_directories(folder_, error);
  if (error) throw FileError(detail::concat(detail::printable(folder_), ": can't make the folder: ", error.message()));
}

DIMGUARD_INLINE void DumpObserver::before_pass(std::string_view pass, const AnyProgram& program) {
  ++passes_seen_;
  text_ = to_text(program, most_elements_);
  write(pass, "before");
}

DIMGUARD_INLINE void DumpObserver::after_pass(const PassReport& report, const AnyProgram& program) {
  if (report.changed) text_ = to_text(program, most_elements_);
  write(report.pass, "after");
}

DIMGUARD_INLINE void DumpObserver::write(std::string_view pass, std::string_view when) const {
  std::string name = std::to_string(passes_seen_);
  if (name.size() < 4) name.insert(0, 4 - name.size(), '0');
  name += '-';
  for (const char c : pass.substr(0, 80)) {
    const bool plain = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '-';
    name += plain ? c : '_';
  }
  detail::write_file(detail::concat(folder_, '/', name, '.', when, ".onnxtxt"), text_);
}

}  // namespace dimguard
