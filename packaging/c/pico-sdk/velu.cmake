# Include this after project(), and link with pico_velu.
#
# The SDK gives each core 2 KiB of stack, and can give it no more than 4. Call Velu from a task with
# its own, or from core 1 after multicore_launch_core1_with_stack.
if(NOT PICO_VELU_SUITES)
  set(PICO_VELU_SUITES hybrid)
endif()
find_package(Velu REQUIRED COMPONENTS ${PICO_VELU_SUITES}
  PATHS "${CMAKE_CURRENT_LIST_DIR}/../cmake" NO_DEFAULT_PATH NO_CMAKE_FIND_ROOT_PATH)
if(NOT TARGET pico_velu)
  add_library(pico_velu INTERFACE)
  target_link_libraries(pico_velu INTERFACE Velu::${PICO_VELU_SUITES})
endif()
