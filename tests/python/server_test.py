#!/usr/bin/env python3
"""What only hlo-serve does: its guards, its limits, and its start and end."""

import os
import signal
import subprocess
import tempfile
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import grpc
import numpy as np
import tilewright
import tilewright._service_pb2 as messages
from serving import COUNT, FOR_EVER, HLO_SERVE, python, serve, wait_until

TOKEN = "a-token-for-this-test"


def negate(size):
    return f"e {{ x = f32[{size}] parameter(0)\n ROOT r = f32[{size}] negate(x) }}"


def raw_call(address, method, *requests):
    """On the wire, every kind of call is a stream each way."""
    with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
        encoded = (x if isinstance(x, bytes) else x.SerializeToString() for x in requests)
        return list(channel.stream_stream(method)(encoded, timeout=60))


class ServerTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(self.enterContext(tempfile.TemporaryDirectory(dir="/tmp")))
        self.pool = self.enterContext(ThreadPoolExecutor(4))

    def start(self, *flags, **options):
        self.address, self.process = self.enterContext(serve(*flags))
        self.server = self.enterContext(tilewright.Server(self.address, **options))

    def compile(self, module, **options):
        return tilewright.compile(module, server=self.server, **options)

    def wait_for(self, **wanted):
        wait_until(lambda: wanted.items() <= self.server.counters().items())

    def assert_fails(self, code, message, call, *arguments, **options):
        with self.assertRaisesRegex(tilewright.Error, message) as caught:
            call(*arguments, **options)
        self.assertEqual(caught.exception.code, code)

    def assert_will_not_start(self, message, *flags):
        done = subprocess.run([HLO_SERVE, *flags], capture_output=True, text=True, timeout=60)
        self.assertEqual((done.returncode, done.stdout), (2, ""), done.stderr)
        self.assertIn(message, done.stderr)

    def protection(self):
        certificate, key, token = (self.folder / name for name in ("certificate", "key", "token"))
        subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                        "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=test", "-addext",
                        "subjectAltName=IP:127.0.0.1", "-out", certificate, "-keyout", key],
                       check=True, capture_output=True)
        token.write_text(TOKEN + "\n")
        return [f"--tls_certificate={certificate}", f"--tls_key={key}", f"--token_file={token}"]

    def test_the_example_client(self):
        self.start(f"--listen=unix:{self.folder}/socket")
        self.assertIn("3 batches match", python("examples/server_client.py", self.address))
        self.wait_for(programs=0, buffers=0, kept_bytes=0, misses=3, failed=1)

    def test_health_and_reflection(self):
        self.start()
        service, serving, list_services = b"tilewright.v1.Jit", b"\x08\x01", b"\x3a\x00"
        for request in (b"", b"\x0a%c%s" % (len(service), service)):
            self.assertEqual(raw_call(self.address, "/grpc.health.v1.Health/Check", request),
                             [serving])
        reflection = "/grpc.reflection.v1alpha.ServerReflection/ServerReflectionInfo"
        self.assertIn(service, raw_call(self.address, reflection, list_services)[0])

    def test_an_address_beyond_loopback_needs_tls_and_a_token(self):
        certificate, key, token = self.protection()
        for host in ("0.0.0.0", "[::]", "localhost.invalid"):
            self.assert_will_not_start("needs TLS and a token", f"--listen={host}:0")
        self.assert_will_not_start("needs TLS and a token", "--listen=0.0.0.0:0", token)
        self.assert_will_not_start("needs TLS and a token", "--listen=0.0.0.0:0", certificate, key)

    def test_bad_flags(self):
        (self.folder / "empty").touch()
        for message, flag in [("not an address", "--listen=8490"),
                              ("not an address", "--listen=localhost:65536"),
                              ("is empty", f"--token_file={self.folder}/empty"),
                              ("both a certificate and its key", self.protection()[0]),
                              ("bad value", "--queue=-1"),
                              ("bad value", "--max_request_seconds=nan")]:
            self.assert_will_not_start(message, "--listen=127.0.0.1:0", flag)

    def test_a_second_server_does_not_take_the_address(self):
        for listen in ("127.0.0.1:0", f"unix:{self.folder}/socket"):
            self.start(f"--listen={listen}")
            self.assert_will_not_start("cannot listen there", f"--listen={self.address}")
            self.assertEqual(self.compile(COUNT)(2), 2)

    def test_tls_and_the_token(self):
        certificate = self.folder / "certificate"
        self.start(*self.protection(), token=TOKEN, tls=certificate)
        self.assertEqual(self.compile(COUNT)(2), 2)
        for code, options in [("UNAUTHENTICATED", {"tls": certificate}),
                              ("UNAUTHENTICATED", {"tls": certificate, "token": TOKEN + "!"}),
                              ("UNAVAILABLE", {"token": TOKEN})]:
            with tilewright.Server(self.address, **options) as other:
                self.assert_fails(code, "remedy", tilewright.compile, COUNT, server=other)
                self.assert_fails(code, "remedy", other.counters)

    def test_options_touch_no_file_and_raise_no_limit(self):
        self.start("--max_request_bytes=1000000")
        (self.folder / "file").touch()
        for option, value in [("xla_dump_to", self.folder / "dump"),
                              ("xla_tensix_device", self.folder / "file"),
                              ("xla_tensix_pin_file", self.folder / "file"),
                              ("xla_max_host_bytes", 2000000)]:
            self.assert_fails("PERMISSION_DENIED", option, self.compile, COUNT,
                              compiler_options={option: value})
        self.assertEqual(os.listdir(self.folder), ["file"])

    def test_bad_requests_fail_alone(self):
        self.start()

        def call(name, *requests):
            return raw_call(self.address, f"/tilewright.v1.Jit/{name}", *requests)

        compiled, = call("Compile", messages.CompileRequest(data=negate(2).encode()))
        program = messages.Program.FromString(compiled).handle
        self.assertRegex(program, "^[0-9a-f]{32}$")

        def execute(data=bytes(8), **array):
            return "Execute", messages.ExecuteRequest(program=program, arguments=[array], data=data)

        for code, message, *request in [
            ("NOT_FOUND", "no program", "Estimate", messages.EstimateRequest(program="0" * 32)),
            ("NOT_FOUND", "no program", "Execute"),
            ("NOT_FOUND", "no buffer", *execute(b"", buffer=program)),
            ("NOT_FOUND", "or buffer", "Release", messages.ReleaseRequest(handles=["x"])),
            ("INVALID_ARGUMENT", "ends after 7", *execute(bytes(7))),
            ("INVALID_ARGUMENT", "goes on after", *execute(bytes(9))),
            ("INVALID_ARGUMENT", "not the type", *execute(shape={"type": "x" * 50_000})),
            ("INVALID_ARGUMENT", "argument 0", *execute(shape={"type": "f32", "dims": [-2]})),
            ("RESOURCE_EXHAUSTED", "allows", *execute(shape={"type": "f32", "dims": [1 << 50]})),
            ("INVALID_ARGUMENT", "no argument -1", "Put",
             messages.PutRequest(program=program, argument=-1)),
            ("INVALID_ARGUMENT", "no result 1", "Execute",
             messages.ExecuteRequest(program=program, keep=[1])),
            ("INVALID_ARGUMENT", "report", "RenderPage",
             messages.RenderPageRequest(program=program, data=b"{")),
        ]:
            with self.subTest(message), self.assertRaises(grpc.RpcError) as caught:
                call(*request)
            self.assertEqual(caught.exception.code().name, code, message)
            self.assertIn(message, caught.exception.details())
        answers = map(messages.RunResponse.FromString, call(*execute(np.float32([1, 2]).tobytes())))
        self.assertEqual(b"".join(x.data for x in answers), np.float32([-1, -2]).tobytes())

    def test_a_full_queue_refuses_and_a_client_that_leaves_frees_its_place(self):
        self.start("--workers=1", "--queue=1")
        program = self.compile(COUNT)
        with tilewright.Server(self.address) as leaving:
            endless = self.pool.submit(tilewright.compile(COUNT, server=leaving), FOR_EVER)
            self.wait_for(working=1)
            waiting = self.pool.submit(program, 5)
            self.wait_for(waiting=1)
            self.assert_fails("RESOURCE_EXHAUSTED", "the queue is full", program, 1)
        self.assertEqual(waiting.result(), 5)
        self.assertEqual(endless.exception().code, "CANCELLED")
        self.wait_for(queue_full=1, cancelled=1, working=0)

    def test_the_limit_on_time_ends_work_and_a_stalled_upload(self):
        self.start("--max_request_seconds=1")
        ended = threading.Event()
        self.addCleanup(ended.set)
        with grpc.insecure_channel(self.address, [("grpc.enable_http_proxy", 0)]) as channel:
            compile = channel.stream_unary("/tilewright.v1.Jit/Compile")
            stalled = compile.future(iter(ended.wait, True))
            self.assert_fails("DEADLINE_EXCEEDED", "--max_request_seconds", self.compile(COUNT),
                              FOR_EVER)
            self.assertEqual(stalled.code(), grpc.StatusCode.CANCELLED)

    def test_the_limit_on_memory(self):
        self.start("--max_request_bytes=1000000")
        too_much = "RESOURCE_EXHAUSTED"
        self.assert_fails(too_much, "--max_request_bytes", self.compile, COUNT + " " * 2000000)
        self.assert_fails(too_much, "--max_request_bytes", self.compile(negate(300000)),
                          np.zeros(300000, np.float32))
        sorts_much = """
            less { a = f32[] parameter(0)\n b = f32[] parameter(1)
                   ROOT less = pred[] compare(a, b), direction=LT }
            ENTRY e { x = f32[] parameter(0)\n wide = f32[65536,1024] broadcast(x), dimensions={}
                      sorted = f32[65536,1024] sort(wide), dimensions={1}, to_apply=less
                      ROOT corner = f32[1,1] slice(sorted), slice={[0:1], [0:1]} }"""
        for platform in ("tensix", "interpreter"):
            program = self.compile(sorts_much, platform=platform)
            self.assert_fails(too_much, "host memory", program, 1, timeout=20)

    def test_what_is_kept_is_bounded_and_only_the_idle_make_room(self):
        x = np.zeros((512, 512), np.float32)
        self.start("--max_kept_bytes=2000000")
        program = self.compile(negate("512,512"))
        kept = program.put(0, x)
        self.assert_fails("RESOURCE_EXHAUSTED", "--max_kept_bytes", program.put, 0, x)
        self.assert_fails("RESOURCE_EXHAUSTED", "--max_kept_bytes", program.execute, [kept],
                          keep_on_device=True)
        del kept
        self.wait_for(buffers=0)
        program.put(0, x)

        self.start("--max_kept_bytes=2000000", "--idle_seconds=0")
        program = self.compile(negate("512,512"))
        idle, fresh = program.put(0, x), program.put(0, x)
        self.assert_fails("NOT_FOUND", "idle", np.asarray, idle)
        np.testing.assert_array_equal(fresh, x)

    def test_sigterm_lets_requests_finish_and_cancels_those_that_do_not(self):
        self.start("--shutdown_seconds=2")
        endless = self.pool.submit(self.compile(COUNT), FOR_EVER)
        signalled = threading.Event()

        def slow_upload():
            signalled.wait()
            yield messages.CompileRequest(data=COUNT.encode()).SerializeToString()

        with grpc.insecure_channel(self.address, [("grpc.enable_http_proxy", 0)]) as channel:
            finishing = channel.stream_unary("/tilewright.v1.Jit/Compile").future(slow_upload())
            self.wait_for(working=1, waiting=1)
            self.process.send_signal(signal.SIGTERM)
            wait_until(lambda: self.pool.submit(self.server.counters).exception())
            signalled.set()
            self.assertEqual(messages.Program.FromString(finishing.result()).name, "count")
        self.assertIn(endless.exception().code, ("CANCELLED", "UNAVAILABLE"))
        self.assertEqual(self.process.wait(), 0)

    def test_a_folder_is_sound_after_a_kill_in_the_middle_of_a_write(self):
        cache = self.folder / "cache"

        def half_written():
            return [name for _, _, names in os.walk(cache) for name in names if "tmp" in name]

        def module(number):
            values = ",".join([str(number)] * 200_000)
            return f"e {{ ROOT c = s32[200000] constant({{{values}}}) }}"

        self.start(f"--cache_folder={cache}")
        self.compile(module(0))
        # The server is stopped as soon as it writes, and goes on if it has already finished.
        for last in range(1, 1000):
            compiling = self.pool.submit(self.compile, module(last))
            while not half_written() and not compiling.done():
                pass
            self.process.send_signal(signal.SIGSTOP)
            os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)
            if half_written():
                break
            self.process.send_signal(signal.SIGCONT)
            compiling.result()
        self.process.kill()
        self.process.wait()
        self.assertTrue(half_written(), "no kill came in the middle of a write")

        self.start(f"--cache_folder={cache}")
        for number, origin in [(0, "disk"), (last, "compiled")]:
            program = self.compile(module(number))
            self.assertEqual(program.origin, origin)
            np.testing.assert_array_equal(program(), np.full(200_000, number))


if __name__ == "__main__":
    unittest.main()
