// A program that calls `exit` in the middle of a run, for check_exiting.sh. Usage: exiting PLACE
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <rivno/rivno.hpp>
#include <thread>

int main(int argc, char** argv) {
  // A static one is destroyed by `exit` itself.
  static rivno::Runtime runtime(argc, argv);
  const std::string place = argv[1];
  const auto item = [&](std::int64_t i) {
    if (place == "all") std::exit(0);
    if (i != 70) return 1;
    std::fputs("the solver's last words\n", stdout);
    if (place == "thread") std::thread([] { std::exit(0); }).join();
    if (place != "child") std::exit(0);
    if (fork() == 0) std::quick_exit(0);
    int status = 1;
    wait(&status);
    return status == 0 ? 1 : 0;
  };

  std::vector<double> cells(runtime.is_root() ? 100 : 0);
  for (std::size_t i = 0; i < cells.size(); ++i) cells[i] = double(i);
  if (place == "cell")
    runtime.for_each(std::span(cells), [&](double& cell) { item(std::int64_t(cell)); });
  if (place == "row") runtime.transform({0, 100}, item);
  if (place == "sink")
    runtime.map({0, 100}, std::identity{}, [&](std::int64_t i, std::int64_t) { item(i); });
  return runtime.reduce({0, 100}, 0, item) == 100 ? 0 : 3;
}
