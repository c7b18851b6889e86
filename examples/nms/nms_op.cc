// The op that detector.py defines in Python, as a plugin. It links nothing of aoti:
//
//   g++ -std=c++17 -O2 -shared -fPIC -I PREFIX/include nms_op.cc -o libnms_op.so

#include <aoti/op.h>

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <vector>

namespace {

struct Box {
  float x1, y1, x2, y2;
  float score;
  int64_t index;

  float Area() const { return (x2 - x1) * (y2 - y1); }

  // Whether the intersection over the union exceeds `max_iou`.
  bool Overlaps(const Box& other, float max_iou) const {
    const float shared = std::max(std::min(x2, other.x2) - std::max(x1, other.x1), 0.0F) *
                         std::max(std::min(y2, other.y2) - std::max(y1, other.y1), 0.0F);
    return shared > max_iou * (Area() + other.Area() - shared);
  }
};

// The boxes that score at least `min_score`, best first.
std::vector<Box> Candidates(const aoti::TensorView& boxes, const aoti::TensorView& scores,
                            float min_score) {
  std::vector<Box> candidates;
  for (int64_t i = 0; i < scores.size(0); ++i) {
    // at() follows any strides, and throws if the dtype is another.
    const auto edge = [&](int64_t column) { return boxes.at<float>({i, column}); };
    const float score = scores.at<float>({i});
    if (score >= min_score) candidates.push_back({edge(0), edge(1), edge(2), edge(3), score, i});
  }
  std::stable_sort(candidates.begin(), candidates.end(),
                   [](const Box& a, const Box& b) { return a.score > b.score; });
  return candidates;
}

aoti::Tensor Nms(aoti::Context& context, aoti::TensorView boxes, aoti::TensorView scores,
                 double min_score, double max_iou) {
  if (boxes.rank() != 2 || boxes.size(0) != scores.numel() || boxes.size(1) != 4) {
    throw std::invalid_argument("expected boxes[N, 4] and scores[N]");
  }
  std::vector<Box> kept;
  for (const Box& box : Candidates(boxes, scores, static_cast<float>(min_score))) {
    const auto hides = [&](const Box& best) {
      return best.Overlaps(box, static_cast<float>(max_iou));
    };
    if (std::none_of(kept.begin(), kept.end(), hides)) kept.push_back(box);
  }
  aoti::Tensor indices = context.Empty(aoti::DType::kInt64, {static_cast<int64_t>(kept.size())});
  std::transform(kept.begin(), kept.end(), indices.mutable_data<int64_t>(),
                 [](const Box& box) { return box.index; });
  return indices;
}

}  // namespace

AOTI_PLUGIN(detect, ops) { ops.Def<Nms>("detect::nms"); }
