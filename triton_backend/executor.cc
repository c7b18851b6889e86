#include "triton_backend/executor.h"

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include "base/fail.h"
#include "triton_backend/batch.h"
#include "triton_backend/errors.h"

namespace aoti::triton {
namespace {

int32_t AreAllCancelled(void* batch) {
  return std::ranges::all_of(*static_cast<std::span<Request* const>*>(batch),
                             &Request::is_cancelled)
             ? 1
             : 0;
}

// Fails `request` alone if `step` throws.
template <typename Step>
void Attempt(Request& request, const Step& step) noexcept {
  const OwnedError error = Catching(step);
  if (error && !request.is_answered()) request.Fail(error.get());
}

void Admit(Request& request, const Wiring& wiring) {
  if (request.is_cancelled()) Fail(ErrorCode::kCancelled, "the run was cancelled");
  request.ReadInputs(wiring);
}

}  // namespace

Executor::Executor(Model model, const Plan& plan)
    : model_(std::move(model)),
      plan_(plan),
      sequences_(model_, plan.sequence_patience.value_or(std::chrono::seconds(0))) {}

void Executor::Execute(api::Instance* instance, std::span<api::Request* const> given) noexcept {
  std::vector<Request> requests;
  const OwnedError error = Catching([&] {
    for (api::Request* each : given) requests.emplace_back(instance, each);
    AnswerAll(instance, requests);
  });
  if (!error) return;
  for (Request& request : requests) {
    if (!request.is_answered()) request.Fail(error.get());
  }
  for (api::Request* each : given.subspan(requests.size()))
    Request(instance, each).Fail(error.get());
}

void Executor::AnswerAll(api::Instance* instance, std::span<Request> requests) {
  // A batch that fails is run again in parts, which must not repeat a write to state.
  const bool joins = plan_.wiring.is_batched() && !plan_.has_state;
  std::vector<std::vector<Request*>> batches;
  for (Request& request : requests) {
    Attempt(request, [&] {
      if (plan_.sequence_patience && request.IsFiller()) return request.Dismiss();
      if (plan_.has_sessions) return AnswerStep(instance, request);
      Admit(request, plan_.wiring);
      const auto fits = [&](const std::vector<Request*>& batch) {
        return joins && CanJoin(*batch[0], request);
      };
      if (const auto found = std::ranges::find_if(batches, fits); found != batches.end()) {
        found->push_back(&request);
      } else {
        batches.push_back({&request});
      }
    });
  }
  for (const std::vector<Request*>& batch : batches) AnswerTogether(instance, batch);
}

void Executor::AnswerStep(api::Instance* instance, Request& request) {
  const std::string id = request.SequenceId();
  // One that warms the model up has no id.
  const bool starts = id.empty() || request.HasFlag(api::kSequenceStart);
  const std::shared_ptr<Session> session = starts ? sequences_.Start(id) : sequences_.Continue(id);
  if (id.empty() || request.HasFlag(api::kSequenceEnd)) sequences_.End(id);
  try {
    Admit(request, plan_.wiring);
    Run(instance, std::array{&request}, session->get());
  } catch (const Error& error) {
    // Triton ends a sequence of which a request is cancelled.
    if (error.code() == ErrorCode::kCancelled) sequences_.End(id);
    throw;
  }
}

void Executor::AnswerTogether(api::Instance* instance, std::span<Request* const> batch) noexcept {
  const OwnedError error = Catching([&] { Run(instance, batch, nullptr); });
  if (!error) return;
  if (batch.size() == 1) return batch[0]->Fail(error.get());
  // One bad request among many costs few runs this way.
  AnswerTogether(instance, batch.first(batch.size() / 2));
  AnswerTogether(instance, batch.subspan(batch.size() / 2));
}

void Executor::Run(api::Instance* instance, std::span<Request* const> batch,
                   AotiSession* session) const {
  const Wiring& wiring = plan_.wiring;
  Times times;
  int64_t rows = 0;
  for (const Request* request : batch) rows += CountRows(wiring, *request);
  const std::vector<Tensor> inputs = JoinInputs(model_, wiring, batch);
  times.compute = Times::Now();
  const RunOptions options{
      .session = session, .should_stop = AreAllCancelled, .should_stop_state = &batch};
  BatchOutputs outputs(wiring, model_.Run(inputs, options), rows);
  times.outputs = Times::Now();
  LogIfError(api::TRITONBACKEND_ModelInstanceReportBatchStatistics(
      instance, rows, times.start, times.compute, times.outputs, times.outputs));
  for (Request* request : batch)
    request->Succeed(wiring, outputs.Take(CountRows(wiring, *request)), times);
}

}  // namespace aoti::triton
