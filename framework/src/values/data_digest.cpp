#include "data_digest.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <rivno/detail/task_data.hpp>

#include "compare.hpp"

namespace rivno::detail {
namespace {

using Form = MemberDigest::Form;

void append_members(Bytes& bytes, const std::vector<MemberDigest>& members) {
  Bytes block;
  block.reserve(64 * members.size());
  Writer writer(block);
  for (const MemberDigest& member : members) {
    writer(member.form, member.value);
    if (member.form < Form::container) continue;
    writer(member.length);
    for (const RealsDigest& reals : member.reals) {
      writer(reals.count, reals.hash, reals.block_length, reals.block_sums);
    }
  }
  Writer outer(bytes);
  write_block(outer, block);
}

std::vector<MemberDigest> read_members(Reader& blocks) {
  std::vector<MemberDigest> members;
  if (blocks.bytes_left() == 0) return members;
  for (Reader reader(read_block(blocks)); reader.bytes_left() > 0;) {
    MemberDigest& member = members.emplace_back();
    reader(member.form, member.value);
    if (member.form < Form::container) continue;
    reader(member.length);
    for (RealsDigest& reals : member.reals) {
      reader(reals.count, reals.hash, reals.block_length);
      for (auto count = read_value<std::uint64_t>(reader); count > 0; --count) {
        reals.block_sums.push_back(read_value<double>(reader));
      }
    }
  }
  return members;
}

bool agree(const RealsDigest& one, const RealsDigest& other, double tolerance) {
  if (one.count != other.count) return false;
  if (one.hash == other.hash) return true;
  // A number moves by up to 2^53 places for each share of its size, and weights are under 2. Their
  // signs make the roundings of many numbers cancel, so that one number cannot use the allowance of
  // all. The sums themselves round too.
  const double numbers = static_cast<double>(std::min(one.count, one.block_length));
  const double share = std::min(numbers * tolerance, std::max(16 * tolerance, 1e-4));
  const double allowed = 2 * (share * 0x1p53 + numbers * 0x1p16);
  return tolerance > 0 &&
         std::ranges::equal(one.block_sums, other.block_sums,
                            [&](double a, double b) { return std::abs(a - b) <= allowed; });
}

bool agree(const MemberDigest& one, const MemberDigest& other, double tolerance) {
  if (one.form != other.form) return false;
  if (one.form == Form::real || one.form == Form::single) {
    return are_close(std::bit_cast<double>(one.value), std::bit_cast<double>(other.value),
                     one.form == Form::real ? tolerance : tolerance_of_float(tolerance));
  }
  return one.value == other.value && one.length == other.length &&
         agree(one.reals[0], other.reals[0], tolerance) &&
         agree(one.reals[1], other.reals[1], tolerance_of_float(tolerance));
}

std::string number_of(const MemberDigest& member) {
  if (member.form == Form::signed_whole) return fmt::to_string(std::int64_t(member.value));
  if (member.form == Form::unsigned_whole) return fmt::to_string(member.value);
  const auto real = std::bit_cast<double>(member.value);
  return member.form == Form::real ? fmt::to_string(real) : fmt::to_string(float(real));
}

}  // namespace

DataDigest::DataDigest(const Work& work, const std::string& fingerprint, bool is_submitted)
    : work_(work), fingerprint_(fingerprint), is_submitted_(is_submitted) {
  const DataDigester sampled = digest(DataDigester::Mode::sampled);
  is_fingerprint_ = sampled.has_fingerprint;
  lacks_whole_ = sampled.has_sampled;
  if (!sampled.members.empty()) append_members(bytes_, sampled.members);
}

DataDigester DataDigest::digest(DataDigester::Mode mode) const {
  DataDigester digester(mode, !is_submitted_);
  if (fingerprint_.empty()) {
    work_.add_task_data(digester);
  } else {
    add_named({"RunOptions::fingerprint"}, fingerprint_, digester);
    digester.has_fingerprint = true;
  }
  // A class that hides its members may still serialize them.
  if (digester.has_fingerprint && digester.has_skipped) {
    add_named({"its fingerprint()"}, work_.parameters().hash, digester);
  }
  work_.add_root_data(digester);
  return digester;
}

void DataDigest::add_whole() {
  if (std::exchange(lacks_whole_, false)) {
    append_members(bytes_, digest(DataDigester::Mode::whole).members);
  }
}

bool DataDigest::has_whole(ByteView bytes) {
  Reader blocks(bytes);
  read_members(blocks);
  return blocks.bytes_left() > 0;
}

std::optional<std::string> DataDigest::difference(ByteView other, double tolerance,
                                                  std::string_view here,
                                                  std::string_view there) const {
  if (std::ranges::equal(bytes_, other)) return std::nullopt;
  Reader own_blocks(bytes_);
  Reader other_blocks(other);
  do {
    const std::vector<MemberDigest> own = read_members(own_blocks);
    const std::vector<MemberDigest> others = read_members(other_blocks);
    const auto [one, two] = std::ranges::mismatch(
        own, others, [&](const auto& a, const auto& b) { return agree(a, b, tolerance); });
    if (one == own.end() && two == others.end()) continue;
    if (own.size() != others.size() || one->form != two->form) {
      return fmt::format("its members or its fingerprint {} are of another kind than {}", here,
                         there);
    }
    const std::string name = digest(DataDigester::Mode::names).names.at(one - own.begin());
    if (one->form < Form::container) {
      return fmt::format("{} is {} {} and {} {}", name, number_of(*one), here, number_of(*two),
                         there);
    }
    if (one->length != two->length) {
      return fmt::format("{} has a length of {} {} and of {} {}", name, one->length, here,
                         two->length, there);
    }
    return fmt::format("{} is not the same {} as {}", name, here, there);
  } while (own_blocks.bytes_left() > 0 && other_blocks.bytes_left() > 0);
  return std::nullopt;
}

}  // namespace rivno::detail
