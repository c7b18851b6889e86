// The part of Triton's C API for back ends, version 1.19, that this one calls. The names of the
// functions and the numbers are Triton's.
#pragma once

#include <cstddef>
#include <cstdint>

namespace aoti::triton {

inline constexpr uint32_t kApiMajor = 1;
inline constexpr uint32_t kApiMinor = 19;

namespace api {

struct Attribute;
struct Backend;
struct Error;
struct Input;
struct Instance;
struct Message;
struct Model;
struct Output;
struct Request;
struct Response;
struct State;

// NOLINTBEGIN(performance-enum-size): each is as wide as a C enum.
enum class Code {
  kInternal = 1,
  kNotFound,
  kInvalidArgument,
  kUnavailable,
  kUnsupported,
  kCancelled = 7
};
enum class DataType { kInvalid };  // See data_types.h.
enum class InstanceKind { kCpu = 1, kGpu = 2 };
enum class LogLevel { kWarning = 1, kError = 2 };
enum class Memory { kCpu = 0, kGpu = 2 };
// NOLINTEND(performance-enum-size)

inline constexpr uint32_t kSequenceStart = 1;
inline constexpr uint32_t kSequenceEnd = 2;
inline constexpr uint32_t kReleaseAll = 1;
inline constexpr uint32_t kFinalResponse = 1;
inline constexpr uint32_t kConfigVersion = 1;

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

Error* TRITONSERVER_ErrorNew(Code code, const char* message);
void TRITONSERVER_ErrorDelete(Error* error);
const char* TRITONSERVER_ErrorMessage(Error* error);
Error* TRITONSERVER_LogMessage(LogLevel level, const char* file, int line, const char* message);
Error* TRITONSERVER_MessageNewFromSerializedJson(Message** message, const char* text, size_t size);
Error* TRITONSERVER_MessageSerializeToJson(Message* message, const char** text, size_t* size);
Error* TRITONSERVER_MessageDelete(Message* message);

Error* TRITONBACKEND_ApiVersion(uint32_t* major, uint32_t* minor);
Error* TRITONBACKEND_BackendAttributeAddPreferredInstanceGroup(Attribute* attribute,
                                                               InstanceKind kind, uint64_t count,
                                                               const uint64_t* devices,
                                                               uint64_t num_devices);

Error* TRITONBACKEND_ModelName(Model* model, const char** name);
Error* TRITONBACKEND_ModelVersion(Model* model, uint64_t* version);
Error* TRITONBACKEND_ModelRepository(Model* model, int* kind, const char** folder);
Error* TRITONBACKEND_ModelConfig(Model* model, uint32_t version, Message** config);
Error* TRITONBACKEND_ModelSetConfig(Model* model, uint32_t version, Message* config);
Error* TRITONBACKEND_ModelAutoCompleteConfig(Model* model, bool* is_wanted);
Error* TRITONBACKEND_ModelState(Model* model, void** state);
Error* TRITONBACKEND_ModelSetState(Model* model, void* state);

Error* TRITONBACKEND_ModelInstanceModel(Instance* instance, Model** model);
Error* TRITONBACKEND_ModelInstanceKind(Instance* instance, InstanceKind* kind);
Error* TRITONBACKEND_ModelInstanceDeviceId(Instance* instance, int32_t* device);
Error* TRITONBACKEND_ModelInstanceState(Instance* instance, void** state);
Error* TRITONBACKEND_ModelInstanceSetState(Instance* instance, void* state);
Error* TRITONBACKEND_ModelInstanceReportStatistics(Instance* instance, Request* request,
                                                   bool succeeded, uint64_t start_ns,
                                                   uint64_t compute_start_ns,
                                                   uint64_t compute_end_ns, uint64_t end_ns);
Error* TRITONBACKEND_ModelInstanceReportBatchStatistics(Instance* instance, uint64_t batch_size,
                                                        uint64_t start_ns,
                                                        uint64_t compute_start_ns,
                                                        uint64_t compute_end_ns, uint64_t end_ns);

Error* TRITONBACKEND_RequestInput(Request* request, const char* name, Input** input);
Error* TRITONBACKEND_RequestOutputCount(Request* request, uint32_t* count);
Error* TRITONBACKEND_RequestOutputName(Request* request, uint32_t index, const char** name);
Error* TRITONBACKEND_RequestFlags(Request* request, uint32_t* flags);
Error* TRITONBACKEND_RequestCorrelationId(Request* request, uint64_t* id);
Error* TRITONBACKEND_RequestCorrelationIdString(Request* request, const char** id);
Error* TRITONBACKEND_RequestIsCancelled(Request* request, bool* is_cancelled);
Error* TRITONBACKEND_RequestRelease(Request* request, uint32_t flags);

Error* TRITONBACKEND_InputProperties(Input* input, const char** name, DataType* type,
                                     const int64_t** shape, uint32_t* rank, uint64_t* bytes,
                                     uint32_t* num_buffers);
Error* TRITONBACKEND_InputBuffer(Input* input, uint32_t index, const void** data, uint64_t* bytes,
                                 Memory* memory, int64_t* device);

Error* TRITONBACKEND_ResponseNew(Response** response, Request* request);
Error* TRITONBACKEND_ResponseOutput(Response* response, Output** output, const char* name,
                                    DataType type, const int64_t* shape, uint32_t rank);
Error* TRITONBACKEND_OutputBuffer(Output* output, void** data, uint64_t bytes, Memory* memory,
                                  int64_t* device);
// Takes the response, and not the error.
Error* TRITONBACKEND_ResponseSend(Response* response, uint32_t flags, Error* error);

Error* TRITONBACKEND_StateNew(State** state, Request* request, const char* name, DataType type,
                              const int64_t* shape, uint32_t rank);
Error* TRITONBACKEND_StateBuffer(State* state, void** data, uint64_t bytes, Memory* memory,
                                 int64_t* device);
Error* TRITONBACKEND_StateUpdate(State* state);

}  // extern "C"
// NOLINTEND(readability-identifier-naming)

}  // namespace api
}  // namespace aoti::triton
