#include "state_folder.hpp"

#include <fmt/format.h>
#include <sys/stat.h>

#include <cstring>
#include <fstream>
#include <random>

#include "command_line.hpp"
#include "files/run_protocol.hpp"

namespace run {
namespace {

namespace fs = std::filesystem;

/// It is locked, and holds the address.
constexpr const char* address_file = "address";

fs::path real_path_of(const std::string& checkpoint) {
  std::error_code error;
  fs::path path = fs::weakly_canonical(fs::absolute(checkpoint), error);
  if (!error && path.has_filename() && (!fs::exists(path) || fs::is_regular_file(path)))
    return path;
  throw cli::UsageError(
      fmt::format("the checkpoint '{}' {}", checkpoint,
                  error ? "cannot be used: " + error.message() : "is not a regular file"));
}

fs::path folder_of(const fs::path& checkpoint) { return checkpoint.string() + ".rivno-run"; }

/// `command` takes the lock or asks about it. False also where the file system has no locks.
bool is_locked_by_other(const cli::Descriptor& file, int command) {
  struct flock whole{};
  whole.l_type = F_WRLCK;
  if (fcntl(file.get(), command, &whole) != 0) return errno == EAGAIN || errno == EACCES;
  return command == F_OFD_GETLK && whole.l_type != F_UNLCK;
}

cli::Descriptor open_to_read(const fs::path& path) {
  return cli::Descriptor(open(path.c_str(), O_RDONLY | O_CLOEXEC));
}

cli::UsageError in_use(const std::string& checkpoint) {
  return cli::UsageError{
      fmt::format("the checkpoint '{}' is in use by another job; wait for that to end, or give "
                  "each job its own "
                  "file",
                  checkpoint)};
}

}  // namespace

Address address_of_job(const std::string& checkpoint) {
  std::ifstream file(folder_of(real_path_of(checkpoint)) / address_file);
  const bool is_foreign = !file && errno == EACCES;
  if (std::string text; file >> text) return Address::parse(text);
  throw cli::UsageError(fmt::format("no rivno run{} has the checkpoint '{}'",
                                    is_foreign ? " of yours" : "", checkpoint));
}

StateFolder::StateFolder(const std::string& checkpoint, const Address& address)
    : checkpoint_(real_path_of(checkpoint)), had_checkpoint_(fs::exists(checkpoint_)) {
  // A restart would take the file from a job that has it under plain mpirun.
  if (is_locked_by_other(open_to_read(checkpoint_), F_OFD_GETLK)) throw in_use(checkpoint);
  std::random_device random;
  fence_ = {folder_of(checkpoint_), std::uint64_t{random()} << 32 | random(), 0};
  lock(checkpoint);

  // What a supervisor left that was killed.
  std::error_code ignored;
  for (const auto& entry : fs::directory_iterator(path())) {
    if (entry.path().filename() != address_file) fs::remove_all(entry, ignored);
  }
  const std::string text = address.text() + '\n';
  if (ftruncate(lock_.get(), 0) != 0 ||
      write(lock_.get(), text.data(), text.size()) != std::ssize(text) || fsync(lock_.get()) != 0)
    cli::checked(-1, fmt::format("cannot write in '{}'", path().string()));
  setenv("RIVNO_CHECKPOINT", checkpoint_.c_str(), 1);
  setenv("RIVNO_RESUME", "1", 1);
  setenv(rivno::detail::run_variable::state, path().c_str(), 1);
  setenv(rivno::detail::run_variable::job, std::to_string(fence_.job).c_str(), 1);
}

void StateFolder::lock(const std::string& name) {
  const fs::path file = path() / address_file;
  // A job that is ending may remove the file between its opening and its locking.
  for (int tries = 0; tries < 100; ++tries) {
    if (mkdir(path().c_str(), 0777) != 0 && errno != EEXIST) break;
    lock_ = cli::Descriptor(open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
    if (lock_.get() < 0) continue;
    if (is_locked_by_other(lock_, F_OFD_SETLK)) throw in_use(name);
    struct stat opened{};
    struct stat named{};
    if (fstat(lock_.get(), &opened) == 0 && stat(file.c_str(), &named) == 0 &&
        opened.st_ino == named.st_ino)
      return;
  }
  throw cli::UsageError(
      fmt::format("the checkpoint '{}' cannot be written: {}", name, std::strerror(errno)));
}

StateFolder::~StateFolder() {
  std::error_code ignored;
  fs::remove(fence_.token(), ignored);
  ++fence_.start;
  fence_.remove_older_drafts(checkpoint_);
  if (!had_checkpoint_ && fs::file_size(checkpoint_, ignored) == 0)
    fs::remove(checkpoint_, ignored);
  fs::remove_all(path(), ignored);
  // NFS keeps a file that is open, and with it the folder.
  lock_ = cli::Descriptor();
  rmdir(path().c_str());
}

void StateFolder::begin_start() {
  fs::remove(fence_.token());
  ++fence_.start;
  if (!std::ofstream(fence_.token()))
    cli::checked(-1, fmt::format("cannot write in '{}'", path().string()));
  setenv(rivno::detail::run_variable::start, std::to_string(fence_.start).c_str(), 1);
}

bool StateFolder::has_progress_files_grown() {
  bool has_grown = false;
  for (const auto& entry : fs::directory_iterator(path())) {
    const std::string name = entry.path().filename();
    if (!name.starts_with(rivno::detail::progress_file) &&
        !name.starts_with(rivno::detail::item_deaths_file))
      continue;
    // Over NFS, only opening a file brings its size up to date.
    struct stat status{};
    if (fstat(open_to_read(entry).get(), &status) != 0) continue;
    const auto [known, is_new] = sizes_.emplace(name, status.st_size);
    has_grown |= is_new || status.st_size > known->second;
    known->second = std::max(known->second, status.st_size);
  }
  return has_grown;
}

}  // namespace run
