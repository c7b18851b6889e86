/** @file
 * Loads and runs a model that PyTorch's AOTInductor compiled.
 *
 * A struct that starts with `struct_size` may grow. When you pass one in, zero
 * it and set `struct_size` to its sizeof: zero is every field's default. When
 * you are handed one, read only the fields that its `struct_size` covers. */
#ifndef AOTI_C_MODEL_H_
#define AOTI_C_MODEL_H_

#include <aoti/c/error.h>
#include <aoti/c/types.h>
#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** A loaded model. Any thread may use it, and several may at once. */
typedef struct AotiModel AotiModel;

/** One copy of a model's state; see <aoti/c/session.h>. */
typedef struct AotiSession AotiSession;

/** A request to stop runs; see <aoti/c/cancel.h>. */
typedef struct AotiCancellation AotiCancellation;

/** A set of custom ops; see <aoti/c/ops.h>. */
typedef struct AotiOps AotiOps;

/** Callbacks around each operator; see <aoti/c/observe.h>. */
typedef struct AotiObserver AotiObserver;

/** The time of a load or a run, by phase; see <aoti/c/counters.h>. */
typedef struct AotiTiming AotiTiming;

/** The values of a switch. */
enum { AOTI_SWITCH_INHERIT = 0, AOTI_SWITCH_ON = 1, AOTI_SWITCH_OFF = 2 };

/** How runs are observed. Each of these overrides or adds to those before it: the environment
 * when the model was loaded, the load's options, the thread's scopes, and the run's options. */
typedef struct AotiObserveOptions {
  size_t struct_size;
  /** Switches. Off drops an inherited trace or NaN check. On adds one if there is none: the trace
   * that AOTI_TRACE_FILE and AOTI_TRACE_FILTER describe, or a check of every operator. */
  int32_t trace;
  int32_t check_nan;
  /** A switch: whether runs add their time to the counters. A run that has an observer, or
   * whose options ask for its timing, always does. */
  int32_t timing;
  /** No bits are defined; must be 0. */
  uint32_t flags;
  /** To add. A model or a scope keeps them for as long as it needs them. */
  AotiObserver* const* observers;
  size_t num_observers;
  /** Returns nanoseconds, in place of the system's steady clock. Called on the threads that
   * load and run, for as long as the options apply. NULL inherits. */
  int64_t (*clock)(void* state);
  void* clock_state;
} AotiObserveOptions;

/** A value for the weight of that name; see <aoti/c/weights.h>. Frozen. Unless it is lent, the
 * tensor is borrowed for the call: its deleter is never called. */
typedef struct AotiWeightValue {
  const char* name;
  const DLManagedTensorVersioned* tensor;
} AotiWeightValue;

/** Bits of AotiLoadOptions.flags. */
enum {
  /** Where the package gives no signature, do not check inputs at all. You then answer for their
   * dtypes, sizes and strides: a wrong one can corrupt memory. A model that cannot be checked loads
   * only with this. Has no effect on a model with a signature. */
  AOTI_LOAD_NO_FALLBACK_CHECKS = 1,
  /** Skip an entry of `weights` whose name the model does not have; see
   * AOTI_UPDATE_IGNORE_UNKNOWN. */
  AOTI_LOAD_IGNORE_UNKNOWN_WEIGHTS = 2,
  /** Use the memory of `weights`, and not a copy; see AOTI_UPDATE_LEND. Since ABI 1.4. */
  AOTI_LOAD_LEND_WEIGHTS = 32,

  /* These have no effect on a CPU model. */

  /** Let float32 matrix products and convolutions round their operands to TF32. */
  AOTI_LOAD_CUDA_TF32 = 4,
  /** Record each instance's first run as a CUDA graph, and replay that for later runs. The load
   * fails for a model with dynamic sizes, or with any part that runs on the CPU. A run that is
   * timed or observed does not use the graph. */
  AOTI_LOAD_CUDA_GRAPH = 8,
  /** Give cuBLAS and cuBLASLt one workspace on each stream, and not one each. */
  AOTI_LOAD_CUDA_SHARED_WORKSPACE = 16
};

/** How to load a model. */
typedef struct AotiLoadOptions {
  size_t struct_size;
  /** Which model of the package to load. NULL picks the only one, or else the
   * one named "model". */
  const char* model_name;
  /** "cpu", "cuda" or "cuda:N". NULL is the kind that it was compiled for, and with no N
   * the calling thread's current CUDA device is meant. */
  const char* device;
  /** Threads for each run. 0 is OpenMP's count for the calling thread. Unless someone has set
   * that, it is the number of CPUs, or the container's CPU quota if that is lower. */
  int32_t num_threads;
  /** AOTI_LOAD_* bits. */
  uint32_t flags;
  /** The custom ops that the model calls, or NULL. */
  const AotiOps* ops;
  /** The node file, which describes those calls, by path or as its text. At most
   * one may be set. The default is the file in the package, or the .json beside
   * a bare library. */
  const char* nodes_path;
  const char* nodes_json;
  /** Seeds the model's random numbers, as torch.manual_seed would. NULL takes a
   * seed from the system. */
  const uint64_t* seed;
  /** How many runs may overlap; further callers wait. 0 is the number of CPUs that
   * the process may use, and at least 2. Runs that share state take turns in any case. */
  size_t max_instances;
  /** A file of kernel choices from `aoti tune` or aoti_model_tune, or NULL. One
   * that cannot be read is an error. One that is damaged, or from another CPU or
   * version, is ignored with a warning. */
  const char* tuning_path;
  /** Weights to use in place of the package's, or that it came without, as for
   * aoti_model_update_weights. If they are refused, the load fails. */
  const AotiWeightValue* weights;
  size_t num_weights;
  /** Names the model in traces, profiles and counters. NULL is its path, then ":" and
   * `model_name` if that is set. */
  const char* label;
  /** For all of its runs. May be NULL. */
  const AotiObserveOptions* observe;
  /** "bf16", "int8" or "int4" rounds the weights of the model's large matrix products to that type,
   * which is faster, takes less memory and changes the results. NULL is "exact", which computes as
   * precisely as PyTorch does. Only for a CPU model. Since ABI 1.3. */
  const char* precision;
} AotiLoadOptions;

/** How to make one run. */
typedef struct AotiRunOptions {
  size_t struct_size;
  /** The cudaStream_t to run on, where NULL is the default stream. Must be NULL for a CPU model. */
  void* stream;
  /** Threads for this run. 0 is the scope's count, or else the one that the model was loaded with.
   */
  int32_t num_threads;
  /** No bits are defined; must be 0. */
  uint32_t flags;
  /** Seeds the model's random numbers again before this run. NULL continues them. */
  const uint64_t* seed;
  /** For this run alone. May be NULL. */
  const AotiObserveOptions* observe;
  /** Receives the run's time, even if it fails. Set its `struct_size` first. May be NULL. */
  AotiTiming* timing;
  /** Whose state and random numbers the run uses. It must be a session of this model or of its
   * package. NULL is the state that all runs outside a session share. Since ABI 1.4. */
  AotiSession* session;

  /* These stop a run while it waits for its turn or for an instance, and otherwise at its next
   * operator or parallel region. The model stays usable. A run that passes no such point any more
   * succeeds. Work that is enqueued on a GPU goes on. Outside a session, a run with any of these
   * first copies the state that the model writes to, so that a stop can be undone. Since ABI 1.4.
   */

  /** Fails the run with AOTI_ERROR_TIMEOUT once so many nanoseconds have passed. 0 is no limit. */
  int64_t timeout_ns;
  /** Fails the run with AOTI_ERROR_CANCELLED once this is cancelled. May be NULL. */
  const AotiCancellation* cancellation;
  /** The same if it returns non-zero. It is called on the run's thread at each of those points, and
   * every few milliseconds of a wait, so it must be quick. May be NULL. */
  int32_t (*should_stop)(void* state);
  void* should_stop_state;
} AotiRunOptions;

/** One dimension of an input. Frozen. */
typedef struct AotiDim {
  /** Inclusive bounds: equal for a fixed size, and INT64_MAX for no maximum. */
  int64_t min;
  int64_t max;
  /** A valid size. The examples of all inputs agree with each other. */
  int64_t example;
  /** A dynamic size in terms of symbols that the inputs share, as "s0" or
   * "2*s0 + 1". NULL for a fixed size, or where the package does not say. */
  const char* expression;
  /** The stride that the compiled code uses, or -1 where it varies with the
   * sizes. Inputs with other strides are accepted, at the cost of a copy. */
  int64_t stride;
} AotiDim;

/** One input, in the flat order that aoti_model_run takes. */
typedef struct AotiInputInfo {
  size_t struct_size;
  /** The argument's name, with its path if nested ("mask", "cache.0.key"). A stock package does not
   * record that of a positional one, which is then "inputN". */
  const char* name;
  /** An AotiDType, or -1 where the package gives no signature. */
  int32_t dtype;
  /** The length of `dims`, or -1 where the package gives no signature. */
  int32_t rank;
  const AotiDim* dims;
  /** Where the tensor must be. A CUDA model may take some inputs on the CPU. */
  DLDevice device;
  /** Its place among the leaves of `input_spec`, of which the others were compiled in as constants.
   * A stock package may give only a range, along which all inputs move together. Both are -1 where
   * it gives nothing. Since ABI 1.2. */
  int32_t min_leaf;
  int32_t max_leaf;
} AotiInputInfo;

/** One output, in the flat order that aoti_model_run gives. */
typedef struct AotiOutputInfo {
  size_t struct_size;
  /** The output's path in what the model returns ("logits", "hidden.1"), or
   * "outputN" where it has none. */
  const char* name;

  /* What the package's source shows of it. Since ABI 1.4. */

  /** An AotiDType, or -1 if it is unknown. */
  int32_t dtype;
  /** The length of `sizes`, or -1 if it is unknown. */
  int32_t rank;
  /** Each is -1 where it may vary from run to run. */
  const int64_t* sizes;
  /** 1 if the model returns None here. */
  int32_t is_none;
  /** Always 0. */
  uint32_t reserved;
} AotiOutputInfo;

/** What a model takes and returns. Everything in it lives as long as the model. */
typedef struct AotiSignature {
  size_t struct_size;
  size_t num_inputs;
  const AotiInputInfo* const* inputs;
  size_t num_outputs;
  const AotiOutputInfo* const* outputs;
  /** How inputs and outputs nest, as PyTorch's pytree JSON. */
  const char* input_spec;
  const char* output_spec;
  /** NULL if dtypes and sizes are known. Otherwise, why they are not and what
   * checks the inputs get instead. */
  const char* incomplete_reason;
  /** Where the model runs. */
  DLDevice device;
  /** A stock package does not say which of a call's keywords were constants. Where several choices
   * fit, the inputs are named "inputN", and each of these lists has `num_inputs` names that they
   * may have. The right one is that with the keywords that were tensors. A package from
   * aoti_runner.export has the real names, and the one list holds those that a stock package would
   * have. Otherwise there are none.
   */
  size_t num_possible_names;
  const char* const* const* possible_names;
  /** The JSON that aoti_runner.export recorded, or NULL for a stock package. Since ABI 1.2. */
  const char* contract;
} AotiSignature;

/** Loads a model. This executes the model's code. The files may change or go once it returns. Any
 * number of threads may load at once.
 *
 * @param path A package, a folder that holds an unpacked one, or a bare library.
 * @param options May be NULL. It is read during the call, and not kept.
 * @param model Receives the model. Free it with aoti_model_release. */
AOTI_API AotiError* aoti_model_load(const char* path, const AotiLoadOptions* options,
                                    AotiModel** model);

/** Loads a model from memory, as aoti_model_load does from a file.
 *
 * @param bytes A .pt2 package or a bare .so. No pointer to them is kept.
 * @param size Their number.
 * @param options May be NULL. It is read during the call, and not kept.
 * @param model Receives the model. Free it with aoti_model_release. */
AOTI_API AotiError* aoti_model_load_from_memory(const void* bytes, size_t size,
                                                const AotiLoadOptions* options, AotiModel** model);

/** Releases a handle that no thread is using. The model is closed once its sessions, its package
 * and the package's other models are released too. Its outputs stay valid. For a CUDA model,
 * closing waits for the device.
 *
 * @param model May be NULL. */
AOTI_API void aoti_model_release(AotiModel* model);

/** Gives the host memory that the model keeps for its next runs back to the system. Runs in flight
 * keep theirs, and later ones allocate again.
 *
 * @param model May be NULL. */
AOTI_API void aoti_model_release_idle_memory(AotiModel* model);

/** Says what the model takes and returns. The result lives as long as the model.
 *
 * @param model If it is NULL, so is the result. */
AOTI_API const AotiSignature* aoti_model_signature(const AotiModel* model);

/** One of the things that went wrong at load but left the model usable, or NULL after the last. It
 * lives as long as the model.
 *
 * @param model If it is NULL, so is the result.
 * @param index Counts from 0. */
AOTI_API const char* aoti_model_warning(const AotiModel* model, size_t index);

/** One of the keys of the metadata in sorted order, or NULL after the last. The metadata holds
 * PyTorch's own strings, such as "AOTI_DEVICE_KEY", and those that the owner gave as
 * aot_inductor.metadata. A key lives as long as the model.
 *
 * @param model If it is NULL, so is the result.
 * @param index Counts from 0. */
AOTI_API const char* aoti_model_metadata_key(const AotiModel* model, size_t index);

/** The value of a key, or NULL if there is no such key. It lives as long as the model.
 *
 * @param model The model.
 * @param key See aoti_model_metadata_key.
 * @param size May be NULL. Otherwise it receives the value's length. */
AOTI_API const char* aoti_model_metadata(const AotiModel* model, const char* key, size_t* size);

/** The name of one of the extra files that were given to package_pt2, in sorted order, or NULL
 * after the last. It lives as long as the model.
 *
 * @param model If it is NULL, so is the result.
 * @param index Counts from 0. */
AOTI_API const char* aoti_model_file_name(const AotiModel* model, size_t index);

/** Gives an extra file. It fails if there is no such file, if it was damaged, or if it did not fit
 * in the 256 MiB that a model keeps of such files.
 *
 * @param model The model.
 * @param name See aoti_model_file_name.
 * @param bytes Receives its bytes, which a NUL follows. They live as long as the model.
 * @param size Receives their number. */
AOTI_API AotiError* aoti_model_file(const AotiModel* model, const char* name, const char** bytes,
                                    size_t* size);

/** Runs the model once. The model stays usable after an error.
 *
 * Inputs are borrowed for the call: their deleters are never called. If the model writes to an
 * input, the write reaches the caller's memory. The run fails if that input has
 * DLPACK_FLAG_BITMASK_READ_ONLY, or shares memory with another.
 *
 * `num_outputs` must match the signature. The caller owns each output and frees it with its
 * deleter, from any thread, before or after the model is closed. Outputs may share memory with
 * each other, but never with inputs or weights. Where the model returns None, the output is NULL.
 *
 * A CUDA model enqueues its work on the run's stream, and does not wait for it. The inputs must
 * be ready on that stream and last until the work is over, and the outputs are ready on it. An
 * output may be freed while work on that stream still uses it, but not work on any other.
 *
 * @param model The model, which other threads may be running too.
 * @param options May be NULL. It is read during the call, and not kept.
 * @param inputs One tensor for each input of the signature, in its order. They are borrowed for
 *     the call.
 * @param num_inputs The length of `inputs`.
 * @param outputs An array that receives the outputs.
 * @param num_outputs The length of `outputs`. */
AOTI_API AotiError* aoti_model_run(AotiModel* model, const AotiRunOptions* options,
                                   const DLManagedTensorVersioned* const* inputs, size_t num_inputs,
                                   DLManagedTensorVersioned** outputs, size_t num_outputs);

/** Describes a model as JSON, even one that cannot run here; docs/cli.md lists the keys. With no
 * `model_name`, it covers every model of the package. A model that has no packaged source is
 * loaded, if it can be, to learn its inputs and weights.
 *
 * @param path A package, a folder that holds an unpacked one, or a bare library.
 * @param options May be NULL. It is read during the call, and not kept.
 * @param json Receives the text. Free it with aoti_string_release. */
AOTI_API AotiError* aoti_inspect(const char* path, const AotiLoadOptions* options, char** json);

/** Frees a string that this library returned.
 *
 * @param string May be NULL. */
AOTI_API void aoti_string_release(char* string);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* AOTI_C_MODEL_H_ */
