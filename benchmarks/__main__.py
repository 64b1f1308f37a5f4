"""Runs the benchmarks named, or all of them, each in a fresh process."""

import subprocess
import sys

# `page` measures the Bitcoin site that `recipes` builds.
ARGUMENTS = {
    "quick": [],
    "judge": [],
    "audit": [],
    "runtime": [],
    "training": [],
    "peers": [],
    "gpu": [],
    "workers": [],
    "everyday": [],
    "many": [],
    "totals": [],
    "recipes": [],
    "page": ["out/bitcoin"],
    "update": [],
}

if __name__ == "__main__":
    names = sys.argv[1:] or list(ARGUMENTS)
    if unknown := set(names) - set(ARGUMENTS):
        raise SystemExit(f"No benchmark {unknown.pop()}. Choose from: {', '.join(ARGUMENTS)}.")
    for name in names:
        print(f"\n## {name}\n", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *ARGUMENTS[name]], check=True)
