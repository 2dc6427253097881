#include "command.hpp"

#include <fmt/format.h>

#include "files.hpp"
#include "view.hpp"

namespace flows {
namespace {

constexpr const char* introduction = R"(Usage: rivno flows [FLAGS] FLOWS

Shows who sends how much to whom: in a summary, as a matrix with senders as rows, or on a page with
the matrix and the throughput over time.

Example:
  rivno flows flows.json --csv --kinds=point-to-point
  rivno flows flows.json -o flows.html

)";

}  // namespace

std::string command(const std::vector<std::string>& arguments) {
  std::string path;
  std::string output;
  bool as_csv = false;
  bool counts_messages = false;
  Kinds kinds = Kinds::all;
  cli::CommandLine line;
  line.argument("FLOWS", path, "a trace, or a CSV matrix");
  line.flag("output,o", output, {}, "write an HTML page");
  line.flag("csv", as_csv, "print the matrix of bytes");
  line.flag("messages", counts_messages, "with --csv, messages instead of bytes");
  add_kinds_flag(line, kinds);
  line.parse(arguments);
  if (line.given("help")) return introduction + line.help();
  if (as_csv && line.given("json")) throw cli::UsageError("give --csv or --json, not both");
  if (counts_messages && !as_csv) throw cli::UsageError("--messages goes with --csv");
  if (output.ends_with(".csv")) {
    throw cli::UsageError("-o writes an HTML page; for the matrix, redirect what --csv prints");
  }

  const Trace trace = read_trace(path, kinds);
  if (counts_messages && trace.is_matrix) {
    throw cli::UsageError(fmt::format("--messages needs a trace, and '{}' is a matrix", path));
  }
  std::string printed = as_csv ? matrix_text(trace, counts_messages ? &ReceiverRange::messages
                                                                    : &ReceiverRange::bytes)
                               : summary_of(trace, line.given("json"));
  if (line.given("output")) files::write_whole(output, page_of(trace, path), {path});
  return printed;
}

}  // namespace flows
