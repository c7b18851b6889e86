"""The order of the top-level folders. Bazel's visibility keeps each from using one above it."""

_LAYERS = [
    "base",
    "schemas",
    "formats",
    "aoti_shim",
    "proxy_executor",
    "abi_check",
    "aoti_runner",
    "triton_backend",
]

# These are no part of the product, and may use any of it.
_OUTSIDE = ["benchmarks", "examples", "tests", "tools"]

def layer_visibility():
    """Who may use a library of the current package. 

    Returns:
      A list for `visibility`. Outside the layers it is None, which leaves Bazel's default.
    """
    layer = native.package_name().split("/")[0]
    if layer not in _LAYERS:
        return None
    users = _LAYERS[_LAYERS.index(layer):] + _OUTSIDE
    return ["//:__pkg__"] + ["//{}:__subpackages__".format(user) for user in users]
