find_package(nlohmann_json REQUIRED)
mote_test(analysis mote_api mote_analysis mote_io mote_test_programs nlohmann_json::nlohmann_json)
