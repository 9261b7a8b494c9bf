#include "dimguard/support/impl/text.hpp"

#include <doctest/doctest.h>

#include <vector>

#include "dimguard/support/finding.hpp"

namespace dg = dimguard;

TEST_CASE("printable keeps text and escapes what steers a terminal") {
  CHECK(dg::detail::printable("größe/层") == "größe/层");
  CHECK(dg::detail::printable("a\x1b[2Jb\n") == "a\\x1b[2Jb\\x0a");
  CHECK(dg::detail::printable("\xc2\x9b") == "\\xc2\\x9b");
  CHECK(dg::detail::printable("\xe5\xb1") == "\\xe5\\xb1");
}

TEST_CASE("a mistyped name gets the nearest one") {
  const std::vector<std::string> names{"batch", "seq", "past"};
  CHECK(dg::detail::suggestion("bacth", names) == "; did you mean 'batch'?");
  CHECK(dg::detail::suggestion("bacth", {}).empty());
}

TEST_CASE("a finding is one line with its place") {
  const dg::Finding finding{
      .rule = "guard", .message = "n == 1", .node = "Add 'a'", .pass = "p", .source = {"f.cpp", 3}};
  CHECK(to_string(finding) == "f.cpp:3: warning: pass p: Add 'a': n == 1 [guard]");
}
