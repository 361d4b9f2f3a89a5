# SPDX-License-Identifier: GPL-2.0
"""What other projects' programs find in the guest, and the bundle."""

import os
import subprocess
from unittest import mock

from build import kernels, packages
from common import BUNDLE, TREE, Error
from tests.checkout import MakeTest

PROGRAM = """
namespace work {
volatile int sum;
__attribute__((noinline)) void loop(int n) { while (n--) sum += __builtin_popcount(n); }
}
int main() { work::loop(1000000); }
"""
RECORD_KERNEL = ("perf record -q -o /keep/perf.data -c 50021 -e instructions:k "
                 "dd if=/dev/zero of=/dev/null bs=1 count=50000 status=none")
NOBODY = ["setpriv", "--reuid=65534", "--regid=65534", "--clear-groups"]


class Guest(MakeTest):
    def test_network_memory_and_variables(self) -> None:
        self.env = self.env | {"Theirs": "a 'b' $c\n", "SECRET": "1"}
        done = self.attempt("run", "MEMORY= 2 GiB", "EXPORT=Theirs, Typed,UNSET", "Typed=$d",
                            """CMD=
            echo "$Theirs|$Typed|${UNSET-no}|${SECRET-no}"
            awk '/MemTotal/ { print int($2 / 1000000 + 0.5) }' /proc/meminfo
            /usr/bin/python3 -ISc 'from socket import *
s = create_server(("127.0.0.1", 80)); create_connection(("127.0.0.1", 80)).send(b"up")
print(s.accept()[0].recv(2))'""")
        self.assertEqual(done.stdout, b"a 'b' $c\n|$d|no|no\n2\nb'up'\n", done.stderr)
        self.assertIn(b"UNSET is not set", done.stderr)

    def test_v3_program_is_demangled_and_archived(self) -> None:
        folder = self.temporary_folder()
        subprocess.run(["g++", "-O2", "-march=x86-64-v3", "-xc++", "-", "-o", folder / "program"],
                       input=PROGRAM, text=True, check=True)
        output = self.make("run", f"KEEP={folder}", """CMD=set -e
            /lib64/ld-linux-x86-64.so.2 --help | grep v3
            perf record -q -c 100000 -e instructions:u ./program
            perf report --stdio --sort symbol
            perf archive; tar tf perf.data.tar.bz2""", cwd=folder)
        self.assertRegex(output, r"(?s)v3 \(supported.*% +\[\.\] work::loop.*/program/\w+/elf")

    def test_user_without_privilege(self) -> None:
        done = self.attempt("run", f"""CMD=cd /dev/shm; {' '.join(NOBODY)} sh -ec '
            echo problem >/dev/stderr
            perf record -q -c 10000 true; perf report --stats'""")
        self.assertRegex(done.stdout, rb"SAMPLE events: +[1-9]", done.stderr)
        self.assertRegex(done.stderr, rb"(?m)^problem$")

    def test_host_finds_the_guests_kernel_symbols(self) -> None:
        keep = self.temporary_folder()
        self.make("run", f"KEEP={keep}", "CMD=echo >/keep/other")
        self.assertFalse((keep / ".debug").exists())
        self.make("run", f"KEEP={keep}", f"CMD={RECORD_KERNEL}")

        def report(cache: str) -> str:
            return subprocess.run([TREE / ".obj-perf/perf", "--buildid-dir", cache, "report",
                                   "--stdio", "-i", "perf.data"], cwd=keep, text=True,
                                  stdout=subprocess.PIPE, stderr=subprocess.STDOUT).stdout

        self.assertIn("[k] vfs_read", report(".debug"))
        self.assertIn("No kallsyms or vmlinux with build-id", report("empty"))

    def test_fragment_as_people_type_it(self) -> None:
        fragment = self.temporary_folder() / "fragment"
        fragment.write_bytes(b'\r\n# Why\r\n config_aio = Y\r\nCONFIG_SWAP=n\r\nCONFIG_A="b C"\r\n')
        self.assertEqual(kernels.own_settings(fragment),
                         'CONFIG_AIO=y\n# CONFIG_SWAP is not set\nCONFIG_A="b C"\n')

    def test_other_distribution_hears_what_it_lacks(self) -> None:
        with mock.patch.dict(os.environ, PATH=str(self.temporary_folder())):
            with self.assertRaisesRegex(Error, r"(?s)program xz.*program qemu-system-x86_64"):
                packages.require(packages.GUEST)

    def test_bundle(self) -> None:
        self.make("bundle")
        self.assertLess(BUNDLE.stat().st_size, 30e6)
        folder = self.temporary_folder() / "a folder, with: punctuation"
        folder.mkdir()
        user = [] if os.geteuid() else NOBODY
        if user:
            folder.parent.chmod(0o755)
            os.chown(folder, 65534, 65534)

        def run(*command: str, stdin=subprocess.DEVNULL) -> subprocess.CompletedProcess[str]:
            return subprocess.run([*user, *command], cwd=folder, stdin=stdin, text=True,
                                  env={"PATH": "/usr/bin:/bin"}, capture_output=True)

        with BUNDLE.open("rb") as bundle:
            self.assertEqual(run("tar", "-xJ", stdin=bundle).returncode, 0)
        done = run("pmusim/run", "--machine", "Zen4", "--keep", "out", "--", "sh", "-c",
                   f'echo "$PMUSIM $0"; {RECORD_KERNEL} && perf report --stats -i /keep/perf.data; '
                   "exit 3", "a '$b'")
        self.assertRegex(done.stdout, r"(?s)^zen4 a '\$b'\n.*SAMPLE events: +[1-9]", done.stderr)
        self.assertEqual(done.returncode, 3)
        self.assertIn("[k] vfs_read", run("pmusim/perf", "--buildid-dir", "out/.debug", "report",
                                          "--stdio", "-i", "out/perf.data").stdout)
        self.assertIn("--cpus 9: expected", run("pmusim/run", "--cpus", "9").stderr)
