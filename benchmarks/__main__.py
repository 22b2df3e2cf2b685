"""`python -m benchmarks [NAME]...` prints the named tables: by default `trees`, and with `all` every one."""

import sys
from importlib import import_module
from pkgutil import iter_modules

import benchmarks

_HELPERS = ("peers", "timing", "workloads")
NAMES = [module.name for module in iter_modules(benchmarks.__path__) if module.name not in ("__main__", *_HELPERS)]

if __name__ == "__main__":
    wanted = NAMES if sys.argv[1:] == ["all"] else sys.argv[1:] or ["trees"]
    if unknown := set(wanted) - set(NAMES):
        sys.exit(f"There is no benchmark {min(unknown)!r}. Choose from: all, {', '.join(NAMES)}.")
    for name in wanted:
        import_module(f"benchmarks.{name}").main()
