/** @file
 * The ABI for custom ops.
 *
 * A plugin is a shared library that exports aoti_plugin_v1 and links nothing of
 * this project: it is handed a table of host functions. No exception may cross
 * these functions in either direction. <aoti/op.h> is a typed C++ layer over them.
 *
 * Structs that start with `struct_size` follow the rules in <aoti/c/model.h>. */
#ifndef AOTI_C_PLUGIN_H_
#define AOTI_C_PLUGIN_H_

#include <aoti/c/error.h>
#include <aoti/c/types.h>
#include <dlpack/dlpack.h>
#include <stddef.h>
#include <stdint.h>

/** Grows when the host gains a function or a kind of value. A host refuses a
 * plugin with a higher number than its own. */
#define AOTI_PLUGIN_ABI_MINOR 0

#ifdef __cplusplus
extern "C" {
#endif

/** Which member of AotiValue.as holds the value. */
typedef enum AotiValueKind {
  AOTI_VALUE_NONE = 0,          /**< An absent optional. */
  AOTI_VALUE_TENSOR = 1,        /**< tensor */
  AOTI_VALUE_INT = 2,           /**< integer: int, SymInt, or an integer Scalar. */
  AOTI_VALUE_FLOAT = 3,         /**< real: float, or a floating Scalar. */
  AOTI_VALUE_BOOL = 4,          /**< integer: 0 or 1; also a Scalar that is True or False. */
  AOTI_VALUE_STRING = 5,        /**< string: `size` bytes, then a NUL. */
  AOTI_VALUE_DTYPE = 6,         /**< integer: an AotiDType. */
  AOTI_VALUE_LAYOUT = 7,        /**< integer: an AotiLayout. */
  AOTI_VALUE_MEMORY_FORMAT = 8, /**< integer: an AotiMemoryFormat. */
  AOTI_VALUE_DEVICE = 9,        /**< device */
  AOTI_VALUE_INT_LIST = 10,     /**< integers: `size` of them. */
  AOTI_VALUE_FLOAT_LIST = 11,   /**< reals: `size` of them. */
  AOTI_VALUE_LIST = 12          /**< items: `size` values, for any other list. */
} AotiValueKind;

/** Frozen. */
typedef struct AotiDevice {
  int32_t type;  /**< An AotiDeviceType. */
  int32_t index; /**< -1 where none was given. */
} AotiDevice;

/** An argument or a result: 16 bytes, frozen. */
typedef struct AotiValue {
  int32_t kind; /**< An AotiValueKind. */
  uint32_t size;
  union {
    int64_t integer;
    double real;
    const char* string;
    AotiDevice device;
    DLManagedTensorVersioned* tensor;
    const int64_t* integers;
    const double* reals;
    const struct AotiValue* items;
  } as;
} AotiValue;

typedef struct AotiHost AotiHost;

/** One call of an op. Valid until the op returns, and on its thread alone. */
typedef struct AotiOpContext {
  size_t struct_size;
  const AotiHost* host;
  /** The stream to enqueue device work on; NULL on the CPU. */
  void* stream;
  /** Where this call runs: on CUDA if any of its tensors is there. That device is the thread's
   * current one. */
  AotiDevice device;
} AotiOpContext;

/** An op. It may be called from several threads at once.
 *
 * There is one argument for each parameter of its signature, of the declared
 * type. Arguments are borrowed for the call. A tensor has any strides, and is
 * flagged read-only unless the parameter is mutable, as in "Tensor(a!)".
 *
 * It sets each result with set_result and returns 0, or returns what fail did. */
typedef int32_t (*AotiOpFunction)(void* state, AotiOpContext* context, const AotiValue* arguments,
                                  size_t num_arguments);

/** Bits of AotiOpDefinition.devices. AOTI_DEVICE_CUDA in their place is refused. */
enum { AOTI_OP_ON_CPU = 4, AOTI_OP_ON_CUDA = 8 };

/** An op, and the function that computes it. */
typedef struct AotiOpDefinition {
  size_t struct_size;
  /** "demo::scale", or "demo::scale.overload". */
  const char* name;
  /** The types, in PyTorch's schema syntax: "(Tensor, float) -> Tensor". */
  const char* signature;
  /** The same with names and defaults: "(Tensor x, *, float alpha=1.0) -> Tensor".
   * With names, arguments are matched by name and omitted ones get their
   * default. Either string may be NULL; if both are given, their types must agree. */
  const char* schema;
  AotiOpFunction function;
  /** Passed to `function`. */
  void* state;
  /** Called on `state` once the op can no longer be called, which is at once if
   * the definition is refused. May be NULL. */
  void (*destroy_state)(void* state);
  /** AOTI_OP_ON_* bits, where 0 means the CPU. A call on another device fails without reaching
   * `function`. One name may be defined once for each device, with the same types. */
  uint64_t devices;
} AotiOpDefinition;

/** Where a plugin defines its ops. Valid during AotiPlugin.define_ops. */
typedef struct AotiRegistry AotiRegistry;

/** A function that returns int32_t returns 0 on success. After a failure the
 * host has recorded the reason: return a non-zero number in turn. */
struct AotiHost {
  size_t struct_size;

  /** Copies the strings. */
  int32_t (*define)(AotiRegistry* registry, const AotiOpDefinition* definition);

  /** Records why define_ops cannot go on. Returns non-zero. */
  int32_t (*fail_to_define)(AotiRegistry* registry, const char* message);

  /** Allocates an uninitialised tensor on the context's device, from the model's
   * pool. NULL strides mean contiguous. The op owns `*tensor`. */
  int32_t (*allocate)(AotiOpContext* context, int32_t dtype, int32_t rank, const int64_t* sizes,
                      const int64_t* strides, DLManagedTensorVersioned** tensor);

  /** Sets result `index` to a NONE, an INT, a TENSOR, or a LIST of tensors. The
   * host takes ownership of the tensors, even if it fails. They may come from
   * `allocate` or from anywhere else, but an argument cannot be returned. */
  int32_t (*set_result)(AotiOpContext* context, size_t index, const AotiValue* value);

  /** Records why the op failed. Copies the message, and returns non-zero. */
  int32_t (*fail)(AotiOpContext* context, const char* message);

  /** Splits [begin, end) into ranges of at least `grain` items and calls `body` on
   * each, on the run's threads. `body` must not use the context. */
  void (*parallel_for)(AotiOpContext* context, int64_t begin, int64_t end, int64_t grain,
                       void (*body)(void* data, int64_t first, int64_t last), void* data);
};

/** What a plugin says of itself. */
typedef struct AotiPlugin {
  size_t struct_size;
  /** AOTI_PLUGIN_ABI_MINOR, as the plugin was compiled. */
  uint32_t abi_minor;
  /** No bits are defined; must be 0. */
  uint32_t flags;
  const char* name;
  /** Called once for each set of ops that the plugin is loaded into. `host` lasts
   * as long as the process. Returns 0 on success. */
  int32_t (*define_ops)(const AotiHost* host, AotiRegistry* registry);
} AotiPlugin;

/** The one function that a plugin exports; the 1 is the ABI's major version. The result must last
 * as long as the library, which is never unloaded. */
AOTI_API const AotiPlugin* aoti_plugin_v1(void);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* AOTI_C_PLUGIN_H_ */
