# SPDX-License-Identifier: GPL-2.0
"""The commands behind the Makefile."""

import sys
from dataclasses import dataclass

from build import bundle, diagnose, install, kernels, packages, workspace
from common import RELEASE, RELEASES, Error, exit_status, read, say
from guest.launch import TOUR, Launch
from guest.machines import MAX_CPUS, NAMES, OPTIONS
from guest.qemu import why_no_plugin
from options import Options
from series import backport, outgoing, stable, tree
from series.backport import load
from series.store import Series, with_dependencies, without_rfc
from suites import benchmark, compare, coverage, own_tests, results, runner, soak

HELP = f"""\
make run       Build what is missing, boot a simulated machine and run a command
    CMD='...'      the command (default: a tour of perf stat and perf record)
    MACHINE=icx    {', '.join(NAMES)} (no PMU)
                   Options follow, as in MACHINE=icx,kvm: {', '.join(OPTIONS)}
    CPUS=1         up to {MAX_CPUS}, and 2 on a hybrid; counts are exact while only one is busy
    REAL=1         real branches, loads, stores and branch records, exact on every CPU
    STOCK=1        the unpatched drivers on the same simulator
    DEBUG=1        the patched kernel with KASAN, UBSAN and lockdep
    POSTINGS=a,b   stock plus these postings or sections, and their prerequisites
    RFC=0          all but the rfc-* postings, and what depends on them
    FULL=1         BPF, probes and namespaces, and a perf with its TUI and scripts
    KCONFIG=FILE   merge this fragment into the guest's configuration
    MEMORY=1G      the guest's memory
    EXPORT=A,B     pass these environment variables to the command
    APPEND='...'   more kernel parameters
    KEEP=DIR       the host folder behind the guest's /keep (default: build/keep)
    TIMEOUT=600    seconds of host time
    SKIP_IDLE=1    let sleeps take no host time
make shell     The same guest, interactive
make bundle    Write build/pmusim.tar.xz; takes STOCK=, POSTINGS=, RFC=, KCONFIG=
make test      Run the tests; takes REAL=, STOCK=, DEBUG=, POSTINGS=, RFC=, TIMEOUT= (for each test)
    SUITE=...      lint, machinery, kunit, selftests, parity, upstream, boot
    MACHINE=...    one machine or several
    ONLY=...       the tests whose names contain this text or glob
make compare   Show each defect on the stock and the patched kernel; takes MACHINE=, ONLY=
make benchmark Time a guest with REAL=1 beside one without
make soak      The long checks; takes MACHINE=, ONLY=, TIMEOUT=
    MINUTES=...    stop after this long; the next soak goes on from there
    SUITE=...      {', '.join(soak.SUITES)}
    SEED=...       replay a run of the stress or of parity
make tree      Apply the series to build/linux, one commit per patch
    ASIDE=1        first move unsaved work there to a branch
make refresh   Write the commits of build/linux back to this repository
    DROP=1         even if patches are missing that no rebase removed
make patches   Write mailable postings to build/outgoing; takes POSTINGS=, RFC=
    V=2            the version
    SIGNOFF=1      add your own Signed-off-by
    MAINLINE=DIR   for a backport, the git tree in which to find each upstream commit
make kernel CONFIG=FILE   Build the patched kernel with your own configuration
    RFC=0          without the rfc-* postings (recommended)
    POSTINGS=a,b   only these postings or sections, and their prerequisites
make deb CONFIG=FILE      The same as a Debian package; RFC=1 adds the rfc-* postings
make diagnose  Check this machine's own kernel and PMU, and write a report
    REPORT=FILE    where (default: build/diagnose/report.txt)
    RISKY=1        also the probes that can make the kernel warn or take a CPU offline
make clean     Remove what was built; keep build/linux, build/keep and the download

LINUX=TARBALL or LINUX=GIT-TREE replaces Debian's kernel source.
LINUX={' or '.join(RELEASES)} makes any command use the backport to that long-term release."""


def prepare(options: Options, needs: tuple[str, ...], aside: bool = False) -> Series:
    linux = options.kernel_source()
    if needs != packages.TREE:
        backport.require_current()
    packages.require(needs)
    return tree.update(linux, aside)


def chosen_names(options: Options, rfc_by_default: bool = True) -> list[str]:
    """The postings that POSTINGS= and RFC=0 select. Empty for the whole series."""
    with_rfc = options.flag("RFC", default=rfc_by_default)
    if with_rfc and not options.text("POSTINGS"):
        return []
    given = "POSTINGS=" if options.text("POSTINGS") else "RFC=0"
    for name in ("STOCK", "DEBUG"):
        if options.flag(name):
            raise Error(f"{name}=1 and {given} choose different kernels; give one")
    series = load()
    allowed = series if with_rfc else without_rfc(series)
    known = dict.fromkeys([posting.section for posting in series if posting.section]
                          + [posting.name for posting in series])
    names = options.choices("POSTINGS", known)
    if options.text("POSTINGS") and not names:
        raise Error(f"POSTINGS={options.text('POSTINGS')}: expected one of {', '.join(known)}")
    for posting in series:
        if posting.name in names and posting not in allowed:
            raise Error(f"POSTINGS= asks for {posting.name}, which RFC=0 leaves out; give one")
    chosen = [posting.name for posting in allowed
              if not names or posting.name in names or posting.section in names]
    if not chosen:
        raise Error("RFC=0 leaves out every posting that was asked for")
    return chosen


@dataclass
class Choice:
    """The kernel that the variables ask for."""

    # stock, partial, debug or patched
    kind: str
    names: list[str]
    flavour: kernels.Flavour

    @classmethod
    def given(cls, options: Options, guest: bool = False) -> "Choice":
        """The tests are for the guest as it is, so only a user's own can have more."""
        names, stock, debug = chosen_names(options), options.flag("STOCK"), options.flag("DEBUG")
        full, own = guest and options.flag("FULL"), guest and options.path("KCONFIG")
        if debug and (stock or full):
            raise Error(f"{'STOCK' if stock else 'FULL'}=1 and DEBUG=1 choose different kernels; "
                        "give one")
        kind = "stock" if stock else "debug" if debug else "partial" if names else "patched"
        return cls(kind, names,
                   kernels.Flavour(debug, full, kernels.own_settings(own) if own else ""))

    def packages(self) -> tuple[str, ...]:
        return ((packages.FULL if self.flavour.full else packages.GUEST)
                + packages.for_options(kernels.settings(self.flavour.own)))

    def build(self, series: Series) -> kernels.Build:
        if self.kind in ("stock", "partial"):
            return kernels.partial(series, with_dependencies(series, self.names), self.flavour)
        return kernels.patched(self.flavour)


def boot(options: Options, command: str | None) -> int:
    launch, choice = Launch(options, command), Choice.given(options, guest=True)
    with workspace.locked():
        series = prepare(options, choice.packages())
        launch.check_host()
        built = choice.build(series)
    return launch.run(built)


def write_bundle(options: Options) -> None:
    choice = Choice.given(options, guest=True)
    if choice.flavour.full or choice.flavour.debug:
        raise Error("FULL=1 and DEBUG=1 are too large for a bundle; KCONFIG= can add options")
    bundle.write(choice.build(prepare(options, choice.packages())))


def test(options: Options) -> int:
    choice = Choice.given(options)
    kind, names = choice.kind, choice.names
    selection = runner.Selection.given(options, slow=kind == "debug")
    if kind in ("stock", "debug") and selection.suites == ["parity"]:
        raise Error("SUITE=parity boots the stock and the patched kernel itself; "
                    "leave out STOCK=1 and DEBUG=1")
    if names:
        series = load()
        selection.own = own_tests.of(series, with_dependencies(series, names))
    expectations = results.load_expectations(kind == "stock", own=selection.own if names else None)
    with workspace.locked():
        built = choice.build(prepare(options, packages.TEST))
        # The machinery suite boots the plain kernel, whichever one the others boot.
        plain = kind != "debug" or "machinery" in (selection.suites or runner.SUITES)
        patched = kernels.patched() if plain and kind != "patched" else built
        tasks = runner.plan(selection, built, patched)
    unfiltered = not (selection.suites or selection.machines or selection.only)
    if kind == "debug" and unfiltered:
        return runner.run(tasks, expectations, False,
                          lambda _: coverage.report(built, coverage.count_lines(built)))
    if names:
        due = tuple(test for test in selection.own if selection.includes(test))
        return runner.run(tasks, expectations, False,
                          lambda found: own_tests.unseen(due, found, patched))
    # The stock kernel lacks the KUnit suites that come with the fixes.
    return runner.run(tasks, expectations, kind == "patched" and unfiltered and not why_no_plugin())


def compare_kernels(options: Options) -> None:
    selection = runner.Selection.given(options)
    series = prepare(options, packages.TEST)
    patched = kernels.patched()
    patched.build_selftests()
    compare.run(selection, kernels.stock(series), patched)


def write_patches(options: Options) -> None:
    options.values["V"] = options.text("V").lower().removeprefix("v")
    version, signoff = options.number("V", 1, 999), options.flag("SIGNOFF")
    names = chosen_names(options)
    series = prepare(options, (*packages.TREE, "perl"))
    if tree.has_unsaved_work():
        raise Error("build/linux has work that the postings would leave out; run make refresh")
    submission = outgoing.Submission(*outgoing.submitter(), version, signoff)
    chosen = with_dependencies(series, names) if names else series
    if RELEASE:
        submission.mainline = stable.mainline_commits(options.path("MAINLINE"))
        chosen = stable.fixes(chosen)
    elif options.text("MAINLINE"):
        raise Error(f"MAINLINE= is for a backport, as with LINUX={''.join(RELEASES[-1:])}")
    print(*outgoing.write(series, submission, chosen=chosen), sep="\n")


def build_own_kernel(command: str, options: Options) -> None:
    # A proposal that POSTINGS= names has been asked for.
    config = options.path("CONFIG")
    names = chosen_names(options, command == "kernel" or "rfc" in options.text("POSTINGS").lower())
    if not config or not config.is_file() or not kernels.settings(read(config)):
        raise Error(f"make {command} needs a kernel configuration: CONFIG=/boot/config-$(uname -r)")
    series = prepare(options, (packages.DEB if command == "deb" else packages.KERNEL)
                     + packages.for_options(kernels.settings(read(config))))
    if not names and not options.text("RFC") and without_rfc(series) != series:
        say("note: this kernel includes the RFC postings; RFC=0 leaves them out")
    source = install.source_of(series, with_dependencies(series, names) if names else None)
    (install.deb if command == "deb" else install.kernel)(config, source)


def dispatch(command: str, options: Options) -> int:
    if command == "help":
        print(HELP)
        return 0
    if command == "run":
        return boot(options, options.values["CMD"] or read(TOUR))
    if command == "shell":
        return boot(options, None)
    if command == "test":
        return test(options)
    if command == "diagnose":
        report, risky = options.path("REPORT", must_exist=False), options.flag("RISKY")
        packages.require(diagnose.PACKAGES)
        return diagnose.run(report, risky)
    if command in ("compare", "benchmark", "soak") and chosen_names(options):
        raise Error(f"make {command} works on the whole series; leave out POSTINGS= and RFC=0")
    with workspace.locked():
        if command == "soak":
            request = soak.Request.given(options)
            return soak.run(request, prepare(options, packages.TEST))
        if command == "tree":
            prepare(options, packages.TREE, options.flag("ASIDE"))
        elif command == "refresh":
            tree.refresh(options.flag("DROP"))
        elif command == "compare":
            compare_kernels(options)
        elif command == "benchmark":
            prepare(options, packages.GUEST)
            benchmark.run(kernels.patched(), options.number("TIMEOUT", runner.TIMEOUT, 10**6))
        elif command == "patches":
            write_patches(options)
        elif command in ("kernel", "deb"):
            build_own_kernel(command, options)
        elif command == "bundle":
            write_bundle(options)
        elif command == "clean":
            workspace.clean()
        else:
            raise Error(f"unknown command {command}")
    return 0


if __name__ == "__main__":
    sys.exit(exit_status(lambda: dispatch(sys.argv[1], Options.of_make(sys.argv[1]))))
