#include "aoti_runner/model/tuning.h"

#include <set>
#include <utility>

#include "abi_check/model/host_cpu.h"
#include "aoti_shim/threads/parallel.h"
#include "base/fail.h"
#include "base/ledger.h"
#include "formats/tensors/file.h"
#include "schemas/tuning_file.h"

namespace aoti::runner {
namespace {

using schemas::TuningFile;
using shim::tuning::SiteMap;

TuningFile::Processor HostProcessor() {
  const check::Names instruction_sets = check::HostInstructionSets();
  return {check::HostCpuModel(), {instruction_sets.begin(), instruction_sets.end()}};
}

std::string Describe(const TuningFile::Processor& processor) {
  return Concat(processor.model, " with [", Join(processor.instruction_sets), ']');
}

SiteMap<std::string> ReadChoices(const ByteSource& source) {
  TuningFile file = schemas::ReadTuningFile(source);
  if (const TuningFile::Processor host = HostProcessor(); file.processor != host) {
    Fail(ErrorCode::kUnsupported, "it is from another CPU, ", Describe(file.processor),
         ", and this one is ", Describe(host));
  }
  SiteMap<std::string> choices;
  for (TuningFile::Choice& choice : file.choices) {
    choices[{std::move(choice.op), std::move(choice.key), choice.threads}] =
        std::move(choice.candidate);
  }
  return choices;
}

}  // namespace

std::unique_ptr<shim::tuning::ChoiceTable> LoadTuning(const LoadSettings& settings,
                                                      std::vector<std::string>& warnings) {
  if (settings.tuning == nullptr) return nullptr;
  const timing::Region tuning(timing::Phase::kTune);
  SiteMap<std::string> choices;
  try {
    choices = ReadChoices(*settings.tuning);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::kBadFormat && error.code() != ErrorCode::kUnsupported) {
      RethrowWithContext(settings.tuning_path);
    }
    warnings.push_back(Concat("ignoring the tuning file ", settings.tuning_path, ": ", error.what(),
                              ". Using the default kernels; make a new file with 'aoti tune'"));
    return nullptr;
  }

  std::set<int> tuned_threads;
  for (const auto& [site, name] : choices) tuned_threads.insert(site.threads);
  const int threads = settings.num_threads != 0 ? settings.num_threads : shim::MaxThreads();
  if (!choices.empty() && !tuned_threads.contains(threads)) {
    warnings.push_back(Concat("the tuning file ", settings.tuning_path,
                              " is for a thread count of ", Join(tuned_threads, " or "),
                              "; runs with this model's count, ", threads,
                              ", use the default kernels"));
  }
  return std::make_unique<shim::tuning::ChoiceTable>(std::move(choices));
}

void SaveTuning(const std::string& path, const SiteMap<std::string>& choices) {
  TuningFile file;
  file.processor = HostProcessor();
  for (const auto& [site, name] : choices) {
    file.choices.push_back({site.op, site.key, site.threads, name});
  }
  io::ReplaceFile(path, schemas::WriteTuningFile(file));
}

}  // namespace aoti::runner
