#!/usr/bin/env python3
"""Tries torchvision's and Hugging Face's models, built from their configurations.

    torch_models.py speed FOLDER...   their simulated times beside those of the JAX modules there
    torch_models.py values            their results beside eager PyTorch's, at a small batch

It needs our package, torchvision and transformers.
"""

import argparse
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

import tilewright
import tilewright.torch
import torch
import torchvision
import transformers

LEAST_SHARE = 0.8  # Of the JAX version's speed.
LARGEST_ERROR = 1e-3  # Relative, in f32.


def bert_large(layers: int = 24) -> Any:
    return transformers.BertForQuestionAnswering(transformers.BertConfig(
        hidden_size=1024, num_hidden_layers=layers, num_attention_heads=16, intermediate_size=4096))


def llama_1b(layers: int = 16, words: int = 128256) -> Any:
    return transformers.LlamaForCausalLM(transformers.LlamaConfig(
        vocab_size=words, hidden_size=2048, intermediate_size=8192, num_hidden_layers=layers,
        num_attention_heads=32, num_key_value_heads=8, tie_word_embeddings=False))


def vit() -> Any:
    model = torchvision.models.vit_b_16()
    torch.nn.init.normal_(model.heads.head.weight)  # It starts as zeros, which would prove nothing.
    return model


def answer(model: Any, tokens: torch.Tensor) -> Any:
    output = model(tokens)
    return output.start_logits, output.end_logits


def prefill(model: Any, tokens: torch.Tensor) -> Any:
    output = model(tokens, use_cache=True, logits_to_keep=1)
    return output.logits, [(layer.keys, layer.values) for layer in output.past_key_values.layers]


class Case(NamedTuple):
    make: Callable[[], Any]
    input_dims: tuple[int, ...]
    make_small: Callable[[], Any]
    small_dims: tuple[int, ...]
    call: Callable[[Any, torch.Tensor], Any] = lambda model, x: model(x)


RESNET18, RESNET50 = torchvision.models.resnet18, torchvision.models.resnet50
# By the name of the JAX version.
CASES = {
    "resnet18": Case(RESNET18, (16, 3, 224, 224), RESNET18, (1, 3, 224, 224)),
    "resnet50": Case(RESNET50, (16, 3, 224, 224), RESNET50, (1, 3, 224, 224)),
    "vit_base": Case(vit, (8, 3, 224, 224), vit, (1, 3, 224, 224)),
    "bert_large": Case(bert_large, (8, 384), lambda: bert_large(4), (1, 64), answer),
    "llama_1b_prefill": Case(llama_1b, (1, 1024), lambda: llama_1b(2, 8192), (1, 64), prefill),
}


class Called(torch.nn.Module):  # type: ignore[misc]
    def __init__(self, model: Any, case: Case) -> None:
        super().__init__()
        self.model, self.case = model, case

    def forward(self, x: torch.Tensor) -> Any:
        return self.case.call(self.model, x)


def input_of(dims: tuple[int, ...], dtype: torch.dtype) -> torch.Tensor:
    return torch.randint(1000, dims) if len(dims) == 2 else torch.randn(dims, dtype=dtype)


def export(case: Case) -> Any:
    with torch.device("meta"), torch.no_grad():
        model = Called(case.make(), case).eval()
        for weight in model.parameters():  # Buffers, such as rotary frequencies, stay f32.
            weight.data = weight.data.bfloat16()
        return torch.export.export(model, (input_of(case.input_dims, torch.bfloat16),))


def compare_speed(name: str, case: Case, folders: list[Path]) -> bool:
    twins = [file for folder in folders for file in folder.glob(f"{name}.hlo")]
    if not twins:
        print(f"{name}: no folder has {name}.hlo")
        return False
    ours = tilewright.torch.estimate(export(case),
                                     compiler_options="--xla_tensix_host_fallback=false")
    jax = tilewright.compile(twins[0]).estimate()
    share = jax.device_seconds / ours.device_seconds
    print(f"{name:17} {ours.device_seconds * 1e3:7.2f} ms simulated, and"
          f" {jax.device_seconds * 1e3:7.2f} from JAX: {share:.2f} of its speed", flush=True)
    return share >= LEAST_SHARE


def compare_values(name: str, case: Case) -> bool:
    torch.manual_seed(0)
    torch.compiler.reset()
    model, x = Called(case.make_small(), case).eval(), input_of(case.small_dims, torch.float32)
    with torch.no_grad():
        got, wanted = (torch.utils._pytree.tree_leaves(each(x)) for each in (
            torch.compile(model, backend="tilewright", fullgraph=True), model))
    error = max(float((a - b).norm() / b.norm()) for a, b in zip(got, wanted, strict=True))
    print(f"{name:17} relative error {error:.1e}", flush=True)
    return error <= LARGEST_ERROR


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__,
                                     formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["speed", "values"])
    parser.add_argument("folders", nargs="*", type=Path)
    options = parser.parse_args()
    passed = [compare_speed(name, case, options.folders) if options.what == "speed"
              else compare_values(name, case) for name, case in CASES.items()]
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
