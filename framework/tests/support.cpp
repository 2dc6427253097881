// The tests' entry point under mpirun. With --plain-init, MPI may be called from one thread only.
#include "support.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <string_view>

namespace support {

SharedCounter::SharedCounter() {
  int owner = getpid();
  MPI_Bcast(&owner, 1, MPI_INT, 0, MPI_COMM_WORLD);
  const std::string name = "/rivno-test-" + std::to_string(owner);
  const int file = shm_open(name.c_str(), O_CREAT | O_RDWR, 0600);
  if (file < 0 || ftruncate(file, sizeof *count_) != 0)
    throw std::runtime_error("no shared memory");
  count_ = static_cast<std::atomic<std::int64_t>*>(
      mmap(nullptr, sizeof *count_, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
  close(file);
  MPI_Barrier(MPI_COMM_WORLD);
  if (world_rank() == 0) shm_unlink(name.c_str());
}

SharedCounter::~SharedCounter() { munmap(count_, sizeof *count_); }

bool SharedCounter::reaches(std::int64_t wanted) const {
  for (int i = 0; i < 60'000 && get() < wanted; ++i) nap(1e-3);
  return get() >= wanted;
}

}  // namespace support

int main(int argc, char** argv) {
  const bool plain = std::count(argv, argv + argc, std::string_view("--plain-init")) > 0;
  int provided = 0;
  MPI_Init_thread(&argc, &argv, plain ? MPI_THREAD_SINGLE : MPI_THREAD_SERIALIZED, &provided);
  if (support::world_rank() > 0) GTEST_FLAG_SET(brief, true);
  testing::InitGoogleMock(&argc, argv);
  const int status = RUN_ALL_TESTS();
  MPI_Finalize();
  return status;
}
