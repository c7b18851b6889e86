"""Interpolation of images of a realistic size."""

import torch

from tests.operators.samples import make, samples

aten = torch.ops.aten


@samples(
    "aten::_upsample_bilinear2d_aa",
    "aten::_upsample_bicubic2d_aa",
    "aten::_upsample_lanczos2d_aa",
    dtypes=(torch.float32, torch.float64, torch.uint8),
)
def antialiased(dtype: torch.dtype) -> None:
    image = make(dtype, 2, 3, 97, 120, low=0, high=256)
    for x in (image, image.contiguous(memory_format=torch.channels_last)):
        for size in ([32, 45], [130, 120], [97, 120]):
            aten._upsample_bilinear2d_aa(x, size, False)
            aten._upsample_bicubic2d_aa(x, size, False)
            aten._upsample_lanczos2d_aa(x, size, False)
