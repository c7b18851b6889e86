/* Runs a model that maps float32[batch, 10] to float32[batch, 1], from C.
 * `./dev fixtures mlp` compiles one. */

#include <aoti/c/model.h>
#include <stdio.h>

static AotiError* PrintScore(AotiModel* model) {
  float features[10];
  for (int i = 0; i < 10; ++i) features[i] = 0.5F;
  int64_t sizes[] = {1, 10};
  int64_t strides[] = {10, 1};
  const DLManagedTensorVersioned input = {
      .version = {DLPACK_MAJOR_VERSION, DLPACK_MINOR_VERSION},
      .dl_tensor = {.data = features,
                    .device = {kDLCPU, 0},
                    .ndim = 2,
                    .dtype = {kDLFloat, 32, 1},
                    .shape = sizes,
                    .strides = strides},
  };
  const DLManagedTensorVersioned* inputs[] = {&input};

  DLManagedTensorVersioned* output = NULL;
  AotiError* error = aoti_model_run(model, NULL, inputs, 1, &output, 1);
  if (error != NULL) return error;

  const void* first = (const char*)output->dl_tensor.data + output->dl_tensor.byte_offset;
  printf("score: %g\n", *(const float*)first);
  output->deleter(output);
  return NULL;
}

int main(int argc, char** argv) {
  if (argc != 2) {
    fputs("usage: run_model_c MODEL.pt2\n", stderr);
    return 2;
  }
  AotiModel* model = NULL;
  AotiError* error = aoti_model_load(argv[1], NULL, &model);
  if (error == NULL) error = PrintScore(model);
  aoti_model_release(model);
  if (error == NULL) return 0;

  fputs(aoti_error_message(error), stderr);
  fputc('\n', stderr);
  aoti_error_release(error);
  return 1;
}
