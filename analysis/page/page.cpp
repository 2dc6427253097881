#include "page.hpp"

#include <fmt/format.h>

#include <embedded/page_css.hpp>
#include <embedded/page_js.hpp>

namespace page {
namespace {

std::string replaced(std::string_view text, char unsafe, std::string_view instead) {
  std::string result;
  for (const char letter : text)
    result += letter == unsafe ? instead : std::string_view(&letter, 1);
  return result;
}

}  // namespace

std::string html(std::string_view title, std::string_view json_data, std::string_view script) {
  // JSON has a '<' only inside strings, where the escape means the same and cannot end the element.
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{0}</title>
<style>
{1}</style>
</head>
<body>
<h1>{0}</h1>
<noscript>This page needs JavaScript.</noscript>
<script id="data" type="application/json">{2}</script>
<script>
{3}</script>
<script>
{4}</script>
</body>
</html>
)",
                     replaced(replaced(title, '&', "&amp;"), '<', "&lt;"), embedded::page_css,
                     replaced(json_data, '<', "\\u003c"), embedded::page_js, script);
}

}  // namespace page
