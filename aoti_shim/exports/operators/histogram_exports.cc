// Histograms, and reductions over segments.

#include <cstdint>

#include "aoti_shim/adapter/adapter.h"
#include "aoti_shim/cpu/histogram/histogram.h"
#include "aoti_shim/cpu/reduce/segment_reduce.h"
#include "aoti_shim/exports/operators/operand_arguments.h"

namespace aoti::shim {

AOTI_SHIM_OP(aoti_torch_cpu_histc,
             "aten::histc(Tensor self, int bins=100, Scalar min=0, Scalar max=0) -> Tensor",
             AtenTensorHandle self, int64_t bins, double min, double max, AtenTensorHandle* out) {
  return CallOp("histc", cpu::Histc, Returns(out), self, bins, min, max);
}

AOTI_SHIM_OP(aoti_torch_cpu_histogram_bin_ct,
             "aten::histogram.bin_ct(Tensor self, int bins=100, *, float[]? range=None, Tensor? "
             "weight=None, bool density=False) -> (Tensor hist, Tensor bin_edges)",
             AtenTensorHandle self, int64_t bins, const double** range, int64_t range_len,
             AtenTensorHandle* weight, int32_t density, AtenTensorHandle* counts,
             AtenTensorHandle* edges) {
  return CallOp("histogram", cpu::Histogram, Returns(counts, edges), self, bins,
                OptionalRange{range, range_len}, weight, density != 0);
}

AOTI_SHIM_OP(aoti_torch_cpu__histogramdd_from_bin_cts,
             "aten::_histogramdd_from_bin_cts(Tensor self, int[] bins, *, float[]? range=None, "
             "Tensor? weight=None, bool density=False) -> Tensor",
             AtenTensorHandle self, const int64_t* bins, int64_t bins_len, const double** range,
             int64_t range_len, AtenTensorHandle* weight, int32_t density, AtenTensorHandle* out) {
  return CallOp("histogramdd", cpu::HistogramOfPoints, Returns(out), self, IntList{bins, bins_len},
                OptionalRange{range, range_len}, weight, density != 0);
}

AOTI_SHIM_OP(
    aoti_torch_cpu_segment_reduce,
    "aten::segment_reduce(Tensor data, str reduce, *, Tensor? lengths=None, Tensor? indices=None, "
    "Tensor? offsets=None, int axis=0, bool unsafe=False, Scalar? initial=None) -> Tensor",
    AtenTensorHandle data, const char* reduce, AtenTensorHandle* lengths, AtenTensorHandle* indices,
    AtenTensorHandle* offsets, int64_t axis, int32_t unsafe, double* initial,
    AtenTensorHandle* out) {
  return CallOp("segment_reduce", cpu::SegmentReduce, Returns(out), data, reduce, lengths, indices,
                offsets, axis, unsafe != 0, initial);
}

AOTI_SHIM_OP(
    aoti_torch_cpu__segment_reduce_backward,
    "aten::_segment_reduce_backward(Tensor grad, Tensor output, Tensor data, str reduce, *, "
    "Tensor? lengths=None, Tensor? offsets=None, int axis=0, Scalar? initial=None) -> Tensor",
    AtenTensorHandle grad, AtenTensorHandle output, AtenTensorHandle data, const char* reduce,
    AtenTensorHandle* lengths, AtenTensorHandle* offsets, int64_t axis, double* initial,
    AtenTensorHandle* ret0) {
  return CallOp("_segment_reduce_backward", cpu::SegmentReduceBackward, Returns(ret0), grad, output,
                data, reduce, lengths, offsets, axis, initial);
}

}  // namespace aoti::shim
