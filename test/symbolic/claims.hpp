// Reads files of claims such as claims.txt, and puts them to the prover.
#pragma once

#include <fstream>
#include <string>
#include <vector>

#include "dimguard/support/error.hpp"
#include "dimguard/symbolic/formula.hpp"
#include "dimguard/symbolic/impl/facts.hpp"

namespace claims {

struct Claim {
  std::string label;
  std::string facts;
  std::string conclusion;

  std::string text() const { return facts + " => " + conclusion; }
};

inline std::vector<Claim> read(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw dimguard::FileError(path + ": can't be read");
  std::vector<Claim> found;
  for (std::string line; std::getline(file, line);) {
    if (line.empty() || line[0] == '#') continue;
    const std::size_t colon = line.find(": ");
    const std::size_t arrow = line.find("=> ");
    if (arrow == std::string::npos || colon > arrow) throw dimguard::FileError(path + ": this is no claim: " += line);
    const std::string facts = arrow > colon + 2 ? line.substr(colon + 2, arrow - colon - 3) : "True";
    found.push_back({line.substr(0, colon), facts, line.substr(arrow + 3)});
  }
  return found;
}

/// Facts that are seen to contradict each other prove anything.
inline dimguard::Truth decide(const Claim& claim, dimguard::detail::Effort effort) {
  using namespace dimguard::detail;
  SymbolTable symbols;
  Facts facts(symbols);
  if (!facts.assume(parse_cond(symbols, claim.facts, NewNames::Declare))) return dimguard::Truth::True;
  return facts.decide(parse_cond(symbols, claim.conclusion, NewNames::Declare), effort);
}

}  // namespace claims
