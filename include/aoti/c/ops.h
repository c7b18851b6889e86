/** @file
 * Supplies the custom ops that a model calls. */
#ifndef AOTI_C_OPS_H_
#define AOTI_C_OPS_H_

#include <aoti/c/error.h>
#include <aoti/c/model.h>
#include <aoti/c/plugin.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Creates a set of ops, to pass in AotiLoadOptions. A model keeps the ops that the set held when
 * it was loaded, so the set may then be changed or released. Loads may share a set across
 * threads, but not while it is being changed.
 *
 * A name may be defined once in a set. An "aten::" op overrides the built-in one.
 *
 * @param ops Receives the set. Free it with aoti_ops_release. */
AOTI_API AotiError* aoti_ops_create(AotiOps** ops);

/** Frees a set. Models that were loaded with it keep its ops.
 *
 * @param ops May be NULL. */
AOTI_API void aoti_ops_release(AotiOps* ops);

/** Adds the ops of a library, which this executes and never unloads: a plugin (<aoti/c/plugin.h>),
 * a library built for PyTorch's stable ABI, or one that defines C shim functions. After a failure
 * the set is as it was.
 *
 * @param ops The set.
 * @param path The library. */
AOTI_API AotiError* aoti_ops_load_library(AotiOps* ops, const char* path);

/** Loads a libtorch, which it never unloads, to run the operators that neither the set nor the
 * runtime has. After this, aoti_ops_load_library also takes a library that uses libtorch's C++ API.
 * It serves models for the CPU. A process can hold one libtorch, from PyTorch 2.13 or newer.
 *
 * @param ops The set.
 * @param folder Holds libtorch_cpu.so, or a folder "lib" that does. */
AOTI_API AotiError* aoti_ops_use_libtorch(AotiOps* ops, const char* folder);

/** Adds one op.
 *
 * @param ops The set.
 * @param definition Its strings are copied. The set takes its state, even if this fails. */
AOTI_API AotiError* aoti_ops_define(AotiOps* ops, const AotiOpDefinition* definition);

/** Writes the C++ source of a plugin with a stub for each op that the model at `path` calls and
 * `options` do not supply. Runs none of the model's code.
 *
 * @param path A package, a folder that holds an unpacked one, or a bare library.
 * @param options May be NULL. It is read during the call, and not kept.
 * @param source Receives the text. Free it with aoti_string_release. */
AOTI_API AotiError* aoti_ops_write_stubs(const char* path, const AotiLoadOptions* options,
                                         char** source);

/** Keeps the memory of a tensor that an op was given alive beyond its call. The model may still
 * write other values to it afterwards. Since ABI 1.4.
 *
 * @param argument A tensor among the arguments of the call that is in progress.
 * @param kept Receives a view of the same elements, which the caller frees with its deleter. It is
 *     NULL, and that is no error, if the memory is not the library's, as that of a run's input is
 *     not. */
AOTI_API AotiError* aoti_ops_keep_argument(const DLManagedTensorVersioned* argument,
                                           DLManagedTensorVersioned** kept);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* AOTI_C_OPS_H_ */
