"""What the page's tests share: recording, the truth by other commands, and reading the page."""
import json
import subprocess
import unittest
import urllib.parse

from browser import Browser

GUTTER = 168
PATH_HEIGHT = 4


def shell(command):
    done = subprocess.run(["bash", "-ec", command], capture_output=True, text=True)
    assert done.returncode == 0, f"{command}: {done.stderr}"
    return done


def make_page(trace, recording=""):
    shell(f"{recording}\ntare report --html {trace}.html {trace}")
    return f"{trace}.html"


def report(trace, options=""):
    return json.loads(shell(f"tare report --json {options} {trace}").stdout)


def exported(trace, options=""):
    return json.loads(shell(f"tare export --format chrome {options} {trace}").stdout)["traceEvents"]


def exported_calls(trace, options=""):
    """Each as (name, process, begin, end)."""
    return [(event["name"], event["pid"] - 1, round(1000 * event["ts"]), round(1000 * (event["ts"] + event["dur"])))
            for event in exported(trace, options) if event["ph"] == "X" and event["cat"] == "region"]


def ns_of(text):
    figure, unit = text.split()
    return float(figure) * 1000 ** ["ns", "us", "ms", "s"].index(unit)


def address(**view):
    return urllib.parse.urlencode({"view": "timeline", **{key.rstrip("_"): value for key, value in view.items()}})


class Page(Browser):
    def text(self, selector):
        return self.run(f"[...document.querySelectorAll({selector!r})].filter(one => one.checkVisibility())"
                        ".map(one => one.innerText).join('\\n')")

    def box(self, selector):
        return self.run(f"document.querySelector({selector!r}).getBoundingClientRect().toJSON()")

    def click_on(self, selector):
        self.run(f"document.querySelector({selector!r}).scrollIntoView({{block: 'nearest'}})")
        box = self.run(f"document.querySelector({selector!r}).getClientRects()[0].toJSON()")
        self.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)

    def view(self):
        return self.run('(await import("view")).view')

    def row_labels(self):
        return self.run('(await import("rows")).listedRows().map(row => row.label)')

    def row(self, row_id):
        """Its canvas, and where on that it lies."""
        return self.run(f"""((row, {{paneOf}}) => ({{canvas: `#${{paneOf(row).scroller.id}} canvas`,
            top: paneOf(row).topOf(row), height: row.height, type: row.type}}))(
            (await import("rows")).rowsById.get({row_id!r}), await import("panes"))""")

    def column_of(self, time):
        view = self.view()
        return int((time - view["from"]) / (view["to"] - view["from"]) * (self.box("#rows canvas")["width"] - GUTTER))

    def plot(self, name):
        return self.run(f'(await import("rows")).plotRows.find(row => row.label === {name!r}).id')

    def change(self, **view):
        self.run(f'(await import("view")).change({json.dumps(view)})')
        self.settle()

    def point(self, row_id, column):
        row = self.row(row_id)
        box = self.box(row["canvas"])
        return box["x"] + GUTTER + column + 0.5, box["y"] + row["top"] + row["height"] / 2

    def hover(self, row_id, column):
        self.mouse("mouseMoved", *self.point(row_id, column))
        return self.text("#tooltip")

    def pixels(self, canvas, left, top, height):
        """By column and then line, each as its colour on the page's background."""
        flat = self.run(f"""(canvas => {{
            const pen = new OffscreenCanvas(canvas.width - {left}, {height}).getContext("2d");
            pen.fillStyle = getComputedStyle(document.body).backgroundColor;
            pen.fillRect(0, 0, canvas.width, {height});
            pen.drawImage(canvas, -{left}, -{top});
            return [...pen.getImageData(0, 0, canvas.width - {left}, {height}).data];
            }})(document.querySelector({canvas!r}))""")
        width = len(flat) // 4 // height
        return [[tuple(flat[4 * (y * width + x):4 * (y * width + x) + 3])
                 for y in range(height)] for x in range(width)]

    def columns(self, row_id):
        """A row's pixels, without what lies between it and the next."""
        row = self.row(row_id)
        return self.pixels(row["canvas"], GUTTER, row["top"], row["height"] - (PATH_HEIGHT if row["type"] == "threads" else 1))

    def path_pixels(self, row_id):
        row = self.row(row_id)
        return [column[0] for column in self.pixels(row["canvas"], GUTTER, row["top"] + row["height"] - PATH_HEIGHT, 1)]

    def colour(self, name):
        text = self.run(f"getComputedStyle(document.body).getPropertyValue('--{name}')")
        return tuple(bytes.fromhex(text.strip()[1:]))

    def fractions(self, row_id, name, other):
        """By column, how much has the colour `name`, where all the rest has `other`."""
        own, rest = self.colour(name), self.colour(other)
        channel = max(range(3), key=lambda i: abs(own[i] - rest[i]))
        return [(sum(pixel[channel] for pixel in column) / len(column) - rest[channel]) / (own[channel] - rest[channel])
                for column in self.columns(row_id)]


class PageTest(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.page = Page()
        cls.addClassCleanup(cls.page.close)
