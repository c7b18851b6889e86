/** @file
 * Looks inside runs: callbacks around each operator, and the tools that are built on them.
 *
 * An observer takes effect through AotiObserveOptions, which a load, a scope or a
 * single run may carry. Structs that start with `struct_size` follow the rules
 * in <aoti/c/model.h>. */
#ifndef AOTI_C_OBSERVE_H_
#define AOTI_C_OBSERVE_H_

#include <aoti/c/counters.h>
#include <aoti/c/error.h>
#include <aoti/c/model.h>
#include <aoti/c/plugin.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** One run. An event, and all that it points to, is borrowed for the callback. */
typedef struct AotiRunEvent {
  size_t struct_size;
  /** The model's label; see AotiLoadOptions. */
  const char* model;
  /** Counts the observed runs of the process, from 1. */
  uint64_t id;
  /** The clock when the run was called. */
  int64_t start_ns;
  /** The run's cudaStream_t. The tensors of a CUDA model's events may be on its GPU, where they are
   * ready only on this stream; see aoti_tensor_copy. */
  void* stream;

  /* The rest is zero until the run is over. */

  /** Where its time went. NULL before it is over. */
  const AotiTiming* timing;
  /** Why it failed, or NULL. */
  const char* error;
  /** TENSOR or NONE. There are none after a failure. */
  const AotiValue* outputs;
  size_t num_outputs;
} AotiRunEvent;

/** One call of a shim operator, or of an op through the proxy executor. No callback may write to a
 * tensor. A custom op that the model imports as a C shim function is part of the model's own code.
 */
typedef struct AotiOpEvent {
  size_t struct_size;
  const AotiRunEvent* run;
  /** Counts the run's calls, from 0. */
  uint64_t index;
  /** "addmm", or with a namespace if it came through the proxy executor: "demo::scale". */
  const char* name;
  /** The generated code's name for a proxy call, such as "buf3". NULL for a shim operator. */
  const char* node;
  /** In a proxy call, a tensor that the op may write to lacks DLPACK_FLAG_BITMASK_READ_ONLY. A
   * buffer that a shim operator is handed to fill is a result, and not an argument. */
  const AotiValue* arguments;
  size_t num_arguments;
  /** One for each argument. NULL for a shim operator. */
  const char* const* argument_names;
  /** The run's total so far, and how much of it the model's own kernels have taken
   * since the last call. */
  int64_t elapsed_ns;
  int64_t kernels_before_ns;

  /* The rest is zero until the call is over. */

  /** Where its time went. NULL before it is over. */
  const AotiTiming* timing;
  /** Why it failed, or NULL. */
  const char* error;
  /** As the op returned them. There are none after a failure. */
  const AotiValue* results;
  size_t num_results;
  /** Which of its implementations ran, as `aoti tune` names and describes them, with
   * " + " between several. NULL for an operator that has only one. */
  const char* kernel;
  const char* kernel_description;
} AotiOpEvent;

/** Callbacks run on the thread that called the model, so on several at once if runs
 * overlap. Any may be NULL. Each "before" is followed by its "after", whatever fails.
 * They hold the run's instance, their time is left out of its figures, and the thread's scopes
 * are set aside within them.
 *
 * A callback returns NULL, or a message to fail the run with, which is copied at once.
 * If it is a "before", the operator or the model is not run. */
typedef struct AotiObserverDefinition {
  size_t struct_size;
  const char* (*before_run)(void* state, const AotiRunEvent* event);
  const char* (*before_op)(void* state, const AotiOpEvent* event);
  const char* (*after_op)(void* state, const AotiOpEvent* event);
  const char* (*after_run)(void* state, const AotiRunEvent* event);
  void* state;
  /** Called on `state` once no callback can be, which is at once if the definition
   * is refused. May be NULL. */
  void (*destroy_state)(void* state);
} AotiObserverDefinition;

/** Creates an observer from callbacks. One observer, of any kind, may serve any number of models
 * and threads.
 *
 * @param definition The callbacks. The struct is copied.
 * @param filter The operators to observe. NULL or "" is all. Otherwise it lists patterns, with
 *     commas between them. A pattern matches any part of a name, and may hold `*` and `?`. One
 *     that starts with `-` excludes, as in `mm,demo::,-bmm`.
 * @param observer Receives the observer. Free it with aoti_observer_release. */
AOTI_API AotiError* aoti_observer_create(const AotiObserverDefinition* definition,
                                         const char* filter, AotiObserver** observer);

/** Creates an observer that writes a line for each call. A run has one trace at most: this takes
 * the place of an inherited one.
 *
 * @param path The file, which it empties first, or NULL for standard error.
 * @param filter The operators to observe, as for aoti_observer_create.
 * @param observer Receives the observer. Free it with aoti_observer_release. */
AOTI_API AotiError* aoti_observer_create_trace(const char* path, const char* filter,
                                               AotiObserver** observer);

/** Fails a run at the first operator that receives or produces a NaN or an infinity, and unless
 * the filter names some to include, if an output holds one. It takes the place of an inherited
 * check.
 *
 * @param filter The operators to observe, as for aoti_observer_create.
 * @param observer Receives the observer. Free it with aoti_observer_release. */
AOTI_API AotiError* aoti_observer_create_nan_check(const char* filter, AotiObserver** observer);

/** Creates an observer that saves each tensor that an operator receives or produces.
 *
 * @param folder Where to save them. It is created.
 * @param filter The operators to observe, as for aoti_observer_create.
 * @param observer Receives the observer. Free it with aoti_observer_release. */
AOTI_API AotiError* aoti_observer_create_dump(const char* folder, const char* filter,
                                              AotiObserver** observer);

/** Creates an observer that records the calls that go through the proxy executor, with their
 * tensors, for aoti_replay.
 *
 * @param path The recording. Until it is finished, its name has ".partial" added.
 * @param filter The operators to observe, as for aoti_observer_create.
 * @param observer Receives the observer. Free it with aoti_observer_release. */
AOTI_API AotiError* aoti_observer_create_recorder(const char* path, const char* filter,
                                                  AotiObserver** observer);

/** Creates an observer that sums the time of each operator and shape.
 *
 * @param path Where finishing writes a Chrome trace, or NULL for none.
 * @param observer Receives the observer. Free it with aoti_observer_release. */
AOTI_API AotiError* aoti_observer_create_profile(const char* path, AotiObserver** observer);

/** Completes a recorder's or a profile's file, and reports on the runs so far as a JSON object;
 * docs/observing.md lists the keys. A profile may be finished again later; a recorder records no
 * more.
 *
 * One that goes unfinished finishes itself, but cannot report an error. A recorder that has seen
 * no call and no successful run writes nothing.
 *
 * @param observer The observer.
 * @param report May be NULL. Otherwise it receives the text; free that with aoti_string_release. */
AOTI_API AotiError* aoti_observer_finish(AotiObserver* observer, char** report);

/** Gives up the handle. The models and scopes that have the observer keep it.
 *
 * @param observer May be NULL. */
AOTI_API void aoti_observer_release(AotiObserver* observer);

/** Options for each run that one thread makes, of any model, until the scope ends. */
typedef struct AotiScope AotiScope;

/** What a scope sets. */
typedef struct AotiScopeOptions {
  size_t struct_size;
  /** Threads for a run whose own options name no count. 0 inherits. */
  int32_t num_threads;
  /** No bits are defined; must be 0. */
  uint32_t flags;
  /** May be NULL. */
  const AotiObserveOptions* observe;
} AotiScopeOptions;

/** Begins a scope on the calling thread, within those that it has already.
 *
 * @param options What the scope sets. They are copied.
 * @param scope Receives the scope. End it with aoti_scope_end. */
AOTI_API AotiError* aoti_scope_begin(const AotiScopeOptions* options, AotiScope** scope);

/** Ends and frees a scope. On another thread than began it, this fails and does nothing.
 *
 * @param scope May be NULL. */
AOTI_API AotiError* aoti_scope_end(AotiScope* scope);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* AOTI_C_OBSERVE_H_ */
