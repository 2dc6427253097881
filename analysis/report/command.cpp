#include "command.hpp"

#include "command_line.hpp"
#include "files.hpp"
#include "view.hpp"

namespace report {
namespace {

constexpr const char* introduction = R"(Usage: rivno report [FLAGS] REPORT...

Says where a program's time went, why, and what would help. With -o it also makes a page, with a
timeline, the account, the cost along the items and who stole from whom.

Example:
  mpirun -n 16 ./program --report=run.json --trace=trace.json
  rivno report run.json --trace trace.json -o run.html
  rivno report before.json after.json -o both.html

)";

}  // namespace

std::string command(const std::vector<std::string>& arguments) {
  constexpr std::size_t most_reports = 64;
  std::vector<std::string> inputs;
  std::string trace;
  std::string output;
  cli::CommandLine line;
  line.argument("REPORT", inputs,
                "from a program's --report; the others are compared with the first");
  line.flag("trace", trace, {}, "the first report's --trace, for the timeline");
  line.flag("output,o", output, {}, "the page to write");
  line.parse(arguments);
  if (line.given("help")) return introduction + line.help();
  if (inputs.size() > most_reports) throw cli::UsageError("the limit is 64 reports");
  if (line.given("trace") && output.empty()) {
    throw cli::UsageError("--trace is for the page's timeline; name the page with -o FILE");
  }

  std::vector<Report> reports;
  reports.reserve(inputs.size());
  for (const std::string& input : inputs) reports.push_back(read_report(input));
  if (!output.empty()) {
    inputs.push_back(trace);
    files::write_whole(output, page_of(reports, trace), inputs);
  }
  return line.given("json") ? diagnosis_as_json(reports) : diagnosis_as_text(reports);
}

}  // namespace report
