target_sources(rivno-tool PRIVATE
  command.cpp csv.cpp matrix.cpp matrix_layout.cpp numerals.cpp trace.cpp traffic.cpp view.cpp)
rivno_embed(rivno-tool flows.js flows_js)
