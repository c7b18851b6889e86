/** @file
 * Moves tensors to and from a GPU, for a program that does not itself use CUDA.
 *
 * A `stream` is a cudaStream_t of the GPU in question, where NULL is the default stream. Naming a
 * CUDA device loads the CUDA back end, and a `device_id` of -1 names the thread's current one. */
#ifndef AOTI_C_TRANSFER_H_
#define AOTI_C_TRANSFER_H_

#include <aoti/c/error.h>
#include <dlpack/dlpack.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Makes a copy of `source` on `device`, with its axes in the same order in memory. It comes after
 * the work that is on `stream`, and is complete on return. Between two GPUs, the stream is the
 * source's. The caller owns `*copy`, and frees it with its deleter. Like an output of a run, it
 * may be freed while work on `stream` still uses it, but not work on any other.
 *
 * @param source It is borrowed for the call.
 * @param device The CPU or a GPU.
 * @param stream A cudaStream_t, or NULL for the default stream.
 * @param copy Receives the copy. */
AOTI_API AotiError* aoti_tensor_copy(const DLManagedTensorVersioned* source, DLDevice device,
                                     void* stream, DLManagedTensorVersioned** copy);

/** Waits for the work that is on a stream, and reports any kernel that has failed. It does nothing
 * for the CPU.
 *
 * @param device The CPU or a GPU.
 * @param stream A cudaStream_t, or NULL for the default stream. */
AOTI_API AotiError* aoti_synchronize(DLDevice device, void* stream);

/** Does what aoti_synchronize does, for all of a device's streams.
 *
 * @param device The CPU or a GPU. */
AOTI_API AotiError* aoti_synchronize_device(DLDevice device);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* AOTI_C_TRANSFER_H_ */
