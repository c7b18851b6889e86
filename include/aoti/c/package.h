/** @file
 * Loads all the models of a package. They hold one copy of each weight, and share their state.
 * Since ABI 1.4. */
#ifndef AOTI_C_PACKAGE_H_
#define AOTI_C_PACKAGE_H_

#include <aoti/c/error.h>
#include <aoti/c/model.h>
#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Models that were loaded together. Any thread may use it, and several may at once. */
typedef struct AotiPackage AotiPackage;

/** Loads every model of a package, as aoti_model_load does one. The options apply to each, and a
 * label gets ":" and the model's name. With `model_name`, it loads that model alone.
 *
 * @param path A package, a folder that holds an unpacked one, or a bare library.
 * @param options May be NULL. It is read during the call, and not kept.
 * @param package Receives the package. Free it with aoti_package_release. */
AOTI_API AotiError* aoti_package_load(const char* path, const AotiLoadOptions* options,
                                      AotiPackage** package);

/** Loads a package from memory, as aoti_package_load does from a file.
 *
 * @param bytes A .pt2 package or a bare .so. No pointer to them is kept.
 * @param size Their number.
 * @param options May be NULL. It is read during the call, and not kept.
 * @param package Receives the package. Free it with aoti_package_release. */
AOTI_API AotiError* aoti_package_load_from_memory(const void* bytes, size_t size,
                                                  const AotiLoadOptions* options,
                                                  AotiPackage** package);

/** Releases a handle that no thread is using. Its models and sessions stay usable.
 *
 * @param package May be NULL. */
AOTI_API void aoti_package_release(AotiPackage* package);

/** The name of one of its models in sorted order, or NULL after the last. It lives as long as the
 * package.
 *
 * @param package If it is NULL, so is the result.
 * @param index Counts from 0. */
AOTI_API const char* aoti_package_model_name(const AotiPackage* package, size_t index);

/** Gives a handle to one of its models, which loads nothing. Through any of them you also reach the
 * package's extra files, warnings and weights, and make its sessions.
 *
 * @param package The package.
 * @param name See aoti_package_model_name.
 * @param model Receives the model. Free it with aoti_model_release. */
AOTI_API AotiError* aoti_package_model(const AotiPackage* package, const char* name,
                                       AotiModel** model);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* AOTI_C_PACKAGE_H_ */
