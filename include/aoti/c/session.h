/** @file
 * A session is one copy of the state: the buffers that models write to, such as a key-value cache,
 * and their random numbers. To run a model in one, set AotiRunOptions.session. Since ABI 1.4.
 *
 * Different sessions run at the same time, and calls on one take turns. A run that is refused
 * before the model starts, as for a wrong shape, leaves the session as it was. One that stops later
 * may have written half of the state, so the session then refuses all but aoti_session_reset. */
#ifndef AOTI_C_SESSION_H_
#define AOTI_C_SESSION_H_

#include <aoti/c/error.h>
#include <aoti/c/model.h>
#include <aoti/c/package.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** How to start a session. */
typedef struct AotiSessionOptions {
  size_t struct_size;
  /** A file from aoti_session_save. It is refused if it is damaged, or from other models or
   * weights. NULL starts from the values that the buffers were exported with. */
  const char* state_path;
  /** Seeds its random numbers, as torch.manual_seed would. NULL continues those of the saved state,
   * or takes the load's seed, or else one from the system. */
  const uint64_t* seed;
} AotiSessionOptions;

/** Starts a session for all the models of a package.
 *
 * @param package The package, which the session keeps loaded.
 * @param options May be NULL. It is read during the call, and not kept.
 * @param session Receives the session. Free it with aoti_session_release. */
AOTI_API AotiError* aoti_package_session(const AotiPackage* package,
                                         const AotiSessionOptions* options, AotiSession** session);

/** Starts a session for a model, and for any that were loaded with it.
 *
 * @param model The model, which the session keeps loaded.
 * @param options May be NULL. It is read during the call, and not kept.
 * @param session Receives the session. Free it with aoti_session_release. */
AOTI_API AotiError* aoti_model_session(const AotiModel* model, const AotiSessionOptions* options,
                                       AotiSession** session);

/** Frees a session that no thread is using.
 *
 * @param session May be NULL. */
AOTI_API void aoti_session_release(AotiSession* session);

/** Returns to the values that the buffers were exported with, or that an update gave them, and to
 * the session's seed. After an error nothing has changed.
 *
 * @param session The session. */
AOTI_API AotiError* aoti_session_reset(AotiSession* session);

/** Copies a session.
 *
 * @param session The session.
 * @param seed For the copy's random numbers. With NULL it draws the same ones as the original if
 * that was seeded, and otherwise ones of its own.
 * @param copy Receives the copy. Free it with aoti_session_release. */
AOTI_API AotiError* aoti_session_fork(AotiSession* session, const uint64_t* seed,
                                      AotiSession** copy);

/** Writes the state to a safetensors file. After an error the file is as it was.
 *
 * @param session The session.
 * @param path The file to create or replace. */
AOTI_API AotiError* aoti_session_save(AotiSession* session, const char* path);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* AOTI_C_SESSION_H_ */
