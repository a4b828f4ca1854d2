"""page_times.py TRACE...: each page in headless Chromium, beside the floor: the same file with no script."""
import os
import statistics
import sys
import time

from page import Page, shell

ROUNDS = 7
OPEN_MAX, REDRAW_MAX = 2000, 50

# Reading a pixel back makes the browser finish its drawing.
REDRAW = """(({change, runEnd}, {draw}) => {
    const times = [];
    for (let i = 0; i < 9; i++) {
        change({view: "timeline", from: i * runEnd / ZOOM / 100, to: (1 + (i - 9) / 100) * runEnd / ZOOM, toggled: TOGGLED});
        const began = performance.now();
        draw();
        document.querySelector("#rows canvas").getContext("2d").getImageData(0, 0, 1, 1);
        times.push(performance.now() - began);
    }
    return times;
})(await import("view"), await import("main"))"""


def ms_to_open(page, path, has_script):
    page.go("about:blank")
    began = time.perf_counter()
    page.go(f"file://{os.path.abspath(path)}")
    if has_script:
        page.run('void await import("main")')
    page.settle()
    return 1000 * (time.perf_counter() - began)


def judge(what, times, target):
    median = statistics.median(times)
    print(f"  {what:32} {median:6.0f} ms ({min(times):.0f} to {max(times):.0f})" +
          (f", target: at most {target}{' MISSED' if median > target else ''}" if target else ""))
    return bool(target) and median > target


def measure(page, trace):
    began = time.perf_counter()
    shell(f"tare report --html page.html {trace}")
    print(f"\n{trace}: {os.path.getsize('page.html') / 1e6:.1f} MB, written in {time.perf_counter() - began:.1f} s")
    shell("""sed '/import "main"/d' page.html >floor.html""")
    page.open("page.html")
    rounds = [(ms_to_open(page, "floor.html", False), ms_to_open(page, "page.html", True)) for _ in range(ROUNDS)]
    misses = [judge("opening, with no script", [floor for floor, _ in rounds], 0),
              judge("opening", [whole for _, whole in rounds], OPEN_MAX)]
    first_row = page.run('(await import("rows")).listedRows()[0].id')
    for zoom, toggled in (1, ""), (1, first_row), (30, ""), (1000, ""):
        times = page.run(REDRAW.replace("ZOOM", str(zoom)).replace("TOGGLED", repr(toggled)))
        misses.append(judge(f"redrawing at {zoom}x{', toggled' if toggled else ''}", times, REDRAW_MAX))
    return any(misses)


browser = Page()
missed = [measure(browser, trace) for trace in sys.argv[1:]]
browser.close()
sys.exit(any(missed))
