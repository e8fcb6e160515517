# For a POSIX host. In the package for C, `cmake -S examples -B build && cmake --build build`.
cmake_minimum_required(VERSION 3.16)
project(velu_examples C)

find_package(Velu REQUIRED COMPONENTS all PATHS "${CMAKE_CURRENT_SOURCE_DIR}/..")
foreach(example login sensor)
  add_executable(${example} ${example}.c)
  target_link_libraries(${example} PRIVATE Velu::all)
endforeach()
