/* matrix::scale for contiguous matrices, through the released host table. */
#include <aoti/c/plugin.h>

#include "resize.h"

typedef struct Scaling {
  const float* from;
  float* to;
  float factor;
} Scaling;

static void ScaleRange(void* data, int64_t first, int64_t last) {
  const Scaling* scaling = data;
  for (int64_t i = first; i < last; ++i) scaling->to[i] = scaling->from[i] * scaling->factor;
}

static int32_t Scale(void* state, AotiOpContext* context, const AotiValue* arguments,
                     size_t num_arguments) {
  const AotiHost* host = context->host;
  if (state != NULL || num_arguments != 2) return host->fail(context, "wrong state or arguments");
  const DLTensor* x = &arguments[0].as.tensor->dl_tensor;
  AotiValue y = {.kind = AOTI_VALUE_TENSOR};
  if (host->allocate(context, AOTI_DTYPE_FLOAT32, 2, x->shape, NULL, &y.as.tensor) != 0) return 1;
  Scaling scaling = {(const float*)((const char*)x->data + x->byte_offset),
                     y.as.tensor->dl_tensor.data, (float)arguments[1].as.real};
  host->parallel_for(context, 0, x->shape[0] * x->shape[1], 1, ScaleRange, &scaling);
  return host->set_result(context, 0, &y);
}

static int32_t DefineOps(const AotiHost* host, AotiRegistry* registry) {
  if (host->struct_size < sizeof(*host)) return host->fail_to_define(registry, "the host shrank");
  const AotiOpDefinition scale = {.struct_size = sizeof(scale),
                                  .name = "matrix::scale",
                                  .signature = "(Tensor, float) -> Tensor",
                                  .function = Scale};
  Room room;
  return host->define(registry,
                      Resize("AotiOpDefinition", &scale, offsetof(AotiOpDefinition, state), &room));
}

const AotiPlugin* aoti_plugin_v1(void) {
  static const AotiPlugin kPlugin = {sizeof(kPlugin), AOTI_PLUGIN_ABI_MINOR, 0, "old", DefineOps};
  static Room room;
  return Resize("AotiPlugin", &kPlugin, offsetof(AotiPlugin, define_ops), &room);
}
