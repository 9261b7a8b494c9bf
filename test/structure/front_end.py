"""Check that the PyTorch front end uses only what a user's front end could."""

import re
import sys
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[2] / "include/dimguard/torch"
# It names the few helpers for messages and zip files that the rest borrows.
PLUMBING = FOLDER / "impl/plumbing.hpp"
PRIVATE = re.compile(r'(?<!pt2::)\bdetail::\w+|namespace (?:dimguard::)?detail\b|#include "dimguard/(?!torch/)\S*impl/')


def main() -> int:
    files = [path for path in sorted(FOLDER.glob("**/*.[hi]pp")) if path != PLUMBING]
    faults = [f"{path}: {use} is not public" for path in files for use in PRIVATE.findall(path.read_text())]
    planted = ["detail::state_of(p)", "namespace dimguard::detail {", '#include "dimguard/ir/impl/schema.hpp"']
    if not files or not all(map(PRIVATE.search, planted)):
        faults.append("this check misses a planted fault")
    print("\n".join(faults))
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
