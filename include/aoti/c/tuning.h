/** @file
 * Finds the fastest kernels for a model on this processor. To use them, load the
 * model with AotiLoadOptions.tuning_path. */
#ifndef AOTI_C_TUNING_H_
#define AOTI_C_TUNING_H_

#include <aoti/c/error.h>
#include <aoti/c/model.h>
#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** How to tune a model. */
typedef struct AotiTuneOptions {
  size_t struct_size;
  /** The tuning file to create, or to replace atomically. It gets the winners,
   * and the other choices of the file that the model was loaded with. NULL saves
   * nothing. */
  const char* output_path;
  /** The time to spend. 0 is 5 seconds. A small model needs less, and a large one
   * takes more, as each candidate needs a few runs. */
  double seconds;
  /** The thread count to tune for. 0 is the count that the model was loaded with. */
  int32_t num_threads;
  /** No bits are defined; must be 0. */
  uint32_t flags;
} AotiTuneOptions;

/** Runs the model many times on `inputs`, which are as for aoti_model_run, and times every
 * candidate of each operator call that has candidates. Reports as JSON; docs/tuning.md lists the
 * keys.
 *
 * The model keeps the kernels that it had. The runs are real: they advance its state and its
 * random numbers, and write to the inputs that it writes to. It may also keep a packed copy of
 * its weights for each candidate, so load it again before you serve with it.
 *
 * @param model The model.
 * @param options May be NULL. It is read during the call, and not kept.
 * @param inputs One tensor for each input of the signature, in its order. They are borrowed for
 *     the call.
 * @param num_inputs The length of `inputs`.
 * @param json Receives the text. Free it with aoti_string_release. */
AOTI_API AotiError* aoti_model_tune(AotiModel* model, const AotiTuneOptions* options,
                                    const DLManagedTensorVersioned* const* inputs,
                                    size_t num_inputs, char** json);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* AOTI_C_TUNING_H_ */
