"""Networks on PyTorch: eager with its fused Adam, and on a GPU also as a CUDA graph that is replayed."""

from itertools import pairwise

import torch

from network_case import BETA1, BETA2, CLIP, EPSILON, RATE, Case, Runner


def runners(case: Case, device: str) -> dict[str, Runner]:
    """Return the ways worth trying."""
    torch.set_float32_matmul_precision("highest")
    torch.set_num_threads(1)
    if case.samples:
        graph = {"graph": Trainer(case, device).replay} if device == "cuda" else {}
        return {"eager": Trainer(case, device).run, **graph}
    network, features = _network(case, device), torch.from_numpy(case.data()[0])

    def evaluate(times: int) -> None:
        with torch.inference_mode():
            for _ in range(times):
                network(features.to(device)).cpu()

    return {"eager": evaluate}


def _network(case: Case, device: str) -> torch.nn.Module:
    parts = [part for a, b in pairwise(case.widths) for part in (torch.nn.Linear(a, b), torch.nn.ReLU(inplace=True))]
    return torch.nn.Sequential(*parts[:-1]).to(device)


class Trainer:
    """A network, its optimiser and its samples, all on one device."""

    def __init__(self, case: Case, device: str) -> None:
        self.case, self.device, self.network = case, device, _network(case, device)
        self.data = [torch.from_numpy(field).to(device) for field in case.data()]
        self.parameters = list(self.network.parameters())
        self.moments = [[torch.zeros_like(p) for p in self.parameters] for _ in range(2)]
        self.steps = torch.zeros((), device=device)
        self.loss = torch.zeros(())
        self.graph: torch.cuda.CUDAGraph | None = None

    def step(self) -> None:
        """Queue one step."""
        data = self.data
        if self.case.samples > self.case.rows:
            rows = torch.randint(self.case.samples, (self.case.rows,), device=self.device)
            data = [field.index_select(0, rows) for field in data]
        features, targets, legal, weights = data
        loss = (legal * (self.network(features) - targets).square()).sum(1) @ weights / weights.sum()
        gradients = list(torch.autograd.grad(loss, self.parameters))
        excess = (torch.nn.utils.get_total_norm(gradients) / CLIP).clamp_(min=1)
        self.steps += 1
        # This is the kernel of Adam(fused=True), which here also clips. torch.optim would add to each eager step, and
        # imports the compiler, which takes longer than the whole comparison.
        first, second = self.moments
        with torch.no_grad():
            torch._fused_adam_(
                self.parameters, gradients, first, second, [], [self.steps] * len(gradients),
                lr=RATE, beta1=BETA1, beta2=BETA2, weight_decay=0, eps=EPSILON, amsgrad=False, maximize=False,
                grad_scale=excess,
            )  # fmt: skip
        self.loss = loss.detach()

    def run(self, times: int) -> float:
        """Take steps one operation at a time."""
        for _ in range(times):
            self.step()
        return float(self.loss)

    def replay(self, times: int) -> float:
        """Take steps as a graph, which the first call captures."""
        if self.graph is None:
            stream = torch.cuda.Stream()
            stream.wait_stream(torch.cuda.current_stream())
            self.graph = torch.cuda.CUDAGraph()
            with torch.cuda.stream(stream):
                self.run(3)  # cuBLAS sets itself up on first use, which capture forbids.
                self.graph.capture_begin()
                self.step()
                self.graph.capture_end()
        for _ in range(times):
            self.graph.replay()
        return float(self.loss)
