// PyTorch's declarations of the shim, and what the types in our signatures stand for.

#define USE_CUDA

#include <c10/util/BFloat16.h>
#include <c10/util/Half.h>
#include <c10/util/complex.h>
#include <torch/csrc/inductor/aoti_torch/c/shim.h>
#include <torch/csrc/inductor/aoti_torch/c/shim_cpu.h>
#include <torch/csrc/inductor/aoti_torch/generated/c_shim_aten.h>
#include <torch/csrc/inductor/aoti_torch/generated/c_shim_cpu.h>
#include <torch/csrc/inductor/aoti_torch/generated/c_shim_cuda.h>
#include <torch/csrc/stable/c/shim.h>

#include <type_traits>

// Declares AtenTensorHandle and AOTITorchError again, which compiles only if they agree.
#include "aoti_shim/adapter/adapter.h"
#include "proxy_executor/stable/kernel.h"
#include "proxy_executor/stable/values.h"

// Names that only older models import. PyTorch renamed these and kept their signatures.
extern "C" decltype(aoti_torch_cpu__qconv_pointwise_tensor) aoti_torch_cpu__qconv2d_pointwise_tensor;

namespace ours {

// A type without the const of what it points to, which does not affect a call.
template <typename T>
struct Plain : ::std::type_identity<T> {};
template <typename T>
struct Plain<T*> : ::std::type_identity<typename Plain<::std::remove_const_t<T>>::type*> {};
template <typename Result, typename... Args>
struct Plain<Result(Args...)>
    : ::std::type_identity<typename Plain<Result>::type(typename Plain<Args>::type...)> {};

template <typename Ours, typename Theirs>
constexpr bool kAgree = ::std::is_same_v<typename Plain<Ours>::type, typename Plain<Theirs>::type>;

// Aliases, which are compared as they are.
namespace shim = aoti::shim;
using aoti::proxy::stable::Kernel;
using aoti::proxy::stable::Value;

// What lies behind handles that are opaque to PyTorch's callers.
using Block = ::std::remove_pointer_t<TorchLibraryHandle>;
using List = ::std::remove_pointer_t<StableListHandle>;

// Types of our own that have the layout of PyTorch's.
using Half = c10::Half;
using BFloat16 = c10::BFloat16;
template <typename Real>
using ComplexArgument = c10::complex<Real>;

namespace std {
using namespace ::std;
using string = ::std::remove_pointer_t<StringHandle>;
template <typename Real>
using complex = c10::complex<Real>;
}  // namespace std

}  // namespace ours
