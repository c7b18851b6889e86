/** @file
 * Where the time of loads and runs goes, and how many there have been.
 *
 * To have a struct filled in, set its `struct_size` to its sizeof. */
#ifndef AOTI_C_COUNTERS_H_
#define AOTI_C_COUNTERS_H_

#include <aoti/c/error.h>
#include <aoti/c/model.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/** Nanoseconds on the calling thread. Each instant counts in one phase at most, so the
 * phases sum to the total. Work counts for the load or the run in which it happens. */
struct AotiTiming {
  size_t struct_size;
  int64_t total_ns;
  /** Reading, inflating and parsing files, and copying weights. */
  int64_t read_ns;
  /** Checksums, and checking that the model can run here. */
  int64_t verify_ns;
  /** Mapping code: an instance of the model, or a kernel library. */
  int64_t link_ns;
  /** Laying out and folding weights, where the result is kept for later runs. */
  int64_t pack_ns;
  /** Choosing kernels: reading a tuning file and trying candidates. */
  int64_t tune_ns;
  /** Shim operators and custom ops, less the phases above. */
  int64_t operators_ns;
  /** The model's own code: its fused kernels, and allocating their buffers. */
  int64_t kernels_ns;
  /** Waiting for an instance. */
  int64_t wait_ns;
  /** Checking and converting inputs, and handing over outputs. */
  int64_t io_ns;
};

/** How many loads and runs there have been. */
typedef struct AotiCounters {
  size_t struct_size;
  /** Those that have ended, and of them those that failed. */
  uint64_t loads;
  uint64_t failed_loads;
  uint64_t loads_in_flight;
  /** Loaded and not yet released. */
  uint64_t models;
  /** The same for runs. A call that is refused before it has an instance is no run. */
  uint64_t runs;
  uint64_t failed_runs;
  /** Begun and not ended, and of them those that wait for an instance. */
  uint64_t runs_in_flight;
  uint64_t runs_waiting;
  /** The runs whose time was counted; see AotiObserveOptions. Every load's is. */
  uint64_t timed_runs;
} AotiCounters;

/** Reads one model's counters and its summed times, or for NULL those of the whole process,
 * released models included. There, a load or run that a custom op makes within a timed run adds
 * no time, as that run has it already. Any of the three outputs may be NULL. Safe beside runs.
 *
 * @param model A model, or NULL for the process.
 * @param counters Receives the counts.
 * @param load_time Receives the time of the loads.
 * @param run_time Receives the time of the timed runs. */
AOTI_API AotiError* aoti_counters_read(const AotiModel* model, AotiCounters* counters,
                                       AotiTiming* load_time, AotiTiming* run_time);

/** Gives the counters of the process and of each loaded model, as JSON. Models with one label are
 * summed. Safe beside runs.
 *
 * @param text Receives the text. Free it with aoti_string_release. */
AOTI_API AotiError* aoti_counters_json(char** text);
/** Gives what aoti_counters_json does, in Prometheus's text format.
 *
 * @param text Receives the text. Free it with aoti_string_release. */
AOTI_API AotiError* aoti_counters_prometheus(char** text);

#ifdef __cplusplus
} /* extern "C" */
#endif

#endif /* AOTI_C_COUNTERS_H_ */
