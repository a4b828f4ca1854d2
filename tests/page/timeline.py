"""What the timeline draws, and what its tooltip says."""
import os
import re
import unittest

from browser import CTRL
from page import PageTest, address, exported_calls, make_page, ns_of, report, shell

MELT = """units lj
lattice fcc 0.8442
region cube block 0 10 0 10 0 10
create_box 1 cube
create_atoms 1 box
mass 1 1
velocity all create 3 1
pair_style lj/cut 2.5
pair_coeff 1 1 1 1
fix 1 all nve
run 200
"""


def true_fractions(calls, begin, end, width):
    fractions, scale = [0.0] * width, width / (end - begin)
    for _, _, first, last in calls:
        left, right = max((first - begin) * scale, 0), min((last - begin) * scale, width)
        for x in range(int(left), min(int(right) + 1, width) if right > left else 0):
            fractions[x] += min(right, x + 1) - max(left, x)
    return fractions


class Lammps(PageTest):
    def test_each_pixel_has_its_true_fractions(self):
        with open("melt", "w") as file:
            file.write(MELT)
        path = make_page("lammps", "mpi 2 tare record -o lammps -- lmp -in melt -log none")
        calls = exported_calls("lammps")
        begin = max(end for name, _, _, end in calls if name == "MPI_Init")
        end = min(first for name, _, first, _ in calls if name == "MPI_Finalize")
        self.page.open(path, address(from_=begin, to=end, messages=0))
        self.assertIn("MPI, with its waits", self.page.text("#legend"))
        for rank in 0, 1:
            drawn = self.page.fractions(f"p{rank}", "mpi", "outside")
            wanted = true_fractions([call for call in calls if call[1] == rank], begin, end, len(drawn))
            self.assertGreater(sum(0.02 < fraction < 0.98 for fraction in wanted), 20)
            self.assertLess(max(abs(a - b) for a, b in zip(drawn, wanted)), 0.01)


class Messages(PageTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.path = make_page("late", "mpi 2 tare record -o late -- ./programs late")
        cls.calls = {(name, rank): (begin, end) for name, rank, begin, end in exported_calls("late")}

    def test_tooltip_has_the_call_with_its_rank_site_and_partner(self):
        begin, end = self.calls["MPI_Ssend", 0]
        self.page.open(self.path, address())
        for row in "p0", "t0.0":
            for column in self.page.column_of(begin) + 1, self.page.column_of(end) - 1:
                lines = self.page.hover(row, column).splitlines()
                self.assertEqual((lines[0], lines[2]), ("MPI_Ssend", "rank 0"))
                self.assertAlmostEqual(ns_of(lines[1].split(",")[0]) / (end - begin), 1, delta=0.006)
                self.assertRegex(lines[3], r"^called at \w+ \S*programs\.c:\d+$")
                self.assertRegex(lines[4], r"^to rank 1, 2\.00 KiB, tag 7, waited [\d.]+ ms$")

    def test_each_call_of_an_operation_names_the_partner(self):
        for name, rank, wanted in [("MPI_Irecv", 0, r"from rank 1, 16 B, tag 9$"), ("MPI_Wait", 0, "from rank 1, 16 B, tag 9"),
                                   ("MPI_Allreduce", 1, r"waited [\d.]+ ms for rank 0$")]:
            begin, end = self.calls[name, rank]
            self.page.open(self.path, address(from_=begin, to=end))
            self.assertRegex(self.page.hover(f"t{rank}.0", 500), f"(?s)^{name}\n.*{wanted}")

    def test_tooltip_follows_a_zoom(self):
        begin, end = self.calls["MPI_Ssend", 0]
        self.page.open(self.path, address(from_=begin, to=end))
        self.assertIn("MPI_Ssend", self.page.hover("p0", 1000))
        self.page.press("-")
        self.assertNotIn("MPI_Ssend", self.page.text("#tooltip"))
        self.assertIn("rank 0", self.page.text("#tooltip"))

    def test_tooltip_is_as_wide_at_the_right_edge(self):
        begin, end = self.calls["MPI_Ssend", 0]
        self.page.open(self.path, address(from_=begin, to=end), width=800)
        self.page.hover("t0.0", 10)
        width = self.page.box("#tooltip")["width"]
        self.page.hover("t0.0", self.page.column_of(end) - 1)
        self.assertEqual(self.page.box("#tooltip")["width"], width)
        self.assertLessEqual(self.page.box("#tooltip")["right"], 800)

    def test_critical_path_lies_on_the_rank_that_is_late(self):
        self.page.open(self.path, address(messages=0))
        for call, waiter in ("MPI_Ssend", 0), ("MPI_Allreduce", 1):
            column = self.page.column_of(self.calls[call, waiter][0] + 20e6)
            self.assertEqual(self.page.path_pixels(f"p{waiter}")[column], self.page.colour("paper"))
            self.assertEqual(self.page.path_pixels(f"p{1 - waiter}")[column], self.page.colour("path"))

    def test_arrow_leads_from_the_send_to_the_receive(self):
        sent, received = self.calls["MPI_Ssend", 0][0], self.calls["MPI_Recv", 1][1]
        drawn = []
        for messages in 0, 1:
            self.page.open(self.path, address(messages=messages))
            drawn.append([self.page.columns(row) for row in ("p0", "p1")])
        for rank, fraction in (0, 0.1), (1, 0.9):
            column = self.page.column_of(sent + fraction * (received - sent))
            self.assertNotEqual(drawn[0][rank][column], drawn[1][rank][column])
            self.assertEqual(drawn[0][1 - rank][column], drawn[1][1 - rank][column])


class Zoom(PageTest):
    def test_two_million_events_are_single_calls(self):
        path = make_page("whole", "tare record --no-sample -o whole -- ./programs calls 500000")
        self.assertGreaterEqual(report("whole")["run"][0]["events"], 2e6)
        self.assertLessEqual(os.path.getsize(path), 10e6)
        middle = report("whole")["run"][0]["duration_ns"] // 2
        calls = [call for call in exported_calls("whole", f"--from {middle}ns --to {middle + 20000000}ns")
                 if call[0] != "step"][1:6]
        self.assertEqual(len(calls), 5)
        self.page.open(path, address())
        self.assertEqual(self.page.text("#limits"), "")
        for name, _, begin, end in calls:
            self.page.run(f"void (location.hash = {address(from_=2 * begin - end, to=2 * end - begin)!r})")
            self.page.settle()
            lines = self.page.hover("t0.1", self.page.column_of((begin + end) / 2)).splitlines()
            self.assertEqual(lines[0], name)
            self.assertAlmostEqual(ns_of(lines[1].split(",")[0]) / (end - begin), 1, delta=0.006)

    def test_merged_boxes_look_merged_and_keep_their_fractions(self):
        path = make_page("long", "tare record --no-sample -o long -- ./programs calls 2500000")
        self.assertLessEqual(os.path.getsize(path), 10e6)
        self.page.open(path, address())
        self.assertRegex(self.page.text("#limits"), r"calls within [\d.]+ \w+ are merged")
        self.assertIn("merged calls", self.page.text("#legend"))
        tables = report("long")
        in_steps = next(row["total_ns"] for row in tables["regions"] if row["name"] == "step")
        drawn = self.page.fractions("p0", "region", "outside")
        self.assertAlmostEqual(sum(drawn) / len(drawn), in_steps / tables["run"][0]["duration_ns"], delta=0.01)

        self.page.press("ArrowDown", "ArrowDown")
        while "merged" not in self.page.text("#selection"):
            self.page.press("ArrowRight")
        self.page.press("Enter")
        self.page.press("Escape")
        self.assertRegex(self.page.hover("t0.0", 600), r"^\d+ calls, merged\nthe longest is step\n")
        self.assertGreater(len({column[-1] for column in self.page.columns("t0.0")[600:612]}), 1, "it has no stripes")

    def test_very_deep_calls_are_merged(self):
        self.page.open(make_page("deep", "tare record -o deep -- ./programs deep 200"), address())
        self.page.press("End")
        self.page.change(at=self.page.run('(await import("trace")).calls.boxes.end.at(-1) - 1'))
        self.assertRegex(self.page.text("#selection"), "^72 calls, merged")

    def test_polls_are_merged_and_found(self):
        path = make_page("polls", "mpi 1 tare record -o polls -- ./programs polls 1000")
        begin, end = max((call[2:] for call in exported_calls("polls") if call[0] == "MPI_Iprobe"), key=lambda times: times[1] - times[0])
        self.page.open(path, address(from_=begin, to=end, find="iprobe"))
        self.assertRegex(self.page.hover("t0.0", 500), r"(?s)^[\d,]+ calls, merged\nall are MPI_Iprobe\n.*called at .*programs.c")
        self.assertGreater(self.page.columns("p0")[500].count(self.page.colour("found")), 12)

    def test_pointer_zooms_and_moves(self):
        self.page.open(make_page("few", "tare record -o few -- ./programs calls 1000"), address())
        whole, (x, y) = self.page.view()["to"], self.page.point("p0", 0)
        self.page.mouse("mouseWheel", x, y, deltaX=0, deltaY=-300, modifiers=CTRL)
        self.assertEqual(self.page.view()["from"], 0)
        self.assertAlmostEqual(self.page.view()["to"], whole / 4, delta=1)
        self.page.mouse("mousePressed", x + 300, y, button="left", clickCount=1)
        self.page.mouse("mouseMoved", x + 100, y, button="left")
        self.page.mouse("mouseReleased", x + 100, y, button="left", clickCount=1)
        self.assertAlmostEqual(self.page.column_of(0), -200, delta=1)


class Plots(PageTest):
    def tops(self, name):
        """By column, the highest pixel of the plot's line, or None."""
        ink = self.page.colour("accent")
        return [column.index(ink) if ink in column else None for column in self.page.columns(self.page.plot(name))]

    def told(self, name, count):
        """The first values, by the arrow key."""
        self.page.change(row=self.page.plot(name), at=0)
        values = []
        for _ in range(count + 1):
            values += re.findall(r": (\S+) ·", self.page.text("#selection"))
            self.page.press("ArrowRight")
        return list(dict.fromkeys(values))

    def test_tiny_values_are_drawn_and_told(self):
        self.page.open(make_page("tiny", "tare record -o tiny -- ./programs values 3"), address(), height=1200)
        tops = [top for top in self.tops("residual") if top is not None]
        self.assertGreaterEqual(len(set(tops)), 9)
        self.assertLess(tops[0], tops[len(tops) // 2])
        self.assertEqual(self.told("residual", 10), [f"1e-{power}" for power in range(4, 14)])
        self.assertEqual(self.told("energy", 3), ["-4521.1235", "-4521.1225", "-4521.1215"])
        self.assertTrue(any(30 < (top or 0) < 48 for top in self.tops("converged")), "a zero has undone the log scale")

    def test_one_peak_is_drawn_and_told(self):
        for count in 100000, 3000000:
            trace = f"peak{count}"
            self.page.open(make_page(trace, f"tare record -o {trace} -- ./programs values {count}"), address(), height=1200)
            tops = self.tops("queue")
            peak = tops.index(min(top for top in tops if top is not None))
            self.assertLess(tops[peak], 10)
            self.assertGreater(max(top or 0 for top in tops), 45)
            self.assertRegex(self.page.hover(self.page.plot("queue"), peak), r"^queue\n.*: 1 to 5,000\n")
            self.assertEqual("only the lowest and the highest" in self.page.text("#limits"), count > 100000)

    def test_values_that_are_not_finite_are_counted_and_told(self):
        self.page.open(make_page("diverged", "tare record -o diverged -- ./programs values 3"), address(), height=1200)
        self.assertIn("2 values", self.page.text("#limits"))
        red = [x for x, column in enumerate(self.page.columns(self.page.plot("diverged"))) if self.page.colour("waiting") in column]
        self.assertIn(": NaN", self.page.hover(self.page.plot("diverged"), red[0] + 1))
        self.assertIn(": Infinity", self.page.hover(self.page.plot("diverged"), red[-1] - 1))

    def test_counter_is_a_rate_that_stays_in_view(self):
        shell("mkdir sys; echo 0 >sys/count")
        path = make_page("counted", "TARE_SYSFS_ROOT=$PWD/sys tare record -o counted -e counter:count -- "
                         "sh -c './programs deep 100; sleep 0.2; echo 1000 | dd of=sys/count conv=notrunc; sleep 0.2'")
        self.page.open(path, address(), height=600)
        name = "sysfs:::counter:count"
        self.assertLessEqual(self.page.box("#plots")["bottom"], 600)
        self.assertGreater(self.page.run("rows.scrollHeight"), 1000)
        tops = self.tops(name)
        peak = tops.index(min(top for top in tops if top is not None))
        self.assertRegex(self.page.hover(self.page.plot(name), peak + 1), r" [1-9][\d,.]+ count/s\n")
        self.assertRegex(self.page.hover(self.page.plot(name), len(tops) - 50), ": 0 count/s")


unittest.main()
