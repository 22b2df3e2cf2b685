"""`python -m benchmarks [NAME]...` prints the named tables: by default `trees`, and with `all` every one."""

import sys
from importlib import import_module

NAMES = (
    "trees",
    "scaling",
    "first_run",
    "classic",
    "forests",
    "analysis",
    "calls",
    "scores",
    "segments",
    "command_line",
    "pictures",
    "exports",
    "accuracy",
    "autotree",
    "cluster",
)

if __name__ == "__main__":
    wanted = NAMES if sys.argv[1:] == ["all"] else sys.argv[1:] or NAMES[:1]
    if unknown := set(wanted) - set(NAMES):
        sys.exit(f"There is no benchmark {min(unknown)!r}. Choose from: all, {', '.join(NAMES)}.")
    for name in wanted:
        import_module(f"benchmarks.{name}").main()
