workspace(name = "aoti_runner")

load("//third_party/conda:repository.bzl", "conda_repository")
load("//third_party/cuda:repository.bzl", "cuda_repository")
load("//third_party/python:repository.bzl", "python_repository")
load("//tools/bazel:fixtures.bzl", "fixtures_repository")

# Bazel downloads nothing: the compiler and every library come from the environment that ./dev
# creates, and the rule sets that Bazel itself loads are local.
conda_repository(name = "conda")

cuda_repository(name = "cuda")

python_repository(name = "python")

local_repository(
    name = "rules_cc",
    path = "third_party/offline/rules_cc",
)

local_repository(
    name = "bazel_skylib",
    path = "third_party/offline/bazel_skylib",
)

local_repository(
    name = "rules_python",
    path = "third_party/offline/rules_python",
)

fixtures_repository(name = "fixtures")

register_toolchains("@conda//:toolchain")
