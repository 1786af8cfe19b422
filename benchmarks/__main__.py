"""`python -m benchmarks [NAME ...]` runs the named benchmarks, or all of them."""

import importlib
import platform
import sys

from benchmarks.data import DATA

NAMES = (
    "stream", "tracker", "live", "scale", "offline", "errors", "unknown", "backgrounds",
    "averaging", "takes", "finding", "tables", "plain", "world", "language", "speech", "gpu",
)  # fmt: skip

if not DATA.is_dir():
    sys.exit(f"The benchmarks need the data described in docs/benchmarks.md, at {DATA}.")
if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"There is no benchmark {', '.join(unknown)}; choose from {', '.join(NAMES)}.")
print(f"Python {platform.python_version()} on {platform.machine()}", flush=True)
for name in sys.argv[1:] or NAMES:
    module = importlib.import_module(f"benchmarks.{name}")
    print(f"\n## {name}: {module.__doc__}", flush=True)
    module.run()
