// Sleeping items that log when they run, for the part kill-ranks.
#include <fcntl.h>
#include <unistd.h>

#include <chrono>
#include <rivno/rivno.hpp>
#include <string>
#include <thread>

#include "program.hpp"

int main(int argc, char** argv) {
  apps::Program program(argc, argv,
                        {"bench-restart",
                         "Sleeps on each item, and first appends the steady clock's microseconds "
                         "and its process to a log.",
                         "items.log --items=1000"},
                        {.threads = 1});
  std::string path;
  std::int64_t items = 1000;
  double item_seconds = 0.02;
  program.argument("LOG", path, "on a local disk");
  program.flag("items", items, {1, 1'000'000'000}, "how many");
  program.flag("item-seconds", item_seconds, {0, 1e3}, "the cost of each");

  return program.run([&](rivno::Runtime& runtime) {
    const int log = open(path.c_str(), O_WRONLY | O_APPEND | O_CREAT, 0666);
    const auto count_item = [&](std::int64_t /*item*/) {
      const auto began = std::chrono::steady_clock::now();
      const std::string line =
          std::to_string(began.time_since_epoch() / std::chrono::microseconds(1)) + ' ' +
          std::to_string(getpid()) + '\n';
      if (write(log, line.data(), line.size()) < 0)
        throw std::runtime_error("cannot write " + path);
      std::this_thread::sleep_until(began + std::chrono::duration<double>(item_seconds));
      return std::uint64_t{1};
    };
    program.result("items", runtime.reduce({0, items}, std::uint64_t{0}, count_item, std::plus<>{},
                                           {.fingerprint = program.settings()}));
  });
}
