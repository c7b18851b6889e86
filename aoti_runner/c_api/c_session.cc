// <aoti/c/session.h>, over runner::Session.

#include <aoti/c/session.h>

#include <optional>

#include "aoti_runner/c_api/c_error.h"
#include "aoti_runner/c_api/handles.h"

using aoti::runner::CatchErrors;
using aoti::runner::LabelOf;
using aoti::runner::ReadOptions;
using aoti::runner::Required;

// NOLINTBEGIN(bugprone-unhandled-exception-at-new): CatchErrors handles it.
AotiError* aoti_package_session(const AotiPackage* package, const AotiSessionOptions* options,
                                AotiSession** session) {
  return CatchErrors(LabelOf(package), [&] {
    *Required(session, "session") = nullptr;
    Required(package, "package");
    *session = new AotiSession{package->label, {package->loaded, ReadOptions(options)}};
  });
}

AotiError* aoti_model_session(const AotiModel* model, const AotiSessionOptions* options,
                              AotiSession** session) {
  return CatchErrors(LabelOf(model), [&] {
    *Required(session, "session") = nullptr;
    Required(model, "model");
    *session = new AotiSession{model->label, {model->package, ReadOptions(options)}};
  });
}

AotiError* aoti_session_fork(AotiSession* session, const uint64_t* seed, AotiSession** copy) {
  return CatchErrors(LabelOf(session), [&] {
    *Required(copy, "copy") = nullptr;
    Required(session, "session");
    *copy = new AotiSession{
        session->label, {session->session, seed != nullptr ? std::optional(*seed) : std::nullopt}};
  });
}
// NOLINTEND(bugprone-unhandled-exception-at-new)

void aoti_session_release(AotiSession* session) { delete session; }

AotiError* aoti_session_reset(AotiSession* session) {
  return CatchErrors(LabelOf(session), [&] { Required(session, "session")->session.Reset(); });
}

AotiError* aoti_session_save(AotiSession* session, const char* path) {
  return CatchErrors(LabelOf(session),
                     [&] { Required(session, "session")->session.Save(Required(path, "path")); });
}
