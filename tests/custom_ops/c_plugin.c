/* matrix::scale in plain C. */
#include <aoti/c/plugin.h>

static int32_t Scale(void* state, AotiOpContext* context, const AotiValue* arguments,
                     size_t num_arguments) {
  (void)state;
  (void)num_arguments;
  const AotiHost* host = context->host;
  const DLTensor* x = &arguments[0].as.tensor->dl_tensor;
  if (x->ndim != 2) return host->fail(context, "x must be a matrix");

  AotiValue result = {.kind = AOTI_VALUE_TENSOR};
  if (host->allocate(context, AOTI_DTYPE_FLOAT32, 2, x->shape, NULL, &result.as.tensor) != 0) {
    return 1;
  }
  const float* from = (const float*)((const char*)x->data + x->byte_offset);
  float* to = result.as.tensor->dl_tensor.data;
  for (int64_t i = 0; i < x->shape[0]; ++i) {
    for (int64_t j = 0; j < x->shape[1]; ++j) {
      *to++ = from[i * x->strides[0] + j * x->strides[1]] * (float)arguments[1].as.real;
    }
  }
  return host->set_result(context, 0, &result);
}

static int32_t DefineOps(const AotiHost* host, AotiRegistry* registry) {
  const AotiOpDefinition scale = {.struct_size = sizeof(scale),
                                  .name = "matrix::scale",
                                  .signature = "(Tensor, float) -> Tensor",
                                  .function = Scale};
  return host->define(registry, &scale);
}

const AotiPlugin* aoti_plugin_v1(void) {
  static const AotiPlugin kPlugin = {sizeof(kPlugin), AOTI_PLUGIN_ABI_MINOR, 0, "c", DefineOps};
  return &kPlugin;
}
