/// @file
/// One copy of the state of a model or a package: RAII over <aoti/c/session.h>, which gives the
/// contracts. Failures throw aoti::Error.
///
///     aoti::Session session(package);
///     session.Run(package["prefill"], {tokens, positions});
///     const std::vector<aoti::Tensor> logits = session.Run(package["decode"], {token, position});
#pragma once

#include <aoti/c/session.h>
#include <aoti/error.h>
#include <aoti/model.h>
#include <aoti/package.h>

#include <cstdint>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

namespace aoti {

/// See AotiSessionOptions. An empty path is none.
struct SessionOptions {
  std::string state_path = {};
  std::optional<uint64_t> seed = std::nullopt;
};

/// A session, which it frees when destroyed. It can be moved, and is copied by Fork. Any number of
/// threads may use it at once, and they take turns.
class Session {
 public:
  /// Starts a session for all the models of `package`, as `options` say.
  explicit Session(const Package& package, const SessionOptions& options = {})
      : Session(Start(aoti_package_session, package.get(), options)) {}

  /// Starts a session for `model`, as `options` say.
  explicit Session(const Model& model, const SessionOptions& options = {})
      : Session(Start(aoti_model_session, model.get(), options)) {}

  /// Runs `model` on `inputs` with this session's state, and otherwise as Model::Run does with
  /// `options`.
  std::vector<Tensor> Run(const Model& model, Span<TensorView> inputs,
                          const RunOptions& options = {}) {
    return model.Run(inputs, Within(options));
  }
  std::vector<Tensor> Run(const Model& model, std::initializer_list<TensorView> inputs,
                          const RunOptions& options = {}) {
    return model.Run(inputs, Within(options));
  }
  std::vector<Tensor> Run(const Model& model, const std::vector<Tensor>& inputs,
                          const RunOptions& options = {}) {
    return model.Run(inputs, Within(options));
  }

  /// The same for `model` and `options`, with the `inputs` by name.
  std::vector<Tensor> RunNamed(const Model& model, const std::map<std::string, TensorView>& inputs,
                               const RunOptions& options = {}) {
    return model.RunNamed(inputs, Within(options));
  }

  /// Returns to the start.
  void Reset() { ThrowIfError(aoti_session_reset(get())); }

  /// A copy, whose random numbers start from `seed` if that is set.
  Session Fork(std::optional<uint64_t> seed = std::nullopt) const {
    AotiSession* copy = nullptr;
    ThrowIfError(aoti_session_fork(get(), seed ? &*seed : nullptr, &copy));
    return Session(copy);
  }

  /// Writes the state to the safetensors file at `path`.
  void Save(const std::string& path) const { ThrowIfError(aoti_session_save(get(), path.c_str())); }

  /// The C handle, which this object still owns.
  AotiSession* get() const noexcept { return session_.get(); }

 private:
  struct Release {
    void operator()(AotiSession* session) const noexcept { aoti_session_release(session); }
  };

  explicit Session(AotiSession* session) noexcept : session_(session) {}

  template <typename Function, typename Owner>
  static AotiSession* Start(Function start, const Owner* owner, const SessionOptions& options) {
    AotiSessionOptions c_options{};
    c_options.struct_size = sizeof(c_options);
    c_options.state_path = detail::NullIfEmpty(options.state_path);
    c_options.seed = options.seed ? &*options.seed : nullptr;
    AotiSession* session = nullptr;
    ThrowIfError(start(owner, &c_options, &session));
    return session;
  }

  RunOptions Within(RunOptions options) const {
    if (!session_) throw Error(ErrorCode::kInvalidArgument, "the session was moved from");
    options.session = get();
    return options;
  }

  std::unique_ptr<AotiSession, Release> session_;
};

}  // namespace aoti
