# A project apart from mote's own, which scripts/install-check builds. It links an LLVM of its own.
cmake_minimum_required(VERSION 3.25)
project(client LANGUAGES CXX)

if(MOTE_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(mote GIT_REPOSITORY ${MOTE_REPOSITORY} GIT_TAG ${MOTE_COMMIT})
  FetchContent_MakeAvailable(mote)
else()
  find_package(mote 0.1 REQUIRED)
endif()

find_path(OWN_LLVM_HEADERS llvm-c/Core.h HINTS /usr/lib/llvm-19/include REQUIRED)
find_library(OWN_LLVM LLVM-19 HINTS /usr/lib/llvm-19/lib REQUIRED)

add_executable(client client.cpp)
target_include_directories(client SYSTEM PRIVATE ${OWN_LLVM_HEADERS})
# LLVM comes first, so that its symbols would win over any that libmote left open.
target_link_libraries(client PRIVATE ${OWN_LLVM} mote::mote)
