"""Drives headless Chromium through its debugging pipe, with real input events."""
import base64
import json
import os
import subprocess
import tempfile

KEY_CODES = {"Enter": 13, "Escape": 27, "Tab": 9, "ArrowLeft": 37, "ArrowUp": 38, "ArrowRight": 39,
             "ArrowDown": 40, "Home": 36, "End": 35}
CTRL, SHIFT = 2, 8


class Browser:
    def __init__(self):
        self.profile = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
        command = ["chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                   "--disable-background-networking", "--disable-component-update", "--disable-sync",
                   "--remote-debugging-pipe", f"--user-data-dir={self.profile.name}"]
        command += ["--no-sandbox"] if os.geteuid() == 0 else []
        # It takes commands on descriptor 3, and answers on 4.
        self.process = subprocess.Popen(
            ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >chromium.log 2>&1', "sh", *command],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, env={**os.environ, "HOME": self.profile.name})
        self.unread, self.serial, self.session, self.problems, self.requests = b"", 0, {}, [], []
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = self.call("Target.attachToTarget", targetId=target, flatten=True)
        for domain in "Runtime", "Log", "Network", "Page":
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        self.process.stdin.close()
        self.process.wait()
        self.profile.cleanup()

    def receive(self):
        while b"\0" not in self.unread:
            more = self.process.stdout.read1()
            assert more, "Chromium has gone; see chromium.log"
            self.unread += more
        text, self.unread = self.unread.split(b"\0", 1)
        message = json.loads(text)
        method, params = message.get("method"), message.get("params")
        if method == "Runtime.exceptionThrown":
            self.problems.append(params["exceptionDetails"]["exception"]["description"])
        elif method == "Log.entryAdded" and params["entry"]["level"] == "error":
            self.problems.append(params["entry"]["text"])
        elif method == "Network.requestWillBeSent":
            self.requests.append(params["request"]["url"])
        return message

    def call(self, method, **params):
        self.serial += 1
        message = {"id": self.serial, "method": method, "params": params, **self.session}
        self.process.stdin.write(json.dumps(message).encode() + b"\0")
        self.process.stdin.flush()
        while (answer := self.receive()).get("id") != self.serial:
            pass
        assert "error" not in answer, answer
        return answer["result"]

    def run(self, expression):
        answer = self.call("Runtime.evaluate", expression=f"(async () => ({expression}))()",
                           awaitPromise=True, returnByValue=True)
        assert not self.problems, str(self.problems)[:3000]
        assert "exceptionDetails" not in answer, str(answer)[:3000]
        return answer["result"].get("value")

    def settle(self):
        self.run("await new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def go(self, url):
        self.call("Page.navigate", url=url)
        while self.run("[location.href.slice(0, 5), document.readyState]") != [url[:5], "complete"]:
            pass

    def open(self, path, address="", width=1280, height=900):
        self.go("about:blank")
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height,
                  deviceScaleFactor=1, mobile=False)
        self.go(f"file://{os.path.abspath(path)}#{address}")
        self.run('void await import("main")')
        self.settle()

    def mouse(self, kind, x, y, **more):
        self.call("Input.dispatchMouseEvent", type=kind, x=x, y=y, **more)
        self.settle()

    def click(self, x, y):
        self.mouse("mouseMoved", x, y)
        for kind in "mousePressed", "mouseReleased":
            self.mouse(kind, x, y, button="left", clickCount=1)

    def press(self, *keys, modifiers=0):
        for key in keys:
            text = "\r" if key == "Enter" else key if len(key) == 1 else ""
            for kind in "keyDown", "keyUp":
                self.call("Input.dispatchKeyEvent", type=kind, key=key, text=text, modifiers=modifiers,
                          windowsVirtualKeyCode=KEY_CODES.get(key, 0))
            self.settle()

    def screenshot(self, path):
        with open(path, "wb") as file:
            file.write(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
