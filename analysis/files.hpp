// The tool's input and output files. Every failure is a `cli::UsageError` that names the file.
#pragma once

#include <cstddef>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace files {

/// All of a file or a pipe.
std::string read_bytes(const std::string& path, std::size_t most_mebibytes);

/// Any JSON. It may be nested without limit, so neither copy nor dump a part that is unchecked.
nlohmann::json read_json(const std::string& path, std::size_t most_mebibytes);

/// The same, for a file that has been read.
nlohmann::json parse_json(const std::string& text, const std::string& path);

/// Refuses all but an object with this `format` and `version`.
void check_format(const nlohmann::json& header, const std::string& path, std::string_view format,
                  int version);

/// Checks that the outputs can be written, and are neither inputs nor each other. Call it before
/// long work, so that a mistyped name does not waste that. It skips empty names.
void check_outputs(const std::vector<std::string>& outputs, const std::vector<std::string>& inputs);

/// Writes all or nothing, and refuses to write over one of the `inputs`.
void write_whole(const std::string& path, std::string_view contents,
                 const std::vector<std::string>& inputs = {});

}  // namespace files
