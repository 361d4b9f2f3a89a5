# SPDX-License-Identifier: GPL-2.0
"""The check for real hardware, held to the stock and the patched drivers on the simulator."""

import getpass
import re
import shutil
import subprocess
from pathlib import Path

from build import diagnose
from common import BUNDLE, ROOT, read
from guest.qemu import why_no_plugin
from tests.checkout import MakeTest

# Reading the host's files lets an idle guest's clock jump, so the programs are copied first.
PRELUDE = """
set -e
mkdir -m 777 /dev/shm/run; cp /keep/* /dev/shm/run; cd /dev/shm/run
inject() { echo "$*" >/sys/kernel/debug/pmusim/cpu0/inject; }
expect() { echo "pmusim: expect: $*" >/dev/kmsg; }
part() { echo "== $1"; shift; "$@"; }
nobody() { setpriv --reuid=65534 --regid=65534 --clear-groups "$@" --report nobody.txt; }
state() {
    grep -h . /proc/sys/kernel/{perf_*,nmi_watchdog,tainted} /sys/devices/system/cpu/online
    echo /sys/fs/cgroup/*/
}
"""
# On silicon the TopDown shares follow the program. The simulator has to be told.
FOLLOW_THE_WORK = """
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static void shares(const char *command)
{
    static const char *last;
    int fd;

    if (command == last)
        return;
    last = command;
    fd = open("/sys/kernel/debug/pmusim/cpu0/inject", O_WRONLY);
    if (write(fd, command, strlen(command)) < 0 || close(fd))
        _exit(1);
}

#define WRAP(work, command) \\
    void __real_##work(unsigned long long loops); \\
    void __wrap_##work(unsigned long long loops) { shares(command); __real_##work(loops); }

WRAP(work_retiring, "topdown 70 10 10 10")
WRAP(work_stalled, "topdown 10 10 10 70")
"""

# Each probe is in at least one of these.
UNPRIVILEGED = """rdpmc-leak rdpmc-reset throttle-member throttle-task-clock throttle-cpu-clock
    throttle-read throttle-fixed throttle-page frequency-gap group-join group-move fork-metric
    fork-group child-time child-swap child-reset child-lost pebs-period pebs-read topdown-join
    topdown-page topdown-leak""".split()
PRIVILEGED = """throttle-stuck throttle-msr throttle-energy throttle-uncore cgroup-start cgroup-task
    fork-breakpoint group-guest-lbr poll-energy""".split()
RISKY = "cgroup-first exec-metric topdown-leader late-pmi".split()
SKYLAKE = "fork-any-thread pebs-registers poll-iio uncore-die".split()
RISKY_SMP = "cgroup-remote hotplug-scope hotplug-leader hotplug-disabled".split()
ZEN = ["rdpmc-pair"]
INTEL_BRANCHES = ["branch-depth", "branch-refused"]
AMD_BRANCHES = ["branch-depth", "branch-foreign"]
ATOM = ["group-order"]
PHASES = ["topdown-phases"]

KERNELS = (("STOCK=1", "shown"), ("STOCK=0", "not shown"))
# Without the plugin there are no branch records, and their probes must not be tried.
REAL = not why_no_plugin()


def lines(report: str) -> dict[str, str]:
    """What a report says of each probe and measurement."""
    return dict(re.findall(r"(?m)^  ([a-z][\w/-]+) +(.*)", report))


def having(verdict: str, report: str) -> list[str]:
    return sorted(name for name, text in lines(report).items() if text.startswith(verdict + ":"))


def numbers(text: str) -> list[float]:
    return [float(number) for number in re.findall(r"[-+]?\d+(?:\.\d+)?", text)]


class DiagnoseTest(MakeTest):
    maxDiff = None

    def setUp(self) -> None:
        self.keep = self.temporary_folder()
        shutil.copy(diagnose.build(), self.keep)

    def build_following(self) -> None:
        """Add the program 'following', whose two TopDown loops set the simulator's shares."""
        source = self.temporary_folder() / "follow.c"
        source.write_text(FOLLOW_THE_WORK)
        diagnose.compile_to(self.keep / "following",
                            [source, "-O0", "-Wl,--wrap=work_retiring,--wrap=work_stalled"])

    def guest(self, script: str, *settings: str) -> dict[str, str]:
        """The output of each part. A warning that was not expected fails the run."""
        printed = self.make("run", "SKIP_IDLE=1", f"KEEP={self.keep}", *settings,
                            "CMD=" + PRELUDE + script)
        pieces = re.split(r"(?m)^== (.*)\n", printed)
        return dict(zip(pieces[1::2], pieces[2::2]))

    def expect(self, verdict: str, names: list[str], report: str) -> None:
        """Just these probes have a verdict, and it is this one."""
        self.assertEqual(having(verdict, report), sorted(names), report)
        self.assertEqual(having("shown" if verdict != "shown" else "not shown", report), [], report)


class Faults(DiagnoseTest):
    def test_ice_lake(self) -> None:
        self.build_following()
        for kernel, verdict in KERNELS:
            found = self.guest(f"""
                hostname private-host
                part before state
                part safe ./diagnose --report private.txt
                part after state
                part file cat private.txt
                part nobody nobody ./diagnose rdpmc-* group-[jm]* cgroup-* fork-* child-* poll-*
                part phases ./following topdown-phases
                expect visit_groups_merge; expect NMI received; inject late 500000
                part risky ./diagnose --risky {' '.join(RISKY)}
                part last state""", kernel)
            report = found["safe"]
            self.expect(verdict, UNPRIVILEGED + PRIVILEGED, report)
            self.expect(verdict, PHASES, found["phases"])
            self.expect(verdict, RISKY, found["risky"])
            self.expect(verdict, [name for name in UNPRIVILEGED if name in lines(found["nobody"])],
                        found["nobody"])
            self.assertIn("privilege", lines(found["nobody"])["fork-breakpoint"])
            for name in RISKY:
                self.assertRegex(lines(report)[name], "^not tried: .*--risky")

            self.assertEqual(found["before"], found["after"])
            self.assertNotIn("pmu-diagnose", found["last"])
            self.assertIn("Kernel warnings during the run: 0", report)
            self.assertEqual(found["file"], report)
            self.assertRegex(report, r"(?s)GenuineIntel, family 6, model 106.*Kernel: +\d+\.\d+")
            self.assertNotRegex(report, rf"private|\b{getpass.getuser()}\b| /|0x[0-9a-f]{{9}}")
            self.assertLess(len(report), 10000)
            self.assertEqual(re.findall("POSTINGS=(.*)", report),
                             ["rdpmc,group-throttle,core-fixes,inherit,x86-fixes,"
                              "x86-scheduling-fixes,uncore-fixes,x86-topdown,x86-late-pmi"]
                             * (verdict == "shown"))

    def test_skylake_with_two_dies(self) -> None:
        names = " ".join(SKYLAKE + RISKY_SMP)
        for kernel, verdict in KERNELS:
            found = self.guest(f"""
                part before state
                part safe ./diagnose {names}
                part risky ./diagnose --risky {names}
                part after state""", kernel, "MACHINE=skx", "CPUS=4")
            self.expect(verdict, SKYLAKE, found["safe"])
            self.expect(verdict, SKYLAKE + RISKY_SMP, found["risky"])
            self.assertEqual(found["before"], found["after"])

    def test_hybrid(self) -> None:
        names = " ".join(ATOM + INTEL_BRANCHES + ["topdown-leak"])
        for kernel, verdict in KERNELS:
            found = self.guest(f"part safe ./diagnose {names}", kernel, "MACHINE=adl",
                               f"REAL={REAL:d}")
            self.expect(verdict, ATOM + INTEL_BRANCHES * REAL + ["topdown-leak"], found["safe"])

    def test_zen_beside_the_watchdog(self) -> None:
        safe, throttled = ZEN + ["rdpmc-leak", "child-time"], ["throttle-member", "throttle-page"]
        names, times = " ".join(safe + throttled + AMD_BRANCHES), []
        for kernel, verdict in KERNELS:
            found = self.guest(f"""
                part switch ./diagnose switch-time
                echo 1 >/proc/sys/kernel/nmi_watchdog
                part safe ./diagnose {names}
                expect amd_pmu_v2_handle_irq
                echo 25 >/proc/sys/kernel/perf_cpu_time_max_percent
                part risky ./diagnose --risky cgroup-first {' '.join(throttled)}""",
                               kernel, "MACHINE=zen4", f"REAL={REAL:d}")
            self.expect(verdict, safe + AMD_BRANCHES * REAL, found["safe"])
            self.expect(verdict, throttled, found["risky"])
            self.assertIn("watchdog", lines(found["risky"])["cgroup-first"])
            counted, _, bare = numbers(lines(found["switch"])["switch-time"])
            times.append(counted - bare)
        # The series saves most of a switch's register accesses here.
        self.assertLess(0, times[1])
        self.assertLess(times[1], 0.8 * times[0])


class Machine(DiagnoseTest):
    def test_measurements_follow_the_model(self) -> None:
        self.build_following()
        found = {name: lines(report) for name, report in self.guest("""
            part plain ./diagnose pmi-* iio-clocks
            inject skid 400; part skid ./diagnose pmi-*; inject heal
            inject late 50000; part late ./diagnose pmi-latency status-bit
            inject late-status; part late-status ./diagnose status-bit; inject heal
            for model in nearest truncate 254 256; do
                inject metrics $model; part $model ./following metrics-*
            done
            # No sleep: while an idle guest waits for the host, its clock skips the measurement.
            while :; do inject advance iio2.clock 1000; done &
            part drift ./diagnose iio-clocks; kill $!""").items()}

        self.assertEqual(numbers(found["plain"]["pmi-skid"])[0], 0)
        self.assertEqual(numbers(found["plain"]["pmi-latency"])[0], 0)
        self.assertEqual(numbers(found["skid"]["pmi-skid"])[0], 400)
        self.assertAlmostEqual(numbers(found["skid"]["pmi-latency"])[0], 400, delta=20)
        # The simulator's own work at an overflow takes 2 us of the delay, and counts no cycle.
        self.assertAlmostEqual(numbers(found["late"]["pmi-latency"])[0], 50000, delta=2500)
        self.assertRegex(found["late"]["status-bit"], "^rises at the overflow")
        self.assertRegex(found["late-status"]["status-bit"], "^rises with the PMI")
        self.assertRegex(found["nearest"]["metrics-rounding"], "^to the nearest")
        self.assertRegex(found["truncate"]["metrics-rounding"], "^down")
        for model, total in (("nearest", 255), ("truncate", 255), ("254", 254), ("256", 256)):
            self.assertEqual(numbers(found[model]["metrics-sum"])[:2], [total, total])
        self.assertRegex(found["plain"]["iio-clocks"],
                         r"^equal in 6 of 6 .* 500\.0 MHz general, 500\.0 MHz")
        self.assertRegex(found["drift"]["iio-clocks"], "^unequal in 1 of 6")

    def test_noise_shows_nothing(self) -> None:
        found = self.guest("""
            echo 1 >/proc/sys/kernel/nmi_watchdog; inject skid 300
            while :; do sleep 0.003; done &
            part noisy nobody ./diagnose rdpmc-* group-* child-* pebs-* topdown-[jp]*
            kill $!
            part beside perf stat -o /dev/null -e task-clock ./diagnose cgroup-start cgroup-task""",
                           "MACHINE=spr")
        self.assertRegex(lines(found["beside"])["cgroup-start"], "^not tried: another process")
        self.assertRegex(lines(found["beside"])["cgroup-task"], "^not tried: .*--risky")
        report = found["noisy"]
        self.assertEqual(having("shown", report), [], report)
        self.assertGreater(len(having("not shown", report)), 8, report)

    def test_changes_are_undone(self) -> None:
        found = self.guest("""
            online=/sys/devices/system/cpu/cpu1/online
            echo 25 >/proc/sys/kernel/perf_cpu_time_max_percent
            echo 100000 >/proc/sys/kernel/perf_event_max_sample_rate
            part before state
            part hybrid ./diagnose pmi-skid
            part log dmesg
            part lowered ./diagnose --risky throttle-read
            part after state
            for signal in TERM KILL; do
                ./diagnose --risky hotplug-scope >killed.txt &
                while [ "$(<$online)" = 1 ] && kill -0 $!; do sleep 0.002; done
                kill -$signal $!
                wait $! || part "status $signal" echo $?
                sleep 1
                part $signal state
                part "report $signal" cat killed.txt
            done""", "MACHINE=adl")
        self.assertEqual(list(lines(found["hybrid"])), ["pmi-skid/cpu_core", "pmi-skid/cpu_atom"])
        self.assertIn("lowering kernel.perf_event_max_sample_rate", found["log"])
        self.expect("not shown", ["throttle-read"], found["lowered"])
        self.assertEqual(found["after"], found["before"])
        for signal, status in (("TERM", "143\n"), ("KILL", "137\n")):
            self.assertEqual(found[f"status {signal}"], status)
            self.assertNotIn("hotplug-scope", found[f"report {signal}"])
            self.assertEqual(found[signal], found["before"])

    def test_bundle_with_and_without_a_pmu(self) -> None:
        self.make("bundle")
        folder = self.temporary_folder()
        subprocess.run(["tar", "-xf", BUNDLE], cwd=folder, check=True)
        self.assertNotIn(b"/ld-linux", (folder / "pmusim/diagnose").read_bytes()[:4096])

        def run(machine: str) -> subprocess.CompletedProcess[str]:
            return subprocess.run(["pmusim/run", "--machine", machine, "--keep", "out", "--",
                                   "pmusim/diagnose", "--report", "/keep/report", "rdpmc-leak"],
                                  cwd=folder, stdin=subprocess.DEVNULL, capture_output=True,
                                  text=True)

        done = run("none")
        self.assertIn("has no PMU", done.stderr)
        self.assertEqual((done.returncode, done.stdout), (1, ""))
        self.assertFalse((folder / "out/report").exists())
        self.assertEqual(run("icx,kvm").returncode, 0)
        self.expect("not shown", ["rdpmc-leak"], read(folder / "out/report"))
        self.assertIn("a virtual machine", read(folder / "out/report"))


class Program(DiagnoseTest):
    def attempt_program(self, *args: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run([diagnose.PROGRAM, *args], cwd=self.keep, capture_output=True,
                              text=True)

    def test_every_probe_is_tested_and_documented(self) -> None:
        rows = [line.split(None, 2) for line in self.attempt_program("--list").stdout.splitlines()]
        postings = {row[0]: row[1] for row in rows if len(row) > 1}
        self.assertEqual(set(postings), {*UNPRIVILEGED, *PRIVILEGED, *RISKY, *SKYLAKE, *RISKY_SMP,
                                         *ZEN, *INTEL_BRANCHES, *AMD_BRANCHES, *ATOM, *PHASES})
        manual = read(ROOT / "docs/diagnose.md")
        for name, *_ in rows:
            self.assertIn(f"| `{name}` |", manual)

        # The manual names each probe's patch, which the list of faults has under its posting.
        sections = dict(re.findall(r"(?ms)^## `(\S+)`\n(.*?)(?=^## |\Z)",
                                   read(ROOT / "docs/faults.md")))
        for name, posting in postings.items():
            patch = re.findall(rf"(?m)^\| `{name}` \| `{posting}` \| (.*?) \|", manual)
            self.assertEqual(len(patch), 1, name)
            self.assertTrue(f"| {patch[0]} |\n" in sections[posting], f"{name}: {patch[0]}")

    def test_bad_arguments(self) -> None:
        for argument, complaint in (("--riskey", "Usage:"), ("rdpmc", "nothing is named rdpmc")):
            done = self.attempt_program(argument)
            self.assertEqual(done.returncode, 2)
            self.assertIn(complaint, done.stderr)
