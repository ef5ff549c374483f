"""Multiplies between emulated nodes, beside ScaLAPACK and against what the links need."""
import statistics
from dataclasses import dataclass
from pathlib import Path

import sides
from sides import Record, Shape, record_of, size_options
from turns import BUILD, Program

CLUSTER = str(Path(__file__).resolve().parent.parent / "lib" / "cluster")
# Of an Ethernet frame of 1514 bytes, TCP carries 1448.
PAYLOAD = 1448 / 1514
SHAPES: list[Shape] = [(1536, 1536, 1536), (512, 512, 16384), (16384, 512, 512), (3000, 3000, 256)]
SMALLER: list[Shape] = [(1300, 1400, 1350), (450, 470, 14000), (14000, 470, 450), (2700, 2600, 230)]
LARGER: list[Shape] = [(1800, 1700, 1750), (600, 570, 19000), (19000, 570, 600), (3300, 3500, 300)]
NODES = (16, 16, 16, 12)


@dataclass(frozen=True)
class Cluster:
    nodes: int
    per_node: int = 1
    mbit: int = 50

    def launcher(self) -> list[str]:
        return [CLUSTER, str(self.nodes), str(self.per_node), str(self.mbit)]

    def seconds_for(self, size: float) -> float:
        return size * 8 / (self.mbit * 1e6 * PAYLOAD)

    def floor(self, shape: Shape) -> float:
        """The time for the bytes that a node must receive, on the best grid of nodes."""
        m, n, k = shape
        return self.seconds_for(8 * min(m * k * (cols - 1) + k * n * (rows - 1) + m * n * (self.nodes // rows // cols - 1)
                                        for rows in divisors(self.nodes) for cols in divisors(self.nodes // rows)) / self.nodes)

    def gridmul(self, shape: Shape, *options: str) -> Record:
        record = record_of(self.launcher(), *size_options(shape), "--matrix.populate=local", "--run.warmup=1", "--run.repeat=3", *options)
        assert record["verify"]["status"] == "passed"
        # Only gemm's plan counts its bytes exactly; the others estimate them.
        assert record["config"]["matrix"].get("operation", "gemm") != "gemm" or record["multiply"]["network_bytes"] == record["plan"]["network_bytes"]
        return record

    def pdgemm_once(self, shape: Shape, rows: int, block: int, repeat: int, settings: dict[str, str]) -> float:
        command = [str(BUILD / "tests/bench/pdgemm_peer"), *map(str, (*shape, repeat, rows, block))]
        preload = " ".join([str(BUILD / "tests/bench/yielding.so"), *settings.pop("LD_PRELOAD", "").split()])
        variables = [f"{key}={value}" for key, value in {**sides.library_settings("openblas", 1), **settings, "LD_PRELOAD": preload}.items()]
        return sides.seconds_printed(Program(["env", *variables, *command], self.launcher(), limit=200).output())

    def best_pdgemm(self, shape: Shape) -> tuple[float, int, int]:
        """The seconds, rows and block of the best of the three likeliest grids, and two blocks."""
        ranks = self.nodes * self.per_node

        def moved(rows: int) -> int:
            a, b, c = shape[0] * shape[2] * (ranks // rows - 1), shape[1] * shape[2] * (rows - 1), shape[0] * shape[1]
            return min(a + b, b + shape[1] * shape[2] + c * (ranks // rows - 1), a + shape[0] * shape[2] + c * (rows - 1))
        return min((self.pdgemm_once(shape, rows, block, 1, {}), rows, block)
                   for rows in sorted(divisors(ranks), key=moved)[:3] for block in (32, 128))


def divisors(number: int) -> list[int]:
    return [divisor for divisor in range(1, number + 1) if number % divisor == 0]


def median_of(record: Record) -> float:
    return float(record["multiply"]["median_seconds"])


def report(cases: list[tuple[Cluster, Shape]], with_peer: bool = False) -> None:
    ratios = []
    for cluster, shape in cases:
        record, floor = cluster.gridmul(shape), cluster.floor(shape)
        ratios.append(median_of(record) / floor)
        line = "{:2} x {} {:>18} on {rows}x{cols}x{layers}".format(cluster.nodes, cluster.per_node, "x".join(map(str, shape)), **record["config"]["grid"])
        line = f"{line:36} {median_of(record):.3f} s, floor {floor:.3f} s, {ratios[-1]:.2f}"
        if with_peer:
            seconds, rows, block = cluster.best_pdgemm(shape)
            line += f"; pdgemm {seconds:.3f} s with {rows} rows and block {block}, {seconds / median_of(record):.2f}"
        print(line)
    print(f"geometric mean {statistics.geometric_mean(ratios):.2f} of the floor\n")


def between_nodes() -> None:
    """Nodes x ranks on 50 Mbit/s links: seconds, and their ratio to the floor; then pdgemm's to ours"""
    report([(Cluster(nodes), shape) for nodes, shape in zip(NODES, SHAPES)], with_peer=True)
    for shapes in (SMALLER, LARGER):
        report([(Cluster(nodes), shape) for nodes, shape in zip(NODES, shapes)])
    for cluster in (Cluster(9), Cluster(15), Cluster(7), Cluster(13), Cluster(4, 2)):
        report([(cluster, shape) for shape in SHAPES])
    record = Cluster(16).gridmul(SHAPES[0], "--matrix.populate=root", "--run.repeat=1")
    for phase, matrices in (("spread", 2), ("gather", 1)):
        needed = Cluster(16).seconds_for(matrices * 8 * 1536 ** 2 * 15 / 16)
        print(f"{phase} takes {record['phases'][phase]['seconds'] / needed:.2f} of what the root's link needs")


def balanced_nodes() -> None:
    """Two nodes where computing and transfer take about as long as each other"""
    shape = (14000, 14000, 2048)
    computing = median_of(record_of(sides.launch(2), *size_options(shape), "--matrix.populate=local"))
    cluster = Cluster(2, mbit=round(Cluster(2, mbit=1).floor(shape) / computing))
    seconds = median_of(cluster.gridmul(shape, "--run.warmup=0", "--run.repeat=1"))
    print(f"{seconds:.2f} s at {cluster.mbit} Mbit/s; computing {computing:.2f} s, transfer {cluster.floor(shape):.2f} s; "
          f"{seconds / max(computing, cluster.floor(shape)):.2f} of the longer")


def node_prediction() -> None:
    """Predicted over measured time on emulated nodes, after calibrating with gridmul bench"""
    calibration = Path(sides.SCRATCH.name) / "calibration.json"
    option = f"--run.calibration={calibration}"
    cases = [(shape, "--matrix.operation=gemm") for shape in SHAPES] + sides.operations(1024)
    for cluster in (Cluster(16), Cluster(12), Cluster(9), Cluster(4, 2)):
        record_of(cluster.launcher(), "bench", "PingPong", "--bench.max_bytes=8", "--bench.seconds=0.5")
        (Path(sides.SCRATCH.name) / "record.json").rename(calibration)
        ratios = [record_of([], "plan", *size_options(shape), f"--ranks={cluster.nodes * cluster.per_node}", "--grid.threads=1", "--matrix.populate=local",
                            option, operation)["plan"]["predicted_seconds"] / median_of(cluster.gridmul(shape, option, operation)) for shape, operation in cases]
        print(f"{cluster.nodes:2} x {cluster.per_node}", *(f"{operation.split('=')[1]} {ratio:.2f}" for (_, operation), ratio in zip(cases, ratios)))
