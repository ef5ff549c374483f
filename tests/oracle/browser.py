"""Headless Chromium, driven through its debugging pipe: a real viewport, and real key presses."""
import contextlib
import json
import os
import shutil
import subprocess
import tempfile


class Browser:
    def __init__(self, commands, answers):
        self.commands, self.answers, self.pending, self.count, self.session, self.events = commands, answers, b"", 0, {}, []
        target = self.call("Target.createTarget", url="about:blank")["targetId"]
        self.session = {"sessionId": self.call("Target.attachToTarget", targetId=target, flatten=True)["sessionId"]}
        for domain in ("Page", "Runtime", "Network"):
            self.call(f"{domain}.enable")

    def receive(self):
        while b"\0" not in self.pending:
            chunk = os.read(self.answers, 1 << 20)
            assert chunk, "the browser has ended"
            self.pending += chunk
        message, self.pending = self.pending.split(b"\0", 1)
        self.events.append(json.loads(message))
        return self.events[-1]

    def call(self, method, **parameters):
        self.count += 1
        os.write(self.commands, json.dumps({"id": self.count, "method": method, "params": parameters, **self.session}).encode() + b"\0")
        while (answer := self.receive()).get("id") != self.count:
            pass
        return answer["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def settle(self):
        """Scrolling and resizing reach the page's script with the next frame."""
        self.value("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")

    def resize(self, width, height):
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=height, deviceScaleFactor=1, mobile=self.mobile)
        self.settle()

    def open(self, path, width):
        self.events, self.mobile = [], width < 500
        self.call("Emulation.setDeviceMetricsOverride", width=width, height=850, deviceScaleFactor=1, mobile=self.mobile)
        self.call("Page.navigate", url=f"file://{os.path.abspath(path)}")
        while not self.seen("Page.loadEventFired"):
            self.receive()

    def value(self, script):
        answer = self.call("Runtime.evaluate", expression=script, returnByValue=True, awaitPromise=True)
        assert "exceptionDetails" not in answer, answer
        return answer["result"].get("value")

    def press(self, key):
        code, text = {"Tab": (9, ""), "Enter": (13, "\r")}[key]
        for kind in ("keyDown", "keyUp"):
            self.call("Input.dispatchKeyEvent", type=kind, key=key, windowsVirtualKeyCode=code, text=text)


@contextlib.contextmanager
def browser():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        (its_input, commands), (answers, its_output) = os.pipe(), os.pipe()
        command = ["timeout", "90", os.environ.get("CHROMIUM") or shutil.which("chromium"), "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
                   "--disable-background-networking", "--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND",
                   f"--user-data-dir={folder}", "--remote-debugging-pipe", *(["--no-sandbox"] if os.geteuid() == 0 else [])]
        # It expects the pipe at descriptors 3 and 4.
        with subprocess.Popen(["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "-", *command], stdin=its_input, stdout=its_output):
            os.close(its_input)
            os.close(its_output)
            try:
                yield Browser(commands, answers)
            finally:
                os.close(commands)
