#!/usr/bin/env python3
"""Trains five small models of different kinds, for benchmarks/precision.py.

    "$XLA_ENV/bin/python" benchmarks/models/train.py FOLDER

Each gets a folder with its module, sets of inputs that training did not see, and XLA's result for
each set. The images and the waves are drawn here, and the text is Python's own help.
"""

# JAX and Flax live in an environment of their own, so mypy cannot see their types.
# mypy: allow-subclassing-any, allow-untyped-decorators

import argparse
from collections.abc import Callable
from pathlib import Path
from pydoc_data.topics import topics
from typing import Any, NamedTuple

import flax.linen as nn
import jax
import jax.numpy as jnp
import numpy as np
import optax

Array = Any
Batch = tuple[Array, Array]  # Inputs, and the answers to them.
SETS = 16
SIDE, CLASSES, LETTERS = 16, 32, 128
TEXT = np.frombuffer(" ".join(" ".join(topics.values()).split()).encode("ascii", "ignore"), "u1")


def glyphs(random: np.random.Generator, count: int) -> Batch:
    """Each class is three strokes, drawn with an unsteady hand."""
    shapes = np.random.default_rng(0).uniform(2, SIDE - 3, (CLASSES, 3, 2, 2))
    labels = random.integers(CLASSES, size=count)
    ends = shapes[labels] + random.normal(0, 0.8, (count, 3, 2, 2))
    ends += random.normal(0, 0.8, (count, 1, 1, 2))
    along = np.linspace(0, 1, 12)[:, None]
    dots = (ends[:, :, :1] * along + ends[:, :, 1:] * (1 - along)).reshape(count, -1, 2, 1)
    ink = np.exp(-(dots - np.arange(SIDE)) ** 2)
    images = (ink[:, :, 0, :, None] * ink[:, :, 1, None, :]).max(1)
    return images[..., None].astype("f4"), labels


def noisy(random: np.random.Generator, clean: Array) -> Array:
    return clean + random.normal(0, 0.2, clean.shape).astype("f4")


def to_classify(random: np.random.Generator, count: int) -> Batch:
    images, labels = glyphs(random, count)
    return noisy(random, images), labels


def to_denoise(random: np.random.Generator, count: int) -> Batch:
    images = glyphs(random, count)[0].reshape(count, -1)
    return noisy(random, images), images


def to_continue(random: np.random.Generator, count: int) -> Batch:
    passages = TEXT[random.integers(len(TEXT) - 65, size=(count, 1)) + np.arange(65)].astype("i4")
    return passages[:, :-1], passages[:, 1:]


def to_forecast(random: np.random.Generator, count: int) -> Batch:
    """Sums of two waves, in 17 stretches of 32 points. The last stretch is the answer."""
    drawn = random.uniform((0.02, 0), (0.2, 2 * np.pi), (count, 2, 1, 2))
    rate, phase = drawn[..., 0], drawn[..., 1]
    waves = np.sin(rate * np.arange(17 * 32) + phase).sum(1).reshape(count, 17, 32).astype("f4")
    return noisy(random, waves[:, :-1]), waves[:, -1]


class Perceptron(nn.Module):
    @nn.compact
    def __call__(self, x: Array) -> Array:
        x = x.reshape(len(x), -1)
        for width in (1024, 1024, 1024, 512):
            x = nn.relu(nn.Dense(width)(x))
        return nn.Dense(CLASSES)(x)


class ResidualNetwork(nn.Module):
    @nn.compact
    def __call__(self, x: Array) -> Array:
        for width in (32, 64, 128):
            x = nn.relu(nn.Conv(width, (3, 3), 1 if width == 32 else 2)(x))
            x = nn.relu(x + nn.Conv(width, (3, 3))(nn.relu(nn.Conv(width, (3, 3))(x))))
        return nn.Dense(CLASSES)(x.reshape(len(x), -1))


class LanguageModel(nn.Module):
    @nn.compact
    def __call__(self, tokens: Array) -> Array:
        width = 256
        embed = nn.Embed(LETTERS, width)
        x = embed(tokens) + self.param("places", nn.initializers.normal(0.05), (64, width))
        mask = nn.make_causal_mask(tokens, dtype=bool)
        for _ in range(3):
            x += nn.MultiHeadDotProductAttention(4)(nn.LayerNorm()(x), mask=mask)
            hidden = nn.gelu(nn.Dense(4 * width)(nn.LayerNorm()(x)))
            x += nn.Dense(width)(hidden)
        return embed.attend(nn.LayerNorm()(x))


class Forecaster(nn.Module):
    @nn.compact
    def __call__(self, x: Array) -> Array:
        width = 256
        for _ in range(2):
            state = jnp.zeros((len(x), width), x.dtype)
            x = nn.RNN(nn.OptimizedLSTMCell(width))(x, initial_carry=(state, state))
        return nn.Dense(32)(x[:, -1])


class Autoencoder(nn.Module):
    @nn.compact
    def __call__(self, x: Array) -> Array:
        for width in (1024, 512, 64, 512, 1024):
            x = nn.gelu(nn.Dense(width)(x))
        return nn.Dense(SIDE * SIDE)(x)


class Task(NamedTuple):
    model: nn.Module
    draw: Callable[[np.random.Generator, int], Batch]
    training_batch: int
    steps: int
    batch: int
    dtype: Any


TASKS = {
    "perceptron": Task(Perceptron(), to_classify, 64, 500, 32, jnp.bfloat16),
    "residual_network": Task(ResidualNetwork(), to_classify, 32, 400, 32, jnp.bfloat16),
    "language_model": Task(LanguageModel(), to_continue, 8, 500, 4, jnp.bfloat16),
    "forecaster": Task(Forecaster(), to_forecast, 32, 500, 32, jnp.bfloat16),
    "autoencoder_f32": Task(Autoencoder(), to_denoise, 64, 800, 64, jnp.float32),
}


def train(task: Task, random: np.random.Generator) -> tuple[Any, list[float]]:
    """The weights, and the loss at each step."""
    def loss_of(weights: Any, x: Array, answers: Array) -> Array:
        y = task.model.apply(weights, x)
        if jnp.issubdtype(answers.dtype, jnp.floating):
            return optax.squared_error(y, answers).mean()
        return optax.softmax_cross_entropy_with_integer_labels(y, answers).mean()

    optimizer = optax.adamw(optax.warmup_cosine_decay_schedule(0, 2e-3, 50, task.steps))

    @jax.jit
    def step(weights: Any, state: Any, batch: Batch) -> tuple[Any, Any, Array]:
        loss, gradients = jax.value_and_grad(loss_of)(weights, *batch)
        updates, state = optimizer.update(gradients, state, weights)
        return optax.apply_updates(weights, updates), state, loss

    weights = task.model.init(jax.random.key(0), task.draw(random, 1)[0])
    state, losses = optimizer.init(weights), []
    for _ in range(task.steps):
        weights, state, loss = step(weights, state, task.draw(random, task.training_batch))
        losses.append(float(loss))
    return weights, losses


def write(task: Task, weights: Any, random: np.random.Generator, folder: Path) -> None:
    def retyped(tree: Any, dtype: Any) -> Any:
        return jax.tree.map(lambda a: a.astype(dtype) if a.dtype != np.int32 else a, tree)

    folder.mkdir(parents=True, exist_ok=True)
    apply = jax.jit(task.model.apply)
    for number in range(SETS):
        arguments = retyped((weights, task.draw(random, task.batch)[0]), task.dtype)
        np.savez(folder / f"inputs{number}.npz", *jax.tree.leaves(retyped(arguments, np.float32)))
        np.save(folder / f"result{number}.npy", np.asarray(apply(*arguments), np.float32))
    (folder / "module.mlir").write_text(apply.lower(*arguments).as_text(debug_info=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    for name, task in TASKS.items():
        random = np.random.default_rng(1)
        weights, losses = train(task, random)
        print(f"{name}: the loss fell from {losses[0]:.3g} to {np.mean(losses[-20:]):.3g}",
              flush=True)
        write(task, weights, random, folder / name)


if __name__ == "__main__":
    main()
