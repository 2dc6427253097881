#include "files.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <nlohmann/json.hpp>

#include "files/paths.hpp"
#include "text_file.hpp"

namespace files {
namespace {

namespace fs = std::filesystem;

cli::UsageError cannot(std::string_view verb, const std::string& path, std::string_view cause) {
  return cli::UsageError{fmt::format("cannot {} '{}': {}", verb, path, cause)};
}

void refuse_if_input(const std::string& output, const std::vector<std::string>& inputs) {
  for (const std::string& input : inputs) {
    if (rivno::detail::is_same_file(output, input))
      throw cannot("write", output, "it is an input too");
  }
}

std::string why_not_json(std::string_view text, std::size_t place) {
  if (text.empty()) return "it is empty";
  if (text.find('\0') != std::string_view::npos) {
    return "it is not ASCII or UTF-8 text; unpack it, or save it as UTF-8";
  }
  if (place > text.size()) return "its JSON is cut short";
  return fmt::format("it is not valid JSON, at line {}",
                     1 + std::ranges::count(text.substr(0, place), '\n'));
}

bool put(const fs::path& path, std::string_view contents) {
  std::ofstream file(path, std::ios::binary);
  file << contents;
  file.close();
  return file.good();
}

}  // namespace

std::string read_bytes(const std::string& path, std::size_t most_mebibytes) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw cannot("read", path, std::strerror(errno));
  std::string bytes;
  std::array<char, 1 << 16> block{};
  while (file.read(block.data(), block.size()).gcount() > 0) {
    bytes.append(block.data(), file.gcount());
    if (bytes.size() > most_mebibytes << 20) {
      throw cannot("read", path, fmt::format("it is past the limit of {} MiB", most_mebibytes));
    }
  }
  if (file.bad()) throw cannot("read", path, std::strerror(errno));
  return bytes;
}

nlohmann::json parse_json(const std::string& text, const std::string& path) {
  try {
    // The parser skips a byte-order mark.
    return nlohmann::json::parse(text);
  } catch (const nlohmann::json::parse_error& error) {
    throw cannot("read", path, why_not_json(text, error.byte));
  } catch (const nlohmann::json::out_of_range&) {
    throw cannot("read", path, "a number in it is too large");
  }
}

nlohmann::json read_json(const std::string& path, std::size_t most_mebibytes) {
  return parse_json(read_bytes(path, most_mebibytes), path);
}

void check_format(const nlohmann::json& header, const std::string& path, std::string_view format,
                  int version) {
  if (!header.contains("format") || !header["format"].is_string()) {
    throw cannot("use", path, fmt::format("it is not a {} file", format));
  }
  if (const std::string found = header["format"]; found != format) {
    throw cannot("use", path, fmt::format("its format is {}, not '{}'", cli::shown(found), format));
  }
  if (!header.contains("version") || !header["version"].is_number()) {
    throw cannot("use", path, "it has no version number");
  }
  if (const double found = header["version"]; found != version) {
    throw cannot("use", path,
                 fmt::format("it is version {} of {}, and this rivno reads version {}", found,
                             format, version));
  }
}

void check_outputs(const std::vector<std::string>& outputs,
                   const std::vector<std::string>& inputs) {
  for (auto output = outputs.begin(); output != outputs.end(); ++output) {
    if (output->empty()) continue;
    refuse_if_input(*output, inputs);
    const auto is_taken = [&](const auto& other) {
      return rivno::detail::is_same_file(*output, other);
    };
    if (std::any_of(outputs.begin(), output, is_taken))
      throw cannot("write", *output, "it is another output too");
    if (const auto cause = rivno::detail::why_unwritable(*output)) {
      throw cannot("write", *output, *cause);
    }
  }
}

void write_whole(const std::string& path, std::string_view contents,
                 const std::vector<std::string>& inputs) {
  refuse_if_input(path, inputs);
  std::error_code error;
  const fs::file_status old = fs::status(path, error);
  if (fs::exists(old) && !fs::is_regular_file(old)) {
    // A pipe or a device must stay what it is.
    if (!put(path, contents)) throw cannot("write", path, std::strerror(errno));
    return;
  }
  const fs::path target = fs::weakly_canonical(path, error);
  if (error) throw cannot("write", path, error.message());
  const fs::path temporary = target.parent_path() / fmt::format(".rivno-{}.tmp", getpid());
  if (!put(temporary, contents) || std::rename(temporary.c_str(), target.c_str()) != 0) {
    const std::string cause = std::strerror(errno);
    fs::remove(temporary, error);
    throw cannot("write", path, cause);
  }
  if (fs::exists(old)) fs::permissions(target, old.permissions(), error);
}

}  // namespace files
