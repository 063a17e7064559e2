"""Trains a small transformer in PyTorch, in single precision, to sort sequences of symbols."""

import torch
from torch import nn

SYMBOLS = 64
LENGTH = 32
WIDTH = 128
BATCH = 32
STEPS = 25

torch.manual_seed(1)
embedding = nn.Embedding(SYMBOLS, WIDTH)
positions = nn.Parameter(torch.randn(LENGTH, WIDTH))
layer = nn.TransformerEncoderLayer(WIDTH, 4, 4 * WIDTH, dropout=0.0, activation="gelu", batch_first=True)
model = nn.Sequential(nn.TransformerEncoder(layer, num_layers=2), nn.Linear(WIDTH, SYMBOLS))
optimiser = torch.optim.AdamW([positions, *embedding.parameters(), *model.parameters()], lr=1e-3)


def train_on_a_batch() -> float:
    symbols = torch.randint(SYMBOLS, (BATCH, LENGTH))
    scores = model(embedding(symbols) + positions)
    loss = nn.functional.cross_entropy(scores.flatten(0, 1), symbols.sort().values.flatten())
    optimiser.zero_grad()
    loss.backward()
    optimiser.step()
    return float(loss)


losses = [train_on_a_batch() for _ in range(STEPS)]
print(f"result {losses[-1]:.8g}")
