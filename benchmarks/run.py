"""Time every job through Python and through the command, beside its peer, and print Markdown."""

import argparse
import os
import platform
from random import Random, SystemRandom

import claims
import growth
import loops
import patterns
import settled
import sweeps
import targets
from timing import print_table

TABLES = {
    "claims": claims.table,
    "loops": loops.table,
    "tightness": loops.tightness,
    "compile": targets.large_compiles,
    "peers": targets.other_peers,
    "growth": growth.table,
    "patterns": patterns.small_dfas,
    "written": patterns.written_patterns,
    "counting": patterns.counting,
    "settled": settled.table,
    "sweeps": sweeps.table,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)}; by default all")
    parser.add_argument("--seed", type=int, default=SystemRandom().randrange(10**6))
    options = parser.parse_args()
    print(f"seed {options.seed}, Python {platform.python_version()}, {os.cpu_count()} cores")
    for name in options.tables or TABLES:
        print_table(TABLES[name](Random(f"{name} {options.seed}")))


if __name__ == "__main__":
    main()
