"""Writes model.pt2. This is the one step that needs PyTorch."""

import aoti_runner
import torch

model = torch.nn.Sequential(torch.nn.Linear(10, 16), torch.nn.ReLU(), torch.nn.Linear(16, 1))
batch = torch.export.Dim("batch", min=1, max=1024)
aoti_runner.export(model, torch.randn(8, 10), "model.pt2", dynamic_shapes=[{0: batch}])
