// Op libraries with one fault each, chosen by a macro.

#include <aoti/c/plugin.h>

#include <cstdint>
#include <cstdlib>

extern "C" {
int32_t aoti_torch_library_init_def(const char*, const char*, uint32_t, void**);
int32_t aoti_torch_library_def(void*, const char*);
int32_t aoti_torch_delete_library_object(void*);
int32_t aoti_torch_cuda_first();
int32_t torch_second();
}

namespace {

#if defined(MISSING_FUNCTIONS) || defined(WRONG_NAMESPACE)
void DefineSchema(const char* schema) {
  void* block = nullptr;
  aoti_torch_library_init_def("parts", __FILE__, __LINE__, &block);
  if (aoti_torch_library_def(block, schema) != 0) std::abort();
  aoti_torch_delete_library_object(block);
}
#endif

[[gnu::constructor]] void OnLoad() {
#if defined(NEWER_MAJOR) || defined(NO_OPS)
  std::abort();  // These are refused before any of their code runs.
#elif defined(MISSING_FUNCTIONS)
  DefineSchema(aoti_torch_cuda_first() == torch_second() ? "a() -> ()" : "b() -> ()");
#elif defined(WRONG_NAMESPACE)
  DefineSchema("other::answer() -> int");
#endif
}

#if defined(NEWER_MINOR) || defined(FAILING)
int32_t DefineOneAndFail(const AotiHost* host, AotiRegistry* registry) {
  const AotiOpDefinition op = {
      .struct_size = sizeof(op),
      .name = "faulty::first",
      .signature = "() -> ()",
      .function = [](void*, AotiOpContext*, const AotiValue*, size_t) { return 0; }};
  host->define(registry, &op);
  return host->fail_to_define(registry, "the licence file is missing");
}
#endif

}  // namespace

#if defined(NEWER_MAJOR)
extern "C" AOTI_API const void* aoti_plugin_v2() { return nullptr; }
#elif defined(NEWER_MINOR)
const AotiPlugin* aoti_plugin_v1() {
  static const AotiPlugin plugin = {sizeof(plugin), AOTI_PLUGIN_ABI_MINOR + 1, 0, "faulty",
                                    DefineOneAndFail};
  return &plugin;
}
#elif defined(FAILING)
const AotiPlugin* aoti_plugin_v1() {
  static const AotiPlugin plugin = {sizeof(plugin), AOTI_PLUGIN_ABI_MINOR, 0, "faulty",
                                    DefineOneAndFail};
  return &plugin;
}
#endif
