"""A trace that is not whole says so, as the text report does, and lost time does not look idle."""
import glob
import os
import unittest

from page import PageTest, address, make_page, shell


class Notices(PageTest):
    def open(self, trace, recording, wanted):
        self.page.open(make_page(trace, recording))
        text, shown = shell(f"tare report {trace}"), self.page.text("#notices")
        self.assertIn(wanted, shown)
        for line in text.stderr.splitlines():
            self.assertIn(line.removeprefix("tare: "), shown)
        for line in text.stdout.splitlines():
            if "not whole" in line:
                self.assertIn(line.strip(" ."), shown)
            elif line[:1].isalpha() and not line.startswith("For more"):
                self.assertIn(line, self.page.text("#summary h2").splitlines())

    def expect_lost_end(self, trace, row, why="The recording ended early"):
        self.page.open(f"{trace}.html", address())
        columns = self.page.columns(row)
        self.assertEqual(set(columns[-20]), {self.page.colour("unknown"), self.page.colour("paper")})
        self.assertIn("not recorded", self.page.text("#legend"))
        self.assertIn(f"100.0% not recorded\n{why}", self.page.hover(row, len(columns) - 20).replace("100.0% of it on the critical path\n", ""))

    def test_whole(self):
        self.page.open(make_page("whole", "tare record -o whole -- ./workload pairs"))
        self.assertNotIn("whole", self.page.text("#notices"))
        self.assertNotIn("not recorded", self.page.text("#legend"))

    def test_truncated(self):
        shell("TARE_TRACE=cut ./workload pairs 400000")
        path, = glob.glob("cut/*.tare")
        os.truncate(path, os.path.getsize(path) // 8192 * 4096)
        self.open("cut", "", "truncated")
        self.expect_lost_end("cut", "p0")

    def test_killed(self):
        self.open("killed", "tare record -o killed -- sh -c './workload kill; sleep 0.2; ./workload pairs'", "killed")
        self.expect_lost_end("killed", "p0")
        self.page.open("killed.html", address(view="tables"))
        self.page.click_on("#table tbody a")
        self.assertRegex(self.page.text("#selection"), "^open · unfinished after")

    def test_capped(self):
        self.open("capped", "tare record -o capped --max-size 256K -- ./workload pairs 1000000", "events were dropped")
        self.expect_lost_end("capped", "p0")

    def test_thinned(self):
        self.open("thinned", "tare record -o thinned --max-calls 10 -- ./programs calls 20000", "thinned")
        self.expect_lost_end("thinned", "p0", "Calls were left out")

    def test_compensated(self):
        self.open("compensated", "tare record -o traced -- ./programs calls 20000; tare compensate traced -o compensated",
                  "with tare's overhead taken off")

    def test_summary(self):
        self.open("totals", "tare record --summary -o totals -- ./programs calls 1000", "")
        self.assertIn("only totals", self.page.text("#limits"))

    def test_missing_rank(self):
        self.open("job", "./halo job 4 1000; rm job/*1001*", "1 rank is missing")


unittest.main()
