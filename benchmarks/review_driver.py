"""Run `kfda review` and a browser, for the benchmarks and the tests."""

import json
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import Any, Self
from urllib.request import ProxyHandler, Request, build_opener

from playwright.sync_api import Browser, Playwright

KFDA = str(Path(sys.executable).with_name("kfda"))
OFFLINE_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-gpu",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]


def launch_chromium(playwright: Playwright) -> Browser:
    """Start the Chromium that is on the PATH, headless."""
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=OFFLINE_FLAGS)


class Review:
    """The installed command, running. Use it in a `with` block, or call `stop`."""

    def __init__(self, *arguments: object, browser: bool = False, **options: Any) -> None:
        flags = [] if browser else ["--no-browser"]
        self.process = subprocess.Popen(
            [KFDA, "review", *map(str, arguments), *flags],
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
            preexec_fn=_obey_ctrl_c,
            **options,
        )
        self.address = self.process.stdout.readline().strip()
        self.messages = ""
        if not self.address:
            raise RuntimeError(self.stop())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    def api(self, path: str, body: object = None) -> Any:
        """Return the reply to a GET or, with a body, a POST."""
        data = None if body is None else json.dumps(body).encode()
        request = Request(f"{self.address}api/{path}", data, {"Content-Type": "application/json"})
        with build_opener(ProxyHandler({})).open(request, timeout=300) as response:
            return json.load(response)

    def settle(self, patience: float = 600) -> dict[str, Any]:
        """Wait until nothing is being scanned, fitted or grouped, and return the status."""
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline:
            status = self.api("status")
            if not (status["scan"]["running"] or status["working"]):
                return status
            time.sleep(0.1)
        raise TimeoutError(status)

    def stop(self, how: signal.Signals = signal.SIGINT) -> str:
        """Press Ctrl-C, and return what was written to stderr."""
        if not self.process.stderr.closed:
            self.process.send_signal(how)
            self.messages = self.process.communicate(timeout=300)[1]
        return self.messages


def _obey_ctrl_c() -> None:
    """A shell's background jobs ignore it, and their children inherit that."""
    signal.signal(signal.SIGINT, signal.SIG_DFL)
