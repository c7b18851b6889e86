// The one source for the enums that cross a boundary, in each of their numberings.
// enum_checks.cc fails the build where any other definition differs.
//
// A name here gives all its spellings. Sparse_Coo is SPARSE_COO in C, kSparseCoo
// in C++ and FlatBuffers, and "sparse_coo" in text. A Serialized value means the
// run-time value of the same name.

namespace cpp aoti.schemas.thrift

/** Element types at run time: PyTorch's c10::ScalarType. */
enum DType {
  UInt8 = 0,
  Int8 = 1,
  Int16 = 2,
  Int32 = 3,
  Int64 = 4,
  Float16 = 5,
  Float32 = 6,
  Float64 = 7,
  Complex32 = 8,
  Complex64 = 9,
  Complex128 = 10,
  Bool = 11,
  BFloat16 = 15,
  Float8_E5M2 = 23,
  Float8_E4M3FN = 24,
  Float8_E5M2FNUZ = 25,
  Float8_E4M3FNUZ = 26,
  UInt16 = 27,
  UInt32 = 28,
  UInt64 = 29,
  Float8_E8M0FNU = 44,
  Float4_E2M1FN_x2 = 45,
}

/** In a node file: ScalarType in PyTorch's export schema. */
enum SerializedDType {
  UInt8 = 1,
  Int8 = 2,
  Int16 = 3,
  Int32 = 4,
  Int64 = 5,
  Float16 = 6,
  Float32 = 7,
  Float64 = 8,
  Complex32 = 9,
  Complex64 = 10,
  Complex128 = 11,
  Bool = 12,
  BFloat16 = 13,
  UInt16 = 28,
  Float8_E4M3FN = 29,
  Float8_E5M2 = 30,
  Float8_E4M3FNUZ = 31,
  Float8_E5M2FNUZ = 32,
  Float8_E8M0FNU = 33,
  UInt32 = 34,
  UInt64 = 35,
}

/** Each DType as a DLDataType: a byte each for the code, the bits and the lanes. */
enum DLPackType {
  UInt8 = 0x010801,
  Int8 = 0x000801,
  Int16 = 0x001001,
  Int32 = 0x002001,
  Int64 = 0x004001,
  Float16 = 0x021001,
  Float32 = 0x022001,
  Float64 = 0x024001,
  Complex32 = 0x052001,
  Complex64 = 0x054001,
  Complex128 = 0x058001,
  Bool = 0x060801,
  BFloat16 = 0x041001,
  Float8_E5M2 = 0x0C0801,
  Float8_E4M3FN = 0x0A0801,
  Float8_E5M2FNUZ = 0x0D0801,
  Float8_E4M3FNUZ = 0x0B0801,
  UInt16 = 0x011001,
  UInt32 = 0x012001,
  UInt64 = 0x014001,
  Float8_E8M0FNU = 0x0E0801,
  Float4_E2M1FN_x2 = 0x110402,
}

/** At run time: c10::Layout. */
enum Layout {
  Strided = 0,
  Sparse_Coo = 1,
  Sparse_Csr = 2,
  Mkldnn = 3,
  Sparse_Csc = 4,
  Sparse_Bsr = 5,
  Sparse_Bsc = 6,
  Jagged = 7,
}

/** In a node file, which has no number for Jagged. */
enum SerializedLayout {
  Sparse_Coo = 1,
  Sparse_Csr = 2,
  Sparse_Csc = 3,
  Sparse_Bsr = 4,
  Sparse_Bsc = 5,
  Mkldnn = 6,
  Strided = 7,
}

/** At run time: c10::MemoryFormat. */
enum MemoryFormat {
  Contiguous = 0,
  Preserve = 1,
  Channels_Last = 2,
  Channels_Last_3d = 3,
}

/** In a node file. */
enum SerializedMemoryFormat {
  Contiguous = 1,
  Channels_Last = 2,
  Channels_Last_3d = 3,
  Preserve = 4,
}

/** At run time: c10::DeviceType. */
enum DeviceType {
  Cpu = 0,
  Cuda = 1,
  Meta = 14,
  Xpu = 12,
  Mps = 13,
  Mtia = 19,
  PrivateUse1 = 20,
}

/** A node file holds these names, in lower case. The number is the DeviceType meant. */
enum SerializedDeviceType {
  Cpu = 0,
  Cuda = 1,
  Meta = 14,
  Xpu = 12,
  Mps = 13,
  Mtia = 19,
  PrivateUseOne = 20,
}

/** The values of DLDeviceType that tensors are exchanged with. */
enum DLPackDeviceType {
  CPU = 1,
  CUDA = 2,
  CUDA_Host = 3,
}

/** Argument kinds at run time: what an op receives through the plugin ABI. */
enum ValueKind {
  None = 0,
  Tensor = 1,
  Int = 2,
  Float = 3,
  Bool = 4,
  String = 5,
  DType = 6,
  Layout = 7,
  Memory_Format = 8,
  Device = 9,
  Int_List = 10,
  Float_List = 11,
  List = 12,
}

/** In a node file: the field numbers of PyTorch's Argument union. Ints has the tag "as_ints". */
enum ArgumentKind {
  Unknown = 0,
  None = 10,
  Tensor = 20,
  Tensors = 30,
  Int = 50,
  Ints = 70,
  Float = 80,
  Floats = 90,
  String = 100,
  Strings = 101,
  Sym_Int = 110,
  Sym_Ints = 120,
  Scalar_Type = 130,
  Memory_Format = 140,
  Layout = 150,
  Device = 160,
  Bool = 170,
  Bools = 180,
  Sym_Bool = 182,
  Sym_Bools = 184,
  Optional_Tensors = 190,
  Graph = 200,
  Custom_Obj = 210,
  Operator = 220,
  Sym_Float = 230,
  Sym_Floats = 240,
  Optional_Tensor = 250,
  Complex = 260,
  Nested_Tensors = 270,
  Int_Lists = 280,
  String_To_Argument = 290,
  Float_Lists = 300,
}
