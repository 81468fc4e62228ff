#!/usr/bin/env python3
"""Sends mixed requests from many clients to hlo-serve on loopback, and checks every answer.

    bazel run //benchmarks:serve_load -- [--requests 10000] [--clients 16]

It fails on a wrong answer, a crash, a handle that is left behind, or memory that keeps growing.
"""

import argparse
import os
import random
import re
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import NamedTuple

import grpc
import numpy as np
import tilewright
import tilewright._service_pb2 as messages
from serving import COUNT, FOR_EVER, Serving, serve, wait_until

POPULAR_MODULES = 8
CACHE_BYTES = 1 << 20  # So small that it fills during the warm-up.
WARM_UP_SHARE = 0.25
ALLOWED_GROWTH = 1.1


class Sample(NamedTuple):
    kind: str
    seconds: float
    resident_bytes: int


def layer(number: int) -> tuple[str, int]:
    """A module that differs in meaning for each number, and its count of rows."""
    rows = 8 + number % 57
    return f"""
        e {{ x = f32[{rows},32] parameter(0)
            w = f32[32,32] parameter(1)
            y = f32[{rows},32] dot(x, w), lhs_contracting_dims={{1}}, rhs_contracting_dims={{0}}
            bias = f32[] constant({number})
            biases = f32[{rows},32] broadcast(bias), dimensions={{}}
            ROOT r = f32[{rows},32] add(y, biases) }}""", rows


class Client:
    """Each kind of request raises an exception if its answer is wrong."""

    def __init__(self, address: str) -> None:
        self.server = tilewright.Server(address)
        self.channel = grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)])

    def hit(self, number: int) -> None:
        self.compile_and_run(number % POPULAR_MODULES, seed=number)

    def miss(self, number: int) -> None:
        self.compile_and_run(POPULAR_MODULES + number, seed=number)

    def bad_module(self, number: int) -> None:
        right, wrong = ("add(", "ad(") if number % 2 else ("w = f32[32", "w = f32[31")
        module = layer(number)[0].replace(right, wrong)
        self.expect("INVALID_ARGUMENT", lambda: tilewright.compile(module, server=self.server))

    def deadline(self, number: int) -> None:
        program = tilewright.compile(COUNT, server=self.server)
        self.expect("DEADLINE_EXCEEDED", lambda: program(FOR_EVER, timeout=number % 50 / 1000))

    def cancel(self, number: int) -> None:
        compile = self.channel.stream_unary("/tilewright.v1.Jit/Compile")
        request = messages.CompileRequest(data=COUNT.encode())
        handle = messages.Program.FromString(compile(iter([request.SerializeToString()]))).handle
        request = messages.ExecuteRequest(program=handle, arguments=[{}],
                                          data=np.int32(FOR_EVER).tobytes())
        run = self.channel.stream_stream("/tilewright.v1.Jit/Execute")(
            iter([request.SerializeToString()]))
        time.sleep(number % 50 / 1000)
        run.cancel()
        np.testing.assert_equal(run.code(), grpc.StatusCode.CANCELLED)
        self.channel.unary_unary("/tilewright.v1.Jit/Release")(
            messages.ReleaseRequest(handles=[handle]).SerializeToString())

    def compile_and_run(self, which: int, seed: int) -> None:
        module, rows = layer(which)
        # Small integers, so that the answer is exact.
        values = np.random.default_rng(seed).integers(-8, 8, (rows + 32, 32)).astype(np.float32)
        x, w = values[:rows], values[rows:]
        np.testing.assert_array_equal(tilewright.compile(module, server=self.server)(x, w),
                                      x @ w + which)

    @staticmethod
    def expect(code: str, call: Callable[[], object]) -> None:
        try:
            call()
        except tilewright.Error as error:
            if error.code == code:
                return
            raise
        raise AssertionError(f"a request that should fail with {code} did not")


Request = Callable[[Client, int], None]
MIX: dict[Request, int] = {Client.hit: 70, Client.miss: 10, Client.bad_module: 10,
                           Client.deadline: 5, Client.cancel: 5}


def resident_bytes(served: Serving) -> int:
    status = Path(f"/proc/{served.process.pid}/status").read_text()
    return 1024 * int(re.findall(r"VmRSS:\s*(\d+)", status)[0])


def send(served: Serving, count: int, clients: int) -> list[Sample]:
    """In the order of their answers."""
    requests = enumerate(random.Random(0).choices(list(MIX), list(MIX.values()), k=count))
    samples = []

    def run_client() -> None:
        client = Client(served.address)
        with client.server, client.channel:
            for number, request in requests:
                start = time.perf_counter()
                request(client, number)
                seconds = time.perf_counter() - start
                samples.append(Sample(request.__name__, seconds, resident_bytes(served)))

    with ThreadPoolExecutor(clients) as pool:
        for running in [pool.submit(run_client) for _ in range(clients)]:
            running.result()
    return samples


def print_latencies(samples: list[Sample]) -> None:
    print(f"{'':12}{'count':>7}{'p50 ms':>9}{'p99 ms':>9}")
    for kind in [request.__name__ for request in MIX] + ["all"]:
        if times := [1000 * sample.seconds for sample in samples if kind in (sample.kind, "all")]:
            print(f"{kind:12}{len(times):7}{np.median(times):9.1f}{np.percentile(times, 99):9.1f}")


def memory_is_level(samples: list[Sample]) -> bool:
    warm = [sample.resident_bytes / 2**20 for sample in samples[int(WARM_UP_SHARE * len(samples)):]]
    parts = [np.median(part) for part in np.array_split(warm, 6)]
    print("Resident MiB, in six parts after the warm-up:", *(f"{x:.1f}" for x in parts))
    return bool(parts[-1] <= ALLOWED_GROWTH * parts[0])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--requests", type=int, default=10_000)
    parser.add_argument("--clients", type=int, default=16)
    options = parser.parse_args()
    if options.requests < 100 or options.clients < 1:
        parser.error("give at least 100 requests and 1 client")

    with (tempfile.TemporaryDirectory() as cache,
          serve(f"--cache_folder={cache}", f"--cache_memory_bytes={CACHE_BYTES}",
                f"--cache_disk_bytes={CACHE_BYTES}", f"--queue={4 * options.clients}") as served,
          tilewright.Server(served.address) as server):
        start = time.perf_counter()
        samples = send(served, options.requests, options.clients)
        seconds = time.perf_counter() - start
        wait_until(lambda: server.counters()["working"] == server.counters()["kept_bytes"] == 0)
        print("Counters:", *(f"{name}={n}" for name, n in server.counters().items() if n))
        served.process.terminate()
        status = served.process.wait()

    print(f"{len(samples)} requests from {options.clients} clients, all answered rightly, in"
          f" {seconds:.1f} s: {len(samples) / seconds:.0f} a second. Exit status {status}.")
    spent = os.times()
    print(f"CPU ms for each: {1000 * sum(spent[2:4]) / len(samples):.1f} in the server,"
          f" {1000 * sum(spent[0:2]) / len(samples):.1f} in the clients.")
    print_latencies(samples)
    return 0 if memory_is_level(samples) and status == 0 else 1


if __name__ == "__main__":
    sys.exit(main())
