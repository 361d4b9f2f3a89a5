# SPDX-License-Identifier: GPL-2.0
"""Check that the backport which LINUX= names is current, applies, and compiles with no warning."""

import sys

from build import kernels, workspace
from common import TREE, Error, exit_status
from series import backport, tree
from series.vcs import BASE
from suites import compiles


def main() -> int:
    backport.require_current()
    with workspace.locked():
        tree.update(None)
        build = kernels.Build(TREE, tree.snapshot(), "patched")
        build.configure_kernel()
        objects = [path[:-1] + "o" for path in compiles.changed(BASE, build.snapshot)
                   if path.startswith(("arch/x86/kernel/", "kernel/trace/")) and path[-2:] == ".c"]
        log = build.make("Compiling the backport", f"O={build.kernel}", *build.variables,
                         "arch/x86/entry/entry_64.o", "kernel/events/", *objects,
                         *(compiles.DRIVERS + folder for folder in ("", "sim/", "tests/")))
    if warnings := compiles.warnings(log):
        raise Error("\n".join(sorted(warnings)))
    return 0


if __name__ == "__main__":
    sys.exit(exit_status(main))
