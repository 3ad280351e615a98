find_package(PkgConfig REQUIRED)
pkg_check_modules(z3 REQUIRED IMPORTED_TARGET GLOBAL z3)

mote_layer(analysis mote_ir mote_frontend PRIVATE PkgConfig::z3)
