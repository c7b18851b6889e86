/** @file
 * Runs recorded op calls again, without their model. */
#ifndef AOTI_C_REPLAY_H_
#define AOTI_C_REPLAY_H_

#include <aoti/c/error.h>
#include <aoti/c/model.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Bits of AotiReplayOptions.flags. */
enum {
  /** Accept a recording that ends early, as one does whose process died. */
  AOTI_REPLAY_PARTIAL = 1
};

/** How to replay a recording. */
typedef struct AotiReplayOptions {
  size_t struct_size;
  /** The ops to call, or NULL for the built-in ones alone. */
  const AotiOps* ops;
  /** Which calls to replay, as in <aoti/c/observe.h>. NULL is all. */
  const char* filter;
  /** An element passes if |actual - recorded| <= atol + rtol * max|recorded|.
   * NULL is the default for its dtype. */
  const double* rtol;
  const double* atol;
  /** 0 is OpenMP's default. */
  int32_t num_threads;
  /** AOTI_REPLAY_* bits. */
  uint32_t flags;
  /** Observers see the replay as one run. May be NULL. */
  const AotiObserveOptions* observe;
} AotiReplayOptions;

/** Calls each op of the recording at `path` with its recorded arguments, in their recorded
 * strides, and compares what it returns and what it writes with the recording. The report is
 * JSON; docs/observing.md lists the keys. A call that differs, fails or has no op is reported
 * there, and is no error. A damaged recording is one.
 *
 * @param path A file from aoti_observer_create_recorder.
 * @param options May be NULL. It is read during the call, and not kept.
 * @param json Receives the text. Free it with aoti_string_release. */
AOTI_API AotiError* aoti_replay(const char* path, const AotiReplayOptions* options, char** json);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* AOTI_C_REPLAY_H_ */
