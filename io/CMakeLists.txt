find_package(nlohmann_json REQUIRED)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)

mote_layer(io PUBLIC mote_diagnostics PRIVATE nlohmann_json::nlohmann_json ${CSV_LIBRARY} ${UTF8PROC_LIBRARY})
