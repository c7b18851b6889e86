// Chats with the package that export.py writes. Each line of input is a message.
//
// Usage: chat PACKAGE [TEMPERATURE [PRECISION]]

#include <pytorch/tokenizers/hf_tokenizer.h>

#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "conversation.h"

namespace {

using Clock = std::chrono::steady_clock;
using Tokens = std::vector<int64_t>;

constexpr int64_t kLongestAnswer = 256;

class Vocabulary {
 public:
  // The library reads only from a path.
  explicit Vocabulary(std::string_view json) {
    const std::unique_ptr<FILE, int (*)(FILE*)> file(std::tmpfile(), std::fclose);
    if (!file || std::fwrite(json.data(), json.size(), 1, file.get()) != 1 ||
        std::fflush(file.get()) != 0 ||
        tokenizer_.load("/dev/fd/" + std::to_string(fileno(file.get()))) != tokenizers::Error::Ok) {
      throw std::runtime_error("cannot read the package's tokenizer");
    }
  }

  // Markers such as <|im_end|> become their tokens.
  void AddMarkup(const std::string& text, Tokens& tokens) const {
    const auto encoded = tokenizer_.encode(text, 0, 0);
    if (!encoded.ok()) throw std::runtime_error("cannot tokenize: " + text);
    tokens.insert(tokens.end(), encoded->begin(), encoded->end());
  }

  // A marker that the user types stays text, as it is read in two parts.
  void AddText(std::string text, Tokens& tokens) const {
    for (size_t at = text.find("<|"); at != std::string::npos; at = text.find("<|")) {
      AddMarkup(text.substr(0, at + 2), tokens);
      text.erase(0, at + 2);
    }
    AddMarkup(text, tokens);
  }

  std::string Text(int64_t token) const {
    const auto text = tokenizer_.decode(0, token);
    return text.ok() ? *text : "";
  }

 private:
  tokenizers::HFTokenizer tokenizer_;
};

Tokens Prompt(const Vocabulary& vocabulary, const std::string& message, bool is_first) {
  constexpr const char* kSystem =
      "<|im_start|>system\nYou are a helpful AI assistant named SmolLM, trained by Hugging Face";
  Tokens tokens;
  vocabulary.AddMarkup(std::string(is_first ? kSystem : "") + "<|im_end|>\n<|im_start|>", tokens);
  vocabulary.AddText("user\n" + message, tokens);
  vocabulary.AddMarkup("<|im_end|>\n<|im_start|>assistant\n", tokens);
  return tokens;
}

// Prints each token as it comes. The next prompt begins by ending the answer.
void Answer(Conversation& conversation, const Vocabulary& vocabulary, const Tokens& prompt) {
  const Clock::time_point start = Clock::now();
  int64_t token = conversation.Continue(prompt);
  const Clock::time_point first = Clock::now();
  int64_t count = 0;
  for (; count < kLongestAnswer && conversation.room() > 0; ++count) {
    const std::string text = vocabulary.Text(token);
    if (text == "<|im_end|>") break;
    std::cout << text << std::flush;
    token = conversation.Continue({token});
  }
  std::cout << std::endl;
  const std::chrono::duration<double> reading = first - start;
  const std::chrono::duration<double> writing = Clock::now() - first;
  std::fprintf(stderr, "[%zu tokens read in %.1f ms, %ld written at %.1f a second]\n",
               prompt.size(), reading.count() * 1e3, count,
               static_cast<double>(count) / writing.count());
}

void Chat(const aoti::Package& package, float temperature) {
  const Vocabulary vocabulary(package.File("tokenizer.json"));
  Conversation conversation(package, temperature);
  const int64_t context = conversation.room();
  for (std::string message; std::cerr << "> ", std::getline(std::cin, message);) {
    if (!message.empty() && message.back() == '\r') message.pop_back();
    const Tokens prompt = Prompt(vocabulary, message, conversation.room() == context);
    if (message == "/reset") {
      conversation.Reset();
    } else if (static_cast<int64_t>(prompt.size()) > conversation.room()) {
      std::cerr << "[there is no room for that; /reset starts a new conversation]\n";
    } else {
      Answer(conversation, vocabulary, prompt);
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  char* rest = nullptr;
  const float temperature = std::strtof(argc > 2 ? argv[2] : "0.3", &rest);
  if (argc < 2 || argc > 4 || *rest != '\0' || !std::isfinite(temperature) || temperature < 0) {
    std::cerr << "usage: chat PACKAGE [TEMPERATURE [PRECISION]]\n";
    return 2;
  }
  try {
    aoti::LoadOptions options;
    if (argc > 3) options.precision = argv[3];
    Chat(aoti::Package(argv[1], options), temperature);
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
  return 0;
}
