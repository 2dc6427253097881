// `Runtime::file`: every rank opens the file, and they make sure that they see the same content.
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <rivno/runtime.hpp>

#include "arrays/source.hpp"
#include "base/hash.hpp"
#include "work/all_reduce.hpp"

namespace rivno {
namespace detail {
namespace {

constexpr std::int64_t hashed_block_bytes = 1 << 20;

/// Ranks that agree on `identity` have opened one file, as on a shared file system.
struct FileCopy {
  std::int64_t bytes = 0;
  std::array<std::uint64_t, 4> identity{};
  /// The lowest rank that has it.
  std::int64_t rank = 0;
};

std::uint64_t hash_of_range(const Source& file, std::int64_t begin, std::int64_t most_bytes) {
  const Interval range{begin, std::min(begin + most_bytes, file.bounds[0].end)};
  Bytes bytes(range.size());
  if (const std::string trouble = file.read(range, bytes.data()); !trouble.empty()) {
    throw Error(trouble);
  }
  return hash_bytes(bytes, begin);
}

/// The hashes of all parts add up to one that does not depend on their number.
std::uint64_t hash_of_part(const Source& file, int part, int parts) {
  const std::int64_t blocks = (file.bounds[0].end + hashed_block_bytes - 1) / hashed_block_bytes;
  std::uint64_t sum = 0;
  for (std::int64_t block = blocks * part / parts; block < blocks * (part + 1) / parts; ++block) {
    sum += hash_of_range(file, block * hashed_block_bytes, hashed_block_bytes);
  }
  return sum;
}

FileCopy open_copy(Source& file, int rank) {
  const std::string& path = file.path;
  // Without O_NONBLOCK, opening a named pipe would wait for a writer.
  const int descriptor = open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  if (descriptor < 0) throw Error(fmt::format("cannot read '{}': {}", path, std::strerror(errno)));
  file.descriptor = descriptor;
  file.resource = {nullptr, [descriptor](void*) { close(descriptor); }};

  struct stat status{};
  if (fstat(descriptor, &status) != 0 || !S_ISREG(status.st_mode)) {
    throw Error(fmt::format("cannot read '{}' in ranges: it is not a regular file", path));
  }
  // Files such as those in /proc claim to be empty, and are not.
  if (char byte = 0; status.st_size == 0 && pread(descriptor, &byte, 1, 0) > 0) {
    throw Error(fmt::format("cannot read '{}' in ranges: it does not tell its size", path));
  }
  file.bounds = {Interval{0, status.st_size}, Interval{0, 1}};

  // Two hosts may give their own files one number at one moment, so a little of the content counts.
  constexpr int samples = 4;
  std::uint64_t sampled = 0;
  for (int i = 0; i < samples; ++i)
    sampled += hash_of_range(file, status.st_size / samples * i, 4096);
  return {status.st_size,
          {status.st_ino, std::uint64_t(status.st_ctim.tv_sec),
           std::uint64_t(status.st_ctim.tv_nsec), sampled},
          rank};
}

void add_copies(std::vector<FileCopy>& copies, std::vector<FileCopy>&& more) {
  for (const FileCopy& copy : more) {
    const auto is_same = [&](const FileCopy& known) {
      return known.bytes == copy.bytes && known.identity == copy.identity;
    };
    if (std::ranges::none_of(copies, is_same)) copies.push_back(copy);
  }
}

}  // namespace
}  // namespace detail

File Runtime::file(const std::string& path) {
  using detail::FileCopy;
  const auto source = std::make_shared<detail::Source>();
  source->path = path;
  detail::AllReduce<std::vector<FileCopy>> opening(
      [&] { return std::vector{detail::open_copy(*source, rank())}; }, detail::add_copies);
  const auto copies = execute(opening, {}).as<std::vector<FileCopy>>();
  if (const auto [least, most] = std::ranges::minmax(copies, {}, &FileCopy::bytes);
      least.bytes != most.bytes) {
    throw Error(fmt::format("'{}' has {} bytes on one rank and {} on another", path, least.bytes,
                            most.bytes));
  }
  if (copies.size() == 1 && options().checkpoint.empty()) return {source, 0};

  // One rank reads each copy. The ranks share the reading of a single one.
  using Hashes = std::map<std::int64_t, std::uint64_t>;
  const auto hash_own = [&]() -> Hashes {
    if (copies.size() == 1) return {{0, detail::hash_of_part(*source, rank(), ranks())}};
    if (std::ranges::count(copies, rank(), &FileCopy::rank) == 0) return {};
    return {{rank(), detail::hash_of_part(*source, 0, 1)}};
  };
  detail::AllReduce<Hashes> hashing(hash_own, [](Hashes& all, Hashes&& more) {
    for (const auto& [first_rank, hash] : more) all[first_rank] += hash;
  });
  const auto hashes = execute(hashing, {}).as<Hashes>();
  for (const auto& [first_rank, hash] : hashes) {
    if (hash == hashes.at(0)) continue;
    throw Error(
        fmt::format("'{}' has the same size on ranks 0 and {}, but different content; copy one "
                    "version to every host",
                    path, first_rank));
  }
  return {source, hashes.at(0)};
}

}  // namespace rivno
