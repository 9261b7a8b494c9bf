// All that the front end uses beyond the public API: building messages, and reading zip files. Its own code is in
// `dimguard::pt2::detail`, from where `dimguard::detail` can be reached only by name, which a test forbids elsewhere.
#pragma once

#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/text.hpp"
#include "dimguard/support/impl/zip_archive.hpp"

namespace dimguard::pt2::detail {

using dimguard::detail::concat;
using dimguard::detail::join;
using dimguard::detail::printable;
using dimguard::detail::quote;
using dimguard::detail::ZipArchive;

}  // namespace dimguard::pt2::detail
