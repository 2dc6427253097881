#include "signal_pipe.hpp"

namespace cli {
namespace {

std::array<volatile std::sig_atomic_t, NSIG> pipe_of_signal;

void write_to_pipe(int signal) {
  const int saved = errno;
  [[maybe_unused]] const auto written = write(pipe_of_signal[signal], "!", 1);
  errno = saved;
}

}  // namespace

SignalPipe::SignalPipe(std::vector<int> signals) : signals_(std::move(signals)) {
  struct sigaction action{};
  action.sa_handler = write_to_pipe;
  action.sa_flags = SA_RESTART | SA_NOCLDSTOP;
  for (const int signal : signals_) {
    pipe_of_signal[signal] = pipe_.writer.get();
    sigaction(signal, &action, &old_actions_.emplace_back());
  }
}

SignalPipe::~SignalPipe() {
  for (std::size_t i = 0; i < signals_.size(); ++i)
    sigaction(signals_[i], &old_actions_[i], nullptr);
}

bool SignalPipe::clear() {
  bool arrived = false;
  for (std::array<char, 256> bytes{}; read(pipe_.reader.get(), bytes.data(), bytes.size()) > 0;) {
    arrived = true;
  }
  return arrived;
}

}  // namespace cli
