/* client MODEL PLUGIN: maps a float32[4, 4] on standard input to one on standard output. */
#include <aoti/c/ops.h>
#include <stdio.h>

#include "resize.h"

static void ExitOnError(AotiError* error) {
  if (error == NULL) return;
  fprintf(stderr, "%s\n", aoti_error_message(error));
  aoti_error_release(error);
  exit(1);
}

int main(int argc, char** argv) {
  float x[16];
  if (argc != 3 || fread(x, sizeof(x), 1, stdin) != 1) return 2;
  if (aoti_version_major() != AOTI_VERSION_MAJOR) return 3;

  AotiOps* ops = NULL;
  ExitOnError(aoti_ops_create(&ops));
  ExitOnError(aoti_ops_load_library(ops, argv[2]));
  Room room;
  const AotiLoadOptions load = {.struct_size = sizeof(load), .num_threads = 1, .ops = ops};
  AotiModel* model = NULL;
  ExitOnError(aoti_model_load(
      argv[1], Resize("AotiLoadOptions", &load, offsetof(AotiLoadOptions, nodes_path), &room),
      &model));
  aoti_ops_release(ops);

  const AotiInputInfo* info = aoti_model_signature(model)->inputs[0];
  int64_t shape[] = {info->dims[0].example, info->dims[1].example};
  int64_t strides[] = {info->dims[0].stride, info->dims[1].stride};
  const DLManagedTensorVersioned input = {
      .version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
      .dl_tensor = {x, {kDLCPU, 0}, info->rank, {kDLFloat, 32, 1}, shape, strides, 0}};
  const DLManagedTensorVersioned* inputs[] = {&input};
  const AotiRunOptions run = {.struct_size = sizeof(run)};
  DLManagedTensorVersioned* y = NULL;
  ExitOnError(
      aoti_model_run(model, Resize("AotiRunOptions", &run, offsetof(AotiRunOptions, stream), &room),
                     inputs, 1, &y, 1));
  aoti_model_release(model);

  fwrite((const char*)y->dl_tensor.data + y->dl_tensor.byte_offset, sizeof(x), 1, stdout);
  y->deleter(y);
  return 0;
}
