"""Count the single cases in Meson's testlog.json, and print "N passed, N failed"."""

import json
import re
import sys
from pathlib import Path

# doctest's summary, and that of our own scripts.
SUMMARY = re.compile(r"test cases:.*?(\d+) passed \| *(\d+) failed|^(\d+) passed, (\d+) failed$", re.MULTILINE)


def main() -> int:
    log = Path(sys.argv[1])
    tests = [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []
    passed, failed = 0, 0 if tests else 1
    for test in tests:
        if test["result"] == "SKIP":
            continue
        summaries = SUMMARY.findall(test.get("stdout") or "")
        good, bad = [int(count) for count in summaries[-1] if count] if summaries else [int(test["result"] == "OK"), 0]
        passed += good
        failed += bad if test["result"] == "OK" else max(bad, 1)
    print(f"{passed} passed, {failed} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
