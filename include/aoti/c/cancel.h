/** @file
 * Stops runs from another thread. Give a cancellation to any number of runs as
 * AotiRunOptions.cancellation, which says where they stop. Since ABI 1.4. */
#ifndef AOTI_C_CANCEL_H_
#define AOTI_C_CANCEL_H_

#include <aoti/c/error.h>
#include <aoti/c/model.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Makes one that is not yet cancelled.
 *
 * @param cancellation Receives it. Free it with aoti_cancellation_release. */
AOTI_API AotiError* aoti_cancellation_create(AotiCancellation** cancellation);

/** Stops every run that has it, now or later. It does not wait for them, and a signal handler may
 * call it.
 *
 * @param cancellation May be NULL. */
AOTI_API void aoti_cancellation_cancel(AotiCancellation* cancellation);

/** 1 once it has been cancelled, and otherwise 0.
 *
 * @param cancellation May be NULL. */
AOTI_API int32_t aoti_cancellation_is_cancelled(const AotiCancellation* cancellation);

/** Frees one that no run is using.
 *
 * @param cancellation May be NULL. */
AOTI_API void aoti_cancellation_release(AotiCancellation* cancellation);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* AOTI_C_CANCEL_H_ */
