// A program whose item 70 kills its process, for check_killing.sh.
// Usage: killing CALL WAY [HANDLER]
#include <sys/mman.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <rivno/rivno.hpp>
#include <thread>

namespace {

std::string way;
char* closed_page = nullptr;

std::int64_t recurse(std::int64_t depth) { return depth < 0 ? 0 : recurse(depth + 1) + 1; }

void wait_for_file(const char* name) {
  while (!std::filesystem::exists(name)) std::this_thread::sleep_for(std::chrono::milliseconds(10));
}

// The file `waiting` then lists this process and a child of its own.
void wait_with_child() {
  if (std::filesystem::exists("release")) return;
  const pid_t child = fork();
  if (child == 0) {
    setsid();
    if (way == "wait") wait_for_file("release");
    _exit(0);
  }
  std::ofstream("draft") << getpid() << ' ' << getppid() << ' ' << child << '\n';
  std::filesystem::rename("draft", "waiting");
  wait_for_file("release");
}

std::int64_t item(std::int64_t i) {
  // This one is running at every death of item 70.
  if (i == 0 && way == "beside") wait_with_child();
  if (i != 70) return i;
  if (way == "beside" && !std::filesystem::exists("release")) wait_for_file("waiting");
  if (way == "kill" || way == "beside") std::raise(SIGKILL);
  if (way == "segv") *closed_page = 1;
  if (way == "thread") std::thread([] { *closed_page = 1; }).join();
  if (way == "abort") std::abort();
  if (way == "overflow") return recurse(0);
  if (way == "_exit") _exit(5);
  if (way == "mpi-abort") MPI_Abort(MPI_COMM_WORLD, 6);
  if (way == "mpi-finalize") MPI_Finalize();
  if (way == "wait" || way == "slow") wait_with_child();
  return i;
}

void handle_faults(const std::string& how) {
  struct sigaction action{};
  if (how == "ending") {
    action.sa_handler = [](int) {
      _exit(write(STDERR_FILENO, "own handler\n", 12) == 12 ? 42 : 1);
    };
  } else if (how == "mending") {
    action.sa_flags = SA_SIGINFO;
    action.sa_sigaction = [](int, siginfo_t* fault, void*) {
      mprotect(fault->si_addr, 1, PROT_WRITE);
    };
  }
  if (how != "mpi") sigaction(SIGSEGV, &action, nullptr);
}

}  // namespace

int main(int argc, char** argv) {
  rivno::Runtime runtime(argc, argv);
  const std::string call = argv[1];
  way = argv[2];
  handle_faults(argc > 3 ? argv[3] : "none");
  closed_page = static_cast<char*>(mmap(nullptr, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  if (runtime.is_root()) std::ofstream("rank-0") << getpid() << '\n';

  std::int64_t sum = 0;
  if (call == "reduce") {
    sum = runtime.reduce({0, 100}, sum, item);
  } else if (call == "for_each") {
    std::vector<double> cells(runtime.is_root() ? 100 : 0);
    runtime.for_each(std::span(cells), [&](double& cell) { item(&cell - cells.data()); });
  } else if (call == "transform") {
    for (const std::int64_t value : runtime.transform({0, 100}, item)) sum += value;
  } else {
    // Item 70 of an earlier call is innocent.
    const auto before = std::exchange(way, "");
    for (int run = 0; run < 2; ++run, way = before) {
      for (const auto& row :
           runtime.try_transform({0, 100}, item, {.isolate = call == "isolate"})) {
        sum += row.value.value_or(0);
        if (!row.value && runtime.is_root()) std::printf("failed: %s\n", row.error.c_str());
      }
    }
  }
  if (runtime.is_root()) std::printf("sum %ld\n", static_cast<long>(sum));
}
