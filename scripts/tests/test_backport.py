# SPDX-License-Identifier: GPL-2.0
"""The series on a long-term release, with a tiny kernel whose line 20 is another."""

import shutil
from pathlib import Path

from common import output, read
from series import stable
from series.vcs import environment
from tests.checkout import CORE, MODEL, TinyCheckout

OLD = "LINUX=6.12"
FIX = "fix/fix-line-20.patch"
TABLE = "| Patch | Reason |\n|---|---|\n"


class Backport(TinyCheckout):
    def setUp(self) -> None:
        super().setUp()
        self.change(CORE, "line30;", "second;", "Fix line 30")
        self.make("refresh")
        self.folder = self.root / "backports/6.12"
        for name, text in (("BASE", "6.12.1\n"), ("checked", ""), ("omitted.md", TABLE),
                           ("names", "model old_model\n")):
            self.write(self.folder / name, text)
        self.edit(self.kernel / CORE, "line20;", "older;")
        tarball = shutil.make_archive(str(self.home / "old"), "gztar", self.home, "linux")
        self.old = self.root / "build/6.12/linux"
        self.write(self.folder / "omitted.md", TABLE + "| Fix line 20 | Not yet |\n")
        self.make("tree", f"{OLD}:{tarball}")
        self.write(self.folder / "omitted.md", TABLE)
        self.git("reset", "--hard", "HEAD^", cwd=self.old)
        for old, new, message in (("older;", "fixed;", "Fix line 20\n\n[ Backport: Older. ]"),
                                  ("line30;", "second;", "Fix line 30")):
            self.edit(self.old / CORE, old, new)
            self.git("commit", "-am", message, cwd=self.old)
        self.make("refresh", OLD)
        self.tarball = tarball

    def from_scratch(self) -> None:
        shutil.rmtree(self.old)
        self.make("tree", f"{OLD}:{self.tarball}")

    def test_stores_only_what_differs_and_gives_it_back(self) -> None:
        self.assertEqual([path.relative_to(self.folder) for path in self.folder.glob("*/*")],
                         [Path(FIX)])
        self.assertIn(f"Leave out: {CORE} 1\n", read(self.folder / FIX))
        history = self.git("log", "--format=%B", "-p", "base..", cwd=self.old)
        main = self.git("rev-parse", "HEAD")
        self.from_scratch()
        self.assertEqual(self.git("log", "--format=%B", "-p", "base..", cwd=self.old), history)
        self.assertEqual(read(self.old / MODEL), "int old_model;\n")
        self.assertEqual(self.git("rev-parse", "HEAD"), main)

    def test_changed_or_added_patch_stops_the_backport_until_refreshed(self) -> None:
        self.make("patches", OLD)
        self.write(self.root / MODEL, "int model, more;\n")
        self.make("tree")
        self.change(CORE, "line5;", "third;", "Fix line 5")
        self.make("refresh")
        error = self.refused("patches", OLD)
        for text in ("sim/add-the-model.patch", "fix/fix-line-5.patch", f"make refresh {OLD}"):
            self.assertIn(text, error)
        self.assertNotIn(FIX, error)

        self.make("tree", OLD)
        self.make("refresh", OLD)
        self.make("patches", OLD)
        self.assertIn("third;", read(self.old / CORE))
        self.assertEqual(read(self.old / MODEL), "int old_model, more;\n")

    def test_omitted_patch_needs_a_reason(self) -> None:
        self.git("reset", "--hard", "HEAD^", cwd=self.old)
        self.assertIn('build/6.12/linux lacks "Fix line 30"', self.refused("refresh", OLD))
        self.write(self.folder / "omitted.md", TABLE + "| Fix line 30 | |\n")
        self.assertIn("omitted.md:3: expected", self.refused("refresh", OLD))
        self.write(self.folder / "omitted.md", TABLE + "\r\n|Fix line 30|It is right there.|\r\n")
        self.make("refresh", OLD)
        self.from_scratch()
        self.assertIn("line30;", read(self.old / CORE))

    def test_commit_that_was_split_is_refused(self) -> None:
        self.edit(self.old / CORE, "line5;", "more;")
        self.git("commit", "-aC", "HEAD", cwd=self.old)
        self.assertIn('"Fix line 30" twice', self.refused("refresh", OLD))

    def test_hunk_that_no_longer_fits_is_an_error(self) -> None:
        self.edit(self.kernel / CORE, "line30;", "moved;")
        tarball = shutil.make_archive(str(self.home / "later"), "gztar", self.home, "linux")
        self.assertIn(f"do not match: {CORE} 1", self.refused("tree", f"{OLD}:{tarball}"))

    def test_mails_follow_the_stable_rules(self) -> None:
        def send() -> bytes:
            return output(["git", "send-email", "--dry-run", "--smtp-server=/bin/false",
                           "--confirm=never", "--from=sender@example.org", folder], folder,
                          env=environment())

        self.assertIn("2 not found in MAINLINE=", self.make("patches", OLD))
        folder, = self.root.glob("build/6.12/outgoing/*")
        self.assertRaisesRegex(Exception, "Refusing to send", send)

        self.git("tag", "-am", "Tagged", "v7.4-rc1", "HEAD^")
        self.assertIn("1 not found", self.make("patches", OLD, f"MAINLINE={self.tree}"))
        self.git("tag", "-am", "Tagged", "v7.4-rc2")
        self.assertNotIn("not found", self.make("patches", OLD, f"MAINLINE={self.tree}"))
        self.assertIn(f"To: {stable.ADDRESS}\n".encode(), send())
        mail = read(folder / "0001-Fix-line-20.patch")
        self.assertIn("[PATCH 6.12.y 1/2] Fix line 20\n", mail)
        self.assertIn(f"\n\ncommit {self.git('rev-parse', 'HEAD^').strip()} upstream.\n\n"
                      "[ Backport: Older. ]\n", mail)
        self.assertNotIn("Signed-off-by", mail)

    def test_unknown_release(self) -> None:
        self.assertIn("expected 6.12, a tarball or a git tree", self.refused("tree", "LINUX=6.6"))
