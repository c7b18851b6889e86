// Stands in for a PyTorch that the host program has loaded. No model may reach it.

#include <cstdlib>

#define DECOY(name) \
  extern "C" [[gnu::visibility("default")]] void aoti_torch_##name() { std::abort(); }

DECOY(cpu_addmm_out)
DECOY(create_tensor_from_blob)
DECOY(create_tensor_from_blob_v2)
DECOY(delete_tensor_object)
DECOY(device_type_cpu)
DECOY(dtype_float32)
DECOY(empty_strided)
DECOY(get_data_ptr)
DECOY(get_sizes)
