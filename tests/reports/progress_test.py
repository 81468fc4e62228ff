#!/usr/bin/env python3
"""A long run shows its progress on a terminal, and nowhere else."""

import os
import pty
import re
import signal
import subprocess
import unittest
from pathlib import Path

from workbench import TOOLS, Workbench, loop

ENDLESS = ["m.hlo", "--platform=interpreter", f"--xla_max_steps={2**60}"]


class ProgressTest(Workbench):
    def start(self, tool, words, stderr):
        process = self.enterContext(subprocess.Popen(
            [TOOLS / tool, *words], cwd=self.folder, env={}, stdout=subprocess.PIPE, stderr=stderr))
        self.addCleanup(process.kill)
        return process

    def test_only_a_terminal_sees_progress(self):
        (self.folder / "m.hlo").write_text(loop(2**31 - 1))
        piped = self.start("hlo-run", ENDLESS, subprocess.PIPE)
        screen, terminal = pty.openpty()
        watched = self.start("hlo-run", ENDLESS, terminal)
        os.close(terminal)
        shown = b""
        while shown.count(b"\r") < 3:
            shown += os.read(screen, 100)
        self.assertRegex(shown, rb"^\r\x1b\[K\[\d+ s\] evaluating.*\r")
        # If the thread that draws took Ctrl-C, it would end the process while a file is a draft.
        threads = [file.read_text() for file in Path(f"/proc/{watched.pid}/task").glob("*/status")]
        masks = [int(re.search(r"SigBlk:\s*(\w+)", status)[1], 16) for status in threads]
        self.assertTrue(any(mask >> (signal.SIGINT - 1) & 1 for mask in masks))
        self.assertIsNone(piped.poll())
        piped.kill()
        self.assertEqual(piped.communicate(), (b"", b""))


if __name__ == "__main__":
    unittest.main()
