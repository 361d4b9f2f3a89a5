# SPDX-License-Identifier: GPL-2.0
"""Getting the kernel when Debian has moved on, and configuring it for a real machine."""

import os
from pathlib import Path
from unittest import mock

import common
from build import install
from common import Error
from series import source
from tests.checkout import MakeTest

APT_GET = """\
case "$*" in
indextargets*) echo file:///mirror ;;
*download*) for word; do :; done; : >"$(echo "$word" | tr = _)_all.deb" ;;
esac
"""


class Download(MakeTest):
    def offer(self, *versions: str) -> Path:
        home = self.temporary_folder()
        listing = "".join(f"echo 'linux-source | {version} | mirror'\n" for version in versions)
        for name, script in (("apt-get", APT_GET), ("apt-cache", listing)):
            (home / name).write_text(f"#!/bin/sh\n{script}")
            (home / name).chmod(0o755)
        self.enterContext(mock.patch.dict(os.environ, PATH=f"{home}:{os.environ['PATH']}"))
        self.enterContext(mock.patch.object(common, "LOGS", home))
        return home

    def setUp(self) -> None:
        self.enterContext(mock.patch.object(source, "DOWNLOADS", self.temporary_folder()))
        self.enterContext(mock.patch.object(source, "base_version", lambda: "7.3.8"))

    def test_newer_release_is_taken_and_cached(self) -> None:
        (source.DOWNLOADS / "linux-source-7.3_7.3.4-1_all.deb").touch()
        self.offer("7.3.10-1~bpo13+1", "7.3.9-1")
        first = source.download()
        self.assertIn("_7.3.10-1", first.name)
        self.offer()
        self.assertEqual(source.download(), first)

    def test_without_the_series_it_names_the_other_sources(self) -> None:
        self.offer()
        self.assertRaisesRegex(Error, r"(?s)linux-7.3.8.tar.xz from kernel.org.*LINUX=6.12",
                               source.download)


class Configuration(MakeTest):
    def test_lost_options_are_listed(self) -> None:
        before = dict(CONFIG_KEPT="m", CONFIG_OFF="m", CONFIG_GONE="y", CONFIG_UNUSED="n")
        lines = install.losses(before, {"CONFIG_KEPT": "y"}, {"CONFIG_KEPT", "CONFIG_OFF"})
        self.assertRegex(lines, r"\Awarning: .* do not exist .*\n    CONFIG_GONE=y\n"
                                r"warning: .* are off now.*\n    CONFIG_OFF=m\Z")
        self.assertEqual(install.losses(before, before, set()), "")

    def test_package_needs_a_configuration(self) -> None:
        self.assertIn("make deb needs a kernel configuration", self.refused("deb"))
