"""Runs programs alone, or side by side in short turns on the same cores.

A shared core's speed changes within seconds. Programs that alternate every few hundredths of a second
all meet the same changes, and each is timed by a clock that runs only during its own turns.
"""
import contextlib
import mmap
import os
import random
import re
import signal
import struct
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path
from typing import Callable, Sequence

BUILD = Path(os.environ.get("BUILD", "build")).resolve()


@dataclass
class Program:
    command: list[str]
    launcher: list[str] = field(default_factory=list)
    processes: int = 1
    settings: dict[str, str] = field(default_factory=dict)
    limit: int = 600
    preload: str = ""

    def start(self, clock: str = "") -> "subprocess.Popen[str]":
        # Inherited BLAS settings are dropped, since they could slow a peer.
        environment = {key: value for key, value in os.environ.items() if not key.startswith(("OPENBLAS_", "OMP_"))}
        preload = f"{BUILD}/tests/bench/own_clock.so {self.preload}" if clock else self.preload
        wrapper = ["env", f"LD_PRELOAD={preload}", f"OWN_CLOCK={clock}"] if preload else []
        return subprocess.Popen(["timeout", "-k", "5", str(self.limit), *self.launcher, *wrapper, *self.command], text=True,
                                env={**environment, **self.settings}, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.PIPE)

    def finish(self, process: "subprocess.Popen[str]") -> str:
        output, errors = process.communicate()
        # Over TCP, pdgemm's MPI can hang after the times have been printed.
        if process.returncode != 0 and not re.search("^seconds ", output, re.MULTILINE):
            raise SystemExit(f"{' '.join(self.launcher + self.command)} ended with {process.returncode}:\n{errors}")
        return output

    def output(self) -> str:
        return self.finish(self.start())


@dataclass
class Side:
    """A program that times itself, and how to get the seconds from its output."""
    program: Program
    seconds: Callable[[str], float]

    def alone(self) -> float:
        return self.seconds(self.program.output())

    def until(self, start: str) -> float:
        """Ends the program at its line that starts so, since over TCP its MPI can hang after that."""
        with self.program.start() as process:
            line = next((line for line in process.stdout or () if line.startswith(start)), "")
            process.terminate()
            return self.seconds(line)


class Player:
    """A program that is stopped except during its turns. The file's layout is in own_clock.c."""

    def __init__(self, program: Program, cleanup: contextlib.ExitStack) -> None:
        file = cleanup.enter_context(tempfile.NamedTemporaryFile())
        file.truncate(mmap.PAGESIZE)
        self.shared = mmap.mmap(file.fileno(), mmap.PAGESIZE)
        self.process = program.start(file.name)
        self.ids: tuple[int, ...] = (0,)
        while 0 in self.ids and self.running():
            time.sleep(0.001)
            self.ids = struct.unpack_from(f"{program.processes}q", self.shared, 16)
        self.stopped_nanoseconds = 0
        cleanup.callback(self.send, signal.SIGCONT)
        self.stop()

    def running(self) -> bool:
        return self.process.poll() is None

    def send(self, number: int) -> None:
        for process_id in self.ids if self.running() else ():
            with contextlib.suppress(ProcessLookupError):
                os.kill(process_id, number)

    def stop(self) -> None:
        self.send(signal.SIGSTOP)
        self.stopped_at = time.monotonic_ns()

    def play(self, seconds: float) -> None:
        self.stopped_nanoseconds += time.monotonic_ns() - self.stopped_at
        struct.pack_into("q", self.shared, 0, self.stopped_nanoseconds)
        self.send(signal.SIGCONT)
        time.sleep(seconds)
        self.stop()


def in_turns(sides: Sequence[Side], turn_seconds: float) -> list[float]:
    # Dying without the cleanup would leave programs stopped.
    signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    with contextlib.ExitStack() as cleanup:
        players = [Player(side.program, cleanup) for side in sides]
        while left := [player for player in players if player.running()]:
            for player in random.sample(left, len(left)):
                player.play(turn_seconds)
    return [side.seconds(side.program.finish(player.process)) for side, player in zip(sides, players)]
