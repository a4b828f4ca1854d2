"""The summary, the tables, the flame graph, the traffic, the keyboard, the URL and the theme."""
import re
import unittest

from browser import SHIFT
from page import PageTest, address, exported, make_page, report, shell

CUT_OFF = """[document.documentElement, ...document.querySelectorAll("section, .table, td, th, h1, li")]
    .filter(one => one.checkVisibility() && (one.scrollWidth > one.clientWidth + 1 ||
                                             one.getBoundingClientRect().right > innerWidth))
    .map(one => one.outerHTML.slice(0, 100))"""


class Mixed(PageTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.path = make_page("mixed", "tare record -o mixed -- ./workload mixed")

    def test_opens_with_the_default_report(self):
        self.page.open(self.path)
        shown = self.page.text("#summary").replace(",", "").split()
        for line in shell("tare report mixed").stdout.splitlines():
            if re.match(r" +[\d.]+ ", line) and "..." not in line:
                self.assertLessEqual(set(line.replace(",", "").split()), set(shown))
        self.assertIn("Time, summed over threads", self.page.text("#summary"))

    def test_names_stay_text_and_nothing_is_fetched(self):
        for view in "summary", "flame", "tables":
            self.page.open(self.path, address(view=view, find="<img"))
            self.assertEqual(self.page.run("[document.images.length, document.title]"), [0, "./workload mixed"])
        self.assertIn("</script><!--<script><img src=x onerror=document.title=1>", self.page.text("#table"))
        self.assertIn('q"b\\n\\x0ac\\x01x\\xff,;#', self.page.text("#table"))
        self.assertEqual({url.split(":")[0] for url in self.page.requests} - {"data", "blob"}, {"file"})

    def test_marks_and_spans(self):
        last = [1000 * event["ts"] for event in exported("mixed") if event["cat"] == "mark"][-1]
        self.page.open(self.path, address(from_=last - 100000, to=last + 100000))
        column, ink = self.page.column_of(last), self.page.colour("ink")
        marked = [x for x, pixels in enumerate(self.page.columns("t0")) if pixels[1] == ink]
        self.assertAlmostEqual(sum(marked) / len(marked), column, delta=1.5)
        self.assertIn("mark queued", self.page.hover("t0", column))
        self.assertRegex(self.page.hover("s0.9", column + 10), "^job\n.*\nspans of workload")
        self.assertEqual(self.page.hover("s0.9", 0), "")

    def test_timeline_by_keyboard(self):
        self.page.open(self.path)
        self.page.press("2", "/", *"finish", "Enter")
        first = self.page.view()
        self.assertRegex(self.page.text("#selection"), r"^finish · .* thread 1 \(help\"er")
        self.assertIn(self.page.colour("found"), self.page.columns("t1.0")[600])
        self.page.press("ArrowDown", "ArrowRight")
        self.assertGreater(self.page.view()["at"], first["at"])
        self.page.press("N")
        self.assertEqual(self.page.view()["at"], first["at"])
        self.page.press("+")
        self.assertAlmostEqual(self.page.view()["to"] - self.page.view()["from"], (first["to"] - first["from"]) / 2, delta=1)
        before = self.page.view()["from"]
        self.page.press("ArrowLeft", modifiers=SHIFT)
        self.assertLess(self.page.view()["from"], before)
        self.page.press("0", "Home", "Enter")
        self.assertEqual((self.page.view()["from"], len(self.page.row_labels())), (0, 1))

    def test_url_has_the_view(self):
        self.page.open(self.path)
        self.page.press("2", "+", "d", "ArrowDown", "ArrowDown", "Enter")
        self.page.run("await new Promise(done => setTimeout(done, 300))")
        link, view, pixels = self.page.run("location.hash"), self.page.view(), self.page.columns("t0")
        self.page.run("history.back()")
        while self.page.view()["view"] != "summary":
            self.page.settle()
        self.page.open(self.path, link[1:])
        self.assertEqual((self.page.view(), self.page.columns("t0")), (view, pixels))

    def test_bad_url_shows_a_page(self):
        for view in "nothing", "timeline", "flame", "tables":
            self.page.open(self.path, f"view={view}&from=x&to=-5&row=%00&at=1e99&regions=99&sort=77&table=%3C&toggled=z")
            self.assertTrue(self.page.text("section"))

    def test_dark_theme_follows_the_system(self):
        brightness = {}
        self.addCleanup(self.page.call, "Emulation.setEmulatedMedia", features=[])
        for scheme in "dark", "light":
            self.page.call("Emulation.setEmulatedMedia", features=[{"name": "prefers-color-scheme", "value": scheme}])
            self.page.open(self.path, address())
            pixels = [pixel for column in self.page.columns("t0.1") for pixel in column]
            brightness[scheme] = sum(map(sum, pixels)) / len(pixels) / 3
        self.assertLess(brightness["dark"], 100)
        self.assertGreater(brightness["light"], 150)

    def test_flame_graph(self):
        totals = {row["name"]: row["total_ns"] for row in report("mixed", "--tree")["tree"]}
        self.page.open(self.path, address(view="flame"))
        widths = {name: self.page.box(f"#flame-regions [aria-label^='{name},']")["width"] for name in ("step", "finish")}
        self.assertAlmostEqual(widths["step"] / widths["finish"] * totals["finish"] / totals["step"], 1, delta=0.03)
        self.page.press("ArrowDown")
        while not self.page.text(".selection").startswith("step"):
            self.page.press("ArrowRight")
        self.assertIn("10 calls", self.page.text(".selection"))
        self.page.press("Enter")
        self.assertEqual(self.page.box("#flame-regions [aria-label^='step,']")["width"], self.page.box("#flame-regions")["width"])
        self.page.press("t")
        self.assertRegex(self.page.text("#selection"), "^step · ")


class Tables(PageTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.path = make_page("names", "tare record -o names -- ./programs names 1000")
        cls.job = make_page("late", "mpi 2 tare record -o late -e net:lo:rx_bytes -- ./programs late")

    def calls(self):
        return self.page.run("[...document.querySelectorAll('#table tbody tr:last-child')].map(row => +row.cells[0].innerText)")

    def test_everything_is_readable(self):
        for path in self.path, self.job:
            for width in 1280, 800:
                self.page.open(path, width=width)
                self.assertEqual(self.page.run(CUT_OFF), [])
                for key in self.page.run("[...document.querySelectorAll('#table-key option')].map(one => one.value)"):
                    self.page.change(view="tables", table=key)
                    self.assertEqual(self.page.run(CUT_OFF), [], f"{key} at {width}")
        self.page.open(self.path, address(view="tables", filter="level_999"), width=800)
        self.assertRegex(self.page.text("#table a"), r"^solver::Multigrid<.*& ?\) multigrid\.cc:1099$")

    def test_all_rows_can_be_reached(self):
        self.page.open(self.path, address(view="tables"))
        for _ in range(20):
            self.page.run("scrollTo(0, 1e9)")
            self.page.settle()
        self.assertEqual(len(self.calls()), 1000)

    def test_sorts_both_ways_and_filters(self):
        self.page.open(self.path, address(view="tables"))
        self.page.click_on("#sort-1")
        self.assertEqual(self.calls(), [7] * 142 + [6] * 143 + [5] * 15)
        self.page.press("Enter")
        self.assertEqual(self.calls(), [1] * 143 + [2] * 143 + [3] * 14)
        self.page.press("/", *"LEVEL_99 cc:109")
        self.assertEqual(self.page.text("#row-count"), "10 of 1,000 rows")
        self.assertEqual(self.calls(), sorted(1 + i % 7 for i in range(990, 1000)))

    def test_find_takes_a_part_or_a_whole_name(self):
        self.page.open(self.job, address())
        for text, wanted in ("MPI_Recv", {"MPI_Recv"}), ("recv", {"MPI_Recv", "MPI_Irecv"}), ('"recv"', set()):
            self.page.change(find=text)
            found = self.page.run('[...(await import("find")).foundNames()]')
            names = self.page.run('(await import("trace")).facts.names')
            self.assertEqual({name["text"] for name, is_found in zip(names, found) if is_found} & {"MPI_Recv", "MPI_Irecv"}, wanted)

    def test_every_frame_can_be_reached(self):
        self.page.open(self.path, address(view="flame"))
        reached = self.page.run("""await (async ({change}, {draw}) => {
            const labels = new Set(), groups = [0];
            const zoom = regions => (change({regions}), draw());
            for (const index of groups) {
                zoom(index);
                const buttons = [...document.querySelectorAll("#flame-regions button")];
                for (const button of buttons.slice(buttons.findIndex(one => one.tabIndex === 0) + 1)) {
                    labels.add(button.ariaLabel);
                    if (/^\\d+ shorter/.test(button.ariaLabel)) {
                        button.click();
                        groups.push((await import("view")).view.regions);
                    }
                }
            }
            return [...labels];
        })(await import("view"), await import("main"))""")
        self.assertEqual(sum(label.startswith("solver::") for label in reached), 1000)

    def test_jobs_stay_apart(self):
        self.page.open(make_page("jobs", "tare record -o jobs -- bash -c 'mpi 1 ./programs polls 1; mpi 2 ./programs late'"),
                       address(view="tables", table="traffic", filter="KiB"))
        self.page.click_on("#table tbody a")
        self.assertRegex(self.page.text("#selection"), "^MPI_Recv · .*from rank 0")
        self.assertEqual([label for label in self.page.row_labels() if "rank" in label], ["rank 0", "rank 0 #2", "rank 1"])

    def test_rows_lead_to_the_timeline(self):
        for table, word, wanted in [("sites", "MPI_Ssend", "^MPI_Ssend · .*rank 0"), ("ranks", "", "^rank 0 on "),
                                    ("regions", "MPI_Recv", "^MPI_Recv · .*from rank 0"),
                                    ("traffic", "KiB", "^MPI_Recv · .*from rank 0"), ("counters", "", "rx_bytes")]:
            self.page.open(self.job, address(view="tables", table=table, filter=word))
            self.page.click_on("#table tbody a")
            self.assertRegex(self.page.text("#selection"), wanted)


class ManyRanks(PageTest):
    @classmethod
    def setUpClass(cls):
        super().setUpClass()
        cls.path = make_page("job", "./halo job 1000 8000")

    def test_ranks_are_folded(self):
        self.page.open(self.path, address())
        self.assertEqual(self.page.row_labels(), [f"ranks {first}–{first + 49}" for first in range(0, 1000, 50)])
        self.assertIn("100.0% MPI", self.page.hover("g50p950", self.page.column_of(80000)))
        self.page.press("End", "Enter", "End", "Enter", "End")
        self.assertEqual(self.page.row_labels()[-4:], ["rank 998", "rank 999", "depth 1", "depth 2"])
        self.page.press("ArrowRight")
        self.assertRegex(self.page.text("#selection"), "^compute · .*rank 999$")

    def test_heat_map(self):
        self.page.open(self.path, address(view="traffic"))
        self.assertEqual(self.page.text("#cell"), "ranks 0–15 to ranks 0–15: 60 messages, 120 KiB")
        self.page.press("Enter", "ArrowRight")
        self.assertEqual(self.page.text("#cell"), "rank 0 to rank 1: 2 messages, 4.00 KiB")
        box = self.page.box("#matrix")
        width = (int(box["width"]) - 72) // 16
        cells = [column[0] for column in self.page.pixels("#matrix", 56 + width // 2, 56 + 5 * width + width // 2, 1)[::width]]
        self.assertEqual([x for x in range(16) if cells[x] == self.page.colour("accent")], [4, 6])
        self.page.mouse("mouseMoved", box["x"] + 56 + 6.5 * width, box["y"] + 56 + 5.5 * width)
        self.assertEqual(self.page.text("#tooltip"), "rank 5 to rank 6\n2 messages, 4.00 KiB")
        self.page.press("Enter")
        self.assertRegex(self.page.text("#selection"), "^MPI_Waitall · .* · rank 1 · .*from rank 0")


unittest.main()
