target_sources(rivno-tool PRIVATE
  causes.cpp
  command.cpp
  comparison.cpp
  diagnosis.cpp
  idle_time.cpp
  record.cpp
  trace.cpp
  view.cpp
  words.cpp)
rivno_embed(rivno-tool charts.js report_charts_js)
rivno_embed(rivno-tool timeline.js report_timeline_js)
rivno_embed(rivno-tool report.js report_js)
