/** @file
 * Tells whether a model will load, here or on another machine, without running
 * any of its code. Free each `*json` with aoti_string_release. */
#ifndef AOTI_C_CHECK_H_
#define AOTI_C_CHECK_H_

#include <aoti/c/error.h>
#include <aoti/c/model.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Lists every reason why aoti_model_load would refuse `path`:
 *
 *     {"path", "model", "ok": bool, "findings": [{"kind", "message", "remedy"}],
 *      "notes": [string]}
 *
 * A note is about a model that will load, as that its weights must be given.
 *
 * `manifest_json` is a result of aoti_abi_dump, or NULL for this runtime and host. The ops of
 * `options`, which may be NULL, count as supplied in both cases.
 *
 * Without a model_name, every model of the package is checked. If there are several, "model" is
 * null, and a finding that concerns one of them has its name as "model" and at the start of
 * "message". It is also null if there is none.
 *
 * A missing, damaged or foreign file is a finding. Errors are for bad arguments and a bad
 * manifest. docs/manifest.md lists the kinds of finding.
 *
 * @param path A package, a folder that holds an unpacked one, or a bare library.
 * @param options As for a load. May be NULL.
 * @param manifest_json The target, or NULL.
 * @param json Receives the text. Free it with aoti_string_release. */
AOTI_API AotiError* aoti_check(const char* path, const AotiLoadOptions* options,
                               const char* manifest_json, char** json);

/** Writes a manifest of what this runtime, this host and `ops` offer to a model. docs/manifest.md
 * gives its format.
 *
 * @param ops May be NULL.
 * @param json Receives the text. Free it with aoti_string_release. */
AOTI_API AotiError* aoti_abi_dump(const AotiOps* ops, char** json);

/** Compares two manifests. A change is breaking if a model that loads on the old target might not
 * load on the new one:
 *
 *     {"breaking": bool, "changes": [{"breaking": bool, "message"}]}
 *
 * @param old_json A result of aoti_abi_dump.
 * @param new_json Another.
 * @param json Receives the text. Free it with aoti_string_release. */
AOTI_API AotiError* aoti_abi_diff(const char* old_json, const char* new_json, char** json);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* AOTI_C_CHECK_H_ */
