"""Transformer blocks in JAX, with their gradient. The argument is the number of blocks."""

import sys

import jax
import jax.numpy as jnp
import numpy as np

WIDTH, HEADS, LENGTH = 32, 4, 16


def normalised(x):
    centred = x - x.mean(-1, keepdims=True)
    return centred * jax.lax.rsqrt((centred**2).mean(-1, keepdims=True) + 1e-5)


def block(x, weights):
    q, k, v = (
        (normalised(x) @ w).reshape(LENGTH, HEADS, -1).transpose(1, 0, 2) for w in weights[:3]
    )
    scores = jnp.where(jnp.tri(LENGTH, dtype=bool), q @ k.transpose(0, 2, 1) / 8.0, -1e9)
    x += (jax.nn.softmax(scores) @ v).transpose(1, 0, 2).reshape(LENGTH, WIDTH) @ weights[3]
    return x + jax.nn.gelu(normalised(x) @ weights[4]) @ weights[5]


def loss(layers, x):
    for weights in layers:
        x = block(x, weights)
    return (x**2).mean()


model = [[np.ones((WIDTH, WIDTH), "f4")] * 6] * int(sys.argv[1])
jax.jit(jax.grad(loss))(model, np.ones((LENGTH, WIDTH), "f4"))
