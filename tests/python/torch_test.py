"""PyTorch's operators and layers agree with eager PyTorch, forwards and backwards."""

import copy
import re
import unittest
from pathlib import Path

import tilewright
import tilewright.torch
import torch
import torch.nn.functional as F
from torch import nn


def normal(*dims):
    return torch.randn(*dims, generator=torch.Generator().manual_seed(sum(dims)))


X, Y, IMAGE = normal(5, 7), normal(7), normal(2, 4, 9, 8)
WHOLE = (X * 4).int()
ROWS = torch.tensor([[4, 0, 2], [1, 1, 3]])
HEADS = normal(2, 4, 6, 8)
MASK = normal(6, 6) > 0.5

OPERATORS = {
    "unary": lambda: [f(X.sigmoid()) for f in (
        torch.abs, torch.acos, torch.asin, torch.atan, torch.cos, torch.erf, torch.exp,
        torch.expm1, torch.log, torch.log10, torch.log1p, torch.log2, torch.neg, torch.reciprocal,
        torch.rsqrt, torch.sinh, torch.sqrt, torch.tan, torch.tanh)],
    "rounding": lambda: [f(X * 3)
                         for f in (torch.ceil, torch.floor, torch.round, torch.trunc, torch.sign)],
    "activations": lambda: [f(X) for f in (
        F.relu, F.relu6, F.gelu, F.silu, F.elu, F.leaky_relu, F.hardswish, F.softplus, F.mish,
        lambda x: F.gelu(x, approximate="tanh"))],
    "binary": lambda: [torch.add(X, Y, alpha=2), 1 - X, X / Y, X**2, 2**X, X % Y, X.fmod(Y),
                       X // 0.3, torch.atan2(X, Y), X.maximum(Y), X.clamp(-0.5, 0.2),
                       X.lerp(Y, 0.3)],
    "integers": lambda: [WHOLE // 3, WHOLE % -3, WHOLE / 2, WHOLE & 5, ~WHOLE, WHOLE >> 1,
                         WHOLE + 0.5, WHOLE.div(3, rounding_mode="trunc"), WHOLE.to(torch.uint8),
                         X.view(torch.int16)],
    "logic": lambda: [X > Y, WHOLE <= 0.5, torch.where(X > 0, X, 1), X.isnan(), (1 / WHOLE).isinf(),
                      X.logical_and(WHOLE), X.masked_fill(X < 0, -1e9), (X > 1).any(1),
                      (X > -1).all()],
    "narrow": lambda: [X.bfloat16() * 0.3, X.half() + 70000, X.bfloat16().sum(1), X.bfloat16() + Y],
    "creation": lambda: [X + torch.arange(7), X * torch.arange(1, 4.5, 0.5), X + torch.eye(5, 7),
                         X.tril(1), torch.zeros_like(X), X + torch.tensor([1.0] * 7),
                         X + torch.linspace(0, 1, 7)],
    "movement": lambda: [x + 0 for x in (
        X.T, X.reshape(-1), X[1:4:2, -3:], X[2], X[None].expand(3, -1, -1), X.flip(1),
        X.repeat(2, 1, 2), torch.cat([X, X * 2], -1), torch.stack([X, X]), *X.split(3, 1),
        F.pad(X, (1, -2, 0, 3), value=2), X.roll(2, 1), X.diagonal(1), X.unfold(1, 3, 2), X[3:1],
        F.pixel_shuffle(IMAGE, 2), F.pad(IMAGE, (1, 2, 2, 1), "reflect"),
        (X.T * 2).as_strided((3, 4), (2, 5), 1))],
    "updates": lambda: [X.slice_scatter(X[:, :3], 1, 1, 7, 2), X.select_scatter(Y, 0, -1),
                        X.index_put([ROWS[0]], Y), X.index_put([ROWS], Y, True),
                        X.index_put([X > 0], Y[0]), X.index_add(0, ROWS[1], X[:3]),
                        X.scatter(1, ROWS[:1], 9.0), X.scatter_add(1, ROWS, X),
                        X.scatter_reduce(1, ROWS, X, "amax", include_self=False),
                        X.scatter_reduce(1, ROWS, X, "mean"), X.masked_scatter(X > 0, IMAGE)],
    "indexing": lambda: [X[ROWS], X[:, ROWS - 3], IMAGE[:, ROWS % 4, :, ROWS], X.gather(1, ROWS),
                         X.index_select(1, ROWS[0]), F.embedding(ROWS, X), F.one_hot(ROWS, 5)],
    "reductions": lambda: [X.sum(), X.mean(0, True), X.prod(1), X.amax((0, 1)), *X.min(1),
                           X.argmax(), X.var(1), X.std(0), X.norm(dim=1), X.logsumexp(1),
                           X.cumsum(1), WHOLE.sum(0), torch.cdist(X, X[:2], 3), X.softmax(0),
                           X.log_softmax(-1), F.cross_entropy(X[:3], ROWS[0])],
    "ordering": lambda: [*X.sort(1), *WHOLE.sort(dim=0, descending=True, stable=True), *X.topk(3),
                         *X.topk(2, 0, largest=False)],
    "products": lambda: [X @ Y, X @ X.T, torch.addmm(X, X, Y.diag(), beta=2, alpha=3),
                         HEADS @ HEADS.mT, torch.einsum("abcd,ebcd->ae", HEADS, HEADS)],
    "resampling": lambda: [F.interpolate(IMAGE, scale_factor=2),
                           F.interpolate(IMAGE, (5, 11), mode="bilinear")],
}


class Attention(nn.Module):
    def __init__(self, key_heads, **options):
        super().__init__()
        self.project, self.key_heads, self.options = nn.Linear(8, 8), key_heads, options

    def forward(self, x):
        key = self.project(x)[:, :self.key_heads]
        return F.scaled_dot_product_attention(x, key, key.tanh(), enable_gqa=True, **self.options)


LAYERS = {
    "convolution": (lambda: nn.Conv2d(4, 6, (3, 2), (2, 1), 1, (1, 2), groups=2), IMAGE),
    "convolution in one dimension": (lambda: nn.Conv1d(4, 3, 3, 2), IMAGE[..., 0]),
    "transposed convolution": (lambda: nn.ConvTranspose2d(4, 6, 3, 2, 1, 1, groups=2), IMAGE),
    "max pool": (lambda: nn.MaxPool2d(3, 2, 1, ceil_mode=True), IMAGE),
    "dilated max pool": (lambda: nn.MaxPool2d(2, 1, dilation=2), IMAGE),
    "average pool": (lambda: nn.AvgPool2d(3, 2, 1, ceil_mode=True), IMAGE),
    "average pool without padding": (lambda: nn.AvgPool2d(3, 2, 1, count_include_pad=False), IMAGE),
    "adaptive pool": (lambda: nn.AdaptiveAvgPool2d((4, 3)), IMAGE),
    "batch norm": (lambda: nn.BatchNorm2d(4), IMAGE),
    "fixed batch norm": (lambda: nn.BatchNorm2d(4).eval(), IMAGE),
    "group norm": (lambda: nn.GroupNorm(2, 4), IMAGE),
    "layer norms": (lambda: nn.Sequential(nn.LayerNorm(8), nn.RMSNorm(8)), IMAGE),
    "embedding": (lambda: nn.Embedding(5, 7), ROWS),
    "causal attention with shared keys": (lambda: Attention(2, is_causal=True), HEADS),
    "masked attention": (lambda: Attention(4, attn_mask=MASK & (torch.arange(6) > 0)[:, None]),
                         HEADS),
    "transformer": (lambda: nn.TransformerEncoderLayer(8, 2, 16, 0, batch_first=True), HEADS[0]),
}


class TorchTest(unittest.TestCase):
    def setUp(self):
        torch.manual_seed(0)
        torch.compiler.reset()

    def assert_close(self, got, wanted):
        self.assertEqual(len(got), len(wanted))
        for number, (a, b) in enumerate(zip(got, wanted)):
            bound = 1e-2 if b.dtype in (torch.bfloat16, torch.half) else 1e-4
            torch.testing.assert_close(a, b, rtol=bound, atol=bound,
                                       msg=lambda why: f"{number}: {why}")

    def test_operators(self):
        for name, function in OPERATORS.items():
            with self.subTest(name), tilewright.profile() as profile:
                self.assert_close(torch.compile(function, backend="tilewright", fullgraph=True)(),
                                  function())
                self.assertEqual(len(profile.report.programs), 1)

    def test_layers_with_their_gradients_and_running_statistics(self):
        def step(layer, call, x):
            x = x.clone().requires_grad_(x.is_floating_point())
            y = call(x)
            (y * normal(*y.shape)).sum().backward()
            return [y, *layer.buffers(),
                    *(p.grad for p in (x, *layer.parameters()) if p.requires_grad)]

        for name, (make, x) in LAYERS.items():
            with self.subTest(name), tilewright.profile() as profile:
                torch.compiler.reset()
                eager = make()
                ours = copy.deepcopy(eager)
                compiled = torch.compile(lambda x: ours(x), backend="tilewright", fullgraph=True)
                self.assert_close(step(ours, compiled, x), step(eager, eager, x))
                self.assertEqual(len(profile.report.programs), 2)

    def test_new_sizes_and_changed_weights(self):
        layer = nn.Linear(7, 3)
        compiled = torch.compile(lambda x: layer(x).view(x.shape[0] * 3), backend="tilewright")
        for rows in (2, 3, 5, 3):
            layer.weight.data += 1
            self.assert_close([compiled(X[:rows])], [layer(X[:rows]).view(-1)])

    def test_options_and_names_reach_the_report(self):
        model = nn.Sequential(nn.Sequential(nn.Linear(7, 64)), nn.Tanh())
        with torch.no_grad(), tilewright.profile() as profile:
            torch.compile(model, backend="tilewright", options={"xla_tensix_grid": "2x2"})(X)
        self.assertEqual(profile.report.device, "wormhole 2x2")
        self.assertIn("0/0", [kernel["layer"] for kernel in profile.report.kernels])

    def test_an_estimate_needs_no_weights(self):
        with torch.device("meta"):
            model = nn.Sequential(nn.Linear(32768, 32768), nn.ReLU()).bfloat16()
            exported = torch.export.export(model, (torch.empty(32, 32768, dtype=torch.bfloat16),))
        report = tilewright.torch.estimate(exported)
        self.assertGreater(report.dram_bytes, 2 * 32768**2)
        self.assertEqual([kernel["layer"] for kernel in report.kernels], ["0"])

    def test_every_missing_operator_is_named_with_its_line(self):
        with self.assertRaisesRegex(Exception, r"aten._fft_r2c.*torch_test.py:\d+.*aten.kthvalue"):
            torch.compile(lambda x: (torch.fft.rfft(x), x.kthvalue(2)), backend="tilewright")(X)

    def test_the_manual(self):
        for code in re.findall(r"```python\n(.*?)```", Path("docs/pytorch.md").read_text(),
                               re.DOTALL):
            exec(code, globals())


if __name__ == "__main__":
    unittest.main()
