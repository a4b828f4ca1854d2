"""A trace that is not whole says so, as the text report does, and lost time does not look idle."""
import glob
import os
import unittest

from page import PageTest, address, exported_calls, make_page, shell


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
        self.assertIn(f"100.0% not recorded\n{why}", self.page.hover(row, len(columns) - 20))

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
        self.open("killed", "tare record -o killed -- sh -c './workload kill; sleep 0.2; ./programs values 1'", "killed")
        self.expect_lost_end("killed", "p0")
        self.page.open("killed.html", address(view="tables", filter="open"))
        self.page.click_on("#table tbody a")
        self.assertRegex(self.page.text("#selection"), "^open · unfinished after")

    def test_capped(self):
        self.open("capped", "tare record -o capped --max-size 256K -- ./workload pairs 1000000", "events were dropped")
        self.expect_lost_end("capped", "p0")

    def test_thinned(self):
        self.open("thinned", "tare record -o thinned --max-calls 10 -- ./programs calls 20000", "thinned")
        self.expect_lost_end("thinned", "p0", "Calls were left out")
        self.page.open("thinned.html", address(view="flame"))
        self.assertIn("20,000 calls", self.page.run("""document.querySelector("[aria-label^='step,']").ariaLabel"""))

    def test_pause_of_ranks_is_shown_where_it_was(self):
        self.open("ranks", "mpi 2 tare record -o ranks -- ./programs paused 1", "paused")
        barriers = [call for call in exported_calls("ranks") if call[:2] == ("MPI_Barrier", 0)]
        self.page.open("ranks.html", address())
        self.assertIn("estimated critical path", self.page.text("#legend"))
        for index, wanted in (0, "computation outside regions"), (1, "not recorded\nRecording was paused.$"), (2, "computation"):
            column = self.page.column_of(barriers[index][3] + (50e6 if index == 1 else 15e6))
            self.assertRegex(self.page.hover("p0", column), f"100.0% {wanted}")

    def test_value_does_not_hold_through_a_pause(self):
        self.open("paused", "tare record -o paused -- ./programs paused 0", "paused")
        self.assertIn("does not say when", self.page.text("#limits"))
        self.page.open("paused.html", address())
        self.assertRegex(self.page.hover(self.page.plot("step"), self.page.column_of(60e6)), "^step\nat ")

    def test_budget_does_not_pass_work_for_idling(self):
        self.open("budget", "OMP_WAIT_POLICY=passive tare record -o budget --budget 0.1% -- ./programs teams 20000", "only a sample")
        self.page.open("budget.html", address(view="tables", table="regions", filter="omp:thread"))
        self.page.click_on("#table tbody a")
        self.assertRegex(self.page.text("#selection"), "^omp:thread · .*Calls were left out")

    def test_no_probes(self):
        self.open("bare", "tare record -o bare -- ./halo unused 1 400000", "there is no timeline")
        self.assertEqual(self.page.text("#timeline"), "")

    def test_compensated(self):
        self.open("compensated", "tare record -o traced -- ./programs calls 20000; tare compensate traced -o compensated",
                  "with tare's overhead taken off")

    def test_summary(self):
        self.open("totals", "tare record --summary -o totals -- ./programs calls 1000", "")
        self.assertIn("only totals", self.page.text("#limits"))

    def test_missing_rank(self):
        self.open("job", "./halo job 4 1000; rm job/*1001*", "1 rank is missing")


unittest.main()
