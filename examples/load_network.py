"""Load a network that matrixgame saved into PyTorch.

As a script, it takes a file and prints the outputs and values for the JSON rows of features on standard input.
"""

import json
import sys
from itertools import pairwise

import torch
from safetensors import safe_open


class Layer(torch.nn.Module):
    """A layer before its ReLU."""

    def __init__(self, inputs: int, outputs: int, layer_norm: bool) -> None:
        super().__init__()
        self.linear = torch.nn.Linear(inputs, outputs)
        self.norm = torch.nn.LayerNorm(outputs) if layer_norm else torch.nn.Identity()

    def forward(self, x: torch.Tensor) -> torch.Tensor:
        result: torch.Tensor = self.norm(self.linear(x))
        return result


class Network(torch.nn.Module):
    """The arguments are the fields of nn.Config."""

    def __init__(
        self, inputs: int, hidden: list[int] | None, blocks: int, layer_norm: bool, outputs: int, value: bool
    ) -> None:
        super().__init__()
        widths = [inputs, *(hidden or [])]
        self.plain = len(widths) - 1
        widths += widths[-1:] * 2 * blocks
        self.layers = torch.nn.ModuleList(Layer(a, b, layer_norm) for a, b in pairwise(widths))
        self.policy = torch.nn.Linear(widths[-1], outputs)
        self.value = torch.nn.Linear(widths[-1], 1) if value else None

    def forward(self, x: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor | None]:
        for k in range(self.plain):
            x = self.layers[k](x).relu()
        for k in range(self.plain, len(self.layers), 2):
            x = (x + self.layers[k + 1](self.layers[k](x).relu())).relu()
        return self.policy(x), None if self.value is None else self.value(x).squeeze(-1)


def load(path: str, snapshot: int = -1) -> Network:
    """Return the network in a file, or one snapshot of a stack."""
    with safe_open(path, "pt") as file:
        metadata, names = file.metadata(), file.keys()
        state = {name: file.get_tensor(name) for name in names if not name.startswith("optimiser.")}
    if "matrixgame.snapshots" in metadata:
        state = {name: stack[snapshot] for name, stack in state.items()}
    network = Network(**json.loads(metadata["matrixgame.config"]))
    network.load_state_dict(state)
    return network


if __name__ == "__main__":
    heads = load(sys.argv[1])(torch.tensor(json.load(sys.stdin), dtype=torch.float32))
    print(json.dumps([head.flatten().tolist() for head in heads if head is not None]))
