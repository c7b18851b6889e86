/** @file
 * Lists, reads and replaces a model's weights by their PyTorch names. Any thread
 * may call these while others run the model. docs/weights.md says which names a
 * compiled model keeps. For a model from aoti_package_model, they concern the weights of the whole
 * package. */
#ifndef AOTI_C_WEIGHTS_H_
#define AOTI_C_WEIGHTS_H_

#include <aoti/c/error.h>
#include <aoti/c/model.h>
#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A parameter, buffer or constant of a model. No update changes any of this. */
typedef struct AotiWeightInfo {
  size_t struct_size;
  /** As in the module's state_dict: "encoder.0.weight". */
  const char* name;
  /** An AotiDType. */
  int32_t dtype;
  /** The length of `sizes`. */
  int32_t rank;
  const int64_t* sizes;
  /** 1 if runs may write to it, so that each session has a copy of its own. Since ABI 1.4. */
  int32_t is_state;
  /** Always 0. */
  uint32_t reserved;
} AotiWeightInfo;

/** Bits of the `flags` of aoti_model_update_weights. */
enum {
  /** Skip a name that the model does not have, instead of refusing the update. A
   * state_dict usually holds some that the compiler dropped. One that may have been compiled in, or
   * tied to a weight that is left out, is still refused. */
  AOTI_UPDATE_IGNORE_UNKNOWN = 1,
  /** Use the memory of each tensor, and make no copy of it, packed or not. It needs the device and
   * the strides that the model was compiled with. State is copied all the same.
   *
   * If the call succeeds, the library owns each tensor, and calls its deleter, if it has one, from
   * any thread once nothing reads it: at the latest when the model is closed. Until then its
   * elements must not change during a run. Since ABI 1.4. */
  AOTI_UPDATE_LEND = 2
};

/** One of the model's weights, counting from 0. Returns NULL after the last, and for NULL. It
 * lives as long as the model.
 *
 * @param model The model.
 * @param index Counts from 0. */
AOTI_API const AotiWeightInfo* aoti_model_weight(const AotiModel* model, size_t index);

/** 1 if that weight has a value. 0 if the package came without it and nobody has given it yet, or
 * if there is no such weight.
 *
 * @param model The model.
 * @param index Counts from 0. */
AOTI_API int32_t aoti_model_weight_has_value(const AotiModel* model, size_t index);

/** Fills `values` with a contiguous copy, on the CPU, of each named weight, which the caller frees
 * with its deleter. All are from one moment between updates and, if the model writes to its
 * buffers, between runs. State is that of the runs outside any session.
 *
 * @param model The model.
 * @param names As AotiWeightInfo gives them.
 * @param count The length of `names`, and of `values`.
 * @param values An array that receives the copies. */
AOTI_API AotiError* aoti_model_read_weights(AotiModel* model, const char* const* names,
                                            size_t count, DLManagedTensorVersioned** values);

/** Replaces the named weights with copies of `values`, and keeps the others. Each must have the
 * weight's dtype and sizes, and may have any strides.
 *
 * Each run sees all of the update or none of it, and one that starts after this returns sees all.
 * Runs do not wait for it, nor it for them, so a custom op may call it. Updates take turns. After
 * an error nothing has changed; the message lists every entry that is wrong.
 *
 * A value for state goes to the runs outside any session, and is what sessions start from when they
 * are made or reset. Sessions that exist keep their state.
 *
 * A value may be on the CPU or on a GPU. The update waits for the work that is enqueued on any
 * GPU that it involves.
 *
 * @param model The model.
 * @param values They are borrowed for the call, unless they are lent.
 * @param count The length of `values`.
 * @param flags AOTI_UPDATE_* bits. */
AOTI_API AotiError* aoti_model_update_weights(AotiModel* model, const AotiWeightValue* values,
                                              size_t count, uint32_t flags);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* AOTI_C_WEIGHTS_H_ */
