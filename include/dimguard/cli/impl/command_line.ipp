#pragma once

#include <sys/resource.h>
#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "dimguard/cli/command_line.hpp"
#include "dimguard/cli/impl/commands.hpp"
#include "dimguard/cli/impl/json.hpp"
#include "dimguard/support/error.hpp"
#include "dimguard/support/impl/file.hpp"
#include "dimguard/support/impl/huge_pages.hpp"
#include "dimguard/support/impl/text.hpp"

#ifdef __GLIBC__
#include <malloc.h>
#endif

namespace dimguard::detail::cli {

inline int fail(Invocation& invocation, std::string_view message, int status, std::span<const Finding> findings = {}) {
  constexpr std::string_view prefix = "dimguard: ";
  if (message.starts_with(prefix)) message.remove_prefix(prefix.size());
  invocation.print(findings);
  invocation.err << prefix << printable(message) << '\n';
  if (invocation.json())
    print_json(invocation.out, {{"error", message}, {"status", status}, {"findings", findings_json(findings)}});
  return status;
}

inline int dispatch(const std::vector<std::string>& words, Invocation& invocation) {
  try {
    const std::vector<Command> commands = all_commands();
    const Command* command = parse_words(words, commands, invocation.arguments, invocation.out);
    arrange_outputs(invocation);
    const InputProtection protection;
    const int status = command == nullptr ? exit_done : command->run(invocation);
    if (!invocation.out.flush()) throw FileError("can't write to standard output");
    return status;
  } catch (const UsageError& error) {
    return fail(invocation, error.what(), exit_usage);
  } catch (const ConflictError& error) {
    return fail(invocation, error.what(), exit_failed, error.conflicts);
  } catch (const std::bad_alloc&) {
    return fail(invocation, "out of memory", exit_failed);
  } catch (const std::exception& error) {
    return fail(invocation, error.what(), exit_failed);
  }
}

DIMGUARD_INLINE int run(const std::vector<std::string>& words, std::ostream& out, std::ostream& err,
                        std::vector<AnyPass> own_passes) {
  Invocation invocation(out, err, std::move(own_passes));
  return dispatch(words, invocation);
}

/// Page faults are a third of a run on a large graph. The process is ours, so its heap can grow in large steps and
/// start on huge pages. All of this is advice, and a failure changes nothing.
inline void prefer_huge_pages() {
#ifdef __GLIBC__
  constexpr int step = 32 << 20;
  // Room that stays untouched costs nothing, unless it counts against a limit.
  const auto is_unlimited = [](auto resource) {
    rlimit limit{};
    return getrlimit(resource, &limit) == 0 && limit.rlim_cur == RLIM_INFINITY;
  };
  const int first_step = is_unlimited(RLIMIT_DATA) && is_unlimited(RLIMIT_AS) ? 16 * step : step;
  mallopt(M_TOP_PAD, first_step);
  mallopt(M_MMAP_THRESHOLD, step);
  mallopt(M_TRIM_THRESHOLD, first_step + 3 * step);
  char* const start = static_cast<char*>(sbrk(0));
  void* volatile growth = std::malloc(std::size_t{1} << 20U);
  advise_huge_pages(start, static_cast<std::size_t>(static_cast<char*>(sbrk(0)) - start));
  mallopt(M_TOP_PAD, step);
  std::free(growth);
#endif
}

DIMGUARD_INLINE void run_and_exit(int argc, const char* const* argv, std::vector<AnyPass> own_passes) {
  prefer_huge_pages();
  Invocation invocation(std::cout, std::cerr, std::move(own_passes));
  invocation.err_is_terminal = ::isatty(STDERR_FILENO) == 1;
  // `exit` leaves the locals alone, and the invocation holds the programs.
  std::exit(dispatch({argv + (argc > 0 ? 1 : 0), argv + argc}, invocation));
}

}  // namespace dimguard::detail::cli
