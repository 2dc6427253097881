// Sums up what can be seen of a task's data, member by member, so that ranks and checkpoints can
// compare it. Checkpoints hold these digests, so neither the arithmetic nor the order may change.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <rivno/detail/opaque.hpp>
#include <span>
#include <string>
#include <string_view>
#include <typeinfo>
#include <vector>

namespace rivno::detail {

/// Real numbers, in a form that can be compared within a tolerance.
struct RealsDigest {
  std::uint64_t count = 0;
  /// Of their bits.
  std::uint64_t hash = 0;
  std::uint64_t block_length = 64;
  /// For each block of numbers, a weighted sum of their places among all doubles. A relative change
  /// moves a number by about as many places whatever its size, so no large one hides a small one.
  std::vector<double> block_sums;
};

/// One member of a task that is not itself a struct.
struct MemberDigest {
  enum class Form : std::uint8_t { signed_whole, unsigned_whole, single, real, container, other };

  Form form = Form::other;
  /// The bits of a number, or a hash of all that is not a real number.
  std::uint64_t value = 0;
  /// Of a container.
  std::uint64_t length = 0;
  /// The doubles, and the floats.
  std::array<RealsDigest, 2> reals{};
};

/// What a member is called, as far as the compiler can tell.
struct MemberName {
  /// A phrase such as "the first value", for a part that is no member.
  const char* phrase = nullptr;
  /// From `spelling_of_member`.
  std::string_view spelling{};
  std::size_t place = 0;
  const std::type_info* type = nullptr;
};

class DataDigester {
 public:
  enum class Mode : std::uint8_t {
    sampled,  ///< It takes the size of a large container, and about 4 KiB of its elements.
    whole,
    names,  ///< It takes no values, and lists the members' names.
  };
  DataDigester(Mode its_mode, bool its_follows_mutable)
      : mode(its_mode), follows_mutable(its_follows_mutable) {}

  void enter(const MemberName& name) {
    if (mode == Mode::names) path_.push_back(name);
  }
  void leave() {
    if (mode == Mode::names) path_.pop_back();
  }
  /// Starts the digest of the member that was entered last. False if its value is not wanted.
  bool begin_member(MemberDigest::Form form, std::uint64_t value = 0, std::uint64_t length = 0);

  void add_exact(std::span<const std::byte> bytes);
  void add_exact(std::uint64_t number) { add_exact(std::as_bytes(std::span(&number, 1))); }
  void add_reals(std::span<const double> values);
  void add_reals(std::span<const float> values);
  /// Where they begin with a C string, what follows it may never have been set, and is left out.
  void add_characters(std::span<const char> array);
  /// The bytes of an object of unknown numbers. Where it may hold doubles, words that look like one
  /// are taken for one.
  void add_words(std::span<const std::byte> bytes, bool may_hold_doubles);
  // These two surround an element of a container whose order means nothing.
  void begin_unordered() { members.emplace_back(); }
  void end_unordered();

  const Mode mode;
  /// False where the program, or another task, may be changing a struct behind a reference, or what
  /// a reference or a span that is not const leads to.
  const bool follows_mutable;
  /// False where a span may lead to the memory of a GPU.
  bool follows_spans = true;
  /// How many references and spans have led to the present value.
  int indirections = 0;
  /// How many containers hold it, and how much the references in elements have led to so far.
  int containers = 0;
  std::uint64_t bytes_behind_elements = 0;

  /// It has left out elements of a container.
  bool has_sampled = false;
  /// It has met a value that it cannot see into.
  bool has_skipped = false;
  /// The task has a `fingerprint()`, which stands for its members.
  bool has_fingerprint = false;
  std::vector<MemberDigest> members;
  std::vector<std::string> names;

 private:
  std::vector<MemberName> path_;
};

}  // namespace rivno::detail
