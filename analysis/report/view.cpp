#include "view.hpp"

#include <fmt/format.h>

#include <embedded/report_charts_js.hpp>
#include <embedded/report_js.hpp>
#include <embedded/report_timeline_js.hpp>
#include <nlohmann/json.hpp>

#include "comparison.hpp"
#include "diagnosis.hpp"
#include "field.hpp"
#include "page/page.hpp"
#include "trace.hpp"
#include "words.hpp"

namespace report {
namespace {

using Json = nlohmann::json;

// A file's name need not be UTF-8.
std::string dumped(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

// Rounds to six digits. A cast to float would not do: JSON would print it with a double's digits.
double six_digits(double value) {
  return std::stod(fmt::format("{:.6g}", value < 1e-30 ? 0 : value));
}

/// The parts, then foreign and available time.
std::vector<double> row_of(const Account& account) {
  std::vector<double> row;
  row.reserve(parts.size() + 2);
  for (const Part& part : parts) row.push_back(six_digits(account.*part.seconds));
  row.insert(row.end(), {six_digits(account.foreign), six_digits(account.available)});
  return row;
}

Json view_of(const Run& run) {
  Json view{{"name", run.name},
            {"account", row_of(run.account)},
            {"profile", run.cost_profile},
            {"sized", run.sized}};
  for (const auto& [name, value] : {std::pair{"count", run.count},
                                    {"seconds", run.seconds},
                                    {"quietSeconds", run.quiet_seconds},
                                    {"workers", run.workers},
                                    {"items", run.items},
                                    {"loadBalance", run.load_balance},
                                    {"communicationEfficiency", run.communication_efficiency},
                                    {"parallelEfficiency", run.parallel_efficiency}}) {
    view[name] = value;
  }
  for (const char* list : {"ranks", "loans", "devices", "longest"}) view[list] = Json::array();
  std::map<std::string, Device> devices;
  for (const Rank& rank : run.ranks) {
    for (const auto& [lender, loans] : rank.borrowed_from) {
      view["loans"].push_back({lender, view["ranks"].size(), std::uint64_t(std::min(loans, 1e18))});
    }
    view["ranks"].push_back(row_of(rank.account));
    for (const Device& device : rank.devices) {
      Device& sum = devices[device.name];
      sum.items += device.items;
      sum.account.available += device.account.available;
      sum.account.foreign += device.account.foreign;
      for (const Part& part : parts) sum.account.*part.seconds += device.account.*part.seconds;
    }
  }
  for (const auto& [name, sum] : devices) {
    view["devices"].push_back(
        {{"name", name}, {"items", sum.items}, {"account", row_of(sum.account)}});
  }
  for (const LongPiece& piece : run.longest_pieces) {
    view["longest"].push_back({{"seconds", piece.seconds},
                               {"items", piece.items},
                               {"from", piece.from},
                               {"to", piece.to},
                               {"rank", piece.rank},
                               {"divisible", piece.divisible}});
  }
  return view;
}

void add_details(const Report& report, Json& view) {
  view["program"] = report.program;
  view["seconds"] = report.seconds;
  view["betweenSeconds"] = report.between_runs_seconds;
  view["options"] = report.options;
  view["regions"] = Json::array();
  for (const Region& region : report.regions) {
    view["regions"].push_back({region.name, region.count, region.seconds, region.rank});
  }
  view["unfinished"] = Json::array();
  for (const auto& [name, count, seconds] : report.unfinished_runs) {
    view["unfinished"].push_back({{"name", name}, {"count", count}, {"seconds", seconds}});
  }
  view["runs"] = Json::array();
  for (const Run& run : report.runs) view["runs"].push_back(view_of(run));
}

Json diagnoses_of(const std::vector<Report>& reports) {
  Json diagnoses{{"format", "rivno-diagnosis"}, {"version", 1}};
  for (const Report& report : reports) {
    const Diagnosis diagnosis = diagnose(report);
    Json findings = Json::array();
    for (const Finding& finding : diagnosis.findings) {
      findings.push_back({{"cause", finding.cause},
                          {"run", finding.run != nullptr ? Json(finding.run->name) : Json()},
                          {"lost_seconds", finding.seconds},
                          {"headline", finding.headline},
                          {"cost", cost_of(finding)},
                          {"steps", finding.steps},
                          {"remedy", finding.remedy}});
    }
    const bool first = &report == reports.data();
    diagnoses["reports"].push_back(
        {{"file", files::printable(report.file)},
         {"simulated", report.simulated},
         {"healthy", diagnosis.is_healthy},
         {"summary", diagnosis.summary},
         {"findings", findings},
         {"comparison", first ? std::vector<std::string>() : compare(reports.front(), report)}});
  }
  return diagnoses;
}

}  // namespace

std::string diagnosis_as_text(const std::vector<Report>& reports) {
  std::string text;
  for (const Report& report : reports) {
    const Diagnosis diagnosis = diagnose(report);
    if (!text.empty()) text += '\n';
    text += fmt::format("{}{}: {}\n", files::printable(report.file),
                        report.simulated ? " (simulated)" : "", diagnosis.summary);
    int number = 0;
    for (const Finding& finding : diagnosis.findings) {
      text += wrapped(fmt::format("{}. ", ++number), finding.headline + ' ' + cost_of(finding));
      for (const std::string& step : finding.steps) text += wrapped("   - ", step);
      text += wrapped("   Remedy: ", finding.remedy);
    }
  }
  for (std::size_t other = 1; other < reports.size(); ++other) {
    text += '\n';
    for (const std::string& sentence : compare(reports.front(), reports[other])) {
      text += wrapped("", sentence);
    }
  }
  return text;
}

std::string diagnosis_as_json(const std::vector<Report>& reports) {
  return dumped(diagnoses_of(reports)) + '\n';
}

std::string page_of(const std::vector<Report>& reports, const std::string& trace_path) {
  Json data = diagnoses_of(reports);
  for (const Part& part : parts) data["parts"].push_back(part.in_words);
  for (std::size_t i = 0; i < reports.size(); ++i) add_details(reports[i], data["reports"][i]);
  if (!trace_path.empty()) data["reports"][0]["trace"] = read_trace(trace_path, reports.front());
  return page::html("Where the time went: " + reports.front().program, dumped(data),
                    fmt::format("\"use strict\";\n{}{}{}", embedded::report_charts_js,
                                embedded::report_timeline_js, embedded::report_js));
}

}  // namespace report
