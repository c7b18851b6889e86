// Holds every other definition of an enum to enums.thrift. It emits no code.
//
// A changed value fails a static_assert. One that only the schema has is an unknown
// name, and one that only the code has is missing from a switch or from a count.

#include <aoti/c/plugin.h>
#include <aoti/c/types.h>
#include <aoti/device.h>
#include <aoti/dtype.h>
#include <dlpack/dlpack.h>

#include <cstdint>

#include "schemas/enum_lists.h"
#include "schemas/enum_tables.h"

#pragma GCC diagnostic error "-Wswitch"

namespace aoti::schemas {
namespace {

// clang-format off

// An enum has the schema's values and no others. `Spell` is one of these two.
#define C_NAME(Name, NAME, prefix) prefix##NAME
#define CPP_NAME(Name, NAME, Enum) Enum::k##Name

#define ASSERT_NUMBER(Name, NAME, text, number, Spell, scope)          \
  static_assert(static_cast<int64_t>(Spell(Name, NAME, scope)) == (number), \
                #scope " " #Name " must be " #number ", as in enums.thrift");
#define CASE(Name, NAME, text, number, Spell, scope) case Spell(Name, NAME, scope):

#define ASSERT_ENUM(Schema, Enum, Spell, scope) \
  AOTI_THRIFT_##Schema(ASSERT_NUMBER, Spell, scope) \
  [[maybe_unused]] constexpr bool IsInThrift##Schema(Enum value) {    \
    switch (value) { /* Add the value to enums.thrift too. */         \
      AOTI_THRIFT_##Schema(CASE, Spell, scope) return true;           \
    }                                                                 \
    return false;                                                     \
  }
#define ASSERT_C_ENUM(Schema, prefix) ASSERT_ENUM(Schema, Aoti##Schema, C_NAME, prefix)
#define ASSERT_CPP_ENUM(scope, Schema) ASSERT_ENUM(Schema, scope::Schema, CPP_NAME, scope::Schema)

// A table has the schema's rows, each of which `Row` asserts, and no others.
#define COUNT(...) +1
#define ASSERT_TABLE(Schema, table, Row, Enum)                      \
  AOTI_THRIFT_##Schema(Row, table, Enum)                            \
  static_assert((table).size() == 0 AOTI_THRIFT_##Schema(COUNT, ),  \
                #table " must have one row for each " #Schema " in enums.thrift");

#define NUMBER_ROW(Name, NAME, text, number, table, Enum)    \
  static_assert(Deserialize(table, number) == Enum::k##Name, \
                #table " must map " #number " to k" #Name ", as in enums.thrift");
#define DEVICE_ROW(Name, NAME, text, number, table, Enum)              \
  static_assert(Deserialize(table, text) == static_cast<Enum>(number), \
                #table " must map " text " to device type " #number ", as in enums.thrift");
#define NAME_ROW(Name, NAME, text, number, table, Enum) \
  static_assert(DTypeFromName(text) == Enum::k##Name,   \
                #table " must call k" #Name " " text ", as in enums.thrift");
#define DLPACK_ROW(Name, NAME, text, number, table, Enum)    \
  static_assert(Packed(ToDLPack(Enum::k##Name)) == (number), \
                #table " must give k" #Name " its DLPackType in enums.thrift");
#define TAG_ROW(Name, NAME, text, number, table, Enum)                           \
  static_assert((number) == 0 || Deserialize(table, "as_" text) == Enum::k##Name, \
                #table " must map as_" text " to k" #Name ", as in enums.thrift");

constexpr int32_t Packed(DLDataType type) { return type.code << 16 | type.bits << 8 | type.lanes; }

ASSERT_C_ENUM(DType, AOTI_DTYPE_)
ASSERT_C_ENUM(Layout, AOTI_LAYOUT_)
ASSERT_C_ENUM(MemoryFormat, AOTI_MEMORY_FORMAT_)
ASSERT_C_ENUM(DeviceType, AOTI_DEVICE_)
ASSERT_C_ENUM(ValueKind, AOTI_VALUE_)

ASSERT_CPP_ENUM(aoti, DType)
ASSERT_CPP_ENUM(aoti, Layout)
ASSERT_CPP_ENUM(aoti, MemoryFormat)
ASSERT_CPP_ENUM(aoti, DeviceType)

ASSERT_CPP_ENUM(fb, DType)
ASSERT_CPP_ENUM(fb, Layout)
ASSERT_CPP_ENUM(fb, MemoryFormat)
ASSERT_CPP_ENUM(fb, DeviceType)
ASSERT_CPP_ENUM(fb, ArgumentKind)

ASSERT_TABLE(SerializedDType, kSerializedDTypes, NUMBER_ROW, DType)
ASSERT_TABLE(SerializedLayout, kSerializedLayouts, NUMBER_ROW, Layout)
ASSERT_TABLE(SerializedMemoryFormat, kSerializedMemoryFormats, NUMBER_ROW, MemoryFormat)
ASSERT_TABLE(SerializedDeviceType, kSerializedDeviceTypes, DEVICE_ROW, DeviceType)
ASSERT_TABLE(DType, kDTypes, NAME_ROW, DType)
ASSERT_TABLE(DLPackType, kDTypes, DLPACK_ROW, DType)

// Unknown has no tag.
AOTI_THRIFT_ArgumentKind(TAG_ROW, kArgumentTags, fb::ArgumentKind)
static_assert(kArgumentTags.size() + 1 == 0 AOTI_THRIFT_ArgumentKind(COUNT, ),
              "kArgumentTags must have one row for each ArgumentKind in enums.thrift");

// DLPack has more devices than these, and is not ours to hold to a count.
#define DLPACK_NAME(Name, NAME, prefix) prefix##Name
AOTI_THRIFT_DLPackDeviceType(ASSERT_NUMBER, DLPACK_NAME, kDL)
// clang-format on

}  // namespace
}  // namespace aoti::schemas
