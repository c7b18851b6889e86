/** @file
 * Errors and the version of the C API.
 *
 * A function that can fail returns an AotiError*: NULL on success, otherwise an
 * error that the caller owns. After a failure, every output pointer is NULL. */
#ifndef AOTI_C_ERROR_H_
#define AOTI_C_ERROR_H_

#include <stdint.h>

/** The major version is in the SONAME. The minor version grows with every
 * addition to the public headers. */
#define AOTI_VERSION_MAJOR 1
#define AOTI_VERSION_MINOR 5

#define AOTI_API __attribute__((visibility("default")))

#ifdef __cplusplus
extern "C" {
#endif

/** What kind of failure an error reports. Treat an unknown code as
 * AOTI_ERROR_INTERNAL. */
enum {
  /** An argument, option or input tensor is wrong. */
  AOTI_ERROR_INVALID_ARGUMENT = 1,
  /** A file or a named model does not exist. */
  AOTI_ERROR_NOT_FOUND = 2,
  /** A file is damaged, or is not what it should be. */
  AOTI_ERROR_BAD_FORMAT = 3,
  /** The model needs something that this runtime or this machine lacks. */
  AOTI_ERROR_UNSUPPORTED = 4,
  /** The model's own code or one of its operators failed. */
  AOTI_ERROR_MODEL_FAILED = 5,
  AOTI_ERROR_OUT_OF_MEMORY = 6,
  /** The operating system refused a request. */
  AOTI_ERROR_SYSTEM = 7,
  /** A defect in this library. */
  AOTI_ERROR_INTERNAL = 8,
  /** A run was not over when its timeout had passed. Since ABI 1.4. */
  AOTI_ERROR_TIMEOUT = 9,
  /** A run was cancelled. Since ABI 1.4. */
  AOTI_ERROR_CANCELLED = 10
};

/** A failure. It never changes, so any thread may read or free it. */
typedef struct AotiError AotiError;

/** One of the AOTI_ERROR_* codes, or 0 for NULL.
 *
 * @param error May be NULL. */
AOTI_API int32_t aoti_error_code(const AotiError* error);

/** A UTF-8 message that lives as long as `error`; empty for NULL.
 *
 * @param error May be NULL. */
AOTI_API const char* aoti_error_message(const AotiError* error);

/** Frees an error.
 *
 * @param error May be NULL. */
AOTI_API void aoti_error_release(AotiError* error);

/** The major version of the loaded library. */
AOTI_API uint32_t aoti_version_major(void);
/** The minor version of the loaded library, which may be newer than these headers. */
AOTI_API uint32_t aoti_version_minor(void);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* AOTI_C_ERROR_H_ */
